"""Tables without a header, whose cells are known by their place."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from msbench.formats.records import line_error

_SEPARATORS = "\t|;,"
_LINES_TO_JUDGE_BY = 200
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def most_lines(lines: Iterable[str], fits: Callable[[str], object]) -> bool:
    """Half will do, so that a title or a broken line does not hide the layout."""
    filled = list(islice((line for line in lines if line.strip(f" {_SEPARATORS}")), _LINES_TO_JUDGE_BY))
    return sum(bool(fits(line)) for line in filled) * 2 >= max(1, len(filled))


def find_separator(lines: Sequence[str], fits: Callable[[list[str]], object]) -> str | None:
    """The one under which most lines' cells fit: a spreadsheet may have saved the table with another."""

    def works(separator: str) -> bool:
        return most_lines(lines, lambda line: separator in line and fits(cells_of(line, separator)))

    return next(filter(works, _SEPARATORS), None)


def rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and its cells, from below any title."""

    def is_title(row: tuple[int, list[str]]) -> bool:
        """An id that has lost its text is not, and must be reported."""
        number, (first, *others) = row
        return not others and (separator not in lines[number - 1] or " " in first or first == "sep=")

    filled = ((number, cells) for number, line in enumerate(lines, 1) if any(cells := cells_of(line, separator)))
    return dropwhile(is_title, filled)


def rows_of(lines: Sequence[str], separator: str, names: Sequence[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """As `rows`, each with a cell for each name."""
    for number, cells in rows(lines, separator):
        if len(cells) != len(names):
            raise line_error(path, number, f"{len(cells)} fields, where {len(names)} are expected: {', '.join(names)}.")
        yield number, cells


def cells_of(line: str, separator: str) -> list[str]:
    """Without the empty ones at the end, but at least one."""
    cells = _split(line.rstrip(f" {separator}"), separator)
    return cells[: max((place for place, cell in enumerate(cells) if cell), default=0) + 1]


def _split(line: str, separator: str) -> list[str]:
    if separator in ",;" and line:  # texts hold these, so whoever wrote the file has quoted them
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return _unquoted([cell.strip() for cell in line.split(separator)])


def _unquoted(cells: list[str]) -> list[str]:
    """A spreadsheet quotes every cell, or those whose own quotes it doubles. Any other quote is part of the text."""
    quoted = [_QUOTED.fullmatch(cell) for cell in cells]
    every = all(quoted)
    return [
        found[1].replace('""', '"').strip() if found and (every or '""' in found[1]) else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]
