"""JSON objects, one for each row: on a line each, or in an array."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msbench.formats.records import Record, column_name, line_error

_LINES_TO_JUDGE_BY = 50
_NOTHING = r"(?:\s|(?:#|//).*)*+"
_START = re.compile(rf"{_NOTHING}(\[\s*)?(?=\{{)")
_BETWEEN_LINES, _IN_AN_ARRAY = re.compile(_NOTHING), re.compile(rf"{_NOTHING},?{_NOTHING}")
# Numbers stay as they are written, for an id may be one. pandas writes NaN for a gap.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name)


def recognises(lines: list[str]) -> bool:
    return bool(_START.match(_opening(lines)))


def first_keys(lines: list[str]) -> set[str]:
    """In lower case, and without parsing, so that a broken line is reported by its own layout."""
    return set(re.findall(r'"\s*(\w+)\s*"\s*:', _opening(lines).lower())) if recognises(lines) else set()


def read(lines: list[str], path: Path, column_name: Callable[[str], str] = column_name) -> Iterator[Record]:
    for number, entry in _objects("\n".join(lines), path):
        fields = {column_name(name): _as_text(value) for name, value in entry.items()}
        if len(fields) < len(entry):
            raise line_error(path, number, "two keys name the same column. Keep one.")
        for name in ("utt", "text"):
            if isinstance(entry.get(name), list | dict | bool):
                raise line_error(path, number, f"`{name}` must be a string.")
        yield Record(number, fields)


def _opening(lines: list[str]) -> str:
    return "\n".join(islice(filter(str.strip, lines), _LINES_TO_JUDGE_BY))


def _objects(text: str, path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    """Each with the line on which it begins."""
    start = _START.match(text)
    assert start
    position, number, counted = start.end(), 1, 0
    gap, last = (_IN_AN_ARRAY, len(text.rstrip().removesuffix("]"))) if start[1] else (_BETWEEN_LINES, len(text))
    while position < last:
        number, counted = number + text.count("\n", counted, position), position
        try:
            entry, end = _DECODER.raw_decode(text, position)
            json.dumps({**entry}, ensure_ascii=False).encode()  # half of a surrogate pair could never be saved
        except (ValueError, TypeError, RecursionError) as error:
            broken = isinstance(error, json.JSONDecodeError) and f"{error.msg} at {error.lineno}:{error.colno}"
            cause = f" ({broken})" if broken else ""
            raise line_error(path, number, f"not a JSON object{cause}. Write one object on each line.") from None
        yield number, entry
        position = (gap.match(text, end) or start).end()
    if start[1] and last == len(text.rstrip()):
        raise line_error(path, number, "the array is never closed, so the file may be cut off.")


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
