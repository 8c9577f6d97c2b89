"""What was measured of a recording, filed under its content, so that each is measured once."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msbench.errors import InputError
from msbench.files import user_path

type Value = str | float | bytes

_FILE, PACKS = "measured.sqlite", "packs"
_DEFAULT_GIGABYTES = 10.0
_PAID_FOR = "scribe:%"
_WAIT_SECONDS = 30  # for another process to finish writing


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "msbench"
    return user_path(os.environ.get("MSBENCH_CACHE") or default)


def cache_limit() -> int:
    """In bytes. A fifth of it is for measurements, and the rest for packs' audio."""
    written = os.environ.get("MSBENCH_CACHE_GB") or _DEFAULT_GIGABYTES
    try:
        return max(0, int(float(written) * 1e9))
    except ValueError, OverflowError:
        raise InputError(f"MSBENCH_CACHE_GB must be a number of gigabytes; got {written!r}.") from None


class Cache:
    """Values in memory, and on disk if asked. A file that is damaged, full or read-only costs time, not the run."""

    def __init__(self, on_disk: bool) -> None:
        self._file = cache_folder() / _FILE if on_disk else None
        self.values: dict[str, Value] = {}

    def recall(self, keys: Sequence[str]) -> None:
        """Bring those of `keys` that are on disk into `values`."""
        wanted = [key for key in keys if key not in self.values]
        if self._file and wanted:
            with suppress(sqlite3.Error, OSError), _database(self._file) as database:
                for key in wanted:
                    for value, check in database.execute("SELECT value, checksum FROM measured WHERE key = ?", [key]):
                        if check == _checksum(key, value):
                            self.values[key] = value

    def store(self, values: Mapping[str, Value]) -> None:
        self.values.update(values)
        if self._file and values:
            with suppress(sqlite3.Error, OSError), _database(self._file) as database:
                rows = [(key, value, _checksum(key, value)) for key, value in values.items()]
                database.executemany("INSERT OR REPLACE INTO measured VALUES (?, ?, ?)", rows)
                _forget_the_oldest(database, cache_limit() // 5)


def describe() -> dict[str, int]:
    """How many values, how many of them were paid for, and how many bytes of them and of packs' audio."""
    file, count, paid = cache_folder() / _FILE, 0, 0
    if file.is_file():
        with suppress(sqlite3.Error, OSError), _database(file) as database:
            count, paid = database.execute("SELECT count(*), total(key LIKE ?) FROM measured", [_PAID_FOR]).fetchone()
    return {
        "values": count,
        "paid": int(paid),
        "value_bytes": size_of(file),
        "audio_bytes": size_of(cache_folder() / PACKS),
    }


def clear(paid_too: bool = False) -> None:
    """Only msbench's own files go: `MSBENCH_CACHE` may name a folder that holds others."""
    try:
        if not paid_too and _holds_paid(cache_folder() / _FILE):
            with _database(cache_folder() / _FILE) as database:
                database.execute("DELETE FROM measured WHERE key NOT LIKE ?", [_PAID_FOR])
                database.commit()
                database.execute("VACUUM")
        else:
            for file in cache_folder().glob(f"{_FILE}*"):
                file.unlink()
        for folder in unpacked_folders():
            shutil.rmtree(folder)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot clear the cache in {cache_folder()}: {error}.") from error


def _holds_paid(file: Path) -> bool:
    """A file that is locked may, so that is an error. A damaged one has just been deleted."""
    if not file.is_file():
        return False
    try:
        with _database(file) as database:
            return bool(database.execute("SELECT 1 FROM measured WHERE key LIKE ?", [_PAID_FOR]).fetchone())
    except sqlite3.Error:
        if file.exists():
            raise
        return False


def unpacked_folders() -> list[Path]:
    """Of packs' audio, the least recently opened first."""
    return [lock.parent for lock in sorted(cache_folder().glob(f"{PACKS}/*/.opened"), key=os.path.getmtime)]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def _checksum(key: str, value: Value) -> int:
    """SQLite does not notice a changed byte within a value."""
    return zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), zlib.crc32(key.encode()))


def _forget_the_oldest(database: sqlite3.Connection, limit: int) -> None:
    """A quarter at a time, so that it is seldom needed. Freed pages are used again, so the file stops growing."""
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    if (pages - free) * size > limit:
        quarter = "SELECT count(*) / 4 + 1 FROM measured"
        oldest = f"SELECT rowid FROM measured WHERE key NOT LIKE ? ORDER BY rowid LIMIT ({quarter})"
        database.execute(f"DELETE FROM measured WHERE rowid IN ({oldest})", [_PAID_FOR])


@contextmanager
def _database(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # voice embeddings are biometric data
    try:
        with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS measured (key TEXT PRIMARY KEY, value, checksum)")
            yield database
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            file.unlink(missing_ok=True)  # or it would cost time in every later run too
        raise
