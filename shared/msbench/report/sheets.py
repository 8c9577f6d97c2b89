"""The report's numbers in full, a plain table for each kind, to be written as CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from msbench.analysis.breakdowns import PEOPLE, records
from msbench.report import tables
from msbench.report.boards import Board
from msbench.report.markup import Table


def sheets(boards: Sequence[Board]) -> dict[str, Table]:
    every = [(board, _sheets(board)) for board in boards]
    return {name: [{"board": board.title, **row} for board, own in every for row in own[name]] for name in every[0][1]}


def _sheets(board: Board) -> Mapping[str, Sequence[Mapping[str, Any]]]:
    ranks, order = board.ranks, [*(system.name for system in board.systems), None]
    return {
        "scores": [
            {"system": name or PEOPLE, "measure": measure.key, **asdict(score), "thin": score.thin}
            | {"rank": ranks.get(measure.key, {}).get(name or "")}
            for name in order
            for measure in board.measures
            if (score := board.scores.get((name, measure.key)))
        ],
        "comparisons": list(map(asdict, board.differences)),
        "flags": [{"system": system.name, **tables.flag_counts(system)} for system in board.systems],
        "words": [
            {
                "system": system.name,
                "kind": kind,
                "word": row[kind],
                "heard": row.get("heard as"),
                "times": row["times"],
            }
            for system in board.systems
            for kind, table in tables.commonest_words(board, system).items()
            for row in table
        ],
        "breakdowns": records(board.cells),
        "prompt_length": [{"system": name or PEOPLE, **asdict(score)} for name, score in board.slopes.items()],
    }
