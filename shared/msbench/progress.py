"""Progress bars, on stderr."""

import math
import sys
from collections.abc import Iterable

from tqdm.auto import tqdm

_LEAST_STEP = 16


def track[T](steps: Iterable[T], total: int | None, what: str, show: bool, unit: str = "clip") -> Iterable[T]:
    """Results come a batch at a time, and a bar redrawn within one would misjudge the time left."""
    on_screen = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        steps,
        desc=what,
        total=total,
        unit=unit,
        leave=False,
        disable=not show or total == 0,
        miniters=_LEAST_STEP,
        # A log file needs a line now and then, not an animation.
        mininterval=0.1 if on_screen else 10,
        bar_format=None if on_screen else "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}]\n",
        maxinterval=math.inf,
    )
