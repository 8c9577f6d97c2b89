"""A user's record of how long each item took to synthesise."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msbench.errors import InputError, some_of
from msbench.formats import jsonl, table
from msbench.formats.records import Record, language_code, line_error, read_lines, snake_case
from msbench.items import Benchmark
from msbench.languages import closest_code

_GAPS = ("na", "n/a", "null", "none")


class Timing(NamedTuple):
    synth_s: float | None = None  # from the request to the last sample
    first_audio_s: float | None = None  # to the first

    @classmethod
    def checked(cls, synth_s: Any, first_audio_s: Any) -> Timing:
        whole, first = _seconds("synth_s", synth_s), _seconds("first_audio_s", first_audio_s)
        if whole is not None and first is not None and first > whole:
            raise InputError(f"`first_audio_s` is {first:g}, after `synth_s` at {whole:g}. Give both in seconds.")
        return cls(whole, first)


def read_timings(path: Path, benchmark: Benchmark) -> dict[str, Timing]:
    """By item. The file may also time other items, and with a `lang` column, other languages."""
    timings: dict[str, Timing] = {}
    records = [(record, language_code(record, "lang", path)) for record in _records(path)]
    wanted = closest_code(benchmark.lang, {lang for _, lang in records if lang})
    for record in (record for record, lang in records if lang in (wanted, None)):
        try:
            if (utt := record.get("utt")) is None or utt in timings:
                raise InputError(f"the id {utt!r} comes twice. Keep one." if utt else "no `utt`.")
            timings[utt] = Timing.checked(*map(record.get, Timing._fields))
        except InputError as error:
            raise line_error(path, record.line, str(error)) from None
    own = {item.utt: timings[item.utt] for item in benchmark.items if timings.get(item.utt, Timing()) != Timing()}
    if not own:
        raise InputError(
            f"{path} has no `synth_s` or `first_audio_s` for any item. "
            f"Expected ids such as {some_of((item.utt for item in benchmark.items), 3)}."
        )
    return own


def _records(path: Path) -> Iterator[Record]:
    lines = read_lines(path, "the timings")
    if jsonl.recognises(lines):
        return jsonl.read(lines, path, snake_case)
    for name in Timing._fields:
        if table.recognises(lines, header := table.Header(("utt", name), snake_case)):
            return table.read(lines, path, header)
    raise InputError(f"{path} has no header with `utt` and `synth_s` or `first_audio_s`, and is not JSON lines.")


def _seconds(name: str, value: Any) -> float | None:
    if value is None or str(value).lower() in _GAPS:
        return None
    try:
        # A spreadsheet may write a decimal comma.
        seconds = float(value.replace(",", ".") if isinstance(value, str) else value)
    except TypeError, ValueError:
        seconds = -1
    if seconds < 0 or math.isinf(seconds):
        raise InputError(f"`{name}` must be a number of seconds, 0 or more; got {value!r}.")
    return None if math.isnan(seconds) else seconds
