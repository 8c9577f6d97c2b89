"""OmniVoice's JSON lines: our own layout under other names."""

from collections.abc import Iterator
from pathlib import Path

from msbench.formats import jsonl
from msbench.formats.records import Record, column_name

FROM_A_FOLDER_ABOVE = True

_OUR_NAMES = {"id": "utt", "ref_audio": "prompt_audio", "ref_text": "prompt_text", "language_id": "lang"}


def recognises(lines: list[str]) -> bool:
    keys = jsonl.first_keys(lines)
    return {"id", "text"} <= keys and "utt" not in keys


def read(lines: list[str], path: Path) -> Iterator[Record]:
    return jsonl.read(lines, path, lambda name: _OUR_NAMES.get(name.strip().lower()) or column_name(name))
