"""A pack's audio as files, so that clips have paths and are read only when needed."""

import atexit
import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from msbench.cache import PACKS, cache_folder, cache_limit, size_of, unpacked_folders
from msbench.errors import InputError
from msbench.formats.pack_layout import AUDIO_COLUMNS, open_table
from msbench.items import short_digest

_ROWS_AT_ONCE = 32
_MAY_BE_IN_USE_SECONDS = 14 * 24 * 3600


def audio_cells(table: Path) -> Iterator[dict[str, bytes | None]]:
    """Each row's audio files, by column, without holding the table in memory."""
    with open_table(table) as file:
        columns = [name for name in AUDIO_COLUMNS if name in file.schema_arrow.names]
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns):
            for row in batch.to_pylist():
                yield {name: _content(cell, table) for name, cell in row.items()}


def _content(cell: dict[str, Any] | None, table: Path) -> bytes | None:
    """A clip that was left out of the table must not pass for one that the item lacks."""
    if cell and not isinstance(cell["bytes"], bytes) and (cell["bytes"] or cell.get("path")):
        raise InputError(
            f"{table} names the clip {cell.get('path')} but does not hold it. Save it with its audio embedded."
        )
    return cell["bytes"] if cell else None


def unpack_audio(table: Path, cache: bool) -> list[dict[str, str]]:
    """The paths of each row's clips. They stay in the cache, or else in a temporary folder until the program ends."""
    if cache:
        with suppress(OSError):  # a full or read-only cache must not cost the run
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            rows = _unpack(table, cache_folder() / PACKS / short_digest([str(table.resolve())]))
            _make_room()
            return rows
    try:
        scratch = tempfile.mkdtemp(prefix="msbench-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        return _unpack(table, Path(scratch))
    except OSError as error:
        raise InputError(f"Cannot unpack {table}: {error.strerror}. Point MSBENCH_CACHE at a roomy disk.") from error


def _unpack(table: Path, folder: Path) -> list[dict[str, str]]:
    folder.mkdir(parents=True, exist_ok=True)
    status = table.stat()
    stamp, index_file = [status.st_size, status.st_mtime_ns], folder / "index.json"
    with FileLock(folder / "lock"):
        (folder / ".opened").touch()
        index = _intact_index(index_file, stamp)
        if index is None:
            index = {"stamp": stamp, **_write_clips(table, folder)}
            index_file.write_text(json.dumps(index))
    return [{column: str(folder.absolute() / name) for column, name in row.items()} for row in index["rows"]]


def _make_room() -> None:
    """What was opened in the last days stays, whatever the limit: a job may still be reading it."""
    folders, recently = unpacked_folders(), time.time() - _MAY_BE_IN_USE_SECONDS
    if old := [folder for folder in folders if (folder / ".opened").stat().st_mtime < recently]:
        excess = sum(map(size_of, folders)) - cache_limit() * 4 // 5
        for folder in old:
            if excess > 0:
                excess -= size_of(folder)
                shutil.rmtree(folder)


def _intact_index(file: Path, stamp: list[int]) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        index: dict[str, Any] = json.loads(file.read_bytes())
        if index["stamp"] == stamp and all(_size(file.with_name(n)) == size for n, size in index["sizes"].items()):
            return index
    return None


def _write_clips(table: Path, folder: Path) -> dict[str, Any]:
    """Files are named after their content, so a rebuilt pack never changes one that a running job reads."""
    rows, sizes = [], {}
    for cells in audio_cells(table):
        row = {}
        for column, data in cells.items():
            if data:
                name = row[column] = f"{hashlib.sha256(data).hexdigest()[:20]}.wav"
                sizes[name] = len(data)
                if _size(folder / name) != len(data):
                    (folder / name).write_bytes(data)
        rows.append(row)
    return {"rows": rows, "sizes": sizes}


def _size(file: Path) -> int | None:
    return file.stat().st_size if file.exists() else None
