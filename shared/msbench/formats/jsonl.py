"""Our own list as JSON lines: an object for each item."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msbench.formats.records import Record, column_name, line_error


def recognises(lines: list[str]) -> bool:
    return _first(lines).startswith("{")


def first_keys(lines: list[str]) -> set[str]:
    """Without parsing, so that a broken line is reported by its own layout."""
    return set(re.findall(r'"(\w+)"\s*:', _first(lines).lower())) if recognises(lines) else set()


def _first(lines: list[str]) -> str:
    return next((line.lstrip() for line in lines if line.strip()), "")


def read(lines: list[str], path: Path, column_name: Callable[[str], str] = column_name) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
            fields = {column_name(name): _as_text(value) for name, value in entry.items()}
            json.dumps(fields, ensure_ascii=False).encode()  # half of a surrogate pair could never be saved
        except (ValueError, AttributeError, RecursionError) as error:
            cause = f" ({error.msg} at column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            raise line_error(path, number, f"not a JSON object{cause}. Write one object on each line.") from None
        for name in ("utt", "text"):
            if isinstance(entry.get(name), list | dict | bool):
                raise line_error(path, number, f"`{name}` must be a string.")
        yield Record(number, fields)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
