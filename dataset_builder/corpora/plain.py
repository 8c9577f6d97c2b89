"""A plain table of audio, text and optional speaker, as CSV, TSV or JSON lines."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msbench import InputError
from msbench.errors import some_of
from msbench.formats import jsonl, table
from msbench.formats.records import Record, line_error
from msbench.languages import Language
from msbench_builder.corpora.corpus import Corpus, clip_table, lines_of
from msbench_builder.corpora.sources import Source, read

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".txt")
_SPELLINGS = {
    "audio": ("audio", "audio_path", "audio_file", "audio_filepath", "path", "file", "file_name", "filename", "wav"),
    "text": ("text", "sentence", "transcript", "transcription"),
    "speaker": ("speaker", "speaker_id"),
    "gender": ("gender", "sex"),
    "age": ("age",),
    "accent": ("accent",),
    "split": ("split",),
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def tables(source: Source, names: Collection[str]) -> list[str]:
    candidates = [name for name in names if name.lower().endswith(_SUFFIXES)]
    top = min((name.count("/") for name in candidates), default=0)
    return [name for name in candidates if name.count("/") == top and _has_columns(source, name, len(names) == 1)]


def load(source: Source, found: Sequence[str], language: Language) -> Corpus:
    if len(found) > 1:
        raise InputError(f"{source.path} holds several tables: {some_of(sorted(found))}. Give the path of one.")
    return Corpus("table", clip_table(_rows(source, found[0])).drop_duplicates("path"), partial(read, source))


def has_header(lines: list[str]) -> bool:
    return table.recognises(lines, _HEADER)


def _rows(source: Source, name: str) -> Iterator[dict[str, str | None]]:
    for record in _records(source, name):
        if "client_id" in record.fields:  # as a plain table it would lose its votes and its labels
            raise InputError(f"{source.path / name} is from Common Voice. Give it as validated.tsv, with tabs.")
        audio = record.get("audio")
        if audio is None or "\0" in audio:
            raise line_error(source.path / name, record.line, "no `audio`. Every row needs the path of a clip.")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), audio.replace("\\", "/")))
        own = {"path": path, "speaker": record.label("speaker")}
        yield {column: record.get(column) for column in _SPELLINGS} | own


def _records(source: Source, name: str) -> Iterator[Record]:
    lines = lines_of(source, name)
    if jsonl.recognises(lines):
        yield from jsonl.read(lines, source.path / name, _column_name)
    elif has_header(lines):
        yield from table.read(lines, source.path / name, _HEADER)


def _has_columns(source: Source, name: str, alone: bool) -> bool:
    try:
        first = next(_records(source, name), None)
    except InputError:
        if alone or name.lower().endswith((".csv", ".tsv", ".jsonl")):
            raise
        return False  # a licence or a settings file
    return first is not None and {"audio", "text"} <= first.fields.keys()


def _column_name(header: str) -> str:
    return _NAMES.get("_".join(header.lower().replace("-", " ").split()), header.strip())


_HEADER = table.Header(("audio", "text"), _column_name)
