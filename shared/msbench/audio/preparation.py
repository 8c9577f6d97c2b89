"""Resample, trim and level a clip, and cut a long one into windows that a recogniser can take."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import soxr

from msbench.audio.clips import checked_rate
from msbench.audio.samples import Samples, to_mono
from msbench.audio.speech import Span, find_speech

RATE = 16_000
WINDOW_SECONDS = 30

_MARGIN = RATE * 50 // 1000
_PEAK = 10 ** (-1 / 20)
_INAUDIBLE = 1e-4  # -80 dBFS: raising what the resampler's filter leaves would turn silence into sound
_OVERSHOOT = 2  # codecs and resampling pass full scale by less than this
_FRAME = RATE // 10


@dataclass(frozen=True)
class Prepared:
    whole: Samples  # resampled and levelled, not trimmed
    trimmed: Samples
    speech: list[Span]  # within `trimmed`
    start: int  # of `trimmed` within `whole`


def prepare(wav: Any, sr: int, trim: bool = True, peak: bool = True) -> Samples:
    """Mono float32 at 16 kHz, cut to the speech with 50 ms to spare, its peak at -1 dBFS.

    A clip without speech stays whole.
    """
    samples, rate = to_mono(wav), checked_rate(sr)
    if not trim:
        return level(resample(samples, rate)) if peak else resample(samples, rate)
    return prepare_samples(samples, rate, trim, peak).trimmed


def prepare_samples(samples: Samples, rate: int, trim: bool, peak: bool) -> Prepared:
    whole = resample(samples, rate)
    # The detector depends on the level, and knows nothing far beyond full scale.
    speech = find_speech(level(whole) if _loudest(whole) > _OVERSHOOT else whole)
    start, end = (max(0, speech[0][0] - _MARGIN), speech[-1][1] + _MARGIN) if trim and speech else (0, len(whole))
    trimmed = whole[start:end]
    if peak:
        whole, trimmed = level(whole), level(trimmed)
    return Prepared(whole, trimmed, [(first - start, last - start) for first, last in speech], start)


def windows(clip: Prepared, seconds: int = WINDOW_SECONDS) -> list[Samples]:
    """Pieces of limited length, cut at pauses. Pieces without speech are left out: recognisers invent words there."""
    cuts = [0]
    while len(clip.trimmed) - cuts[-1] > seconds * RATE:
        cuts.append(_next_cut(clip, cuts[-1], seconds * RATE))
    return [
        clip.trimmed[start:end]
        for start, end in pairwise([*cuts, len(clip.trimmed)])
        if not clip.speech or any(first < end and start < last for first, last in clip.speech)
    ]


def _next_cut(clip: Prepared, start: int, window: int) -> int:
    """The longest pause in the window's second half, which is likely to end a sentence; else its quietest moment."""
    earliest, latest = start + window // 2, min(start + window, len(clip.trimmed) - RATE)
    pauses = [(max(before[1], earliest), min(after[0], latest)) for before, after in pairwise(clip.speech)]
    first, last = max(pauses, key=lambda pause: pause[1] - pause[0], default=(0, 0))
    if first < last:
        return (first + last) // 2
    frames = clip.trimmed[earliest : latest - (latest - earliest) % _FRAME].reshape(-1, _FRAME)
    return earliest + int(np.square(frames).sum(axis=1).argmin()) * _FRAME + _FRAME // 2


def resample(samples: Samples, rate: int, to: int = RATE) -> Samples:
    resampled: Samples = samples if rate == to else soxr.resample(samples, rate, to, quality="HQ")
    return resampled


def _loudest(samples: Samples) -> float:
    return float(np.abs(samples).max(initial=0))


def level(samples: Samples) -> Samples:
    loudest = _loudest(samples)
    return samples * np.float32(_PEAK / loudest) if loudest > _INAUDIBLE else samples
