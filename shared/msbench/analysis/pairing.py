"""Paired differences between systems, each on the items that both have a score for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msbench.analysis.measures import Measure
from msbench.analysis.scores import chosen_cluster, estimate_of
from msbench.analysis.systems import System
from msbench.errors import InputError
from msbench.scoring.run import Run
from msbench.scoring.summary import FEW_SPEAKERS, Cluster, cluster_column
from msbench.stats.contrasts import contrasts, mean
from msbench.stats.estimates import Clusters, Estimate
from msbench.stats.intervals import Interval


@dataclass(frozen=True)
class Pair:
    measure: Measure
    a: System
    b: System
    a_value: float
    b_value: float
    difference: Interval  # A minus B
    n_shared: int
    n_clusters: int
    unit: str  # what was resampled: speakers or items


def pair_up(systems: Sequence[System], measures: Sequence[Measure], cluster: str | None = None) -> list[Pair]:
    """By measure, then each system against each later one. They must be comparable."""
    runs = [run for system in systems for run in system.runs]
    utts = pd.Index(pd.concat(run.rows["utt"] for run in runs).unique())
    places = {run: pd.Index(run.rows["utt"]).get_indexer(utts) for run in runs}
    by_items: dict[bytes, list[tuple[Measure, System, System]]] = defaultdict(list)
    asked = []
    for measure in measures:
        scored = {system: _scored(system, measure, places) for system in systems}
        for a, b in combinations(systems, 2):
            if not (shared := scored[a] & scored[b]).any():
                raise InputError(f"{a.name} and {b.name} have no item in common with a {measure.label}.")
            by_items[shared.tobytes()].append((measure, a, b))
            asked.append((measure, a, b))
    found: dict[tuple[Measure, System, System], Pair] = {}
    for items, wanted in by_items.items():
        involved = dict.fromkeys(run for _, a, b in wanted for run in (*a.runs, *b.runs))
        tables = {run: run.rows.take(places[run][np.frombuffer(items, bool)]) for run in involved}
        found |= dict(zip(wanted, _on_items(tables, wanted, chosen_cluster(runs, cluster)), strict=True))
    return [found[key] for key in asked]


def notes_on(systems: Sequence[System], pairs: Sequence[Pair]) -> Iterator[str]:
    """What a reader must know of the items, the seeds and the speakers behind these differences."""
    sizes = [(system.name, len(run.rows)) for system in systems for run in system.runs]
    items = {frozenset(run.rows["utt"].tolist()) for system in systems for run in system.runs}
    fewest, most = (pick(pair.n_shared for pair in pairs) for pick in (min, max))
    shared = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    if len(items) > 1:
        each = ", ".join(f"{name} {size:,}" for name, size in dict.fromkeys(sizes))
        yield f"The runs cover different items ({each}). Each pair is compared on the {shared} that both have."
    elif fewest < sizes[0][1]:
        yield f"Not all {sizes[0][1]:,} items have every score. Each pair is compared on the {shared} that both have."
    if failing := [(s.name, count) for s in systems if (count := sum(run.summary["n_failed"] for run in s.runs))]:
        yield f"Failed outputs: {', '.join(f'{name} {count:,}' for name, count in failing)}."
    if seeded := [system for system in systems if len(system.runs) > 1]:
        each = ", ".join(f"{system.name} {len(system.runs)}" for system in seeded)
        alone = " A system with one run is taken to vary as much." * (len(seeded) < len(systems))
        yield f"Scores are means over seeds ({each}), whose spread is in the intervals.{alone}"
    if pairs[0].unit == "items":
        yield "The intervals resample items, and hold for these voices alone."
    elif (speakers := min(pair.n_clusters for pair in pairs)) < FEW_SPEAKERS:
        yield f"Only {speakers} speaker{'s' * (speakers > 1)}, so only large differences can be found."


def _scored(system: System, measure: Measure, places: Mapping[Run, NDArray[np.intp]]) -> NDArray[np.bool_]:
    """Whether each item has a score in every seed. `places` has its row in each run, or -1."""
    each = [(places[run] >= 0) & measure.statistic.known(run.rows)[places[run]] for run in system.runs]
    scored: NDArray[np.bool_] = np.logical_and.reduce(each)
    return scored


def _on_items(
    tables: Mapping[Run, pd.DataFrame], wanted: Sequence[tuple[Measure, System, System]], cluster: Cluster | None
) -> Iterator[Pair]:
    """`tables` has each run's rows for the same items."""
    # A floor is measured among a run's own items, so the smallest run's is the nearest to that of the shared ones.
    common = tables[min(tables, key=lambda run: len(run.rows))]
    by = cluster_column(common, "speaker_id", cluster)
    clusters = Clusters.of(common[by])

    @cache
    def seeds(measure: Measure, system: System) -> list[Estimate]:
        return [estimate_of(tables[run], measure, clusters, common) for run in system.runs]

    sides = [(seeds(measure, a), seeds(measure, b)) for measure, a, b in wanted]
    unit = "items" if by == "utt" else "speakers"
    for (measure, a, b), (first, second), found in zip(wanted, sides, contrasts(sides), strict=True):
        yield Pair(measure, a, b, mean(first).value, mean(second).value, found, len(common), clusters.count, unit)
