"""From a list's records to a benchmark's items: the checks that every layout shares."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

from msbench.audio.clips import Clip
from msbench.errors import InputError, some_of
from msbench.formats.pack_layout import AUDIO_COLUMNS
from msbench.formats.records import KNOWN_FIELDS, Record, as_path, language_code, line_error
from msbench.items import Benchmark, Item, checked_text
from msbench.languages import closest_code, get_language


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
            clips["prompt_audio"] = clean
            clips.pop("prompt_audio_orig", None)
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
                extra={name: record.get(name) for name in record.fields if name and name not in KNOWN_FIELDS},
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
    if re.search("[\0-\x1f]", utt):
        raise line_error(path, record.line, f"the id {utt[:60]!r} holds a control character. Use a plain name.")
    return utt, checked_text(text, f"{path}, line {record.line}: the text")


def _readings(record: Record, path: Path) -> tuple[str, ...]:
    """A JSON array, or texts between bars."""
    written = record.get("readings") or ""
    try:
        readings = json.loads(written) if written.startswith("[") else written.split("|")
    except ValueError, RecursionError:
        raise line_error(path, record.line, '`readings` is not JSON. Write ["one", "other"] or one|other.') from None
    checked = (checked_text(reading, f"{path}, line {record.line}: a reading").strip() for reading in readings)
    return tuple(filter(None, checked))


def _is_true(record: Record, name: str, path: Path) -> bool:
    value = (record.get(name) or "false").lower()
    if value not in ("true", "yes", "1", "false", "no", "0"):
        raise line_error(path, record.line, f"`{name}` is {value!r}. Write true or false.")
    return value in ("true", "yes", "1")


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
