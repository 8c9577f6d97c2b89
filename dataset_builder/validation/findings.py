"""A broken rule, as a sentence that names the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from msbench.errors import some_of


def failing(rows: pd.DataFrame, broken: ArrayLike, problem: str) -> Iterator[str]:
    if len(utts := rows["utt"][np.asarray(broken, bool)]):
        yield f"{problem}: {some_of(utts, 3)}."


def differs(a: ArrayLike, b: ArrayLike, tolerance: float = 1e-5) -> NDArray[np.bool_]:
    """Some columns are stored in float32."""
    close: NDArray[np.bool_] = np.isclose(
        np.asarray(a, float), np.asarray(b, float), rtol=1e-6, atol=tolerance, equal_nan=True
    )
    return ~close
