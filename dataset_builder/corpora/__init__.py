"""Speech corpora, recognised by their files. Each layout has a module that finds its tables and loads them."""

import os
from pathlib import Path

from msbench import InputError
from msbench.languages import Language
from msbench_builder.corpora import common_voice, fleurs, librispeech, openslr, plain
from msbench_builder.corpora.corpus import Corpus
from msbench_builder.corpora.sources import ARCHIVES, open_source

__all__ = ["Corpus", "is_archive", "load_corpus"]

_LAYOUTS = (common_voice, fleurs, librispeech, openslr, plain)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES) and os.path.isfile(path)


def load_corpus(path: Path, language: Language, progress: bool = False) -> Corpus:
    """`path` is a folder, an archive, or one table in a folder."""
    try:
        if not path.exists():
            raise InputError(f"The corpus {path} does not exist.")
        is_table = path.is_file() and not is_archive(path)
        source = open_source(path.parent if is_table else path, progress)
        for layout in _LAYOUTS:
            if found := layout.tables(source, [path.name] if is_table else source.names):
                corpus: Corpus = layout.load(source, found, language)
                return corpus
    except OSError as error:
        raise InputError(f"Cannot read the corpus {path}: {error}.") from error
    raise InputError(
        f"{path} is not a corpus that msbench knows. Expected Common Voice (validated.tsv), FLEURS (test.tsv), "
        "LibriSpeech (*.trans.txt), OpenSLR (utt_spk_text.tsv, line_index.tsv), or a CSV, TSV or JSONL table with "
        f"the columns `audio` and `text`. An archive may be {', '.join(ARCHIVES)}."
    )
