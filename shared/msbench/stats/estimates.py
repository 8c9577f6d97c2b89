"""An estimate that knows what it would have been with other clusters. Estimates combine into new ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msbench.stats.statistics import RATE, SHARE, UNBOUNDED, Bounds, Floats, Ratio, divide

Statistic = Ratio | Callable[[pd.DataFrame], float]


@dataclass(frozen=True)
class Clusters:
    """Which cluster each row is in. Clusters are numbered in sorted order, so row order changes nothing."""

    index: NDArray[np.intp]
    count: int

    @classmethod
    def of(cls, labels: pd.Series[str]) -> Clusters:
        index, names = pd.factorize(labels.astype(str), sort=True)
        return cls(index, len(names))

    def add_up(self, values: Floats) -> Floats:
        order = np.argsort(values)  # a sum of floats depends on their order
        return np.bincount(self.index[order], values[order], self.count).astype(np.float64)


@dataclass(frozen=True)
class Estimate:
    value: float
    left_out: Floats  # the value without each cluster in turn
    resampled: Callable[[Floats], Floats]  # the value for each row of a (replicates, clusters) matrix of counts
    sizes: Floats  # the weight of each cluster
    bounds: Bounds
    informative: int  # clusters that are not pinned to a bound, such as those with any error
    trials: float | None = None  # for a count of events: the number of chances they had


def estimate(rows: pd.DataFrame, statistic: Statistic, clusters: Clusters) -> Estimate:
    if not isinstance(statistic, Ratio):
        return _of_any_function(rows, statistic, clusters)
    above, below = statistic.known_terms(rows)
    counted = bool((above == np.round(above)).all() and (below == np.round(below)).all())
    bounds = statistic.bounds or _bounds_of(above, below)
    return of_sums(clusters.add_up(above), clusters.add_up(below), bounds, counted=counted and bounds in (RATE, SHARE))


def of_sums(above: Floats, below: Floats, bounds: Bounds, counted: bool = False, members: int = 1) -> Estimate:
    """A ratio, from each cluster's sums. A term that belongs to a pair of clusters is in the sums of 2 `members`."""
    sums = np.stack([above, below], axis=1)
    totals = sums.sum(axis=0) / members
    surplus = sums.sum(axis=0) - totals
    rates = _divide(sums)
    return Estimate(
        value=float(_divide(totals)),
        left_out=_divide(totals - sums),
        resampled=lambda counts: divide(counts @ above - surplus[0], counts @ below - surplus[1]),
        sizes=below,
        bounds=bounds,
        informative=int(min((rates > bounds[0]).sum(), (rates < bounds[1]).sum())),
        trials=float(totals[1]) if counted else None,
    )


def fixed(value: float, clusters: Clusters) -> Estimate:
    """A value that no choice of these clusters moves."""
    return Estimate(
        value=value,
        left_out=np.full(clusters.count, value),
        resampled=lambda counts: np.full(len(counts), value),
        sizes=np.ones(clusters.count),
        bounds=UNBOUNDED,
        informative=clusters.count,
    )


def combine(formula: Callable[..., Floats], *parts: Estimate, bounds: Bounds = UNBOUNDED) -> Estimate:
    """A formula of several estimates over the same clusters. It is as uncertain as all of them together."""

    def apply(*values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return formula(*values)

    return Estimate(
        value=float(apply(*(np.array(part.value) for part in parts))),
        left_out=apply(*(part.left_out for part in parts)),
        resampled=lambda counts: apply(*(part.resampled(counts) for part in parts)),
        sizes=min((part.sizes for part in parts), key=effective_count),
        bounds=bounds,
        informative=min(part.informative for part in parts),
    )


def difference(a: Estimate, b: Estimate) -> Estimate:
    return combine(np.subtract, a, b, bounds=(a.bounds[0] - b.bounds[1], a.bounds[1] - b.bounds[0]))


def effective_count(sizes: Floats) -> float:
    """Kish's number of equal clusters that hold as much information as these unequal ones."""
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if sizes.any() else 0.0


def _divide(sums: Floats) -> Floats:
    return divide(sums[..., 0], sums[..., 1])


def _bounds_of(above: Floats, below: Floats) -> Bounds:
    if np.isin(above, [0, 1]).all() and np.isin(below, [0, 1]).all():
        return SHARE
    return RATE if (above >= 0).all() else UNBOUNDED


def _of_any_function(rows: pd.DataFrame, function: Callable[[pd.DataFrame], float], clusters: Clusters) -> Estimate:
    order = np.argsort(clusters.index, kind="stable")

    def with_counts(counts: Floats) -> float:
        drawn = np.repeat(order, counts[clusters.index[order]].astype(np.intp))
        return float(function(rows.iloc[drawn])) if len(drawn) else math.nan

    everyone = np.arange(clusters.count)
    return Estimate(
        value=with_counts(np.ones(clusters.count)),
        left_out=np.array([with_counts((everyone != cluster).astype(np.float64)) for cluster in everyone]),
        resampled=lambda counts: np.array([with_counts(replicate) for replicate in counts]),
        sizes=clusters.add_up(np.ones(len(rows))),
        bounds=UNBOUNDED,
        informative=clusters.count,
    )
