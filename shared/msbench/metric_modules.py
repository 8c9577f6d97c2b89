"""The installed `evaluate` modules, found through entry points: the core does not import them."""

from importlib.metadata import EntryPoints, entry_points
from typing import Any

from msbench.errors import InputError


def installed_metrics() -> EntryPoints:
    return entry_points(group="msbench.metrics")


def load_metric(name: str, **options: Any) -> Any:
    """What `evaluate.load("msbench/<name>")` gives, without asking the Hub first."""
    metrics = installed_metrics()
    name = name.removeprefix("msbench/")
    if name not in metrics.names:
        raise InputError(f"Unknown metric {name!r}. Choose from: {', '.join(sorted(metrics.names))}.")
    return metrics[name].load()(**options)
