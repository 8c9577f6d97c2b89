"""Where the models run, and how they stay out of the way of the program around them."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from msbench.errors import InputError


def choose_device(requested: str | None) -> str:
    """CUDA, else MPS, else the CPU, unless one is asked for."""
    available = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if requested in (None, "auto"):
        return available[0]
    name = str(requested).lower()
    if name not in available + [f"cuda:{index}" for index in range(torch.cuda.device_count())]:
        raise InputError(f"The device {name!r} is not available here. Choose from: {', '.join(available)}.")
    return name


@contextmanager
def inference(device: str) -> Iterator[None]:
    """No gradients, no caller's autocast, and the caller's random state untouched (layer drop draws even in eval)."""
    with (
        torch.no_grad(),
        torch.autocast("cuda" if device.startswith("cuda") else "cpu", enabled=False),
        torch.random.fork_rng(devices=[]),
    ):
        yield
