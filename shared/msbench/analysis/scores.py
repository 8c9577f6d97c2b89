"""Scores of any part of a run, and of the people in it, each with its interval and its size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from msbench.analysis.measures import Measure
from msbench.scoring.run import Run
from msbench.scoring.summary import (
    FEW_SPEAKERS,
    READER_STATISTICS,
    STATISTICS,
    Cluster,
    checked_cluster,
    finite_or_none,
    floor_estimate,
    normalised,
)
from msbench.stats.contrasts import mean, with_seeds
from msbench.stats.estimates import Clusters, Estimate, estimate
from msbench.stats.intervals import intervals
from msbench.stats.statistics import Ratio


@dataclass(frozen=True)
class Score:
    value: float
    lo: float | None
    hi: float | None
    n: int
    n_speakers: int

    @property
    def thin(self) -> bool:
        return self.n_speakers < FEW_SPEAKERS


@dataclass(frozen=True)
class Pending:
    """A score that awaits its interval. Many are resampled together."""

    seeds: Sequence[Estimate]
    n: int
    n_speakers: int


def chosen_cluster(runs: Sequence[Run], cluster: str | None = None) -> Cluster | None:
    """Items, if every run was scored with `--cluster item`."""
    by_item = all("over items" in (run.summary.get("interval_method") or "") for run in runs)
    return checked_cluster(cluster or ("item" if by_item else None))


def estimate_of(rows: pd.DataFrame, measure: Measure, clusters: Clusters, anchored: pd.DataFrame) -> Estimate:
    """`sim_norm` is on the scale of the anchor and the floor in `anchored`, so that several runs can share one."""
    own = estimate(rows, measure.statistic, clusters)
    if measure.key != "sim_norm":
        return own
    return normalised(own, estimate(anchored, STATISTICS["sim_anchor"], clusters), floor_estimate(anchored, clusters))


def of_system(tables: Sequence[pd.DataFrame], measure: Measure, cluster: Cluster | None) -> Pending:
    """From each seed's rows for the same items."""
    first = tables[0]
    clusters = Clusters.of(first["utt" if cluster == "item" else "speaker_id"])
    seeds = [estimate_of(rows, measure, clusters, first) for rows in tables]
    return Pending(seeds, *_size(first, measure.statistic, "speaker_id"))


def of_people(rows: pd.DataFrame, measure: Measure, cluster: Cluster | None) -> Pending | None:
    """What the human recordings of the same items score. Their cluster is whoever is heard in them."""
    statistic, speakers = STATISTICS["sim_anchor"], "speaker_id"
    if measure.people in READER_STATISTICS:
        statistic, speakers = READER_STATISTICS[str(measure.people)], "gt_speaker_id"
    column = str(measure.people).removesuffix("_macro")
    if column not in rows or speakers not in rows or not len(rows := rows[rows[speakers].notna()]):
        return None
    clusters = Clusters.of(rows["utt" if cluster == "item" else speakers])
    return Pending([estimate(rows, statistic, clusters)], *_size(rows, statistic, speakers))


def settled[Key](pending: Mapping[Key, Pending | None], percentile: bool = False) -> dict[Key, Score]:
    """Those that have a value. With seeds, it is their mean, and their spread is in the interval."""
    known = {key: own for key, own in pending.items() if own and math.isfinite(mean(own.seeds).value)}
    found = intervals({key: mean(own.seeds) for key, own in known.items()}, percentile=percentile)
    scores = {}
    for key, own in known.items():
        whole = with_seeds(found[key], [seed.value for seed in own.seeds]).within(own.seeds[0].bounds)
        scores[key] = Score(whole.value, finite_or_none(whole.lo), finite_or_none(whole.hi), own.n, own.n_speakers)
    return scores


def _size(rows: pd.DataFrame, statistic: Ratio, speakers: str) -> tuple[int, int]:
    scored = statistic.known(rows)
    return int(scored.sum()), rows[speakers][scored].nunique()
