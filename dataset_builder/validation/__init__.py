"""`msbench validate`: does a pack hold what it claims to?"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from msbench import InputError
from msbench.files import user_path
from msbench.formats import StrPath, hub, load_benchmark
from msbench.formats.pack import read_rows
from msbench.formats.pack_audio import audio_cells
from msbench.formats.pack_layout import (
    LIST,
    build_record,
    choose_config,
    item_tables,
    read_settings,
    readable,
    split_files,
)
from msbench.hearing.references import check_recordings
from msbench.languages import get_language
from msbench.splits import SPLITS
from msbench_builder.corpora import load_corpus
from msbench_builder.settings import pack_folder
from msbench_builder.validation.anchors import check_anchors
from msbench_builder.validation.borrowed import check_borrowed
from msbench_builder.validation.findings import failing
from msbench_builder.validation.recipe import check_readers, check_recipe
from msbench_builder.validation.structure import check_audio, check_card, check_columns, check_filled, check_rows

_GIVEN = ("text", "prompt_text", "speaker_id")


def validate(
    pack: StrPath,
    lang: str | None = None,
    *,
    against: StrPath | None = None,
    corpus: StrPath | None = None,
    progress: bool = True,
) -> list[str]:
    """What is wrong with a pack, or with one language of it. `pack` and `against` are folders or Hub ids."""
    folder, old = _locate(pack, lang), _locate(against, lang) if against else None
    tables = item_tables(folder)
    if not tables:
        if old or corpus:
            raise InputError(f"{pack} is a list of plain files. --against and --corpus are for packs of tables.")
        return _check_plain_files(folder, lang, progress)
    configs = [choose_config(tables, lang, pack)] if lang or corpus else list(tables)
    has_card = (folder / configs[0]).is_dir()  # the older layout, under data/, has none
    problems = list(check_card(folder, configs, complete=lang is None)) if has_card else []
    for config in configs:
        problems += [f"{config}: {problem}" for problem in _caught(_check_language(folder, config, corpus, progress))]
    if old:
        before = item_tables(old)
        if not before:
            raise InputError(f"{against} is a list of plain files. --against takes a pack of tables.")
        for config in [choose_config(before, lang, against)] if lang else before:
            for split, files in before[config].items():
                now = tables.get(config, {}).get(split)
                if now is None and split in SPLITS:  # it is then borrowed from main
                    continue
                changes = _changes(files, now)
                problems += [f"{config}, {split}: {change}" for change in _caught(changes)]
    return problems


def _locate(pack: StrPath, lang: str | None) -> Path:
    folder = hub.download(str(pack), [lang] if lang else None)[0] if hub.is_hub_id(pack) else pack_folder(pack)
    if not item_tables(folder) and not (folder / LIST).is_file():
        raise InputError(f"{pack} is not a pack: it has no <lang>/main-*.parquet and no {LIST}.")
    return folder


def _caught(problems: Iterator[str]) -> Iterator[str]:
    """A file that cannot be read is one more thing that is wrong with the pack."""
    try:
        yield from problems
    except InputError as error:
        yield str(error)


def _check_language(pack: Path, config: str, corpus: StrPath | None, progress: bool) -> Iterator[str]:
    files = split_files(pack, config, "main")
    rows = read_rows(files)
    if broken := list(check_columns(files, rows)):
        yield from broken  # the other checks need the columns
        return
    tables = {split: split_files(pack, config, split) for split in SPLITS if split in item_tables(pack)[config]}
    borrowed = {split: read_rows(own) for split, own in tables.items()}
    record = build_record(pack, config)
    if record.is_file():  # the published pack reserves columns for later
        yield from check_filled([rows, *borrowed.values()])
    yield from check_rows(rows, config)
    yield from check_audio(files, rows, progress)
    with readable(record):
        yield from check_recipe(rows, config, read_settings(record) if record.is_file() else None)
    yield from check_anchors(pack, config, rows)
    yield from check_borrowed(tables, borrowed, files, rows)
    if corpus:
        yield from check_readers(rows, load_corpus(user_path(corpus), get_language(config), progress), config)


def _check_plain_files(folder: Path, lang: str | None, progress: bool) -> list[str]:
    try:
        default = load_benchmark(folder, lang)
        others = [
            load_benchmark(folder, lang, track=track)
            for track in ("raw", "clean")
            if default.track not in (None, track)
        ]
        for benchmark in (default, *others):
            check_recordings(benchmark, benchmark.items, progress)
    except InputError as error:
        return [str(error)]
    return []


def _changes(old: Sequence[Path], new: Sequence[Path] | None) -> Iterator[str]:
    """Columns may come and go; what a system is given, and is held against, may not."""
    if new is None:
        yield "it is gone."
        return
    before, after = read_rows(old), read_rows(new)
    if absent := [name for name in ("utt", *_GIVEN) if name not in before or name not in after]:
        yield f"one of the versions lacks `{absent[0]}`."
        return
    if odd := [
        name for name in ("utt", *_GIVEN) if not all(map(pd.api.types.is_scalar, [*before[name], *after[name]]))
    ]:
        yield f"one of the versions holds lists in `{odd[0]}`."
        return
    if before["utt"].tolist() != after["utt"].tolist():
        yield (
            "the ids are in another order." if set(before["utt"]) == set(after["utt"]) else "the ids are not the same."
        )
        return
    for name in _GIVEN:
        yield from failing(after, before[name] != after[name], f"`{name}` has changed")
    cells = zip_longest(*((cell for file in files for cell in audio_cells(file)) for files in (old, new)))
    changed = [{name for name, data in was.items() if data != now.get(name)} for was, now in cells]
    for name in sorted(set().union(*changed)):
        yield from failing(after, [name in own for own in changed], f"the bytes of `{name}` have changed")
