"""What a model was last time, so that a run whose clips are all cached need not load it, or even import torch.

A model's id follows from the files that it digests and from the Hub's commits. Those are noted while it loads, and
the id holds for as long as none of them has changed.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from msbench.cache import Cache
from msbench.errors import ModelError

_consulted: ContextVar[list[Any] | None] = ContextVar("consulted", default=None)


def file_digest(file: Path) -> str:
    _note("file", [str(file.absolute())], _stamp(str(file)))
    _note("listing", [str(file.absolute().parent)], _listing(str(file.parent)))
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hub_file(repository: str, name: str, revision: str | None) -> Path:
    from msbench.models.hub import download

    file = download(repository, name, revision)
    _note("hub", [repository, name, revision], str(file))
    return file


@contextmanager
def noting(sources: list[Any]) -> Iterator[None]:
    token = _consulted.set(sources)
    try:
        yield
    finally:
        _consulted.reset(token)


def remember(key: str, identity: tuple[str, str], sources: list[Any]) -> None:
    Cache(on_disk=True).store({key: json.dumps([identity, sources])})


def recall(key: str) -> tuple[str, str] | None:
    """The id and the precision."""
    cache = Cache(on_disk=True)
    cache.recall([key])
    checks: dict[str, Any] = {"file": _stamp, "listing": _listing, "hub": lambda *asked: str(hub_file(*asked))}
    with suppress(KeyError, OSError, ModelError):
        (model_id, precision), sources = json.loads(str(cache.values[key]))
        if sources and all(checks[kind](*asked) == answer for kind, asked, answer in sources):
            return model_id, precision
    return None


def _note(*source: Any) -> None:
    if (sources := _consulted.get()) is not None and list(source) not in sources:
        sources.append(list(source))


def _stamp(file: str) -> list[int]:
    status = os.stat(file)
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _listing(folder: str) -> list[str]:
    return sorted(os.listdir(folder))
