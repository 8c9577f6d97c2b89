"""Every statistic is a ratio of two sums over rows, so totals, intervals and paired tests are all sums too."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msbench.errors import InputError, some_of

type Floats = NDArray[np.float64]
type Bounds = tuple[float, float]

SHARE: Bounds = (0.0, 1.0)
RATE: Bounds = (0.0, math.inf)
UNBOUNDED: Bounds = (-math.inf, math.inf)

_COLUMN_BOUNDS = {
    **dict.fromkeys(["wer", "cer"], RATE),
    **dict.fromkeys(["sim", "sim_gt", "sim_anchor"], (-1.0, 1.0)),
    **dict.fromkeys(["mos", "anchor_mos"], (1.0, 5.0)),
}


@dataclass(frozen=True)
class Ratio:
    """Call it on rows for its value. A row with NaN in either term is left out."""

    terms: Callable[[pd.DataFrame], tuple[Floats, Floats]]
    bounds: Bounds | None = None  # None: judged from the values

    def __call__(self, rows: pd.DataFrame) -> float:
        above, below = self.known_terms(rows)
        return math.fsum(above) / math.fsum(below) if below.any() else math.nan

    def known(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows count."""
        counted: NDArray[np.bool_] = ~np.isnan(np.add(*self.terms(rows)))
        return counted

    def known_terms(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        above, below = self.terms(rows)
        known = ~(np.isnan(above) | np.isnan(below))
        return np.where(known, above, 0.0), np.where(known, below, 0.0)


def divide(above: Floats, below: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    quotient: Floats = np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)
    return quotient


def column(rows: pd.DataFrame, name: str) -> pd.Series[Any]:
    if name not in rows:
        raise InputError(f"The rows have no column {name!r}. They have: {some_of(rows.columns, 30)}.")
    return rows[name]


def _floats(rows: pd.DataFrame, name: str) -> Floats:
    return np.asarray(column(rows, name).to_numpy(dtype=np.float64, na_value=np.nan), dtype=np.float64)


def ratio(counts: str | list[str], totals: str, bounds: Bounds | None = None) -> Ratio:
    """The sum of one or more columns over the sum of another."""
    names = [counts] if isinstance(counts, str) else counts
    return Ratio(lambda rows: (np.sum([_floats(rows, name) for name in names], axis=0), _floats(rows, totals)), bounds)


def macro(column: str) -> Ratio:
    """The mean of a column."""
    return Ratio(lambda rows: (_floats(rows, column), np.ones(len(rows))), _COLUMN_BOUNDS.get(column))


def share(column: str, counts: Callable[[Floats], NDArray[np.bool_]]) -> Ratio:
    """The share of rows whose value passes a test."""

    def terms(rows: pd.DataFrame) -> tuple[Floats, Floats]:
        values = _floats(rows, column)
        return np.where(np.isnan(values), np.nan, counts(values)), np.ones(len(rows))

    return Ratio(terms, SHARE)


def rate_above(column: str, threshold: float) -> Ratio:
    """The share of rows whose value is above `threshold`."""
    return share(column, lambda values: values > threshold)


wer_corpus = ratio(["subs", "dels", "ins"], "n_ref_words", RATE)
cer_corpus = ratio("cer_err", "n_ref_chars", RATE)
