"""Do a pack's card, columns and audio agree with the schema and with each other?"""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import soundfile

from msbench import InputError
from msbench.audio import RATE, Clip, ClipError
from msbench.formats.hub import card_header
from msbench.formats.pack_audio import audio_cells
from msbench.formats.pack_layout import CARD, METRICS_CONFIGS, readable
from msbench.progress import track
from msbench.threads import map_ahead
from msbench_builder.rules import LENGTH_BINS, PROMPT_BINS, SECOND_CLIP_BINS
from msbench_builder.schema import REQUIRED, item_type
from msbench_builder.validation.findings import failing

type Row = dict[Any, Any]
type Clips = dict[str, bytes | None]

# For each audio column: its duration's column, and the column that says whether it is there.
_STREAMS = {
    "prompt_audio": ("prompt_dur", None),
    "prompt_audio_orig": ("prompt_dur", None),
    "prompt_audio_clean": ("prompt_dur", None),
    "gt_audio": ("gt_dur", "has_gt"),
    "sim_ref_audio": ("sim_ref_dur", "has_sim_ref"),
}
_BINS = {
    "len_bin": ("n_words", LENGTH_BINS),
    "prompt_dur_bin": ("prompt_dur", PROMPT_BINS),
    "sim_ref_dur_bin": ("sim_ref_dur", SECOND_CLIP_BINS),
}
_SECONDS_TOLERANCE = 0.02
_PEAK_DB = (-1.1, -0.9)


def check_card(pack: Path, languages: Sequence[str], complete: bool) -> Iterator[str]:
    """With `complete`, the configs that the card declares beside `languages` must be there too."""
    try:
        header = card_header(pack / CARD)
        with readable(pack / CARD):
            declared = {config["config_name"]: config["data_files"] for config in header.get("configs", [])}
            infos = {info["config_name"]: info for info in header.get("dataset_info", [])}
            present = [*languages, *(name for name, files in METRICS_CONFIGS.items() if any(pack.glob(files)))]
            yield from (f"{CARD} does not declare the config {name}." for name in present if name not in declared)
            for name in declared if complete else declared.keys() & set(languages):
                for entry in declared[name]:
                    yield from _check_split(name, entry["split"], sorted(pack.glob(entry["path"])), infos.get(name))
    except InputError as error:
        yield str(error)


def _check_split(config: str, split: str, files: Sequence[Path], info: dict[str, Any] | None) -> Iterator[str]:
    if not files:
        yield f"{CARD} declares {config}, which has no files. --lang checks one language alone."
    elif info:
        found = []
        for file in files:
            with readable(file):
                found.append((pq.read_schema(file).names, pq.read_metadata(file).num_rows))
        if any(set(names) != {feature["name"] for feature in info["features"]} for names, _ in found):
            yield f"{CARD} declares other columns for {config} than its files have."
        if sum(count for _, count in found) not in [
            own["num_examples"] for own in info["splits"] if own["name"] == split
        ]:
            yield f"{CARD} declares another number of rows for {config} than its files have."


def check_columns(files: Sequence[Path], rows: pd.DataFrame) -> Iterator[str]:
    for file in files:
        schema = pq.read_schema(file)
        yield from (f"the column `{name}` is missing." for name in REQUIRED if name not in schema.names)
        for column in schema:
            if (expected := item_type(column.name)) and column.type != expected:
                yield f"the column `{column.name}` is {column.type}, not {expected}."
    if rows.empty:
        yield "there are no items."
    for name in ("utt", "text", "text_norm", "speaker_id", "prompt_text", "n_words"):
        if name in rows and rows[name].isna().any():
            yield f"the column `{name}` has gaps."


def check_filled(splits: Sequence[pd.DataFrame]) -> Iterator[str]:
    for name in splits[0]:
        if item_type(str(name)) and all(name not in rows or rows[name].isna().all() for rows in splits):
            yield f"the column `{name}` is always null."


def check_rows(rows: pd.DataFrame, config: str) -> Iterator[str]:
    yield from failing(rows, rows["utt"].duplicated(), "an id is repeated")
    yield from failing(rows, ~rows["utt"].str.fullmatch(rf"{config}_\d+"), f"an id is not of the form {config}_0001")
    yield from failing(rows, rows["lang"] != config, f"`lang` is not {config}")
    yield from failing(
        rows, ~rows["speaker_gender"].isin(["female", "male", "unknown"]), "`speaker_gender` is not a known value"
    )
    counts = rows.groupby("speaker_id")["utt"].transform("size")
    yield from failing(
        rows, rows["speaker_n_in_subset"] != counts, "`speaker_n_in_subset` is not the speaker's number of items"
    )
    own = rows["has_gt"] & (rows["gt_speaker_id"] == rows["speaker_id"])
    yield from failing(rows, rows["gt_same_speaker"] != own, "`gt_same_speaker` contradicts the speakers' ids")
    for name, (source, bins) in _BINS.items():
        if name in rows and source in rows:
            labels = rows[source].where(rows[source] > 0).map(bins.label)
            yield from failing(rows, rows[name] != labels, f"`{name}` is not the bin of `{source}`")


def check_audio(files: Sequence[Path], rows: pd.DataFrame, progress: bool) -> Iterator[str]:
    def examine(item: tuple[Row, Clips]) -> tuple[Row, Clips, list[str]]:
        """Not on the main thread, where soundfile would take a Ctrl-C for a broken clip."""
        row, clips = item
        names = clips.keys() | {"sim_ref_audio"}
        return row, clips, [f"`{name}` {fault}" for name in names if (fault := _fault(name, clips.get(name), row))]

    faults = defaultdict(list)
    prompts: dict[str, bytes] = {}
    items = zip(rows.to_dict("records"), (cell for file in files for cell in audio_cells(file)), strict=True)
    for row, clips, found in track(map_ahead(examine, items), len(rows), "Checking the audio", progress, "item"):
        digest = hashlib.sha256(clips["prompt_audio"] or b"").digest()
        if prompts.setdefault(row["speaker_id"], digest) != digest:
            found.append("a speaker has more than one prompt")
        if clips["prompt_audio"] and clips["prompt_audio"] in (clips["gt_audio"], clips.get("sim_ref_audio")):
            found.append("the prompt also serves as another of the item's clips")
        for fault in found:
            faults[fault].append(row["utt"])
    for problem, utts in sorted(faults.items()):
        yield from failing(rows, rows["utt"].isin(utts), problem)


def _fault(name: str, data: bytes | None, row: Row) -> str | None:
    duration, flag = _STREAMS[name]
    if bool(data) != (row[flag] if flag else True):
        return f"contradicts `{flag}`" if flag else "is missing"
    if not data:
        return None
    try:
        samples, rate = Clip(data=data).read()
    except ClipError as error:
        return str(error).removeprefix(f"{error.name} ")
    info = soundfile.info(io.BytesIO(data))
    expected = row.get("prompt_sr_orig") if name == "prompt_audio_orig" else RATE
    if (info.format, info.subtype, info.channels, rate) != ("WAV", "PCM_16", 1, expected):
        return "is not mono 16-bit WAV at its stated rate"
    if not abs(len(samples) / rate - row.get(duration, np.nan)) <= _SECONDS_TOLERANCE:
        return f"does not last `{duration}`"
    if name != "prompt_audio_orig" and not _PEAK_DB[0] <= 20 * np.log10(np.abs(samples).max()) <= _PEAK_DB[1]:
        return "does not peak at -1 dBFS"
    return None
