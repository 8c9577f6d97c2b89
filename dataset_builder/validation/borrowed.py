"""Do the `hard` and `long` splits have the main split's voices, and all that scoring them takes?"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from msbench.formats.pack_audio import audio_cells
from msbench_builder.validation.findings import failing
from msbench_builder.validation.structure import check_columns


def check_borrowed(
    tables: Mapping[str, Sequence[Path]], splits: Mapping[str, pd.DataFrame], main: Sequence[Path], voices: pd.DataFrame
) -> Iterator[str]:
    """The main split's clips have been checked, so these need only be the same."""
    known = set().union(*_clips(main, voices)) if splits else set()
    for split, rows in splits.items():
        problems = list(check_columns(tables[split], rows)) or _problems(
            split, rows, _clips(tables[split], rows), known
        )
        yield from (f"{split}: {problem}" for problem in problems)


def _problems(
    split: str, rows: pd.DataFrame, clips: Iterator[set[tuple[str, bool, int]]], known: set[tuple[str, bool, int]]
) -> Iterator[str]:
    yield from failing(rows, rows["utt"].duplicated(), "an id is repeated")
    yield from failing(rows, [not own or not own <= known for own in clips], "a clip is not that speaker's in main")
    if split == "hard":
        empty = [own is None or not len(own) for own in rows.get("readings", [None] * len(rows))]
        yield from failing(rows, empty, "a text has no `readings`")


def _clips(files: Sequence[Path], rows: pd.DataFrame) -> Iterator[set[tuple[str, bool, int]]]:
    """For each row's clips: the speaker, whether it is a prompt, and a checksum. None without a prompt."""
    cells = (cell for file in files for cell in audio_cells(file))
    for speaker, cell in zip(rows["speaker_id"], cells, strict=True):
        present = {name: data for name, data in cell.items() if data} if cell["prompt_audio"] else {}
        yield {(speaker, name.startswith("prompt"), zlib.crc32(data)) for name, data in present.items()}
