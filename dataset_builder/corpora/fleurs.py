"""FLEURS: the same sentences read by many people, who are not named."""

import posixpath
from collections.abc import Collection, Sequence

from msbench import InputError
from msbench.audio import RATE
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, folder_in, tab_rows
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
        for cells in tab_rows(source, name):
            if len(cells) != len(_FIELDS) or not cells[-2].isdecimal():
                raise InputError(
                    f"{source.path / name}: the row that begins {cells[0][:40]!r} lacks FLEURS's 7 fields."
                )
            row = dict(zip(_FIELDS, cells, strict=True))
            rows.append(row | {"split": split, "duration": int(row["samples"]) / RATE})
    places = {
        posixpath.basename(name): (holder, name)
        for holder in reversed(holders)
        for name in holder.names
        if holder is not source or name.startswith(folder)
    }
    clips = clip_table(rows)
    return Corpus(
        "fleurs",
        clips.assign(approved=clips["path"].isin(places)),  # people download the splits that they need
        lambda path: read(*places[path]),
        credit="Google's FLEURS (Conneau et al., 2022)",
        licence="cc-by-4.0",
        one_script=True,
    )


def _begins_like_fleurs(source: Source, name: str) -> bool:
    with source.open(name) as file:
        cells = file.read(2**16).strip().partition(b"\n")[0].split(b"\t")
    return len(cells) == len(_FIELDS) and cells[1].strip().endswith(b".wav")
