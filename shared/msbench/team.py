"""The processes that score together: one, or a group of `torch.distributed`. Only small values pass between them."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle, islice
from threading import Timer
from typing import Any

from msbench.errors import InputError, MsbenchError

_PATIENCE_SECONDS = 60
_WAITING = (
    "Rank %d is waiting for the other ranks to finish scoring. "
    "If only this rank scores, they never will: pass distributed=False."
)


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    group: Any = None

    @classmethod
    def find(cls, distributed: bool = True, group: Any = None) -> Team:
        """A program that has started a group has imported torch already."""
        world = sys.modules.get("torch.distributed")
        if not (distributed and world and world.is_available() and world.is_initialized()):
            return cls()
        if world.get_rank(group) < 0:
            raise InputError(f"Rank {world.get_rank()} is not in process_group. Score only on its members.")
        return cls(world.get_rank(group), world.get_world_size(group), group)

    def share[T](self, things: Sequence[T], even: bool = False) -> list[T]:
        """This rank's part. With `even`, the first things come round again until all parts are equally long."""
        count = -(-len(things) // self.size) * self.size if even else len(things)
        return list(islice(cycle(things), self.rank, count, self.size)) if self.rank < count else []

    def gather[T](self, work: Callable[[], T]) -> list[T]:
        """What `work` gives on each rank. If it fails on one, all raise, where they would otherwise wait for ever."""
        if self.size == 1:
            return [work()]
        failure: Exception | None = None
        try:
            own: tuple[str | None, T | None] = (None, work())
        except Exception as error:
            failure, own = error, (f"{type(error).__name__}: {error}", None)
        parts: list[Any] = [None] * self.size
        reminder = Timer(_PATIENCE_SECONDS, logging.getLogger("msbench").warning, [_WAITING, self.rank])
        reminder.start()
        try:
            sys.modules["torch.distributed"].all_gather_object(parts, own, self.group)
        finally:
            reminder.cancel()
        if failure:
            raise failure
        for rank, (message, _) in enumerate(parts):
            if message:
                raise MsbenchError(f"Scoring failed on rank {rank}. {message}")
        return [value for _, value in parts]


@contextmanager
def launched() -> Iterator[Team]:
    """For a command that `torchrun` or `accelerate launch` started: join the others, and take this rank's GPU."""
    if int(os.environ.get("WORLD_SIZE") or 1) < 2 or "LOCAL_RANK" not in os.environ:
        yield Team()
        return
    import torch

    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    torch.distributed.init_process_group("gloo", timeout=timedelta(days=1))  # a slow machine may finish hours later
    try:
        yield Team.find()
    finally:
        torch.distributed.destroy_process_group()
