"""A `datasets` loading script for any msbench pack, whose folder or Hub id is given as `data_dir`.

Packs load without it. It serves code that wants a builder class.
"""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
from datasets.data_files import DataFilesDict

from msbench import InputError
from msbench.files import user_path
from msbench.formats import hub
from msbench.formats.pack_layout import METRICS_CONFIGS, choose_config, item_tables, split_files

_LANGUAGES = ("en-US", "es-ES", "es-MX", "nl-NL", "pt-BR", "ky")
_ROWS_AT_ONCE = 100


class MsbenchPack(datasets.ArrowBasedBuilder):  # type: ignore[misc]
    """The configs of the published multilingual pack are listed. Any other language of a pack works too."""

    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name) for name in (*_LANGUAGES, *METRICS_CONFIGS)]

    def __init__(self, config_name: str | None = None, data_dir: str | None = None, **options: Any) -> None:
        config, files = _find(data_dir, config_name)
        # As data files, they enter the key of the cache, which then never serves a pack that was since rebuilt.
        options["data_files"] = DataFilesDict.from_patterns(
            {k: [glob.escape(str(f)) for f in v] for k, v in files.items()}
        )
        # `datasets` refuses a config_name that is not listed, but makes a config from a name.
        super().__init__(**options, **{"config_name" if config in self.builder_configs else "name": config})

    def _info(self) -> datasets.DatasetInfo:
        first = next(iter(self.config.data_files.values()))[0]
        return datasets.DatasetInfo(features=datasets.Features.from_arrow_schema(pq.read_schema(first)))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"files": list(own)}) for split, own in self.config.data_files.items()]

    def _generate_tables(self, files: list[str]) -> Iterator[tuple[Any, pa.Table]]:
        for shard, file in enumerate(files):
            for number, batch in enumerate(pq.ParquetFile(file).iter_batches(_ROWS_AT_ONCE)):
                yield datasets.builder.Key(shard, number), pa.Table.from_batches([batch])


def _find(source: str | None, name: str | None) -> tuple[str, dict[str, list[Path]]]:
    """The config, and the files of each of its splits."""
    pattern = METRICS_CONFIGS.get(name or "")
    source = source or hub.published_pack(_LANGUAGES[0] if pattern else name)
    if hub.is_hub_id(source):
        pack, configs = hub.download(source, [] if pattern else [name], reports=bool(pattern))
        name = configs[0] if configs else name
    else:
        pack = user_path(source).absolute()
    if name and pattern:
        if files := sorted(pack.glob(pattern)):
            return name, {"train": files}
        raise InputError(f"{source} has no {name}.")
    tables = item_tables(pack)
    if not tables:
        raise InputError(f"{source} is not a pack of tables: it has no <lang>/main-*.parquet.")
    config = choose_config(tables, name, source)
    return config, {split: split_files(pack, config, split) for split in tables[config]}
