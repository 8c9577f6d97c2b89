"""OpenSLR's lists: `utt_spk_text.tsv`, and `line_index.tsv`, whose ids begin with the speaker."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msbench.audio.clips import names_audio
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, fixed_rows
from msbench_builder.corpora.sources import Source, read

_TABLE = re.compile(r"(?:^|/)(?:utt_spk_text|line_index\w*)\.tsv$")


def tables(source: Source, names: Collection[str]) -> list[str]:
    return [name for name in names if _TABLE.search(name)]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    files = {_stem(name): name for name in sorted(source.names) if names_audio(name)}
    # A corpus comes in up to sixteen archives, each with the whole list.
    rows = (
        row | {"path": files.get(row["path"], row["path"]), "approved": row["path"] in files}
        for name in sorted(found)
        for row in _rows(source, name)
    )
    return Corpus("openslr", clip_table(rows).drop_duplicates("path"), partial(read, source))


def _rows(source: Source, name: str) -> Iterator[dict[str, str]]:
    gender = re.search(r"(?<![a-z])(fe)?male", name)
    for row in fixed_rows(source, name, ("id", "speaker", "text") if "utt_spk_text" in name else ("id", "text")):
        own = {"path": _stem(row["id"]), "gender": gender[0] if gender else ""}
        yield {"speaker": row["id"].rpartition("_")[0]} | row | own


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]
