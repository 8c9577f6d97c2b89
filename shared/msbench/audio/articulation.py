"""How fast one sound gives way to the next. Hurried speech shows it, whatever its text; a clip cut short does not."""

import math
from collections.abc import Sequence

import numpy as np

from msbench.audio.bands import band_powers
from msbench.audio.samples import Samples
from msbench.audio.speech import Span

# In samples at 16 kHz, and in frames of 10 ms.
_WINDOW, _HOP = 400, 160
_STEP, _SYLLABLE, _FEWEST = 2, 16, 50
_EDGES = np.array([3, 7, 11, 16, 22, 28, 36, 44, 54, 66, 80, 95, 113, 134, 159, 188, 222])  # mels, up to 7 kHz
_QUIET = 1e-3  # of the loud frames' power
_FAINT = 0.01  # of the bands' mean power


def articulation(samples: Samples, speech: Sequence[Span]) -> float:
    """How far the spectrum moves in 20 ms of speech: about 0.8 for people. Takes 16 kHz. NaN under half a second."""
    if sum(last - first for first, last in speech) < _WINDOW + _FEWEST * _HOP:
        return math.nan
    bands = band_powers(np.concatenate([samples[first:last] for first, last in speech]), _WINDOW, _HOP, _EDGES)
    power = bands.sum(axis=1)
    sounding = power >= _QUIET * np.quantile(power, 0.95)
    # What lies under a band's mean counts little, as does a faint band: there recordings differ most.
    levels = np.log1p(bands / (bands.mean(axis=0) + _FAINT * bands.mean() + 1e-20))

    def moved(frames: int) -> float:
        distances = np.linalg.norm(levels[frames:] - levels[:-frames], axis=1)
        return float(distances[sounding[frames:] | sounding[:-frames]].mean())

    # Voices and rooms differ in contrast, which shows from one syllable to the next at any speed.
    contrast = moved(_SYLLABLE)
    return moved(_STEP) / math.sqrt(contrast) if contrast else math.nan
