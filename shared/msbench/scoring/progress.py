"""Progress bars, on stderr."""

import math
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

from msbench.scoring.heard import BATCH

T = TypeVar("T")


def track(steps: Iterable[T], total: int, what: str, show: bool) -> Iterable[T]:
    """Results come a batch at a time, and a bar redrawn within one would misjudge the time left."""
    return tqdm(
        steps,
        desc=what,
        total=total,
        unit="clip",
        leave=False,
        disable=not (show and total),
        miniters=BATCH,
        mininterval=0.1 if sys.stderr.isatty() else 10,  # a log file needs a line now and then, not an animation
        maxinterval=math.inf,
    )
