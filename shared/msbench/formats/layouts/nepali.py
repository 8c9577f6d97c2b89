"""The `items.jsonl` of the Nepali Voice Cloning Benchmark. Each real recording is by the prompt's speaker."""

from collections.abc import Iterator
from pathlib import Path

from msbench.formats import jsonl
from msbench.formats.layouts import Layout
from msbench.formats.records import Record

_OUR_NAMES = {"id": "utt", "target_text": "text", "real_audio": "gt_audio", "speaker": "speaker_id"}


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    for record in jsonl.read(lines, path):
        fields = record.renamed(_OUR_NAMES).fields
        reader = fields.get("speaker_id", "")
        yield Record(record.line, {"lang": "ne-NP", "gt_same_speaker": "true", "gt_speaker_id": reader, **fields})


LAYOUT = Layout(
    "the Nepali benchmark's JSON lines with `id` and `target_text`",
    lambda lines, path: {"id", "target_text"} <= jsonl.first_keys(lines),
    _read,
    track="clean",
    protocol="nepali",
    published_under=lambda records: "nepali",
)
