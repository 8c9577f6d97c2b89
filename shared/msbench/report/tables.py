"""A board's tables as people read them. The page, the Markdown and a pack's own reports all show these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msbench.analysis.breakdowns import PEOPLE, Place
from msbench.analysis.comparison import Comparison, Difference
from msbench.analysis.cuts import Cut
from msbench.analysis.measures import MEASURES, Measure
from msbench.analysis.scores import Score
from msbench.analysis.systems import System
from msbench.analysis.words import wrong_words
from msbench.errors import some_of
from msbench.report.boards import Board
from msbench.report.markup import Table
from msbench.scoring.diagnosis import MEANINGS
from msbench.scoring.summary import FEW_SPEAKERS

THIN = "†"
KEY = f"In brackets: the 95% interval. {THIN} marks fewer than {FEW_SPEAKERS} speakers."
DETECTABLE = "Detectable: the true difference that this benchmark would find four times in five."
POINTS = "Rates differ by percentage points."
GROUPS = (
    "People are the human recordings of the same items. Groups differ in speakers and texts, and not only as named."
)
WORST = "The worst clips are the worst with each flag, and then the worst by each score in turn."
STRANGERS = "strangers"

_COMMONEST = 10


@dataclass(frozen=True)
class Cell:
    """A value, and the small print that goes with it."""

    main: str
    small: str = ""

    def __str__(self) -> str:
        return f"{self.main} {self.small}".strip()


def cell(score: Score | None, measure: Measure, sized: bool = False) -> Cell:
    if score is None:
        return Cell("")
    small = "" if score.lo is None else f"({measure.show(score.lo)} to {measure.show(score.hi)})"
    if sized:
        small += " on {rows:,} rows, {speakers} speakers".format(**size(score))
    return Cell(measure.show(score.value), small.strip())


def size(score: Score) -> dict[str, Any]:
    return {"rows": score.n, "speakers": f"{score.n_speakers:,}" + f" {THIN}" * score.thin}


def scored(scores: Mapping[Measure, Score | None]) -> dict[str, Any]:
    """A row's cells and its size; nothing if it has no score. A cell of another size gives its own."""
    if (first := next(filter(None, scores.values()), None)) is None:
        return {}
    return {
        measure.heading: cell(score, measure, sized=score is not None and size(score) != size(first))
        for measure, score in scores.items()
    } | size(first)


def leaderboard(board: Board) -> Table:
    table, ranks = [], board.ranks.get(board.headline.key, {})
    differences = [own for own in board.differences if own.measure == board.headline.key]
    for system in board.systems:
        row = scored({measure: board.scores.get((system.name, measure.key)) for measure in board.measures})
        failed = sum(run.summary["n_failed"] for run in system.runs)
        standing = {"rank": ranks.get(system.name), "beats": sum(own.better == system.name for own in differences)}
        table.append({**standing, "system": named(system), **row, "failed": failed})
    people = scored({measure: board.scores.get((None, measure.key)) for measure in board.measures})
    if people:
        people |= {m.heading: Cell(m.show(m.people)) for m in board.measures if isinstance(m.people, float)}
        table.append({"system": PEOPLE, **people})
    if board.summary.get("sim_floor") is not None:
        table.append({"system": STRANGERS} | {m.heading: m.show(m.of_strangers(board.summary)) for m in board.measures})
    names = [*["rank"] * bool(ranks), "system", *["beats"] * (len(ranks) > 2), *(m.heading for m in board.measures)]
    names += ["rows", "speakers", "failed"]
    return [{name: row.get(name) for name in names} for row in table]


def leaderboard_key(board: Board) -> str:
    ranks = f" Ranks are by {board.headline.label}: systems that paired tests cannot tell apart share one."
    chains = " So a chain of close systems shares a rank, though its first may beat its last."
    return KEY + ranks * (len(board.systems) > 1) + chains * (len(board.systems) > 2)


def named(system: System) -> Cell:
    return Cell(system.name, f"({len(system.runs)} seeds)" if len(system.runs) > 1 else "")


def head_to_head(comparison: Comparison) -> Table:
    """Of two systems: a row for each measure."""
    return [
        {
            "": measure.heading,
            f"A\n{own.a}": measure.show(own.a_value),
            f"B\n{own.b}": measure.show(own.b_value),
            "A − B": show(own.delta),
            "95% interval": "" if own.lo is None else f"{show(own.lo)} to {show(own.hi)}",
            "P(A\nbetter)": chance(own.p_a_better),
            "detectable": show(own.detectable, ""),
        }
        for own in comparison.differences
        for measure in [MEASURES[own.measure]]
        for show in [measure.show_difference]
    ]


