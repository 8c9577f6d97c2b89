"""Where the models run, and how they stay out of the way of the program around them."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from msbench.errors import InputError

BATCHING = {"cuda", "mps"}

# Parents come first. One that merely follows its parent is then left alone, and still follows it afterwards.
_PRECISIONS = ["backends", "backends.cudnn", "backends.mkldnn", "backends.cuda.matmul", "backends.mkldnn.matmul"]
_PRECISIONS += [f"backends.{library}.{layer}" for library in ("cudnn", "mkldnn") for layer in ("conv", "rnn")]


def choose_device(requested: str | None) -> str:
    """CUDA, else MPS, else the CPU, unless one is asked for."""
    available = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if requested in (None, "auto"):
        return available[0]
    name = str(requested).lower()
    if name not in available + [f"cuda:{index}" for index in range(torch.cuda.device_count())]:
        raise InputError(f"The device {name!r} is not available here. Choose from: {', '.join(available)}.")
    return name


def gains_from_batches(device: str) -> bool:
    """On a CPU a batch is slower than its clips one by one, because it no longer fits the cache."""
    return device.partition(":")[0] in BATCHING


@contextmanager
def inference(device: str, built_in: bool = True) -> Iterator[None]:
    """No gradients, none of the caller's autocast or default type, and the caller's random state untouched.

    A user's own model keeps the rest of the caller's settings, on which it may rely.
    """
    default_type = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with (
            torch.no_grad(),
            torch.autocast("cuda" if device.startswith("cuda") else "cpu", enabled=False),
            same_random_state([]),
            _plain_settings() if built_in else nullcontext(),
        ):
            yield
    finally:
        torch.set_default_dtype(default_type)


@contextmanager
def _plain_settings() -> Iterator[None]:
    """All of float32's digits, where cuDNN would use TF32, and no search for kernels at each new length of clip."""
    switches: list[tuple[Any, str, Any]] = [(torch.backends.cudnn, "benchmark", False)]
    switches += [(owner, "fp32_precision", "ieee") for owner in attrgetter(*_PRECISIONS)(torch)]
    with ExitStack() as stack:
        for owner, name, value in switches:
            if (was := getattr(owner, name)) != value:
                stack.callback(setattr, owner, name, was)
                setattr(owner, name, value)
        if torch.empty(0).device.type != "cpu":
            stack.enter_context(torch.device("cpu"))
        yield


@contextmanager
def same_random_state(gpus: Sequence[int]) -> Iterator[None]:
    """Layer drop draws even in eval mode, from torch's generator or from NumPy's."""
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=gpus):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


@contextmanager
def in_eval_mode(*objects: object) -> Iterator[None]:
    """Those of `objects` that are torch modules. Afterwards each of their parts has the mode that it had."""
    networks = [own for own in objects if isinstance(own, torch.nn.Module)]
    modes = {part: part.training for network in networks for part in network.modules()}
    try:
        for network in networks:
            network.eval()
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For models that draw random numbers: the same draws for every clip, whatever came before it."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with same_random_state(gpus):
        for generator in (torch.default_generator, *torch.cuda.default_generators):
            generator.manual_seed(seed)
        yield


def free_memory(device: str) -> None:
    """Hand what torch has cached back to the device."""
    if device != "cpu":
        getattr(torch, device.partition(":")[0]).empty_cache()
