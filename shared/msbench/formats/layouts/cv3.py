"""CV3-Eval's Kaldi folders, which have a file for each column."""

import re
from collections.abc import Iterator
from pathlib import Path

import regex

from msbench.errors import InputError
from msbench.formats import kaldi
from msbench.formats.headerless import most_lines
from msbench.formats.layouts import Layout
from msbench.formats.records import Record, line_error

_TEXTS = "text"
_COLUMNS = {
    "prompt_wav.scp": "prompt_audio",
    "prompt_text": "prompt_text",
    "gt_wav.scp": "gt_audio",
    "utt2spk": "speaker_id",
}
_FOLDER_NAME = re.compile(r"(?P<across>to_)?(hard_)?(?P<lang>zh|en|ja|ko|de|es|fr|it|ru)")
# The cross-lingual folders do not name their prompts' languages, but the four differ in script.
_SCRIPTS = {"ko": r"\p{Hangul}", "ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "en": r"\p{Latin}"}


def _list_for(path: Path, lang: str | None) -> Path:
    """Any of a folder's files stands for it."""
    return path.with_name(_TEXTS) if path.name in _COLUMNS and path.is_file() else path / _TEXTS


def _recognises(lines: list[str], path: Path) -> bool:
    """Without prompts beside it, a file of that name may as well be in another layout."""
    if path.name != _TEXTS:
        return False
    return path.with_name("prompt_wav.scp").is_file() or most_lines(lines, re.compile(r"\s*[\w.-]+ [^|\t]+$").match)


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    files = {field: path.with_name(name) for name, field in _COLUMNS.items() if path.with_name(name).is_file()}
    columns = {field: kaldi.read_optional(file) for field, file in files.items()}
    folder = _FOLDER_NAME.fullmatch(path.absolute().parent.name)
    for utt, text in kaldi.read(lines, path).items():
        if "prompt_audio" in columns and utt not in columns["prompt_audio"]:
            raise InputError(f"{files['prompt_audio']} has no line for {utt!r}, which is in {path}. Add one.")
        own = {field: column[utt] for field, column in columns.items() if utt in column}
        for field in own.keys() & {"prompt_audio", "gt_audio"}:
            _check_is_a_file(own[field], files[field])
        fields = {"utt": utt, "text": text.value} | dict.fromkeys(columns, "")
        fields |= {field: entry.value for field, entry in own.items()}
        if folder:
            fields["lang"] = folder["lang"]
        if folder and folder["across"]:
            said = fields.get("prompt_text", "")
            fields["prompt_lang"] = next((lang for lang, own in _SCRIPTS.items() if regex.search(own, said)), "")
        yield Record(text.line, fields)


def _check_is_a_file(entry: kaldi.Entry, path: Path) -> None:
    if not entry.value or re.search(r"^\||\|$|\.ark:\d+", entry.value):
        found = "a piped command, which msbench never runs" if "|" in entry.value else "no audio file of its own"
        raise line_error(path, entry.line, f"{found}. Save the audio as a file, and give its path.")


LAYOUT = Layout(
    "CV3-Eval's Kaldi folder",
    _recognises,
    _read,
    list_for=_list_for,
    from_a_folder_above=True,
    published_under=lambda records: "cv3",
)
