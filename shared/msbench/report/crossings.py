"""Cloning across languages: each system's scores by the language of the prompts and that of the texts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msbench.analysis.breakdowns import Place
from msbench.analysis.cuts import PROMPT_LANGUAGE
from msbench.analysis.measures import MEASURES, Measure
from msbench.analysis.scores import Score
from msbench.analysis.systems import System
from msbench.report.boards import Board
from msbench.report.markup import Table
from msbench.report.tables import KEY, cell

CROSSING_KEY = (
    "Each column has its own texts and recogniser, so compare within a column. "
    f"SIM anchors are same-language ones: a person who changed language would score lower. {KEY}"
)


def crossings(boards: Sequence[Board]) -> dict[str, Table]:
    """A table for each score of each system that was given prompts in another language."""
    grids: dict[tuple[str, Measure], dict[tuple[str, str], Score]] = defaultdict(dict)
    for board in boards:
        setting = [board.signature.track, board.signature.split, board.signature.protocol]
        named = ", ".join(part for part in setting if part and part != "main")
        for system in board.systems:
            for measure in dict.fromkeys([board.headline, MEASURES["sim"]]):
                for source, score in _by_source(board, system, measure):
                    grids[f"{system.name} ({named})", measure].setdefault((source, board.summary["lang"]), score)
    return {
        f"{name}: {measure.heading}": _table(grid, measure)
        for (name, measure), grid in grids.items()
        if any(source != target for source, target in grid)
    }


def _by_source(board: Board, system: System, measure: Measure) -> Iterator[tuple[str, Score]]:
    sources = set(board.items.get("prompt_lang", [board.summary["lang"]]))
    for source in sources:
        place = Place(PROMPT_LANGUAGE, source, system.name, measure.key)
        if score := board.cells.get(place) if len(sources) > 1 else board.scores.get((system.name, measure.key)):
            yield source, score


def _table(grid: Mapping[tuple[str, str], Score], measure: Measure) -> Table:
    sources, targets = (sorted(set(side)) for side in zip(*grid, strict=True))
    return [
        {"prompts": source}
        | {f"→ {target}": cell(grid.get((source, target)), measure, sized=True) for target in targets}
        for source in sources
    ]
