"""A clip's power by moment and frequency."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from msbench.audio.samples import Samples

_BLOCK = 1000  # frames at once, so that a long clip takes little memory


def band_powers(samples: Samples, window: int, hop: int, edges: NDArray[np.int_]) -> Samples:
    """A row for each frame. `edges` are bins of a transform whose size is the next power of two from `window`."""
    frames, taper = sliding_window_view(samples, window)[::hop], np.hanning(window).astype(np.float32)
    size = 1 << (window - 1).bit_length()
    spectra = (rfft(frames[at : at + _BLOCK] * taper, size) for at in range(0, len(frames), _BLOCK))
    return np.concatenate([np.add.reduceat(np.abs(block) ** 2, edges, axis=1)[:, :-1] for block in spectra])
