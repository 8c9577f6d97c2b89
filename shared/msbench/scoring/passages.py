"""What goes wrong in a long passage: text that is skipped or said again, and a voice that drifts from its prompt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from msbench.hearing.heard import Heard
from msbench.items import Item
from msbench.languages import Language
from msbench.normalize import tokens
from msbench.scoring.columns import Columns
from msbench.scoring.scorer import Scorer
from msbench.similarity import Embedding, cosine

_STRETCH = 4  # words; fewer at one place are a recogniser's ordinary errors
_PHRASE = 3  # words that must agree, since one or two often do by chance

type Words = Sequence[str]


def passage_columns(scorer: Scorer, items: Sequence[Item], heard: Sequence[Heard], rows: pd.DataFrame) -> Columns:
    found: Columns = {}
    if scorer.listener.asr:
        found |= _slip_columns(rows["ref_norm"], rows["hyp_norm"], scorer.language)
    if scorer.listener.encoder:
        found |= _drift_columns(heard, scorer.references.embeddings(item.prompt_audio for item in items))
    return found


def _slip_columns(references: Iterable[object], transcripts: Iterable[object], language: Language) -> Columns:
    """Of normalised texts. A row without a transcript gets NaN."""
    counts = [
        slips(tokens(ref, language), tokens(hyp, language))
        if isinstance(ref, str) and isinstance(hyp, str)
        else (np.nan, np.nan)
        for ref, hyp in zip(references, transcripts, strict=True)
    ]
    return dict(zip(("skipped_words", "repeated_words"), np.array(counts, dtype=float).T, strict=True))


def slips(reference: Words, transcript: Words) -> tuple[int, int]:
    """How many words are skipped, and how many said again, in stretches. Wrong words in their place are neither."""
    again = _in_surplus_phrases(reference, transcript)
    skipped = repeated = 0
    for unsaid, unasked in _gaps(reference, transcript):
        copied = sum(again[place] for place in unasked)
        copied *= copied >= _STRETCH
        missing = len(unsaid) - (len(unasked) - copied)
        skipped += missing * (missing >= _STRETCH)
        repeated += copied
    return skipped, repeated


def _drift_columns(heard: Sequence[Heard], prompts: Sequence[Embedding | None]) -> Columns:
    """A clip that failed, or is too short to have two windows, has no drift."""
    windows = [
        []
        if clip.window_embeddings is None or prompt is None
        else [cosine(window, prompt) for window in clip.window_embeddings]
        for clip, prompt in zip(heard, prompts, strict=True)
    ]
    first, last = np.array([(own[0], own[-1]) if len(own) > 1 else (np.nan, np.nan) for own in windows]).T
    return {"sim_windows": windows, "sim_first": first, "sim_last": last, "sim_drift": first - last}


def _gaps(reference: Words, transcript: Words) -> Iterator[tuple[range, range]]:
    """The places on each side between one phrase that both share and the next."""
    blocks = Indel.opcodes(reference, transcript).as_matching_blocks()
    shared = [(block.a, block.b, block.size) for block in blocks if block.size >= _PHRASE]
    left = right = 0
    for a, b, size in [*shared, (len(reference), len(transcript), 0)]:
        yield range(left, a), range(right, b)
        left, right = a + size, b + size


def _in_surplus_phrases(reference: Words, transcript: Words) -> list[bool]:
    """Whether each word is in a phrase that is said twice or more, and more often than it is written."""
    written, said = Counter(_phrases(reference)), Counter(_phrases(transcript))
    marks = [False] * len(transcript)
    for place, phrase in enumerate(_phrases(transcript)):
        if said[phrase] > max(1, written[phrase]):
            marks[place : place + _PHRASE] = [True] * _PHRASE
    return marks


def _phrases(words: Words) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(_PHRASE)), strict=False)
