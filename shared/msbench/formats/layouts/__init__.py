"""The layouts of benchmark lists. Any module here that defines `LAYOUT` is one."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from msbench.formats.records import Record


@dataclass(frozen=True)
class Layout:
    """`recognises` and `read` get a file's lines and its path."""

    description: str  # for the message about a file that no layout recognises
    recognises: Callable[[list[str], Path], bool]
    read: Callable[[list[str], Path], Iterable[Record]]
    priority: int = 0  # of those that recognise a file, the highest reads it
    # The list that a folder or another file stands for, given the language. The list need not exist.
    list_for: Callable[[Path, str | None], Path | None] = lambda path, lang: None
    from_a_folder_above: bool = False  # paths count from where its makers run their scripts
    with_audio: Callable[[Sequence[Record], Path], Iterable[Record]] = lambda records, root: records
    track: str | None = None  # its default, as is `protocol`
    protocol: str = "default"
    published_under: Callable[[Sequence[Record]], str | None] = lambda records: None  # its makers' protocol


def all_layouts() -> list[Layout]:
    """In the order in which they are tried."""
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return sorted((module.LAYOUT for module in modules), key=lambda layout: -layout.priority)
