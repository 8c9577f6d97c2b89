"""Benchmarks, wherever they lie: a list file, a pack's folder or a dataset on the Hub."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from msbench.errors import InputError
from msbench.files import user_path
from msbench.formats import hub
from msbench.formats.cross_lingual import paired, with_prompts_in
from msbench.formats.lists import read_list
from msbench.formats.pack import read_pack
from msbench.formats.pack_layout import choose_config, item_tables
from msbench.items import Benchmark
from msbench.splits import SPLITS, borrow_voices

type StrPath = str | os.PathLike[str]


class Selection(TypedDict, total=False):
    """The options of `load_benchmark` that choose the items, for those who hand them on."""

    split: str
    track: str | None
    prompt_lang: str | None
    prompt_benchmark: StrPath | None
    audio_root: StrPath | None


def load_benchmark(
    source: StrPath | Benchmark | None,
    lang: str | None = None,
    audio_root: StrPath | None = None,
    *,
    split: str = "main",
    track: str | None = None,
    cache: bool = True,
    prompt_lang: str | None = None,
    prompt_benchmark: StrPath | None = None,
) -> Benchmark:
    """The items in one language. Without a source, the pack that is published for that language.

    With `prompt_lang` or `prompt_benchmark`, the texts get the voices of that language or benchmark.
    """
    if isinstance(source, Benchmark):
        return source
    try:
        texts = _load(source, lang, audio_root, split, None if prompt_benchmark else track, cache)
        if prompt_benchmark:
            return paired(texts, _load(prompt_benchmark, prompt_lang, None, "main", track, cache))
        if prompt_lang:
            return with_prompts_in(prompt_lang, texts, lambda own: _load(source, own, audio_root, "main", track, cache))
        return texts
    except OSError as error:  # such as a folder that may not be searched
        raise InputError(f"Cannot read the benchmark {source}: {error.strerror}.") from error


def _load(
    source: StrPath | None, lang: str | None, audio_root: StrPath | None, split: str, track: str | None, cache: bool
) -> Benchmark:
    if track not in (None, "raw", "clean"):
        raise InputError(f"Unknown track {track!r}. Choose raw or clean.")
    name = hub.published_pack(lang) if source is None else source
    if source is None or hub.is_hub_id(name):
        path, configs = hub.download(str(name), [lang], split)
        lang = configs[0] if configs else lang
    else:
        path = user_path(name)
    tables = item_tables(path)
    if split in SPLITS and not (tables and split in tables[choose_config(tables, lang, path)]):
        lender = _load(path, lang, audio_root, "main", track, cache)
        return replace(borrow_voices(lender, split), source=str(name))
    if tables:
        return replace(read_pack(path, lang, split, track, cache), source=str(name))
    if split != "main":
        raise InputError(f"{name} has no split {split!r}. Leave --split out, or choose {' or '.join(SPLITS)}.")
    return read_list(path, lang, user_path(audio_root) if audio_root else None, track)


def fetch(benchmark: str | None = None, lang: str | list[str] | None = None, *, out: StrPath | None = None) -> Path:
    """Download a pack, or some languages of it, to the Hub's cache or to the empty folder `out`. Returns its folder."""
    langs = [lang] if isinstance(lang, str) else lang or None
    sources = {benchmark} if benchmark else {hub.published_pack(code) for code in langs or ["en-US"]}
    if len(sources) > 1:
        raise InputError(f"These languages are in different packs ({', '.join(sorted(sources))}). Fetch each apart.")
    folder = user_path(out) if out else None
    # The Hub's client overwrites what differs. It keeps its records in .cache, so that marks an earlier download.
    if folder and (folder.is_file() or any(folder.glob("*"))) and not (folder / ".cache" / "huggingface").is_dir():
        raise InputError(f"{folder} is neither empty nor an earlier download. Choose another --out.")
    return hub.download(sources.pop(), langs, to=folder)[0]
