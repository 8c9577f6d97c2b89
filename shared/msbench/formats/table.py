"""A table with a header: CSV, TSV, or what a spreadsheet saves as such."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msbench.formats.records import Record, column_name, line_error

_SEPARATORS = "\t,;|"
_TITLE_LINES = 20


class Header(NamedTuple):
    required: tuple[str, ...]
    column_name: Callable[[str], str]


_LIST_HEADER = Header(("utt", "text"), column_name)


def recognises(lines: list[str], header: Header = _LIST_HEADER) -> bool:
    return _find_header(lines, header) is not None


def read(lines: list[str], path: Path, header: Header = _LIST_HEADER) -> Iterator[Record]:
    found = _find_header(lines, header)
    assert found is not None
    position, separator, names = found
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise line_error(path, position + 1, f"the header repeats `{min(repeated)}`. Keep one such column.")
    position += 1
    while position < len(lines):
        cells, n_lines = _next_row(lines, position, separator, len(names), path)
        if any(cell.strip() for cell in cells) and [header.column_name(cell) for cell in cells] != names:
            _check_width(cells, names, separator, path, position + 1)
            yield Record(position + 1, dict(zip(names, cells, strict=False)))
        position += n_lines


def _find_header(lines: list[str], header: Header) -> tuple[int, str, list[str]] | None:
    for position, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                names = [header.column_name(cell) for cell in cells]
                if all(name in names for name in header.required):
                    return position, separator, names
    return None


def _next_row(lines: list[str], start: int, separator: str, width: int, path: Path) -> tuple[list[str], int]:
    """The cells, and the lines that they span. Quotes are CSV's where that makes sense, and else part of the text."""
    literal = lines[start].split(separator)
    if '"' not in lines[start]:
        return literal, 1
    onward = (lines[position] + "\n" for position in range(start, len(lines)))
    reader = csv.reader(onward, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        if len(literal) != width:
            with suppress(csv.Error):  # stray spaces after a closing quote
                return next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True)), 1
        return literal, 1
    last = start + reader.line_num - 1
    if last > start and len(literal) == width == len(lines[last].split(separator)):
        if separator in ",;":
            raise line_error(
                path,
                start + 1,
                f"a quote opens here and closes on line {last + 1}: one text, or several rows? "
                'Put each text on one line, or write a quote inside a quoted text as "".',
            )
        return literal, 1  # no text holds a tab or a bar, so these are rows with a bare quote each
    return cells, reader.line_num


def _check_width(cells: list[str], names: list[str], separator: str, path: Path, line: int) -> None:
    named = max(index for index, name in enumerate(names) if name) + 1
    unnamed = [cell for index, cell in enumerate(cells) if index >= named and cell.strip()]
    if len(cells) < named or unnamed:
        cure = "Leave no field out." if len(cells) < named else f"Put quotes around a text that holds {separator!r}."
        raise line_error(path, line, f"{len(cells)} fields, but the header has {named}. {cure}")
