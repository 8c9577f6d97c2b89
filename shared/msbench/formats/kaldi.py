"""Kaldi's files: a line for each item, with its id, a space and a value."""

from pathlib import Path
from typing import NamedTuple

from msbench.formats.records import line_error, read_lines


class Entry(NamedTuple):
    line: int
    value: str


def read(lines: list[str], path: Path) -> dict[str, Entry]:
    """By id."""
    entries: dict[str, Entry] = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            utt, *value = line.strip().split(maxsplit=1)
            if utt in entries:
                raise line_error(path, number, f"the id {utt!r} is also on line {entries[utt].line}. Keep one.")
            entries[utt] = Entry(number, "".join(value))
    return entries


def read_optional(path: Path) -> dict[str, Entry]:
    """A file that is not there has no entries."""
    return read(read_lines(path), path) if path.is_file() else {}
