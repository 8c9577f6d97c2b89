"""Arrays and tensors, however they are shaped and typed, as mono float32."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbench.errors import InputError

type Samples = NDArray[np.float32]

_MAX_CHANNELS = 8


def to_numpy(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a tensor; NumPy has no bfloat16
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() else values).numpy()
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"Expected an array or tensor of numbers; got {type(values).__name__}.")
    return array


def to_mono(wave: Any) -> Samples:
    """A copy with the channels averaged. Of two axes, the shorter is the channels."""
    array = np.atleast_1d(to_numpy(wave).squeeze())
    if array.size and (array.ndim > 2 or (array.ndim == 2 and min(array.shape) > _MAX_CHANNELS)):
        raise InputError(f"Audio shaped {array.shape} is not one clip. Expected (T,), (C, T) or (T, C).")
    samples = array.astype(np.float32)
    if array.dtype.kind in "iu" and array.itemsize <= 4:  # PCM; no format has 64-bit integers
        full_scale = 2.0 ** (8 * array.itemsize - 1)
        samples = samples / full_scale - (array.dtype.kind == "u")
    if samples.ndim == 1 or not samples.size:
        return samples.ravel()
    return average(samples if len(samples) < samples.shape[1] else samples.T)


def average(channels: Samples) -> Samples:
    """Adding whole channels is many times faster than `mean` across interleaved ones."""
    with np.errstate(invalid="ignore", over="ignore"):
        mono: Samples = sum(channels[1:], channels[0]) / np.float32(len(channels))
    return mono
