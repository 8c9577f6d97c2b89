"""What a board's two figures show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msbench.analysis.measures import Measure
from msbench.analysis.scores import Score
from msbench.report.boards import Board
from msbench.report.plots import Axis, axis_of, outline


@dataclass(frozen=True)
class Panel:
    """One measure: an interval for each system, against people and strangers."""

    measure: Measure
    axis: Axis
    scores: dict[str, Score]
    ranks: dict[str, int]
    people: Score | None
    strangers: float | None


@dataclass(frozen=True)
class Voices:
    """Outlines of the distributions of SIM."""

    axis: Axis
    systems: dict[str, str]
    people: str
    strangers: str
    floor: float | None
    p95: float | None


def panels(board: Board) -> list[Panel]:
    found = []
    for measure in board.measures:
        scores = {own.name: score for own in board.systems if (score := board.scores.get((own.name, measure.key)))}
        people, strangers = board.people(measure), measure.of_strangers(board.summary)
        reach = [end for score in (*scores.values(), people) if score for end in (score.value, score.lo, score.hi)]
        axis = Axis.around([*reach, strangers], least=0 if measure.is_rate else -math.inf)
        found.append(Panel(measure, axis, scores, board.ranks.get(measure.key, {}), people, strangers))
    return found


def voices(board: Board) -> Voices | None:
    """Failed outputs are left out: their SIM of 0 was not measured."""
    if board.summary.get("sim") is None:
        return None
    systems: dict[str, Sequence[float]] = {
        system.name: [sim for run in system.runs for sim in run.rows["sim"][~run.rows["failed"]].dropna().tolist()]
        for system in board.systems
    }
    people = board.items["sim_anchor"].dropna().tolist() if "sim_anchor" in board.items else []
    strangers = board.summary.get("sim_floor_quantiles") or []
    floor, p95 = board.summary.get("sim_floor"), board.summary.get("sim_floor_p95")
    axis = axis_of([*systems.values(), people, strangers, [own for own in (floor, p95) if own is not None]])
    outlines = {name: outline(values, axis) for name, values in systems.items()}
    return Voices(axis, outlines, outline(people, axis), outline(strangers, axis), floor, p95)
