"""How fast one sound gives way to the next. Hurried speech shows it, whatever its text; a clip cut short does not."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d

from msbench.audio.bands import band_powers
from msbench.audio.samples import Samples
from msbench.audio.speech import Span

# In samples at 16 kHz, and in frames of 10 ms.
_WINDOW, _HOP = 400, 160
_SMOOTHING, _FEWEST = 2, 50
_EDGES = np.array([3, 7, 11, 16, 22, 28, 36, 44, 54, 66, 80, 95, 113, 134, 159, 188, 222])  # mels, up to 7 kHz
_QUIET = 0.01  # of the loud frames' power
_DEPTH = 1e-3  # of a band's mean power
_FAINT = 0.01  # of the bands' mean power
_SCALE = 3.36  # puts people at 0.8


def articulation(samples: Samples, speech: Sequence[Span]) -> float:
    """How sharply the spectrum's course bends: about 0.8 for people. Takes 16 kHz. NaN under half a second."""
    if sum(last - first for first, last in speech) < _WINDOW + _FEWEST * _HOP:
        return math.nan
    bands = band_powers(np.concatenate([samples[first:last] for first, last in speech]), _WINDOW, _HOP, _EDGES)
    if not bands.any():
        return math.nan
    power = bands.sum(axis=1)
    sounding = power >= _QUIET * np.quantile(power, 0.95)
    # What lies far under a band's mean counts little, as does a faint band: there recordings differ most.
    cepstra = dct(np.log1p(bands / (_DEPTH * (bands.mean(axis=0) + _FAINT * bands.mean()))), norm="ortho")
    # The third derivative stresses changes that are quicker than syllables, which people can hardly hurry.
    jerk = gaussian_filter1d(cepstra, _SMOOTHING, axis=0, order=3, truncate=5)[sounding]
    # Voices and rooms differ in contrast, at any speed.
    contrast = cepstra[sounding].std(axis=0) + 1e-6
    return _SCALE * math.sqrt((np.square(jerk).mean(axis=0) / contrast).sum())
