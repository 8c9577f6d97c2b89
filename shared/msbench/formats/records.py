"""From the fields that a list holds to a benchmark's items: the checks that every layout shares."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile
from pathlib import Path, PureWindowsPath

from msbench.audio.clips import Clip
from msbench.errors import InputError, some_of
from msbench.formats.pack_layout import AUDIO_COLUMNS
from msbench.items import Benchmark, Item, checked_text
from msbench.languages import get_language

_KNOWN_FIELDS = {
    "utt",
    "text",
    "readings",
    "lang",
    "prompt_lang",
    "speaker_id",
    "prompt_text",
    "gt_speaker_id",
    "gt_same_speaker",
    *AUDIO_COLUMNS,
}


@dataclass(frozen=True)
class Record:
    line: int
    fields: Mapping[str, str]  # under our own column names

    def get(self, name: str) -> str | None:
        return self.fields.get(name, "").strip() or None

    def label(self, name: str) -> str | None:
        """pandas writes speaker 12 as 12.0 in a column with gaps."""
        return re.sub(r"^(\d+)\.0$", r"\1", self.get(name) or "") or None


def line_error(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def read_lines(path: Path, what: str = "the benchmark") -> list[str]:
    try:
        return split_lines(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {what} {path}: {error.strerror}.") from None


def split_lines(data: bytes, path: Path) -> list[str]:
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the list as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not UTF-8 text. Save the list as UTF-8.")
    return text.split("\n")


def most_lines(lines: Iterable[str], fits: Callable[[str], object]) -> bool:
    """Half will do, so that a title or a broken line does not hide the layout."""
    filled = [line for line in lines if line.strip()]
    return sum(bool(fits(line)) for line in filled) * 2 >= max(1, len(filled))


def headerless_rows(
    lines: Sequence[str], separator: str, names: Sequence[str], path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and its cells, from below any title."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.replace(separator, "").strip()]
    for number, line in dropwhile(lambda row: separator not in row[1].rstrip(f" {separator}"), filled):
        cells = [cell.strip() for cell in line.rstrip(f" {separator}").split(separator)]
        if len(cells) != len(names):
            raise line_error(path, number, f"{len(cells)} fields, where {len(names)} are expected: {', '.join(names)}.")
        yield number, _unquoted(cells)


def _unquoted(cells: list[str]) -> list[str]:
    """A spreadsheet quotes every cell, or those whose own quotes it doubles. Any other quote is part of the text."""
    quoted = [re.fullmatch(r'"((?:[^"]|"")*+)"', cell) for cell in cells]
    return [
        found[1].replace('""', '"').strip() if found and (all(quoted) or '""' in found[1]) else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]


def as_path(written: str) -> Path:
    return Path(written.replace("\\", "/"))


def column_name(header: str) -> str:
    """`Speaker ID` is `speaker_id`. The user's own columns keep their spelling."""
    name = re.sub(r"[\s-]+", "_", header.strip().lower())
    return name if name in _KNOWN_FIELDS else header.strip()


def to_benchmark(
    records: list[Record],
    path: Path,
    root: Path,
    lang: str | None,
    *,
    track: str | None,
    prepared: bool = False,
) -> Benchmark:
    if not records:
        raise InputError(f"{path} has no items.")
    code, records = _in_one_language(records, path, lang)
    has_tracks = any(record.get("prompt_audio_clean") for record in records)
    if track == "clean" and not has_tracks:
        raise InputError(f"{path} has no clean track: no item has a `prompt_audio_clean`. Pass --track raw.")

    @cache
    def clip(written: str) -> Clip:
        return Clip(path=root / as_path(written), prepared=prepared)

    lines: dict[str, int] = {}
    items = []
    for record in records:
        utt, text = _id_and_text(record, path)
        if utt in lines:
            raise line_error(path, record.line, f"the id {utt!r} is also on line {lines[utt]}. Give each its own.")
        lines[utt] = record.line
        speaker, reader = record.label("speaker_id"), record.label("gt_speaker_id")
        same = reader == speaker if reader and speaker else _is_true(record, "gt_same_speaker", path)
        clips = {name: clip(written) for name in AUDIO_COLUMNS if (written := record.get(name))}
        clean = clips.pop("prompt_audio_clean", None)
        if track == "clean":
            if clean is None:
                raise line_error(path, record.line, "no `prompt_audio_clean`, which the clean track needs.")
            clips = {name: clip for name, clip in clips.items() if name != "prompt_audio_orig"} | {
                "prompt_audio": clean
            }
        items.append(
            Item(
                utt=utt,
                text=text,
                lang=code,
                prompt_lang=language_code(record, "prompt_lang", path),
                speaker_id=speaker,
                prompt_text=record.get("prompt_text"),
                gt_speaker_id=reader,
                gt_same_speaker=same,
                readings=_readings(record, path),
                extra={name: record.get(name) for name in record.fields if name and name not in _KNOWN_FIELDS},
                **clips,
            )
        )
    return Benchmark(str(path), code, items, track=(track or "raw") if has_tracks else None)


