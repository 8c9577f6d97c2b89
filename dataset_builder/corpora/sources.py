"""A corpus's files, in a folder or in an archive. An archive is indexed in one pass and never unpacked."""

import io
import os
import re
import tarfile
import threading
import weakref
import zipfile
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Protocol

from msbench import InputError
from msbench.errors import first_line
from msbench.formats.zips import ZIP_ERRORS, is_folder, member_path
from msbench.progress import track

ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip")

_DEEPEST = 6
_UNDECODED = re.compile("[\ud800-\udfff]")
_TAR_END = 2**20  # bytes of padding at most. Reading to the end also checks a gzip file's sum.
_ARCHIVE_ERRORS: tuple[type[Exception], ...] = (tarfile.TarError, *ZIP_ERRORS)
_SEEK_POINTS = 10_000  # in a gzip file; each keeps 32 KB


class Source(Protocol):
    path: Path

    @property
    def names(self) -> Collection[str]:
        """Relative, with forward slashes."""

    def open(self, name: str) -> IO[bytes]:
        """Raises `OSError` for a file that is not there."""


def open_source(path: Path, progress: bool) -> Source:
    if path.is_dir():
        return Folder(path)
    try:
        return Zip(path) if path.suffix.lower() == ".zip" else Tar(path, progress)
    except _ARCHIVE_ERRORS as error:
        raise InputError(f"Cannot read the archive {path} ({first_line(error)}). Is the download complete?") from error


def read(source: Source, name: str) -> bytes:
    with source.open(name) as file:
        return file.read()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def names(self) -> list[str]:
        """Listed only if asked for: a plain table names its own files, and may lie in a very large folder."""
        names = []
        for folder, subfolders, files in os.walk(self.path, followlinks=True):
            within = Path(folder).relative_to(self.path)
            names += [(within / name).as_posix() for name in files if _is_listed(name)]
            # Common Voice keeps millions of files in clips/, and its tables name them all.
            deeper = (name for name in subfolders if name != "clips" and _is_listed(name))
            subfolders[:] = deeper if len(within.parts) < _DEEPEST else []
        return names

    def open(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")


class Tar:
    def __init__(self, path: Path, progress: bool) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._places: dict[str, tuple[int, int]] = {}
        stream: Any = path.open("rb") if path.suffix.lower() == ".tar" else _seekable_gzip(path)
        weakref.finalize(self, stream.close)
        archive: Any = tarfile.TarFile(fileobj=stream)
        for member in track(iter(archive.next, None), None, f"Indexing {path.name}", progress, unit="file"):
            archive.members.clear()  # it would keep them all
            if member.isfile() and _is_listed(member.name):
                self._places[member.name.removeprefix("./")] = (member.offset_data, member.size)
        # tarfile takes a damaged header, or a cut between two files, for the end.
        stream.seek(archive.offset)
        if set(stream.read(_TAR_END)) != {0}:
            raise tarfile.ReadError("it breaks off")
        self._stream = stream.raw  # the buffer suits a scan, and is far larger than a clip
        self.names = self._places.keys()

    def open(self, name: str) -> IO[bytes]:
        if name not in self._places:
            raise FileNotFoundError(name)
        offset, size = self._places[name]
        with self._lock:
            self._stream.seek(offset)
            return io.BytesIO(self._stream.read(size))


class Zip:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._archive = zipfile.ZipFile(path)
        files = {member_path(own).as_posix(): own for own in self._archive.infolist() if not is_folder(own)}
        self._members = {name: member for name, member in files.items() if _is_listed(name)}
        self.names = self._members.keys()

    def open(self, name: str) -> IO[bytes]:
        if name not in self._members:
            raise FileNotFoundError(name)
        try:
            return io.BytesIO(self._archive.read(self._members[name]))
        except ZIP_ERRORS as error:
            cause = "it has a password" if "password" in str(error) else first_line(error)
            raise OSError(f"{name} cannot be unpacked ({cause})") from error


def _is_listed(name: str) -> bool:
    """Not hidden files, nor names that are no Unicode, which no table could hold."""
    return not name.rpartition("/")[2].startswith(".") and not _UNDECODED.search(name)


def _seekable_gzip(path: Path) -> Any:
    from indexed_gzip import IndexedGzipFile

    spacing = max(2**20, path.stat().st_size // _SEEK_POINTS)
    return IndexedGzipFile(str(path), spacing=spacing, buffer_size=2**25, readbuf_size=2**18, drop_handles=False)
