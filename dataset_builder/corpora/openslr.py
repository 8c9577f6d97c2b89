"""OpenSLR's lists: `utt_spk_text.tsv`, and `line_index.tsv`, whose ids begin with the speaker."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msbench import InputError
from msbench.audio.clips import SUFFIXES
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, tab_rows
from msbench_builder.corpora.sources import Source, read

_TABLE = re.compile(r"(?:^|/)(?:utt_spk_text|line_index\w*)\.tsv$")


def tables(source: Source, names: Collection[str]) -> list[str]:
    return [name for name in names if _TABLE.search(name)]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    files = {_stem(name): name for name in sorted(source.names) if name.lower().endswith(SUFFIXES)}
    # A corpus comes in up to sixteen archives, each with the whole list.
    rows = (
        row | {"path": files.get(row["path"], row["path"]), "approved": row["path"] in files}
        for name in sorted(found)
        for row in _rows(source, name)
    )
    return Corpus("openslr", clip_table(rows).drop_duplicates("path"), partial(read, source))


def _rows(source: Source, name: str) -> Iterator[dict[str, str]]:
    gender = re.search(r"(?<![a-z])(fe)?male", name)
    expected = 3 if "utt_spk_text" in name else 2
    for cells in tab_rows(source, name):
        if len(cells) != expected:
            found = f"{len(cells)} fields between tabs, not {expected}"
            raise InputError(f"{source.path / name}: the row that begins {cells[0][:40]!r} has {found}.")
        speaker = cells[1] if expected == 3 else cells[0].rpartition("_")[0]
        yield {"path": _stem(cells[0]), "speaker": speaker, "text": cells[-1], "gender": gender[0] if gender else ""}


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
