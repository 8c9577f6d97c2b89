"""A language's tables and settings files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from msbench.formats.pack_layout import FORMAT_VERSION, MEASUREMENTS
from msbench_builder import schema
from msbench_builder.writing.anchors import Measurement
from msbench_builder.writing.rows import Row

_ROWS_IN_A_GROUP = 100  # what streaming reads at once
_DICTIONARY_BYTES = 2**28  # so that a group holds a clip once, however many of its rows have it


def write_items(pack: Path, config: str, splits: Mapping[str, Sequence[Row]]) -> None:
    """`datasets` wants the same columns in every split. One without a value in any is left out."""
    every = [row for rows in splits.values() for row in rows]
    known = [name for name in every[0] if schema.item_type(name)]
    columns = schema.item_schema(name for name in known if any(not _is_absent(row[name]) for row in every))
    (pack / config).mkdir(exist_ok=True)
    for split, rows in splits.items():
        file = pack / config / f"{split}-00000-of-00001.parquet"
        with pq.ParquetWriter(file, columns, dictionary_pagesize_limit=_DICTIONARY_BYTES) as writer:
            for start in range(0, len(rows), _ROWS_IN_A_GROUP):
                group = [_with_audio(row) for row in rows[start : start + _ROWS_IN_A_GROUP]]
                writer.write_table(pa.Table.from_pylist(group, columns))


def write_measurement(pack: Path, measurement: Measurement) -> None:
    columns = pa.schema(schema.MEASUREMENTS[measurement.kind])
    table = pa.Table.from_pandas(measurement.table[columns.names], columns, preserve_index=False)
    write_settings(pack / MEASUREMENTS / f"{measurement.name}.json", measurement.settings)
    pq.write_table(table.replace_schema_metadata(), pack / MEASUREMENTS / f"{measurement.name}.parquet")


def write_settings(file: Path, settings: Mapping[str, Any]) -> None:
    write_text(file, json.dumps({"format_version": FORMAT_VERSION, **settings}, indent=2, ensure_ascii=False) + "\n")


def write_text(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)  # it may be a hard link to the file of the pack that is still in use
    file.write_bytes(text.encode())


def _is_absent(value: Any) -> bool:
    return not isinstance(value, list) and bool(pd.isna(value))


def _with_audio(row: Row) -> Row:
    files = {name: value for name, value in row.items() if isinstance(value, Path)}
    return row | {
        name: {"bytes": file.read_bytes(), "path": f"{row['utt']}_{name}.wav"} for name, file in files.items()
    }
