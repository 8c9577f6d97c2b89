"""Where those tools keep their packs and results."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from msbench.errors import InputError
from msbench.files import scratch_in, user_path
from msbench.formats import hub
from msbench.formats.pack_layout import item_tables, readable, split_files

FETCHED, REPACKED = "tts-bench-v1", "tts-bench-v2"
RESULTS = "reports/v2"


def default_pack(name: str = FETCHED) -> Path:
    """Under `MSBENCH_HOME`; else in the nearest folder, from here upwards, that has such a pack; else here."""
    if home := os.environ.get("MSBENCH_HOME"):
        return user_path(home) / name
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((f for f in folders if (f / FETCHED).is_dir() or (f / REPACKED).is_dir()), folders[0]) / name


def existing_pack(given: str | None) -> Path:
    pack = user_path(given) if given else default_pack()
    if not item_tables(pack):
        raise InputError(f"{pack} is not a pack. Run msbench-fetch, or pass --pack.")
    return pack


def fetch(repo: str, langs: list[str] | None, pack: Path, force: bool) -> Iterator[str]:
    """Each language's shards as the one file `data/<lang>/main.parquet`. Yields a line for each."""
    source, configs = hub.download(repo, langs, "main")
    if not configs:
        raise InputError(f"{repo} is a list of plain files. Download it with msbench fetch.")
    for config in configs:
        file = pack / "data" / config / "main.parquet"
        if file.exists() and not force:
            yield f"{config}: {file} is there; --force writes it again"
        else:
            yield f"{config}: {_join(split_files(source, config, 'main'), file):,} rows in {file}"


def _join(shards: list[Path], file: Path) -> int:
    with scratch_in(file.parent) as scratch:
        with pq.ParquetWriter(scratch / file.name, pq.read_schema(shards[0])) as writer:
            for shard in shards:
                for batch in pq.ParquetFile(shard).iter_batches(100):
                    writer.write_batch(batch)
        os.replace(scratch / file.name, file)
    with readable(file):
        return int(pq.read_metadata(file).num_rows)
