"""From a speech corpus to a pack: a benchmark that `load_dataset` opens and `msbench score` reads."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msbench_builder.building import build
    from msbench_builder.publishing import publish_metrics, publish_pack, publish_space
    from msbench_builder.validation import validate

__all__ = ["build", "publish_metrics", "publish_pack", "publish_space", "validate"]

# Names load on first use, since the command line imports this package for every command.
_HOMES = {"build": "building", "validate": "validation"} | dict.fromkeys(
    ["publish_metrics", "publish_pack", "publish_space"], "publishing"
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
