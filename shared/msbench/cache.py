"""What was measured of a recording, filed under its content, so that each is measured once."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

Value = str | float | bytes


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "msbench"
    return Path(os.environ.get("MSBENCH_CACHE") or default).expanduser()


class Cache:
    """Values in memory, and on disk if asked. A file that is damaged, full or read-only costs time, not the run."""

    def __init__(self, on_disk: bool) -> None:
        self._file = cache_folder() / "references.sqlite" if on_disk else None
        self.values: dict[str, Value] = {}

    def recall(self, keys: Sequence[str]) -> None:
        """Bring those of `keys` that are on disk into `values`."""
        wanted = [key for key in keys if key not in self.values]
        if self._file and wanted:
            with suppress(sqlite3.Error, OSError), _database(self._file) as database:
                for key in wanted:
                    self.values.update(database.execute("SELECT key, value FROM measured WHERE key = ?", [key]))

    def store(self, values: Mapping[str, Value]) -> None:
        self.values.update(values)
        if self._file:
            with suppress(sqlite3.Error, OSError), _database(self._file) as database:
                database.executemany("INSERT OR REPLACE INTO measured VALUES (?, ?)", values.items())


@contextmanager
def _database(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # voice embeddings are biometric data
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS measured (key TEXT PRIMARY KEY, value)")
        yield database
