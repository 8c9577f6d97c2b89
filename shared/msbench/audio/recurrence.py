"""Whether a stretch of a clip comes again. Whisper often writes a looped phrase only once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from msbench.audio.bands import band_powers
from msbench.audio.samples import Samples

# In samples at 16 kHz, and in frames of 20 ms.
_WINDOW, _HOP = 1024, 320
_STRETCH, _NEAREST, _FARTHEST, _STEADY = 30, 15, 1000, 15
_BANDS = np.unique(np.geomspace(8, 400, 33).astype(int))  # of the spectrum's bins: 125 Hz to 6.3 kHz
_BLOCK = 1000


def recurrence(samples: Samples) -> float:
    """How alike the two most alike stretches of 0.6 s are, up to 20 s apart: near 1 for a copy. Takes 16 kHz."""
    if len(samples) < _WINDOW + (_STRETCH + _NEAREST) * _HOP:
        return 0.0
    frames, best = _changes(samples), 0.0
    for start in range(0, len(frames) - _STRETCH - _NEAREST + 1, _BLOCK):
        early, late = frames[start : start + _BLOCK + _STRETCH], frames[start + _NEAREST : start + _BLOCK + _FARTHEST]
        cosines = np.einsum("ib,jb->ij", early, late)  # not by BLAS, whose threads would spin against torch's
        rows, columns = (size - _STRETCH + 1 for size in cosines.shape)
        along_diagonals = sum(cosines[step : step + rows, step : step + columns] for step in range(_STRETCH))
        best = max(best, float(np.triu(along_diagonals).max()) / _STRETCH)
    return best


def _changes(samples: Samples) -> Samples:
    """A unit vector for each frame: how its spectrum differs from those around it, so that no steady sound recurs."""
    bands = band_powers(samples, _WINDOW, _HOP, _BANDS)
    levels = np.log(bands + 1e-6 * bands.max() + 1e-20)
    levels -= levels.mean(axis=1, keepdims=True)
    around = sliding_window_view(np.pad(levels, ((_STEADY // 2,) * 2, (0, 0)), "edge"), _STEADY, axis=0)
    changes = levels - around.mean(axis=2)
    unit: Samples = (changes / np.maximum(np.linalg.norm(changes, axis=1, keepdims=True), 1)).astype(np.float32)
    return unit
