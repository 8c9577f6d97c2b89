"""Mozilla Common Voice, from release 6.1 on."""

import logging
import posixpath
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from msbench import InputError
from msbench.errors import first_line
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, counts, first_lines, folder_in
from msbench_builder.corpora.sources import Source, read

logger = logging.getLogger("msbench")

# A clip that is listed twice goes by its first table: whatever is in train may have been trained on.
# The last two hold no usable clip, but tell who has read what.
_SPLITS = ("train", "dev", "test", "validated", "other", "invalidated")
_REQUIRED = ("client_id", "path", "sentence")
_OPTIONAL = ("up_votes", "down_votes", "age", "gender", "accent", "variant")
_DURATIONS = ("clip", "duration[ms]")
_ID_LENGTH, _HASH_LENGTH = 12, 64
_CSV_QUOTED = r'"(?:[^"]|"")*""(?:[^"]|"")*"'
_RELEASE = re.compile(r"(?:cv-corpus|common.voice)[-_](\d+(?:\.\d+)?)")


def tables(source: Source, names: Collection[str]) -> list[str]:
    files = tuple(f"/{split}.tsv" for split in _SPLITS)
    return [name for name in names if f"/{name}".endswith(files) and _head(source, name)]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    locales = {posixpath.dirname(name): _locale(source, name) for name in found}
    folder = folder_in(language, locales, source)
    present = set(source.names)
    parts = [
        _clips(source, name, split) for split in _SPLITS if (name := posixpath.join(folder, f"{split}.tsv")) in present
    ]
    clips = pd.concat(parts, ignore_index=True).drop_duplicates("path")
    name = posixpath.join(folder, "clip_durations.tsv")  # it only spares reading clips of the wrong length
    if name in present and (head := _head(source, name, _DURATIONS)):
        durations = _read(source, name, head, _DURATIONS).drop_duplicates("clip")
        durations["duration"] = counts(durations.pop("duration[ms]")) / 1000
        clips = clips.drop(columns="duration").merge(durations.rename(columns={"clip": "path"}), "left", "path")
    releases = _RELEASE.findall(f"{source.path.absolute()}/{folder}")
    return Corpus(
        "common_voice",
        clips,
        lambda path: read(source, posixpath.join(folder, "clips", posixpath.basename(path))),
        credit="Mozilla Common Voice and its contributors (Ardila et al., 2020)",
        licence="cc0-1.0",
        version=releases[-1] if releases else None,
        locale=locales[folder],
    )


class _Head(NamedTuple):
    line: int
    names: list[str]
    first_row: Sequence[str]
    quoted: bool  # every field, as some programs save it


def _head(source: Source, name: str, required: Sequence[str] = _REQUIRED) -> _Head | None:
    lines = first_lines(source, name)
    rows = [[cell.strip().strip('"') for cell in line.split("\t")] for line in [*lines, ""]]
    for number, line in enumerate(lines):
        names = [re.sub(r"\s+", "_", cell.lower()) for cell in rows[number]]
        names = ["accent" if own == "accents" else own for own in names]  # releases differ
        if set(required) <= set(names):
            return _Head(number, names, rows[number + 1], line.startswith('"'))
    return None


def _locale(source: Source, name: str) -> str:
    head = _head(source, name)
    stated = head and dict(zip(head.names, head.first_row, strict=False)).get("locale")
    return stated or source.path.absolute().joinpath(name).parent.name


def _clips(source: Source, name: str, split: str) -> pd.DataFrame:
    head = _head(source, name)
    if head is None:
        raise InputError(f"{source.path / name} lacks Common Voice's header, with {', '.join(_REQUIRED)} between tabs.")
    rows = _read(source, name, head, _REQUIRED + _OPTIONAL)
    up, down = (
        counts(rows[column]) if column in rows else agreed for column, agreed in (("up_votes", 2), ("down_votes", 0))
    )
    # Up to release 12 a sentence with quotes is quoted as in CSV. Later, quotes are plain characters.
    text = rows["sentence"].str.strip()
    quoted = text.str.fullmatch(_CSV_QUOTED)
    text[quoted] = text[quoted].str.slice(1, -1).str.replace('""', '"')
    ids = rows["client_id"].str.strip()  # Mozilla's are hashes. Others, such as speaker_number_1, must stay whole.
    speaker = ids.str.slice(0, _ID_LENGTH).where(ids.str.len() >= _HASH_LENGTH, ids)
    approved = (up >= 2) & (down == 0) & (split not in ("other", "invalidated"))
    return clip_table(rows.assign(text=text, speaker=speaker, split=split, approved=approved))


def _read(source: Source, name: str, head: _Head, wanted: Sequence[str]) -> pd.DataFrame:
    ragged: list[Any] = []

    def skip(row: Any) -> str:
        if row.text.strip():
            ragged.append(row.text)
        return "skip"

    columns = [column for column in head.names if column in wanted]
    if repeated := [column for column in columns if columns.count(column) > 1]:
        raise InputError(f"{source.path / name}: the header repeats `{repeated[0]}`. Keep one such column.")
    try:
        with source.open(name) as file:
            table = pyarrow.csv.read_csv(
                file,
                # So named, Python checks the encoding: pyarrow prints a traceback for a ragged row that breaks it.
                pyarrow.csv.ReadOptions(column_names=head.names, skip_rows=head.line + 1, encoding="utf-8-sig"),
                pyarrow.csv.ParseOptions(delimiter="\t", quote_char=head.quoted and '"', invalid_row_handler=skip),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), include_columns=columns),
            )
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(f"Cannot read {source.path / name} ({first_line(error)}). It must be UTF-8 text.") from error
    if ragged:
        logger.warning("%s: %d rows with a wrong number of fields are skipped.", name, len(ragged))
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)
    return frame