def _id_and_text(record: Record, path: Path) -> tuple[str, str]:
    utt, text = record.get("utt"), record.get("text")
    if utt is None or text is None:
        raise line_error(path, record.line, f"no `{'text' if utt else 'utt'}`. Every item needs `utt` and `text`.")
    name = PureWindowsPath(utt)  # splits at both kinds of slash
    if name.root or ".." in name.parts:
        raise line_error(path, record.line, f"the id {utt!r} leads outside the outputs folder. Use a plain name.")
    return utt, checked_text(text, f"{path}, line {record.line}: the text")


def _readings(record: Record, path: Path) -> tuple[str, ...]:
    """A JSON array, or texts between bars."""
    written = record.get("readings") or ""
    try:
        readings = json.loads(written) if written.startswith("[") else written.split("|")
    except (ValueError, RecursionError):
        raise line_error(path, record.line, '`readings` is not JSON. Write ["one", "other"] or one|other.') from None
    checked = (checked_text(reading, f"{path}, line {record.line}: a reading").strip() for reading in readings)
    return tuple(filter(None, checked))


def _is_true(record: Record, name: str, path: Path) -> bool:
    value = (record.get(name) or "false").lower()
    if value not in ("true", "yes", "1", "false", "no", "0"):
        raise line_error(path, record.line, f"`{name}` is {value!r}. Write true or false.")
    return value in ("true", "yes", "1")


def closest_code(lang: str, listed: Collection[str]) -> str | None:
    """The language's own code, or else its one variant among those listed."""
    wanted = get_language(lang)
    variants = [code for code in listed if get_language(code).base == wanted.base]
    return wanted.code if wanted.code in listed else variants[0] if len(variants) == 1 else None


def language_code(record: Record, name: str, path: Path) -> str | None:
    try:
        return get_language(written).code if (written := record.get(name)) else None
    except InputError as error:
        raise line_error(path, record.line, str(error)) from None


def _in_one_language(records: list[Record], path: Path, lang: str | None) -> tuple[str, list[Record]]:
    """Rows without a language are taken to be in the chosen one."""
    codes = [language_code(record, "lang", path) for record in records]
    listed = sorted({code for code in codes if code})
    if len(listed) > 1 and None in codes:
        raise line_error(path, records[codes.index(None)].line, "no `lang`, in a list with several languages.")
    chosen, kept = _choose(listed, lang, path)
    return chosen, [record for record, code in zip(records, codes, strict=True) if code in (kept, None)]


def _choose(listed: Sequence[str], lang: str | None, path: Path) -> tuple[str, str | None]:
    """The language to score in, and the list's code for it."""
    if lang is None:
        if len(listed) == 1:
            return listed[0], listed[0]
        found = f"holds several languages ({some_of(listed, 10)})" if listed else "does not name its language"
        raise InputError(f"{path} {found}. Pass --lang, such as --lang {listed[0] if listed else 'en-US'}.")
    wanted = get_language(lang)
    if not listed or wanted.code in listed:
        return wanted.code, wanted.code
    if (variant := closest_code(lang, listed)) is None:
        raise InputError(f"{path} has no items in {wanted.code}. Pass --lang with one of: {some_of(listed, 10)}.")
    return (variant if lang.isalpha() else wanted.code), variant  # a bare `es` takes the list's es-MX