def comparisons(comparison: Comparison) -> dict[str, Table]:
    return {
        MEASURES[key].heading: _differences(
            MEASURES[key], [own for own in comparison.differences if own.measure == key]
        )
        for key in comparison.ranks
    }


def _differences(measure: Measure, found: Sequence[Difference]) -> Table:
    show, unit = measure.show_difference, ", points" * measure.is_rate
    return [
        {
            "A": own.a,
            "B": own.b,
            f"A − B{unit}": Cell(show(own.delta), "" if own.lo is None else f"({show(own.lo)} to {show(own.hi)})"),
            "P(A better)": chance(own.p_a_better),
            "p, Holm": chance(own.p_holm),
            "better": own.better or "cannot tell",
            "detectable": show(own.detectable, ""),
        }
        | ({"rows": own.n_shared} if len({own.n_shared for own in found}) > 1 else {})
        for own in found
    ]


def chance(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else ">0.999" if value > 0.999 else f"{value:.3f}"


def flag_counts(system: System) -> dict[str, int | None]:
    """Over all its seeds. None where the rows cannot tell."""
    counts: dict[str, list[Any]] = {flag: [run.summary.get(f"n_{flag}") for run in system.runs] for flag in MEANINGS}
    return {flag: None if None in own else sum(own) for flag, own in counts.items()}


def flags(board: Board) -> Table:
    """A column for each flag or reason of failure that occurs."""
    counts = {system.name: flag_counts(system) for system in board.systems}
    found = [flag for flag in MEANINGS if any(own[flag] for own in counts.values())]
    return [{"system": Cell(name)} | {flag: own[flag] for flag in found} for name, own in counts.items() if found]


def flag_key(board: Board) -> list[str]:
    counts = [flag_counts(system) for system in board.systems]
    lines = [f"{flag}: the output {meaning}." for flag, meaning in MEANINGS.items() if any(own[flag] for own in counts)]
    unknown = [flag for flag in MEANINGS if any(own[flag] is None for own in counts)]
    return lines + [f"What was measured cannot show: {', '.join(unknown)}."] * bool(unknown)


def failures(system: System) -> str:
    """The first few of its first seed's."""
    rows = system.runs[0].rows
    failed = rows[rows["failed"]]
    return some_of((f"{utt} ({', '.join(why)})" for utt, why in zip(failed["utt"], failed["flags"], strict=True)), 10)


def commonest_words(board: Board, system: System) -> dict[str, Table]:
    found = wrong_words(system.runs[0].rows, board.summary["lang"])
    swaps, drops = found.substituted.most_common(_COMMONEST), found.dropped.most_common(_COMMONEST)
    tables: dict[str, Table] = {
        "substituted": [{"substituted": word, "heard as": heard, "times": times} for (word, heard), times in swaps],
        "dropped": [{"dropped": word, "times": times} for word, times in drops],
    }
    return {name: table for name, table in tables.items() if table}


def by_group(cut: Cut, cells: Mapping[Place, Score], names: Sequence[str | None], measures: Sequence[Measure]) -> Table:
    """A row for each group and system. None among `names` is people."""
    table, known = [], [measure for measure in measures if any(place.measure == measure.key for place in cells)]
    for group in cut.groups:
        for name in names:
            if row := scored({measure: cells.get(Place(cut.title, group, name, measure.key)) for measure in known}):
                table.append({"group": group} | ({"system": name or PEOPLE} if len(names) > 1 else {}) | row)
    return table


def breakdowns(board: Board) -> dict[str, Table]:
    names = [*(system.name for system in board.systems), None]
    tables = {cut.title: by_group(cut, board.cells, names, board.cut_measures) for cut in board.cuts}
    return {title: table for title, table in tables.items() if table}


def slopes(board: Board) -> Table:
    def trend(score: Score) -> str:
        return "rises" if (score.lo or 0) > 0 else "falls" if (score.hi or 0) < 0 else "cannot tell"

    per_second = Measure("sim", "SIM", "+z.4f", False)
    return [
        {"system": name or PEOPLE, "SIM per second": cell(score, per_second), "with longer prompts": trend(score)}
        | size(score)
        for name, score in board.slopes.items()
    ]
