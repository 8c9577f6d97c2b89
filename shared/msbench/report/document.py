"""The report in Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msbench.analysis.systems import System
from msbench.report import tables
from msbench.report.boards import Board
from msbench.report.crossings import CROSSING_KEY, crossings
from msbench.report.markup import Table, markdown, plain
from msbench.report.methods import methods
from msbench.report.page import Example


def document(boards: Sequence[Board], examples: Mapping[System, Sequence[Example]]) -> str:
    parts = [part for board in boards for part in _board(board, examples)]
    if across := crossings(boards):
        parts += ["# Across languages", CROSSING_KEY, *_titled("## {}", across)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _board(board: Board, examples: Mapping[System, Sequence[Example]]) -> Iterator[str]:
    yield f"# {plain(board.heading)}"
    yield markdown(tables.leaderboard(board))
    yield tables.leaderboard_key(board)
    yield _list(board.notes)
    if comparison := board.comparison:
        yield "## Is one really better?"
        if len(board.systems) == 2:
            yield from (_list(own.verdict for own in comparison.differences), markdown(tables.head_to_head(comparison)))
        else:
            yield from _titled("### {}", tables.comparisons(comparison))
        yield _list([tables.POINTS, tables.DETECTABLE, *comparison.notes])
    yield "## What went wrong?"
    yield markdown(flags) if (flags := tables.flags(board)) else "No output failed or was flagged."
    yield _list([*tables.flag_key(board), tables.WORST])
    for system in board.systems:
        yield f"### The worst clips of {plain(system.name)}"
        yield plain(f"Failed: {failures}.") if (failures := tables.failures(system)) else ""
        labels = dict.fromkeys(label for own in examples[system] for label in own.scores)
        yield markdown(
            [
                {"item": own.utt, **labels, **own.scores, "flags": ", ".join(own.flags), "text": own.text}
                | ({"heard": own.transcript} if board.signature.asr else {})
                for own in examples[system]
            ]
        )
        yield from map(markdown, tables.commonest_words(board, system).values())
    breakdowns, slopes = tables.breakdowns(board), tables.slopes(board)
    if breakdowns or slopes:
        yield from ("## Breakdowns", tables.GROUPS, *_titled("### By {}", breakdowns))
        yield from ("### Does SIM rise with the prompt's length?", markdown(slopes)) if slopes else ()
    yield from ("## Methods", plain(methods(board)))
    yield "\n".join(dict.fromkeys(f"    {' '.join(own['signature'].split())}" for own in board.summaries))


def _titled(heading: str, named: Mapping[str, Table]) -> Iterator[str]:
    return (f"{heading.format(plain(title))}\n\n{markdown(table)}" for title, table in named.items())


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {plain(line)}" for line in lines)
