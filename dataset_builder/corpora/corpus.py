"""A corpus, whatever its layout: a table of clips, and a way to read their bytes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msbench import InputError
from msbench.errors import some_of
from msbench.formats import headerless
from msbench.formats.records import split_lines
from msbench.languages import Language, get_language, is_language
from msbench_builder.corpora.sources import Source, read

TEXT_COLUMNS = ("path", "text", "speaker", "gender", "age", "accent", "variant", "split")

_TITLE_LINES = 20
_GENDERS = {
    **dict.fromkeys(["f", "female", "female_feminine", "woman"], "female"),
    **dict.fromkeys(["m", "male", "male_masculine", "man"], "male"),
}


@dataclass(frozen=True)
class Corpus:
    name: str
    clips: pd.DataFrame  # from `clip_table`
    read: Callable[[str], bytes]  # by `path`; raises `OSError`
    credit: str | None = None
    licence: str | None = None
    version: str | None = None
    locale: str | None = None  # Common Voice's, whose clips have votes and accent labels
    one_script: bool = False  # everyone read the same sentences


def clip_table(rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """`TEXT_COLUMNS`, empty where unknown; `duration`, NaN where unknown; and `approved`, by the corpus's listeners."""
    given = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    table = pd.DataFrame(index=given.index)
    for name in TEXT_COLUMNS:
        column = given[name] if name in given else pd.Series("", given.index)
        table[name] = column.astype("string[pyarrow]").fillna("").str.strip()
    genders = table["gender"].astype("category").map(lambda label: _GENDERS.get(_keyword(label), "unknown"))
    table["gender"] = genders.astype("string[pyarrow]")
    table["split"] = table["split"].astype("category").map(_keyword).astype("string[pyarrow]")
    table["duration"] = given["duration"].astype(float) if "duration" in given else np.nan
    table["approved"] = given["approved"].astype(bool) if "approved" in given else True
    return table.reset_index(drop=True)


def _keyword(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).lower().rstrip(".")


def lines_of(source: Source, name: str) -> list[str]:
    return split_lines(read(source, name), Path(source.path, name))


def first_lines(source: Source, name: str) -> list[str]:
    """Enough to recognise a table by, below any title."""
    with source.open(name) as file:
        return [line.decode("utf-8-sig", "replace") for line in file.read(2**16).splitlines()[:_TITLE_LINES]]


def fixed_rows(source: Source, name: str, fields: Sequence[str]) -> Iterator[dict[str, str]]:
    """A table without a header. Some have two tabs for one."""
    lines = [re.sub("\t+", "\t", line) for line in lines_of(source, name)]
    separator = headerless.find_separator(lines, lambda cells: len(cells) >= len(fields))
    if separator is None:
        raise InputError(f"{source.path / name} lacks the fields {', '.join(fields)}, with tabs between them.")
    for _, cells in headerless.rows_of(lines, separator, fields, source.path / name):
        yield dict(zip(fields, cells, strict=True))


def counts(written: pd.Series[str]) -> pd.Series[float]:
    """NaN for what is no number, and for 4.824, which a spreadsheet may have made of 4824."""
    written = written.str.normalize("NFKC").str.strip()
    return written.where(written.str.fullmatch(r"[0-9]+(\.0|(\.[0-9]+)?[eE]\+?[0-9]+)?")).astype(float)


def folder_in(language: Language, codes: Mapping[str, str], source: Source) -> str:
    """Of folders with their language codes, the one to build from. A lone folder that names no language will do."""
    named = {folder: get_language(code) for folder, code in codes.items() if is_language(code)}
    related = [folder for folder, own in named.items() if own.base == language.base]
    exact = [folder for folder in related if named[folder].code == language.code]
    matches: Sequence[str] = (exact or related) if named else list(codes)
    if len(matches) > 1:
        raise InputError(f"{source.path} holds several corpora: {some_of(sorted(matches))}. Give the folder of one.")
    if not matches:
        raise InputError(
            f"{source.path} is in {some_of(sorted(set(codes.values())))}, not {language.code}. Check --lang."
        )
    return matches[0]
