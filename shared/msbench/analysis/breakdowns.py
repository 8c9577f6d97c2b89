"""`msbench.breakdown`: where a system does well and where it does not, beside people on the same items."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from msbench.analysis.cuts import Cut, cut_by, cuts_of
from msbench.analysis.measures import Measure, compared
from msbench.analysis.scores import Pending, Score, chosen_cluster, of_people, of_system, settled
from msbench.analysis.systems import Given, System, check_comparable, systems_of, told_apart
from msbench.scoring.summary import Cluster
from msbench.stats.estimates import Clusters, combine, estimate
from msbench.stats.statistics import macro

PEOPLE = "people"

_IDS = ["utt", "speaker_id", "gt_speaker_id"]


@dataclass(frozen=True)
class Place:
    cut: str
    group: str
    system: str | None  # None stands for people
    measure: str


def breakdown(*systems: Given, by: str | Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each group of items, system and measure. `by` names columns; without it, the usual cuts are made."""
    named = told_apart(systems_of(systems))
    check_comparable([(system.name, system.runs[0]) for system in named])
    rows = all_items(named)
    cuts = [cut_by(rows, column) for column in ([by] if isinstance(by, str) else by)] if by else cuts_of(rows)
    measures = compared(*(run.summary for system in named for run in system.runs))
    return pd.DataFrame(records(cells(named, cuts, measures)))


def all_items(systems: Sequence[System]) -> pd.DataFrame:
    """A row for each item that any system has, from the system with the most."""
    tables = sorted((system.tables[0] for system in systems), key=len, reverse=True)
    covered = set(tables[0]["utt"])
    return pd.concat(
        [tables[0], *(rows for rows in tables[1:] if not covered.issuperset(rows["utt"].tolist()))]
    ).drop_duplicates("utt", ignore_index=True)


def cells(systems: Sequence[System], cuts: Sequence[Cut], measures: Sequence[Measure]) -> dict[Place, Score]:
    cluster = chosen_cluster([run for system in systems for run in system.runs])
    measures = [measure for measure in measures if measure.key != "sim_norm"]  # a group has no floor of its own
    pending: dict[Place, Pending | None] = {
        Place(cut, group, system.name, measure.key): of_system(tables, measure, cluster)
        for system in systems
        for cut, group, tables in _parted(system.tables, cuts)
        for measure in measures
    }
    return settled(pending | people_cells(all_items(systems), cuts, measures, cluster))


def people_cells(
    rows: pd.DataFrame, cuts: Sequence[Cut], measures: Sequence[Measure], cluster: Cluster | None = None
) -> dict[Place, Pending | None]:
    return {
        Place(cut, group, None, measure.key): of_people(own, measure, cluster)
        for cut, group, (own,) in _parted([rows], cuts)
        for measure in measures
    }


def _parted(tables: Sequence[pd.DataFrame], cuts: Sequence[Cut]) -> Iterator[tuple[str, str, list[pd.DataFrame]]]:
    """Each table's rows in each group that has any. Their texts are left behind, since copying those is slow."""
    utts = pd.Index(tables[0]["utt"])
    tables = [rows[rows.select_dtypes(["number", "bool"]).columns.union(rows.filter(_IDS).columns)] for rows in tables]
    for cut in cuts:
        for group, members in cut.groups.items():
            if len(places := (found := utts.get_indexer(members))[found >= 0]):
                yield cut.title, group, [rows.take(places) for rows in tables]


def records(found: dict[Place, Score]) -> list[dict[str, object]]:
    return [
        asdict(place) | {"system": place.system or PEOPLE} | asdict(score) | {"thin": score.thin}
        for place, score in found.items()
    ]


def prompt_length_slopes(systems: Sequence[System]) -> dict[str | None, Score]:
    """By how much SIM changes with each second of prompt, among the outputs that did not fail. None is people."""
    cluster = chosen_cluster([run for system in systems for run in system.runs])
    pending = {system.name: _slope(system.tables, "sim", cluster) for system in systems}
    return settled(pending | {None: _slope([all_items(systems).assign(failed=False)], "sim_anchor", cluster)})


def _slope(tables: Sequence[pd.DataFrame], column: str, cluster: str | None) -> Pending | None:
    """Of the least-squares line. It is a formula of four means, and as uncertain as they are together."""
    if not all({column, "prompt_duration"} <= set(rows.columns) for rows in tables):
        return None
    usable = [~rows["failed"] & rows[[column, "prompt_duration"]].notna().all(axis=1) for rows in tables]
    tables = [rows[np.logical_and.reduce(usable)] for rows in tables]
    first = tables[0]
    if first["prompt_duration"].round(2).nunique() < 3:
        return None
    clusters = Clusters.of(first["utt" if cluster == "item" else "speaker_id"])
    seeds = []
    for rows in tables:
        x, y = rows["prompt_duration"] - rows["prompt_duration"].mean(), rows[column]
        terms = pd.DataFrame({"x": x, "y": y, "xy": x * y, "xx": x * x})
        means = (estimate(terms, macro(name), clusters) for name in terms.columns)
        seeds.append(combine(lambda x, y, xy, xx: (xy - x * y) / (xx - x * x), *means))
    return Pending(seeds, len(first), first["speaker_id"].nunique())
