"""A pack changes in one step. The new one is put together beside it, and then the two folders change places."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from msbench.errors import InputError, first_line
from msbench.formats.pack_layout import read_settings, report_patterns
from msbench.splits import SPLITS


class Staging:
    def __init__(self, out: Path, config: str) -> None:
        self.pack, self._config = out.resolve(), config
        self._workshop = self.pack.with_name(f".{self.pack.name or 'pack'}.building")
        self._retired = self._workshop / "retired"
        self.scratch = self._workshop / config

    @contextmanager
    def open(self) -> Iterator[None]:
        """Builds of different languages may run at once."""
        try:
            self._check()
            self._workshop.mkdir(parents=True, exist_ok=True)
            with FileLock(self._workshop / f"{self._config}.lock", timeout=0):
                with FileLock(self._workshop / "lock"):
                    self._recover()
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                try:
                    yield
                finally:
                    shutil.rmtree(self.scratch, ignore_errors=True)
        except Timeout:
            raise InputError(f"Another build of {self._config} into {self.pack} is running.") from None
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else first_line(error)
            raise InputError(
                f"Cannot write the pack {self.pack}: {cause}. It is put together in {self.pack.parent}, which must be "
                "writable and have room for it twice. Nothing was changed."
            ) from error
        finally:
            self._tidy()

    @contextmanager
    def next_version(self) -> Iterator[Path]:
        """A copy of the pack without this language. It replaces the pack if the block ends well."""
        staged = self.scratch / "pack"
        with FileLock(self._workshop / "lock"):
            self._recover()
            if self.pack.exists():
                shutil.copytree(self.pack, staged, symlinks=True, copy_function=_link_or_copy)
            staged.mkdir(exist_ok=True)
            tables = (f"{self._config}/{split}-*.parquet" for split in ("main", *SPLITS))
            for pattern in (*tables, *report_patterns(self._config)):
                for file in list(staged.glob(pattern)):
                    file.unlink()
            yield staged
            try:
                if self.pack.exists():
                    self.pack.rename(self._retired)
                staged.rename(self.pack)
            finally:
                self._recover()

    def _recover(self) -> None:
        """After a kill between the two renames, the old pack goes back."""
        if self._retired.exists() and not self.pack.exists():
            self._retired.rename(self.pack)
        shutil.rmtree(self._retired, ignore_errors=True)

    def _check(self) -> None:
        pack = self.pack
        if Path.cwd().is_relative_to(pack) or os.path.ismount(pack):
            raise InputError(
                f"{pack} is the current folder or a mount point, which cannot be replaced. Give a folder in it."
            )
        records = [read_settings(file) for file in pack.glob("reports/build_*.json")]
        if pack.is_file() or (not records and any(not file.name.startswith(".") for file in pack.glob("*"))):
            raise InputError(f"{pack} is neither empty nor a pack that msbench built. Choose another --out.")
        # Its copy could not be filled, nor the old one removed.
        if locked := next((folder for folder, _, _ in os.walk(pack) if not os.access(folder, os.W_OK)), None):
            raise InputError(f"{locked} is read-only. Make it writable, or choose another --out.")

    def _tidy(self) -> None:
        with suppress(OSError):
            if not any(entry.is_dir() for entry in self._workshop.iterdir()):
                shutil.rmtree(self._workshop)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copy2(source, target)
