"""Word and character errors between two normalised texts."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein


class WordErrors(NamedTuple):
    """How a transcript's words differ from the reference's."""

    subs: int
    dels: int
    ins: int


def word_errors(reference: Sequence[str], transcript: Sequence[str]) -> WordErrors:
    """The edits of one shortest alignment. Among equally short ones it is jiwer's, which uses the same engine."""
    if reference == transcript:
        return WordErrors(0, 0, 0)
    kinds = [edit[0] for edit in Levenshtein.editops(reference, transcript).as_list()]
    return WordErrors(kinds.count("replace"), kinds.count("delete"), kinds.count("insert"))


def character_errors(reference: str, transcript: str) -> int:
    """The edit distance in code points, a space being one."""
    return Levenshtein.distance(reference, transcript)


class Stretch(NamedTuple):
    """Words of the reference and what stands for them in the transcript. Either may be empty."""

    written: Sequence[str]
    heard: Sequence[str]


def alignment(reference: Sequence[str], transcript: Sequence[str]) -> list[Stretch]:
    """The alignment that `word_errors` counts. Where words were substituted, both sides are equally long."""
    return [
        Stretch(reference[step.src_start : step.src_end], transcript[step.dest_start : step.dest_end])
        for step in Levenshtein.opcodes(reference, transcript)
    ]
