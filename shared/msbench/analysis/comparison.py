"""`msbench.compare`: is A really better than B?"""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from msbench.analysis.measures import MEASURES, Measure, compared
from msbench.analysis.pairing import Pair, notes_on, pair_up
from msbench.analysis.systems import Given, System, check_comparable, systems_of, told_apart
from msbench.errors import InputError
from msbench.scoring.run import runs_within
from msbench.scoring.summary import finite_or_none
from msbench.stats.contrasts import detectable, differing, holm, p_value, shared_ranks


@dataclass(frozen=True)
class Difference:
    """One measure of two systems, on the items that both have. What takes more than one cluster may be None."""

    measure: str
    a: str
    b: str
    a_value: float | None
    b_value: float | None
    delta: float | None  # always A minus B
    lo: float | None
    hi: float | None
    p_a_better: float | None
    p_value: float | None
    p_holm: float | None  # allowing for the other pairs on this measure
    better: str | None  # None if they cannot be told apart
    detectable: float | None
    n_shared: int
    n_clusters: int
    method: str | None
    verdict: str


@dataclass(frozen=True, repr=False)
class Comparison:
    systems: Sequence[str]
    headline: str
    differences: Sequence[Difference]
    ranks: Mapping[str, Mapping[str, int]]  # by measure and system, best first
    notes: Sequence[str]
    signature: str

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.differences))

    def __getitem__(self, measure: str) -> Difference:
        """The difference between the first two systems."""
        return {own.measure: own for own in reversed(self.differences)}[measure]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return "\n".join([*(difference.verdict for difference in self.differences), *self.notes])


def compare(*systems: Given, cluster: str | None = None) -> Comparison:
    """Each system against each other, on every score that all have.

    A system is a run or its folder, or a list of those that are its seeds. A dict gives systems their names.
    One folder that holds several runs stands for them all.
    """
    if len(systems) == 1 and isinstance(only := systems[0], str | os.PathLike):
        systems = tuple(runs_within(Path(only))) or systems
    return compare_systems(told_apart(systems_of(systems)), cluster)


def compare_systems(systems: Sequence[System], cluster: str | None = None) -> Comparison:
    if len(systems) < 2:
        raise InputError("It takes two systems to compare. Runs in one list count as seeds of one system.")
    check_comparable([(system.name, system.runs[0]) for system in systems])
    summaries = [run.summary for system in systems for run in system.runs]
    if not (measures := compared(*summaries)):
        raise InputError("These runs have no score in common.")
    pairs = pair_up(systems, measures, cluster)
    judged = {measure.key: list(_judged(list(own))) for measure, own in groupby(pairs, lambda pair: pair.measure)}
    notes = list(notes_on(systems, pairs))
    if len(systems) > 2:
        count = math.comb(len(systems), 2)
        notes.append(f"Verdicts allow for the {count} pairs on each measure (Holm); the intervals are each pair's own.")
    return Comparison(
        systems=[system.name for system in systems],
        headline=summaries[0]["headline"] if summaries[0]["headline"] in judged else measures[0].key,
        differences=[difference for own in judged.values() for difference in own],
        ranks={key: _ranks(MEASURES[key], own) for key, own in judged.items()},
        notes=notes,
        signature=summaries[0]["signature"],
    )


def _judged(pairs: Sequence[Pair]) -> Iterator[Difference]:
    """All pairs on one measure."""
    p_values = [p_value(pair.difference) for pair in pairs]
    real = differing([pair.difference for pair in pairs])
    for pair, alone, among_all, differs in zip(pairs, p_values, holm(p_values), real, strict=True):
        found, lower = pair.difference, pair.measure.lower_is_better
        winner, loser = (pair.a, pair.b) if (found.value < 0) == lower else (pair.b, pair.a)
        excludes_zero = found.lo > 0 or found.hi < 0
        smallest = detectable(found, len(pairs))
        numbers = {
            "a_value": pair.a_value,
            "b_value": pair.b_value,
            "delta": found.value,
            "lo": found.lo,
            "hi": found.hi,
            "p_a_better": found.p_negative if lower else 1 - found.p_negative,
            "p_value": alone,
            "p_holm": among_all,
            "detectable": smallest,
        }
        yield Difference(
            measure=pair.measure.key,
            a=pair.a.name,
            b=pair.b.name,
            better=winner.name if differs else None,
            n_shared=pair.n_shared,
            n_clusters=pair.n_clusters,
            method=found.method and f"{found.method} over {pair.unit}" + " and seeds" * _seeded(pair),
            verdict=_win(pair, winner, loser) if differs else _tie(pair, smallest, len(pairs) if excludes_zero else 1),
            **{name: finite_or_none(value) for name, value in numbers.items()},
        )


def _seeded(pair: Pair) -> bool:
    return len(pair.a.runs) + len(pair.b.runs) > 2


def _win(pair: Pair, winner: System, loser: System) -> str:
    measure, found = pair.measure, pair.difference
    least, most = (measure.show_difference(bound, "") for bound in sorted([abs(found.lo), abs(found.hi)]))
    amount = measure.show_amount(found.value)
    return f"{winner.name} is better than {loser.name} on {measure.label}, by {amount} ({least} to {most})."


def _tie(pair: Pair, smallest: float, tests: int) -> str:
    both, label = f"{pair.a.name} and {pair.b.name}", pair.measure.label
    if pair.difference.method is None:
        return f"{both} share too few {pair.unit} to be compared on {label}."
    if not pair.difference.error:
        return f"{both} have the same {label} for all {pair.n_clusters:,} {pair.unit}."
    allowing = f" once {tests} pairs are allowed for" * (tests > 1)
    return (
        f"{both} cannot be told apart on {label}{allowing}. "
        f"It would take a difference of about {pair.measure.show_amount(smallest)}."
    )


def _ranks(measure: Measure, differences: Sequence[Difference]) -> dict[str, int]:
    """The order follows the paired differences, since the systems' own scores may be of different items."""
    lead: dict[str, float] = {}
    for own in differences:
        ahead = (own.delta or 0) * (-1 if measure.lower_is_better else 1)
        lead[own.a], lead[own.b] = lead.get(own.a, 0) + ahead, lead.get(own.b, 0) - ahead
    wins = {(own.better, own.b if own.better == own.a else own.a) for own in differences if own.better}
    return shared_ranks(sorted(lead, key=lambda name: -lead[name]), lambda above, below: (above, below) in wins)
