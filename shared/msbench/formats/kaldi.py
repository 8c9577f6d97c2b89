"""CV3-Eval's Kaldi folders: a file for each column, and in it a line for each item, its id first."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from msbench.errors import InputError
from msbench.formats.records import Record, line_error, most_lines, read_lines

PUBLISHED_UNDER = "cv3"
FROM_A_FOLDER_ABOVE = True
TEXTS = "text"

_COLUMNS = {
    "prompt_wav.scp": "prompt_audio",
    "prompt_text": "prompt_text",
    "gt_wav.scp": "gt_audio",
    "utt2spk": "speaker_id",
}
_FOLDER_NAME = re.compile(r"(?P<across>to_)?(hard_)?(?P<lang>zh|en|ja|ko|de|es|fr|it|ru)")
# The cross-lingual folders do not name their prompts' languages, but the four differ in script.
_SCRIPTS = {"ko": r"\p{Hangul}", "ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "en": r"\p{Latin}"}


class Entry(NamedTuple):
    line: int
    value: str


def texts_beside(file: Path) -> Path:
    """Any of a folder's files stands for it."""
    return file.with_name(TEXTS) if file.name in _COLUMNS and file.is_file() else file


def is_texts(file: Path, lines: list[str]) -> bool:
    """Without prompts beside it, a file of that name may as well be in another layout."""
    if file.name != TEXTS:
        return False
    return file.with_name("prompt_wav.scp").is_file() or most_lines(lines, re.compile(r"\s*[\w.-]+ [^|\t]+$").match)


def read(lines: list[str], path: Path) -> Iterator[Record]:
    files = {field: path.with_name(name) for name, field in _COLUMNS.items() if path.with_name(name).is_file()}
    columns = {field: read_optional(file) for field, file in files.items()}
    folder = _FOLDER_NAME.fullmatch(path.absolute().parent.name)
    for utt, text in _entries(lines, path).items():
        if "prompt_audio" in columns and utt not in columns["prompt_audio"]:
            raise InputError(f"{files['prompt_audio']} has no line for {utt!r}, which is in {path}. Add one.")
        own = {field: column[utt] for field, column in columns.items() if utt in column}
        for field in own.keys() & {"prompt_audio", "gt_audio"}:
            _check_is_a_file(own[field], files[field])
        fields = {"utt": utt, "text": text.value} | {field: entry.value for field, entry in own.items()}
        if folder:
            fields["lang"] = folder["lang"]
        if folder and folder["across"]:
            said = fields.get("prompt_text", "")
            fields["prompt_lang"] = next((lang for lang, own in _SCRIPTS.items() if regex.search(own, said)), "")
        yield Record(text.line, fields)


def read_optional(path: Path) -> dict[str, Entry]:
    """By id. A file that is not there has none."""
    return _entries(read_lines(path), path) if path.is_file() else {}


def _entries(lines: list[str], path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            utt, *value = line.strip().split(maxsplit=1)
            if utt in entries:
                raise line_error(path, number, f"the id {utt!r} is also on line {entries[utt].line}. Keep one.")
            entries[utt] = Entry(number, "".join(value))
    return entries


def _check_is_a_file(entry: Entry, path: Path) -> None:
    if not entry.value or re.search(r"^\||\|$|\.ark:\d+", entry.value):
        found = "a piped command, which msbench never runs" if "|" in entry.value else "no audio file of its own"
        raise line_error(path, entry.line, f"{found}. Save the audio as a file, and give its path.")
