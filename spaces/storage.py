"""Visitors' files. Each upload and each result has a folder with a name that cannot be guessed, and a short life."""

import os
import secrets
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from msbench import InputError

MEGABYTE = 2**20  # as Gradio's own messages count
LIFETIME_MINUTES = 30
REPORT = "report.page"

_SPARE_BYTES = 500 * MEGABYTE


class Storage:
    def __init__(self, root: Path, max_upload_mb: int) -> None:
        self.root = root.resolve()
        self.max_upload = max_upload_mb * MEGABYTE
        self.max_unpacked = 2 * self.max_upload
        self._by_visitor: dict[str, set[Path]] = defaultdict(set)

    def new_folder(self, visitor: str | None = None) -> Path:
        folder = self.root / secrets.token_hex(16)
        folder.mkdir()
        if visitor:
            self._by_visitor[visitor].add(folder)
        return folder

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self.new_folder()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def keep(self, uploads: Iterable[tuple[str | None, BinaryIO]]) -> list[Path]:
        """The files of one request, under their own names, each in a folder of its own within a new one."""
        folder, files = self.new_folder(), []
        for number, (name, content) in enumerate(uploads):
            file = folder / str(number) / PureWindowsPath(name or "").name  # which knows both kinds of slash
            try:
                file.parent.mkdir()
                with file.open("xb") as stored:
                    shutil.copyfileobj(content, stored)
            except OSError, ValueError:
                shutil.rmtree(folder)
                raise InputError(f"A file named {name!r:.80} cannot be stored. Rename it.") from None
            files.append(file)
        return files

    def check_room(self, size: int) -> None:
        if shutil.disk_usage(self.root).free < size + _SPARE_BYTES:
            raise InputError("The server's disk is full at the moment. Try again later.")

    def holds(self, path: str) -> bool:
        """Whether it names something within one of the folders."""
        return "\0" not in path and self.root in Path(os.path.realpath(path)).parents[1:]

    def claim(self, paths: Iterable[str], visitor: str) -> list[Path]:
        """Files that a visitor uses. They stay for another lifetime, or until the visitor leaves."""
        files = [Path(os.path.realpath(path)) for path in paths]
        for file in files:
            if not (self.holds(str(file)) and file.is_file()):
                raise InputError(f"{file.name} is no longer here, since uploads are deleted. Please upload it again.")
            folder = self.root / file.relative_to(self.root).parts[0]
            os.utime(folder)
            self._by_visitor[visitor].add(folder)
        return files

    def forget(self, visitor: str) -> None:
        for folder in self._by_visitor.pop(visitor, ()):
            shutil.rmtree(folder, ignore_errors=True)

    def sweep(self) -> None:
        """Delete whatever was not touched for a lifetime."""
        for entry in self.root.iterdir():
            with suppress(OSError):  # its visitor may just have left
                if time.time() - entry.stat().st_mtime > LIFETIME_MINUTES * 60:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for visitor, folders in list(self._by_visitor.items()):
            if not any(folder.exists() for folder in list(folders)):
                self._by_visitor.pop(visitor, None)


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB"
