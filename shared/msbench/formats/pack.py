"""A pack's tables as a benchmark, with the anchors that it stores."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from msbench.errors import InputError
from msbench.formats.assembling import to_benchmark
from msbench.formats.pack_audio import unpack_audio
from msbench.formats.pack_layout import (
    AUDIO_COLUMNS,
    build_record,
    choose_config,
    item_tables,
    measurement_settings,
    open_table,
    readable,
    split_files,
)
from msbench.formats.records import Record
from msbench.items import Benchmark, Stored
from msbench.splits import SPLITS

_COLUMNS = (
    *("utt", "text", "speaker_id", "prompt_text", "gt_speaker_id", "gt_same_speaker", "readings"),
    # The rest go into a run's rows, to slice by.
    *("speaker_gender", "speaker_age", "prompt_dur_bin", "sim_ref_dur_bin", "len_bin", "punct_type", "category"),
)
_OF_A_SHIPPED_TEXT = ("subcategory", "difficulty")
_HARMLESS_MODEL = re.compile(r"(whisper|ctc|mms|gigaam|wavlm_ft|wavlm_sv|ecapa|ge2e)(:[\w-][\w.-]*/[\w.-]+)?")
_PUBLISHED_DECODING = {"num_beams": 1, "max_new_tokens": 200, "repetition_penalty": None, "chunk_length_s": None}


def read_pack(pack: Path, lang: str | None, split: str, track: str | None, cache: bool) -> Benchmark:
    config = choose_config(item_tables(pack), lang, pack)
    files = split_files(pack, config, split)
    measurements = measurement_settings(pack, config)
    rows = (row for file in files for row in _rows(file, _COLUMNS + _OF_A_SHIPPED_TEXT * (split != "main"), cache))
    records = [Record(number, row) for number, row in enumerate(rows, 1)]
    benchmark = to_benchmark(records, files[0].parent, pack, config, track=track, prepared=True)
    own = next((str(settings.get("spec")) for settings in measurements.values() if settings.get("own")), "")
    return replace(
        benchmark,
        split=split,
        recogniser=own if is_harmless(own) else None,
        pack=(pack, config),
        published_under=None if split in SPLITS or build_record(pack, config).is_file() else "msbench-v2",
        stored=list(_stored(measurements)) if split == "main" else (),
    )


def is_harmless(spec: str) -> bool:
    """A pack may choose a model, but not one that sends audio away, or a file on this machine."""
    return bool(_HARMLESS_MODEL.fullmatch(spec))


def read_rows(files: Sequence[Path]) -> pd.DataFrame:
    """A split's columns other than audio."""
    parts: list[pd.DataFrame] = []
    for file in files:
        with open_table(file) as table:
            parts.append(
                table.read([name for name in table.schema_arrow.names if name not in AUDIO_COLUMNS]).to_pandas()
            )
    return pd.concat(parts, ignore_index=True)


def _rows(file: Path, columns: Sequence[str], cache: bool) -> Iterator[dict[str, str]]:
    with open_table(file) as table:
        present = table.schema_arrow.names
        if missing := [name for name in ("utt", "text") if name not in present]:
            raise InputError(f"{file} is not a table of items: it has no column `{missing[0]}`.")
        rows = table.read([name for name in columns if name in present]).to_pylist()
    for row, clips in zip(rows, unpack_audio(file, cache), strict=True):
        yield {name: _as_text(value) for name, value in row.items()} | clips


def _as_text(value: object) -> str:
    return "" if value is None else json.dumps(value) if isinstance(value, list) else str(value)


def _stored(measurements: Mapping[Path, dict[str, Any]]) -> Iterator[Stored]:
    for table, settings in measurements.items():
        with readable(table.with_suffix(".json")):
            if column := settings.get("column"):
                yield Stored(settings["model"], _by_utt(table, column), settings["clips"])
            elif _is_published_whisper(settings):
                yield Stored(f"whisper:{settings['config']['model']}", _by_utt(table, "hyp_raw"))


def _is_published_whisper(settings: Mapping[str, Any]) -> bool:
    """The published pack names no revisions. Only of Whisper does it record enough to know that ours does the same."""
    decoding = settings.get("config") or {}
    same = all(decoding.get(name) == value for name, value in _PUBLISHED_DECODING.items())
    return same and (settings.get("asr"), settings.get("audio")) == ("whisper", "gt")


def _by_utt(file: Path, column: str) -> dict[str, Any]:
    with open_table(file) as table:
        values = table.read(["utt", column]).to_pydict()
        return dict(zip(values["utt"], values[column], strict=True))
