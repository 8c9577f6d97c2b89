"""For recognisers that draw random numbers: the same draws for every clip, whatever came before it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from msbench.models.devices import same_random_state


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's own generators are left as they were."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with same_random_state(gpus):
        for generator in (torch.default_generator, *torch.cuda.default_generators):
            generator.manual_seed(seed)
        yield
