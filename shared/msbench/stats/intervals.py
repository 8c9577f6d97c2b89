"""Intervals that hold their level: the percentile bootstrap with many clusters, a jackknife with few.

`docs/protocol.md` has the simulated coverage behind each choice here.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from msbench.errors import InputError
from msbench.stats.estimates import Estimate, effective_count
from msbench.stats.statistics import RATE, SHARE, Bounds, Floats

N_BOOT = 2000
SEED = 20260725
ALPHA = 0.05

PERCENTILE = "percentile bootstrap"
JACKKNIFE = "jackknife t"

_ENOUGH_CLUSTERS = 150
_ENOUGH_INFORMATIVE = 50
_DRAWS_AT_ONCE = 2**17  # keeps a block of replicates in the processor's cache


@dataclass(frozen=True)
class Interval:
    """Without two clusters to compare there is a value but no interval: NaN bounds and no method."""

    value: float
    lo: float = math.nan
    hi: float = math.nan
    method: str | None = None
    p_negative: float = math.nan  # meaningful for a difference
    error: float = math.nan  # the standard error
    degrees: float = math.nan  # of freedom, in that error

    def within(self, bounds: Bounds) -> Interval:
        lo, hi = max(float(self.lo), bounds[0]), min(float(self.hi), bounds[1])
        return replace(self, lo=min(lo, self.value), hi=max(hi, self.value))


def intervals[Key](
    estimates: Mapping[Key, Estimate],
    n_boot: int = N_BOOT,
    seed: int = SEED,
    alpha: float = ALPHA,
    percentile: bool = False,
) -> dict[Key, Interval]:
    """An interval for each estimate. Those over equally many clusters share one resample.

    `percentile` asks for that method even where it is too narrow, as some published numbers do.
    """
    if not 0 < alpha < 1 or n_boot < 1:
        raise InputError(f"alpha must lie between 0 and 1 and n_boot be positive; got {alpha} and {n_boot}.")
    resampled = _can_be_resampled if percentile else _percentile_holds
    replicates: dict[Key, list[Floats]] = {name: [] for name, e in estimates.items() if resampled(e)}
    for n_clusters in {len(estimates[name].sizes) for name in replicates}:
        alike = [name for name in replicates if len(estimates[name].sizes) == n_clusters]
        for counts in _resample(n_clusters, n_boot, seed):
            for name in alike:
                replicates[name].append(estimates[name].resampled(counts))
    return {
        name: _percentile(e, np.concatenate(replicates[name]), alpha) if name in replicates else _jackknife(e, alpha)
        for name, e in estimates.items()
    }


def _can_be_resampled(estimate: Estimate) -> bool:
    return int(np.count_nonzero(estimate.sizes)) > 1 and math.isfinite(estimate.value)


def _percentile_holds(estimate: Estimate) -> bool:
    many = effective_count(estimate.sizes) >= _ENOUGH_CLUSTERS and estimate.informative >= _ENOUGH_INFORMATIVE
    return many and math.isfinite(estimate.value)


def _resample(n_clusters: int, n_boot: int, seed: int) -> Iterator[Floats]:
    """Blocks of replicates: how often each cluster was drawn."""
    generator = np.random.default_rng(seed)
    block = max(1, _DRAWS_AT_ONCE // n_clusters)
    for done in range(0, n_boot, block):
        drawn = generator.integers(n_clusters, size=(min(block, n_boot - done), n_clusters))
        drawn += np.arange(0, drawn.size, n_clusters)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def _percentile(estimate: Estimate, replicates: Floats, alpha: float) -> Interval:
    lo, hi = np.nanquantile(replicates, [alpha / 2, 1 - alpha / 2])
    p_negative = float(np.mean(replicates < 0) + np.mean(replicates == 0) / 2)
    error = float(np.nanstd(replicates))
    found = Interval(estimate.value, lo, hi, PERCENTILE, p_negative, error, effective_count(estimate.sizes))
    return found.within(estimate.bounds)


def _jackknife(estimate: Estimate, alpha: float) -> Interval:
    value = estimate.value
    present = int(np.count_nonzero(estimate.sizes))
    if present < 2 or not np.isfinite(estimate.left_out).all():
        return Interval(value)
    moved = estimate.left_out[(estimate.sizes > 0) | (estimate.left_out != value)]
    variance = (len(moved) - 1) * float(moved.var())
    degrees = min(present - 1, effective_count(estimate.sizes))
    t = float(special.stdtrit(degrees, 1 - alpha / 2))
    if estimate.trials:  # a few speakers can agree by luck, but counts vary at least as independent trials do
        variance = max(variance, value * (1 - value) / estimate.trials)
    error = math.sqrt(variance)
    if estimate.trials and (estimate.bounds == SHARE or value == 0):
        lo, hi = _korn_graubard(value, variance, estimate.trials, t, alpha)
    elif estimate.bounds == RATE and value > 0:  # rates are skewed, and nearly symmetric on the log scale
        factor = math.exp(min(t * error / value, 700))
        # With two or three speakers that scale runs away, so past 100 % a rate below it gets the plain bound.
        lo, hi = value / factor, min(value * factor, max(1, value + t * error) if value < 1 else math.inf)
    else:
        lo, hi = value - t * error, value + t * error
    found = Interval(value, lo, hi, JACKKNIFE, chance_below_zero(value, error, degrees), error, degrees)
    return found.within(estimate.bounds)


def chance_below_zero(value: float, error: float, degrees: float) -> float:
    return float(special.stdtr(degrees, -value / error) if error else (1 - np.sign(value)) / 2)


def _korn_graubard(share: float, variance: float, trials: float, t: float, alpha: float) -> tuple[float, float]:
    """Clopper and Pearson's bounds at the number of independent trials that the clusters are worth."""
    worth = share * (1 - share) / variance if variance else trials
    worth *= (special.ndtri(1 - alpha / 2) / t) ** 2
    hits, misses = share * worth, (1 - share) * worth
    lo = special.betaincinv(hits, misses + 1, alpha / 2) if hits else 0.0
    hi = special.betaincinv(hits + 1, misses, 1 - alpha / 2) if misses else 1.0
    return float(lo), float(hi)
