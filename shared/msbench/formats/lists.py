"""Benchmark lists, recognised by their content. Each layout has a module that turns lines into records.

A layout has `recognises` and `read`. It may name its `PROTOCOL`, `PUBLISHED_UNDER` and `TRACK`, look for its recordings
in `with_audio`, and with `FROM_A_FOLDER_ABOVE`, say that its paths count from where its makers run their scripts.
"""

from dataclasses import replace
from pathlib import Path
from types import ModuleType

from msbench.errors import InputError
from msbench.formats import f5_tts, jsonl, kaldi, minimax, nepali, omnivoice, seed_tts, table, zipvoice
from msbench.formats.pack_layout import LIST
from msbench.formats.records import Record, as_path, read_lines, split_lines, to_benchmark
from msbench.items import Benchmark

__all__ = ["read_list", "split_lines"]

_LAYOUTS = (nepali, omnivoice, jsonl, table, f5_tts, zipvoice, minimax, seed_tts)
_LISTS_IN_A_FOLDER = (LIST, "meta.lst", "test.tsv", kaldi.TEXTS)


def read_list(path: Path, lang: str | None, audio_root: Path | None, track: str | None) -> Benchmark:
    if audio_root and not audio_root.is_dir():
        raise InputError(f"--audio-root {audio_root} is not a folder.")
    file = _list_in(path, lang) if path.is_dir() else kaldi.texts_beside(path)
    lines = read_lines(file)
    layout = _layout_of(lines, file)
    records = list(layout.read(lines, file))
    root = audio_root or (_root_above(file, records) if hasattr(layout, "FROM_A_FOLDER_ABOVE") else file.parent)
    if complete := getattr(layout, "with_audio", None):
        records = list(complete(records, root))
    benchmark = to_benchmark(records, file, root.absolute(), lang, track=track or getattr(layout, "TRACK", None))
    protocol = getattr(layout, "PROTOCOL", None)
    published = getattr(layout, "PUBLISHED_UNDER", protocol)
    if callable(published):
        published = published(records)
    return replace(benchmark, default_protocol=protocol or "default", published_under=published)


def _list_in(folder: Path, lang: str | None) -> Path:
    if minimax.is_root(folder):
        return minimax.list_in(folder, lang)
    for name in _LISTS_IN_A_FOLDER:
        if (folder / name).is_file():
            return folder / name
    raise InputError(
        f"{folder} is not a pack: it has no <lang>/main-*.parquet, and no list ({', '.join(_LISTS_IN_A_FOLDER)})."
    )


def _layout_of(lines: list[str], file: Path) -> ModuleType:
    if kaldi.is_texts(file, lines):
        return kaldi
    for layout in _LAYOUTS:
        if layout.recognises(lines):
            return layout
    first = next((line for line in lines if line.strip()), None)
    raise InputError(
        f"{file} is not a benchmark list: {f'it begins {first[:80]!r}' if first else 'it is empty'}. Expected JSON "
        "lines, a CSV or TSV whose header has `utt` and `text`, seed-tts-eval's fields separated by |, or "
        "F5-TTS's six or ZipVoice's four separated by tabs."
    )


def _root_above(file: Path, records: list[Record]) -> Path:
    """The nearest folder from which the prompts are found. One of them that is missing must not hide it."""
    prompts = [as_path(written) for record in records[:20] if (written := record.get("prompt_audio"))]
    return next((up for up in file.absolute().parents if any((up / own).is_file() for own in prompts)), file.parent)
