"""How much of a wave was cut off at its peak."""

import numpy as np

from msbench.audio.samples import Samples

_NEAR = 0.995


def clipped_share(samples: Samples) -> float:
    """The share of samples that stay at the peak beside a neighbour. The peak may be at any level."""
    at_peak = np.abs(samples) >= _NEAR * np.abs(samples).max()
    return float(np.count_nonzero(at_peak[1:] & at_peak[:-1]) / len(samples))
