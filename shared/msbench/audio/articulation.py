"""How fast one sound gives way to the next. Hurried speech shows it, whatever its text; a clip cut short does not.

A small network guesses by how much the speech has been sped up. `perf/articulation.py` trains it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from msbench.audio.bands import band_powers
from msbench.audio.samples import Samples
from msbench.audio.speech import Span

WEIGHTS = Path(__file__).with_suffix(".npz")
WINDOW, HOP = 400, 160  # samples at 16 kHz
EDGES = np.array([3, 7, 11, 16, 22, 28, 36, 44, 54, 66, 80, 95, 113, 134, 159, 188, 222])  # mels, up to 7 kHz
LAYERS = {"first": range(5), "second": range(3), "third": range(0, 6, 2)}  # each one's taps, in steps of 20 ms

_FEWEST = 50  # frames
_SMOOTHING = 1.5  # frames; hides the seams that a vocoder or a time-stretcher leaves
_DEPTH = 1e-3  # of a band's mean power
_FAINT = 0.01  # of the bands' mean power
_SCALE = 0.77  # puts people at 0.8


def articulation(samples: Samples, speech: Sequence[Span]) -> float:
    """About 0.8 for people. Takes 16 kHz. NaN under half a second of speech."""
    if sum(last - first for first, last in speech) < WINDOW + _FEWEST * HOP:
        return math.nan
    bands = band_powers(np.concatenate([samples[first:last] for first, last in speech]), WINDOW, HOP, EDGES)
    return _SCALE * math.exp(log_speed(course(bands), _weights())) if bands.any() else math.nan


def course(bands: Samples) -> Samples:
    """Each band's level about its mean, every 20 ms."""
    # What lies far under a band's mean counts little, as does a faint band: there recordings differ most.
    levels = np.log1p(bands / (_DEPTH * (bands.mean(axis=0) + _FAINT * bands.mean())))
    return np.asarray(gaussian_filter1d(levels - levels.mean(axis=0), _SMOOTHING, axis=0)[::2] / 2, np.float32)


def log_speed(steps: Any, weights: Mapping[str, Any], einsum: Callable[..., Any] = np.einsum) -> Any:
    """Each moment's guess, weighted by how telling it is. With torch's `einsum`, it takes batches to train on."""

    def times(moments: Any, own: Any) -> Any:
        return einsum("...i,io->...o", moments, own)  # not by BLAS, whose threads would spin against torch's

    for name, taps in LAYERS.items():
        count = steps.shape[-2] - taps[-1]
        mixed = sum(times(steps[..., tap : tap + count, :], own) for tap, own in zip(taps, weights[name], strict=True))
        steps = (mixed + weights[f"{name}_bias"]).clip(min=0)
    guess, telling = (steps * weights["guess"]).sum(-1), 2 ** (steps * weights["telling"]).sum(-1).clip(-20, 20)
    return (guess * telling).sum(-1) / telling.sum(-1)


@cache
def _weights() -> dict[str, Samples]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
