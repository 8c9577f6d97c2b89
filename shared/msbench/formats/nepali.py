"""The `items.jsonl` of the Nepali Voice Cloning Benchmark. Each real recording is by the prompt's speaker."""

from collections.abc import Iterator
from pathlib import Path

from msbench.formats import jsonl
from msbench.formats.records import Record

TRACK = "clean"
PROTOCOL = "nepali"

_OUR_NAMES = {"id": "utt", "target_text": "text", "real_audio": "gt_audio", "speaker": "speaker_id"}


def recognises(lines: list[str]) -> bool:
    keys = jsonl.first_keys(lines)
    return {"id", "target_text"} <= keys and "utt" not in keys


def read(lines: list[str], path: Path) -> Iterator[Record]:
    for record in jsonl.read(lines, path):
        fields = {_OUR_NAMES.get(name, name): value for name, value in record.fields.items()}
        reader = fields.get("speaker_id", "")
        yield Record(record.line, {"lang": "ne-NP", "gt_same_speaker": "true", "gt_speaker_id": reader} | fields)
