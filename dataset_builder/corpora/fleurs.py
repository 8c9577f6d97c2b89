"""FLEURS: the same sentences read by many people, who are not named."""

import posixpath
from collections.abc import Collection, Sequence

import pandas as pd

from msbench.audio import RATE
from msbench.formats import headerless
from msbench.languages import Language
from msbench_builder.corpora import plain
from msbench_builder.corpora.corpus import Corpus, clip_table, counts, first_lines, fixed_rows, folder_in
from msbench_builder.corpora.sources import Folder, Source, open_source, read

_TABLES = ("/train.tsv", "/dev.tsv", "/test.tsv")
_FIELDS = ("sentence", "path", "text", "normalised", "characters", "samples", "gender")


def tables(source: Source, names: Collection[str]) -> list[str]:
    return [name for name in names if f"/{name}".endswith(_TABLES) and _begins_like_fleurs(source, name)]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    codes = {posixpath.dirname(name): source.path.absolute().joinpath(name).parent.name for name in found}
    folder = folder_in(language, {folder: code if "_" in code else "" for folder, code in codes.items()}, source)
    audio = posixpath.join(folder, "audio/")
    holders = [source]
    rows = []
    for name in sorted(name for name in found if posixpath.dirname(name) == folder):
        split = posixpath.basename(name).removesuffix(".tsv")
        if isinstance(source, Folder) and (archive := source.path / audio / f"{split}.tar.gz").is_file():
            holders.append(open_source(archive, progress=True))
        rows += [row | {"split": split} for row in fixed_rows(source, name, _FIELDS)]
    places = {
        posixpath.basename(name): (holder, name)
        for holder in reversed(holders)
        for name in holder.names
        if holder is not source or name.startswith(folder)
    }
    table = pd.DataFrame(rows, dtype="string")
    clips = clip_table(table.assign(duration=counts(table["samples"]) / RATE))
    return Corpus(
        "fleurs",
        clips.assign(approved=clips["path"].isin(places)),  # people download the splits that they need
        lambda path: read(*places[path]),
        credit="Google's FLEURS (Conneau et al., 2022)",
        licence="cc-by-4.0",
        one_script=True,
    )


def _begins_like_fleurs(source: Source, name: str) -> bool:
    def fits(cells: list[str]) -> bool:
        return len(cells) == len(_FIELDS) and cells[1].endswith(".wav")

    lines = first_lines(source, name)
    return not plain.has_header(lines) and bool(headerless.find_separator(lines, fits))
