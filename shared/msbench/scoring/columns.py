"""A run's row columns, from what the models heard. Every interface builds its rows from these."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msbench.error_rates import character_errors, word_errors
from msbench.hearing.heard import SIGNS, Heard
from msbench.languages import Language
from msbench.normalize import normalize_pair, tokens
from msbench.protocols import Protocol
from msbench.similarity import Embedding, Floor, cosine, measure_floor
from msbench.stats.intervals import SEED
from msbench.stats.statistics import divide

type Columns = dict[str, Any]

COUNTS = ("subs", "dels", "ins", "n_ref_words", "cer_err", "n_ref_chars")
OF_A_CLIP = ("duration", "trimmed_s", "speech_s", "articulation", *SIGNS)


def clip_columns(heard: Sequence[Heard]) -> Columns:
    return {
        "failed": [clip.failure is not None for clip in heard],
        "flags": [clip.flags for clip in heard],
        **{name: [getattr(clip, name) for clip in heard] for name in OF_A_CLIP},
    }


def prompt_columns(texts: Sequence[str | None], prompts: Sequence[Heard]) -> Columns:
    return {
        "prompt_text": texts,
        "prompt_duration": [prompt.duration - prompt.trimmed_s for prompt in prompts],
        "prompt_speech_s": [prompt.speech_s for prompt in prompts],
        "prompt_articulation": [prompt.articulation for prompt in prompts],
    }


def word_columns(texts: Sequence[str], heard: Sequence[Heard], language: Language, protocol: Protocol) -> Columns:
    """A failed clip said nothing."""
    transcripts = [None if _skipped(clip, protocol) else clip.transcript or "" for clip in heard]
    return transcript_columns(texts, transcripts, language, protocol)


def transcript_columns(
    texts: Sequence[str], transcripts: Sequence[str | None], language: Language, protocol: Protocol
) -> Columns:
    """A row without a transcript gets NaN counts, which every statistic leaves out."""
    pairs: list[tuple[str, str] | tuple[None, None]] = []
    counts: list[tuple[float, ...]] = []
    for text, transcript in zip(texts, transcripts, strict=True):
        if transcript is None:
            pairs.append((None, None))
            counts.append((np.nan,) * len(COUNTS))
            continue
        ref, hyp = normalize_pair(text, transcript, language.code, protocol.text_rules)
        pairs.append((ref, hyp))
        counts.append(count_errors(ref, hyp, language))
    table = dict(zip(COUNTS, np.array(counts).reshape(-1, len(COUNTS)).T, strict=True))
    return {
        "hyp_raw": transcripts,
        "ref_norm": [ref for ref, _ in pairs],
        "hyp_norm": [hyp for _, hyp in pairs],
        "wer": divide(table["subs"] + table["dels"] + table["ins"], table["n_ref_words"]),
        "cer": divide(table["cer_err"], table["n_ref_chars"]),
        **table,
    }


def count_errors(ref: str, hyp: str, language: Language) -> tuple[int, ...]:
    """The `COUNTS` of two normalised texts."""
    words = tokens(ref, language)
    return (*word_errors(words, tokens(hyp, language)), len(words), character_errors(ref, hyp), len(ref))


def sim_column(heard: Sequence[Heard], others: Sequence[Embedding | None], protocol: Protocol) -> list[float]:
    """A failed clip scores 0, and a clip with nothing to be compared with NaN."""
    values = cosines([clip.embedding for clip in heard], others)
    return [
        0.0 if clip.failure and other is not None and not _skipped(clip, protocol) else value
        for clip, other, value in zip(heard, others, values, strict=True)
    ]


def mos_column(heard: Sequence[Heard], protocol: Protocol) -> list[float]:
    """A failed clip scores 1."""
    return [np.nan if _skipped(clip, protocol) else 1.0 if clip.mos is None else clip.mos for clip in heard]


def cosines(left: Sequence[Embedding | None], right: Sequence[Embedding | None]) -> list[float]:
    return [np.nan if a is None or b is None else cosine(a, b) for a, b in zip(left, right, strict=True)]


def floor_columns(voices: Sequence[str], prompts: Sequence[Embedding | None]) -> tuple[Columns, Floor]:
    """Each row holds its speaker's part in the floor, so that intervals follow from the rows."""
    known = [(voice, prompt) for voice, prompt in zip(voices, prompts, strict=True) if prompt is not None]
    floor = measure_floor([voice for voice, _ in known], [prompt for _, prompt in known], SEED)
    by_speaker = floor.by_speaker()
    parts = [by_speaker.get(voice, (np.nan, 0)) for voice in voices]
    return {"sim_floor": [mean for mean, _ in parts], "n_floor_pairs": [count for _, count in parts]}, floor


def _skipped(clip: Heard, protocol: Protocol) -> bool:
    return clip.failure == "missing" and protocol.missing == "skipped"
