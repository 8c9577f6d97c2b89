"""Progress bars, on stderr."""

import math
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

_LEAST_STEP = 16


def track(steps: Iterable[T], total: int | None, what: str, show: bool, unit: str = "clip") -> Iterable[T]:
    """Results come a batch at a time, and a bar redrawn within one would misjudge the time left."""
    return tqdm(
        steps,
        desc=what,
        total=total,
        unit=unit,
        leave=False,
        disable=not show or total == 0,
        miniters=_LEAST_STEP,
        mininterval=0.1 if sys.stderr.isatty() else 10,  # a log file needs a line now and then, not an animation
        maxinterval=math.inf,
    )
