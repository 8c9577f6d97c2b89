"""The installed `evaluate` modules, found through entry points: the core does not import them."""

from importlib.metadata import EntryPoints, entry_points
from typing import Any

from msbench.errors import InputError

# It names only the metric, so it stays right when msbench is upgraded. A plain import would make `evaluate` advise
# `pip install msbench`, which is someone else's package.
_STUB = '''"""The {name} module of the installed msbench."""

from importlib import import_module

try:
    _modules = import_module("msbench.metric_modules")
except ImportError as error:
    raise ImportError("Install msbench-tts from its repository. The msbench on PyPI is unrelated.") from error

Metric = _modules.installed_metrics()["{name}"].load()
'''


def stub(name: str) -> str:
    """The script that `evaluate.load` runs, from its cache or from the Hub."""
    return _STUB.format(name=name)


def installed_metrics() -> EntryPoints:
    return entry_points(group="msbench.metrics")


def load_metric(name: str, **options: Any) -> Any:
    """What `evaluate.load("msbench/<name>")` gives, without asking the Hub first."""
    metrics = installed_metrics()
    name = name.removeprefix("msbench/")
    if name not in metrics.names:
        raise InputError(f"Unknown metric {name!r}. Choose from: {', '.join(sorted(metrics.names))}.")
    return metrics[name].load()(**options)
