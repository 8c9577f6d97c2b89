"""Slips in a language file that would otherwise miscount words, or fail far from their cause."""

from collections.abc import Collection, Iterator, Mapping
from string import Formatter
from typing import Any

import regex

_CLOCK, _DATE = {"h", "next", "m", "mm"}, {"d", "dth"}
_PLACEHOLDERS = {
    "units": {""},
    "hundreds": {"", "0", "1"},
    "cents": {"main", "cents"},
    "decimals": {"whole", "fraction"},
    "hour": _CLOCK,
    "time": _CLOCK,
    "time_at": _CLOCK,
    "date": _DATE | {"month", "year"},
    "day_before_month": _DATE,
    "day_after_month": _DATE,
}


def problems(facts: Mapping[str, Any], keys: Collection[str]) -> Iterator[str]:
    yield from (f"`{key}` is not a key of a language file" for key in facts if key not in keys)
    for sign, unit in facts.get("units", {}).items():
        if "many" not in unit:
            yield f"`units.{sign}` needs `many`"
    for key, allowed in _PLACEHOLDERS.items():
        for reading in _strings(facts.get(key, [])):
            used = {name for _, name, _, _ in Formatter().parse(reading) if name is not None}
            if not used or used - allowed:
                names = " or ".join(f"{{{name}}}" for name in sorted(allowed))
                yield f"in `{key}`, {reading!r} needs {names} where the number goes"
    respelt = [pattern for pattern, _ in facts.get("respell", [])]
    for pattern in [facts.get("ordinal", ""), facts.get("endings", ""), *facts.get("decade", [])[:1], *respelt]:
        try:
            regex.compile(pattern)
        except regex.error as error:
            yield f"{pattern!r} is not a regular expression ({error})"


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    else:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
