"""`msbench.gate`: is the new system no worse than the old one, to within stated margins?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from msbench.analysis.measures import MEASURES, Measure
from msbench.analysis.pairing import Pair, notes_on, pair_up
from msbench.analysis.systems import Given, System, check_comparable, systems_of, told_apart
from msbench.errors import InputError
from msbench.scoring.summary import finite_or_none
from msbench.stats.contrasts import allowing_for_breakage
from msbench.stats.intervals import Interval

type Outcome = Literal["pass", "regression", "undecided"]

# Watched even where no margin names them, since a mean can hide them and some protocols leave missing outputs out.
WATCHED = {"failure_rate": 0.002, "catastrophic_rate": 0.01}

_EXIT_CODES: dict[Outcome, int] = {"regression": 1, "undecided": 3, "pass": 0}  # the gravest first
_SHORT_NAMES = {"wer": "wer_corpus", "cer": "cer_corpus"}
_OF_A_FAILURE = {"mos": 1.0}  # what a failed output scores, where more is better and that is not 0


@dataclass(frozen=True)
class Check:
    measure: str
    base: float | None
    new: float | None
    loss: float | None  # by how much the new system is worse; below zero, it is better
    lo: float | None
    hi: float | None
    margin: float
    stated: bool  # if not, the measure is only watched
    outcome: Outcome
    n_shared: int
    n_clusters: int
    verdict: str


@dataclass(frozen=True, repr=False)
class Gate:
    base: str
    new: str
    outcome: Outcome
    checks: Sequence[Check]
    notes: Sequence[str]

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    def __bool__(self) -> bool:
        return self.outcome == "pass"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return "\n".join([self.outcome, *(check.verdict for check in self.checks), *self.notes])


def gate(base: Given, new: Given, margin: str | Mapping[str, float], *, cluster: str | None = None) -> Gate:
    """A non-inferiority test for each margin, such as `{"wer_corpus": 0.003}`. The result is true only for a pass."""
    stated = parse_margins(margin)
    systems = told_apart(systems_of([base, new]))
    if len(systems) != 2:
        raise InputError(f"A gate takes one old system and one new one; got {len(systems)} systems.")
    check_comparable([(system.name, system.runs[0]) for system in systems])
    for key in stated:
        if lacking := [system.name for system in systems if not _has(system, MEASURES[key])]:
            raise InputError(f"There is a margin for {key}, but {lacking[0]} has no {key}. Measure it, or drop that.")
    watched = {key: own for key, own in WATCHED.items() if all(_has(system, MEASURES[key]) for system in systems)}
    margins = stated | {key: own for key, own in watched.items() if key not in stated}
    pairs = pair_up(systems, [MEASURES[key] for key in margins], cluster)
    checks = [_check(pair, margins[pair.measure.key], pair.measure.key in stated) for pair in pairs]
    outcome = next(outcome for outcome in _EXIT_CODES if any(check.outcome == outcome for check in checks))
    return Gate(systems[0].name, systems[1].name, outcome, checks, list(notes_on(systems, pairs)))


def parse_margins(margin: str | Mapping[str, float]) -> dict[str, float]:
    """As a dict, or written like `wer_corpus=0.003,sim=0.01`. A rate may be given as `0.3%`."""
    written: Iterable[tuple[str, object]]
    if isinstance(margin, str):
        written = (part.partition("=")[::2] for part in margin.split(",") if part.strip())
    elif isinstance(margin, Mapping):
        written = ((str(name), value) for name, value in margin.items())
    else:
        raise InputError(f'A margin names its measure, as in {{"wer_corpus": 0.003}}; got {margin!r:.40}.')
    margins = {}
    for name, value in written:
        key, text = _SHORT_NAMES.get(name.strip().lower(), name.strip().lower()), str(value).strip()
        if key not in MEASURES:
            raise InputError(f"Unknown measure {name!r} in the margins. Choose from: {', '.join(MEASURES)}.")
        if key in margins:
            raise InputError(f"There are two margins for {key}. Keep one.")
        try:
            margins[key] = float(text[:-1]) / 100 if text.endswith("%") and MEASURES[key].is_rate else float(text)
        except ValueError:
            raise InputError(f"The margin for {key} must be a number, as in {key}=0.01; got {text!r}.") from None
        if not 0 <= margins[key] < (1 if MEASURES[key].is_rate else math.inf):
            hint = " A rate is a fraction: one point is 0.01." * MEASURES[key].is_rate
            raise InputError(f"A margin is how much worse is acceptable, from 0 up; got {key}={text}.{hint}")
    if not margins:
        raise InputError("A gate needs a margin, such as wer_corpus=0.003,sim=0.01.")
    return margins


def _has(system: System, measure: Measure) -> bool:
    return measure.key == "failure_rate" or all(run.summary.get(measure.key) is not None for run in system.runs)


def _check(pair: Pair, margin: float, stated: bool) -> Check:
    measure, loss = pair.measure, pair.difference
    if measure.lower_is_better:
        loss = replace(loss, value=0 - loss.value, lo=-loss.hi, hi=-loss.lo)
    if stated:
        loss = allowing_for_breakage(loss, _cost_of_a_failure(pair) / pair.n_shared)
    within = loss.hi <= margin if stated else loss.value <= margin
    outcome: Outcome = "pass" if within else "regression" if loss.lo > margin else "undecided"
    base, new, value, lo, hi = map(finite_or_none, (pair.a_value, pair.b_value, loss.value, loss.lo, loss.hi))
    sizes, verdict = (pair.n_shared, pair.n_clusters), _verdict(pair, loss, margin, outcome, stated)
    return Check(measure.key, base, new, value, lo, hi, margin, stated, outcome, *sizes, verdict)


def _verdict(pair: Pair, loss: Interval, margin: float, outcome: Outcome, stated: bool) -> str:
    label, amount = pair.measure.label, pair.measure.show_amount
    change = f"{'worse' if loss.value > 0 else 'better'} by {amount(loss.value)}" if loss.value else "unchanged"
    doubt = f"may be up to {amount(loss.hi)} worse" if loss.method else f"there are too few {pair.unit}"
    reasons = {
        "pass": "and surely within" if stated else "which is within",
        "regression": "and surely by more than",
        "undecided": f"but {doubt}: too few data to hold it to",
    }
    return f"{label[0].upper()}{label[1:]} is {change}, {reasons[outcome]} the margin of {amount(margin)}."


def _cost_of_a_failure(pair: Pair) -> float:
    """How much worse an output scores once it fails."""
    if pair.measure.lower_is_better:
        return 1.0
    if pair.measure.key == "sim_norm":
        summary = pair.a.runs[0].summary
        return float(abs(summary["sim"] / (summary["sim_anchor"] - summary["sim_floor"])))
    return abs(pair.a_value - _OF_A_FAILURE.get(pair.measure.key, 0.0))
