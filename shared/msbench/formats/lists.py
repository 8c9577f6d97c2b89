"""A benchmark list, read by the layout that recognises its content."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from msbench.errors import InputError, some_of
from msbench.formats.assembling import to_benchmark
from msbench.formats.layouts import Layout, all_layouts
from msbench.formats.records import Record, as_path, read_lines
from msbench.items import Benchmark

logger = logging.getLogger("msbench")


def read_list(path: Path, lang: str | None, audio_root: Path | None, track: str | None) -> Benchmark:
    if audio_root and not audio_root.is_dir():
        raise InputError(f"--audio-root {audio_root} is not a folder.")
    file = _list_for(path, lang)
    lines = read_lines(file)
    layout = _layout_of(lines, file)
    records = list(layout.read(lines, file))
    root = audio_root or (_root_above(file, records) if layout.from_a_folder_above else file.parent)
    records = list(layout.with_audio(records, root))
    benchmark = to_benchmark(records, file, root.absolute(), lang, track=track or layout.track)
    if any("prompt_text" in record.fields for record in records) and (
        wordless := [item.utt for item in benchmark.items if item.prompt_audio and not item.prompt_text]
    ):
        logger.warning("In %s, the prompts of these items have no text: %s", path, some_of(wordless))
    return replace(benchmark, default_protocol=layout.protocol, published_under=layout.published_under(records))


def _list_for(path: Path, lang: str | None) -> Path:
    candidates = []
    for layout in all_layouts():
        if file := layout.list_for(path, lang):
            if file.is_file():
                return file
            candidates.append(file.name)
    if path.is_dir():
        raise InputError(f"{path} is not a pack: it has no <lang>/main-*.parquet, and no list ({some_of(candidates)}).")
    return path


def _layout_of(lines: list[str], file: Path) -> Layout:
    layouts = all_layouts()
    for layout in layouts:
        if layout.recognises(lines, file):
            return layout
    first = next(filter(str.strip, lines), None)
    raise InputError(
        f"{file} is not a benchmark list: {f'it begins {first[:80]!r}' if first else 'it is empty'}. "
        f"Expected {'; or '.join(layout.description for layout in layouts)}."
    )


def _root_above(file: Path, records: list[Record]) -> Path:
    """The nearest folder from which the prompts are found. One of them that is missing must not hide it."""
    prompts = [as_path(written) for record in records[:20] if (written := record.get("prompt_audio"))]
    above = file.absolute().parents
    return next((up for up in above if any(os.path.isfile(up / own) for own in prompts)), file.parent)
