"""Differences between systems that may each have several seeds, and what may be concluded from many at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from msbench.stats.estimates import Estimate, combine, difference
from msbench.stats.intervals import ALPHA, N_BOOT, PERCENTILE, Interval, chance_below_zero, intervals
from msbench.stats.statistics import Floats

type Seeds = Sequence[Estimate]  # one system's runs, over the same clusters

POWER = 0.8
WITH_SEEDS = "Welch t"

_RESOLVED = 10 / N_BOOT  # a smaller tail holds too few replicates to be measured by counting them


def mean(seeds: Seeds) -> Estimate:
    return seeds[0] if len(seeds) == 1 else combine(_average, *seeds, bounds=seeds[0].bounds)


def contrasts(pairs: Sequence[tuple[Seeds, Seeds]]) -> list[Interval]:
    """A minus B for each pair. All are over the same clusters, and share one resample."""
    sides = {id(side): side for pair in pairs for side in pair}
    means = {key: _resampled_once(mean(side)) for key, side in sides.items()}
    deltas = [difference(means[id(a)], means[id(b)]) for a, b in pairs]
    found = intervals(dict(enumerate(deltas))).values()
    return [
        with_seeds(own, *([seed.value for seed in side] for side in pair)).within(delta.bounds)
        for delta, own, pair in zip(deltas, found, pairs, strict=True)
    ]


def with_seeds(found: Interval, *sides: Sequence[float]) -> Interval:
    """Widen the interval of a mean over seeds, or of a difference of such means, by the spread of the seeds' values.

    A side with one run is taken to vary from seed to seed as the other does.
    """
    repeated = [side for side in sides if len(side) > 1]
    if not repeated or found.method is None:
        return found
    alone = len(sides) - len(repeated)
    parts = [(found.error**2, found.degrees)]
    parts += [(float(np.var(side, ddof=1)) * (1 / len(side) + alone), len(side) - 1) for side in repeated]
    variance = sum(part for part, _ in parts)
    # Satterthwaite's degrees of freedom for a sum of variances.
    degrees = 1 / sum((part / variance) ** 2 / own for part, own in parts) if variance else found.degrees
    # A few seeds that agree by luck would raise them, just when the variance is too small.
    degrees = min(degrees, sum(len(side) - 1 for side in repeated))
    value, error = found.value, math.sqrt(variance)
    reach = float(special.stdtrit(degrees, 1 - ALPHA / 2)) * error
    lo, hi = min(value - reach, found.lo), max(value + reach, found.hi)
    return Interval(value, lo, hi, WITH_SEEDS, chance_below_zero(value, error, degrees), error, degrees)


def p_value(found: Interval) -> float:
    """Two-sided, for no difference, by the interval's own method."""
    tail = min(found.p_negative, 1 - found.p_negative)
    if found.method == PERCENTILE and tail < _RESOLVED:
        tail = min(_RESOLVED, chance_below_zero(abs(found.value), found.error, found.degrees))
    return 2 * tail


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values that allow for one another. A test that could not be made, a NaN, stays one and does not count."""
    values = np.array(p_values, dtype=np.float64)
    made = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[made] = np.minimum(1, np.maximum.accumulate(values[made] * np.arange(len(made), 0, -1)))
    return [float(value) for value in values]


def differing(found: Sequence[Interval]) -> list[bool]:
    """Which of these differences are real, allowing for them all."""
    adjusted = holm([p_value(own) for own in found])
    return [p < ALPHA and not own.lo <= 0 <= own.hi for p, own in zip(adjusted, found, strict=True)]


def detectable(found: Interval, tests: int = 1) -> float:
    """The true difference that is found with probability `POWER`, when this is one of so many tests."""
    quantiles = special.stdtrit(found.degrees, [1 - ALPHA / 2 / tests, POWER])
    return float(quantiles.sum() * found.error) if found.error else math.nan


def allowing_for_breakage(loss: Interval, step: float) -> Interval:
    """Raise the upper bound for broken outputs too rare to have been seen, each of which would add `step`.

    Two runs that agree on every item have an interval of no width, however few the items are. As in Wilson's
    interval, the variance is therefore taken at the bound, where such outputs make up the distance from the estimate.
    """
    half = float(special.stdtrit(loss.degrees, 1 - ALPHA / 2)) ** 2 * step / 2
    return replace(loss, hi=loss.value + half + math.hypot(half, loss.hi - loss.value))


def shared_ranks(order: Sequence[str], beats: Callable[[str, str], bool]) -> dict[str, int]:
    """Ranks for names given best first. A new rank begins only where all above beat all below."""
    ranks, rank = {}, 1
    for place, name in enumerate(order):
        if all(beats(above, below) for above in order[:place] for below in order[place:]):
            rank = place + 1
        ranks[name] = rank
    return ranks


def _resampled_once(estimate: Estimate) -> Estimate:
    """A system is in many pairs, and each asks for its value in the same replicates."""
    last: list[Floats] = []

    def resampled(counts: Floats) -> Floats:
        if not last or last[0] is not counts:
            last[:] = counts, estimate.resampled(counts)
        return last[1]

    return replace(estimate, resampled=resampled)


def _average(*values: Floats) -> Floats:
    average: Floats = np.mean(values, axis=0)
    return average
