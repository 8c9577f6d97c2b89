"""Errors that the user can cure. The command line prints them without a traceback."""

from collections.abc import Iterable


class MsbenchError(Exception):
    """The message names the cause and the cure."""


class InputError(MsbenchError, ValueError):
    """A list, folder, clip or option cannot be used."""


class ModelError(MsbenchError):
    """A model cannot be loaded, or cannot do what was asked of it."""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def some_of(names: Iterable[object], shown: int = 5) -> str:
    """The first few names and a count of the rest, for a message."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - shown} more" if len(texts) > shown else ""
    return ", ".join(texts[:shown]) + rest
