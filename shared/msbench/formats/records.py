"""A text file as lines, and one of its rows as a record of named fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msbench.errors import InputError
from msbench.formats.pack_layout import AUDIO_COLUMNS
from msbench.languages import get_language

KNOWN_FIELDS = {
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

    def renamed(self, our_names: Mapping[str, str]) -> Record:
        """Under our names for a layout's own, in any case. They displace a field that has such a name already."""
        ours = {our_names[name.lower()]: value for name, value in self.fields.items() if name.lower() in our_names}
        others = {name: value for name, value in self.fields.items() if name.lower() not in our_names}
        return Record(self.line, others | ours)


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


def as_path(written: str) -> Path:
    return Path(written.replace("\\", "/"))


def column_name(header: str) -> str:
    """`Speaker ID` is `speaker_id`. The user's own columns keep their spelling."""
    return name if (name := snake_case(header)) in KNOWN_FIELDS else header.strip()


def snake_case(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def language_code(record: Record, name: str, path: Path) -> str | None:
    try:
        return get_language(written).code if (written := record.get(name)) else None
    except InputError as error:
        raise line_error(path, record.line, str(error)) from None
