"""Whether a clip breaks off in mid-sound."""

import numpy as np

from msbench.audio.samples import Samples

_LAST = 320  # 20 ms at 16 kHz


def ending(samples: Samples) -> float:
    """The power of the last 20 ms over that of the whole: near 0 where speech has died away, near 1 where it is cut."""
    power = np.square(samples)
    return float(power[-_LAST:].mean() / (power.mean() + 1e-20))
