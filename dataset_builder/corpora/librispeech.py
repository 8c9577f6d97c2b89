"""LibriSpeech: `<subset>/<speaker>/<chapter>/`, with a transcript file in each chapter."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msbench import InputError
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, lines_of
from msbench_builder.corpora.sources import Folder, Source, read

_SPEAKERS = "SPEAKERS.TXT"


def tables(source: Source, names: Collection[str]) -> list[str]:
    return [name for name in names if name.endswith(".trans.txt")]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    if language.base != "en":
        raise InputError(f"{source.path} is LibriSpeech, which is English, not {language.code}. Check --lang.")
    genders = dict(re.findall(r"^\s*(\d+)\s*\|\s*([FM])\s*\|", _speaker_list(source), re.MULTILINE))
    rows = [row | {"gender": genders.get(row["speaker"], "")} for name in found for row in _rows(source, name)]
    credit = "LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015), from LibriVox recordings"
    return Corpus("librispeech", clip_table(rows), partial(read, source), credit, "cc-by-4.0")


def _rows(source: Source, name: str) -> Iterator[dict[str, str]]:
    subset = source.path.absolute().joinpath(name).parent.parent.parent.name
    for line in filter(str.strip, lines_of(source, name)):
        utt, *words = line.split()
        # In capitals, synthesisers would spell out words such as IT and US.
        text = re.sub(r"\bi\b", "I", " ".join(words).capitalize())
        path = posixpath.join(posixpath.dirname(name), f"{utt}.flac")
        yield {"path": path, "text": text, "speaker": utt.partition("-")[0], "split": subset}


def _speaker_list(source: Source) -> str:
    """It lies above the subsets, so one level up where only a subset is given."""
    names = [name for name in source.names if posixpath.basename(name) == _SPEAKERS]
    if not names and isinstance(source, Folder) and (source.path / ".." / _SPEAKERS).is_file():
        names = [f"../{_SPEAKERS}"]
    return "\n".join(line.decode(errors="replace") for name in names for line in read(source, name).splitlines())
