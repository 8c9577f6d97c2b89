"""Our own list: JSON lines, or a table with a header."""

from collections.abc import Iterator
from pathlib import Path

from msbench.formats import jsonl, table
from msbench.formats.layouts import Layout
from msbench.formats.pack_layout import LIST
from msbench.formats.records import Record


def _recognises(lines: list[str], path: Path) -> bool:
    return "utt" in jsonl.first_keys(lines) if jsonl.recognises(lines) else table.recognises(lines)


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    return jsonl.read(lines, path) if jsonl.recognises(lines) else table.read(lines, path)


LAYOUT = Layout(
    "a CSV or TSV whose header has `utt` and `text`, or JSON lines with those keys",
    _recognises,
    _read,
    priority=1,  # below its header, a table may look like one of those that have none
    list_for=lambda path, lang: path / LIST,
)
