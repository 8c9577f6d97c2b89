"""Paths as users give them, and writing results so that a full disk or a kill leaves the earlier ones whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msbench.errors import InputError


def user_path(given: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` would fail on a name that merely begins with one."""
    return Path(os.path.expanduser(given))


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """All are written before any takes its place, which they then do in order."""
    with scratch_in(folder) as scratch:
        for name, content in files.items():
            (scratch / name).write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        for name in files:
            os.replace(scratch / name, folder / name)


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder for files that are to be renamed into `folder`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".saving-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror or error}. Choose another place.") from error
