"""Where things lie in a pack: a benchmark stored as a Hugging Face dataset."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from msbench.errors import InputError, first_line, some_of
from msbench.languages import get_language, is_language
from msbench.splits import SPLITS

FORMAT_VERSION = 1

CARD = "README.md"
LIST = "items.jsonl"  # a pack of plain files has this in place of tables
MEASUREMENTS = "reports/per_utterance"
METRICS_CONFIGS = {
    "metrics-wer": f"{MEASUREMENTS}/wer_*.parquet",
    "metrics-sim": f"{MEASUREMENTS}/sim_*_anchor_*.parquet",
    "metrics-sim-floor": f"{MEASUREMENTS}/sim_*_floor_*.parquet",
    "metrics-quality": f"{MEASUREMENTS}/quality_*.parquet",
}
AUDIO_COLUMNS = ("prompt_audio", "prompt_audio_orig", "prompt_audio_clean", "gt_audio", "sim_ref_audio")

type Splits = dict[str, list[Path]]


def item_tables(pack: Path) -> dict[str, Splits]:
    """The files of each language and split."""
    found: dict[str, Splits] = defaultdict(lambda: defaultdict(list))
    for pattern in ("*/*-*.parquet", "data/*/*.parquet"):  # the second is the published pack's older layout
        for file in [] if found else sorted(pack.glob(pattern)):
            if is_language(file.parent.name):
                found[file.parent.name][file.stem.partition("-")[0]].append(file)
    return {config: dict(splits) for config, splits in found.items()}


def split_files(pack: Path, config: str, split: str) -> list[Path]:
    """A download that was cut off leaves a split with some of its files, which must not pass for all."""
    splits = item_tables(pack).get(config, {})
    if split not in splits:
        known = some_of(dict.fromkeys([*splits, *SPLITS]))
        cure = "Download it with msbench fetch." if split == "main" else f"Pass --split with one of: {known}."
        raise InputError(f"{pack} has no split {split!r} in {config}. {cure}")
    files = splits[split]
    if (numbered := re.search(r"-of-(\d+)$", files[0].stem)) and int(numbered[1]) != len(files):
        raise InputError(f"{files[0].parent} has {len(files)} of {int(numbered[1])} files. Download it again.")
    return files


def choose_config(configs: Collection[str], lang: str | None, source: object) -> str:
    """The config for a language code. A bare code and a regional one can stand for each other; two regions cannot."""
    if lang is None:
        if len(configs) == 1:
            return next(iter(configs))
        raise InputError(f"{source} holds several languages. Pass --lang with one of: {some_of(configs, 20)}.")
    wanted, typed = get_language(lang), lang.strip().replace("_", "-").lower()
    related = [config for config in configs if get_language(config).base == wanted.base]
    for matches in (
        [config for config in related if config.lower() == typed],
        [config for config in related if get_language(config).code == wanted.code],
        [config for config in related if config.isalpha() or typed.isalpha()],
    ):
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"{source} has no items in {lang}. Pass --lang with one of: {some_of(configs, 20)}.")


def build_record(pack: Path, config: str) -> Path:
    """Only a language that msbench built has one."""
    return pack / "reports" / f"build_{config}.json"


def report_patterns(config: str) -> Sequence[str]:
    """The files under reports/ that are about one language."""
    measurements = (f"{MEASUREMENTS}/{kind}_{config}_*" for kind in ("wer", "sim", "mos", "quality"))
    return [*measurements, f"reports/build_{config}.json", f"reports/coverage_{config}.md"]


def measurement_settings(pack: Path, config: str) -> dict[Path, dict[str, Any]]:
    """Each table of measurements of a language, with the settings that lie beside it."""
    files = (file for pattern in report_patterns(config) for file in sorted(pack.glob(pattern)))
    beside = {file: file.with_suffix(".json") for file in files if file.suffix == ".parquet"}
    return {file: read_settings(settings) for file, settings in beside.items() if settings.is_file()}


def read_settings(file: Path) -> dict[str, Any]:
    """One of the JSON files that say how a pack was made."""
    with readable(file):
        settings = dict(json.loads(file.read_bytes()))
        newer = settings.get("format_version", 1) > FORMAT_VERSION
    if newer:
        raise InputError(f"{file} has pack format {settings['format_version']}. Upgrade msbench to open it.")
    return settings


@contextmanager
def open_table(file: Path) -> Iterator[pq.ParquetFile]:
    """As an open file, since pyarrow takes some paths for URIs."""
    with readable(file), file.open("rb") as stream:
        table = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        if len(set(names := table.schema_arrow.names)) < len(names):
            raise ValueError("two columns have one name")
        yield table


@contextmanager
def readable(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, pa.ArrowException) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"Cannot read {file} ({cause}). Download or build the pack again.") from error
