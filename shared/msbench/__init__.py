"""Measure voice-cloning TTS: intelligibility, similarity and naturalness, beside what people score."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msbench.errors import InputError, ModelError, MsbenchError

if TYPE_CHECKING:
    from msbench import audio, leaderboard, normalize, protocols, report, stats, training
    from msbench.analysis.breakdowns import breakdown
    from msbench.analysis.comparison import compare
    from msbench.analysis.gating import gate
    from msbench.formats import fetch
    from msbench.formats.exporting import export
    from msbench.items import Item
    from msbench.matching.attribution import attribute
    from msbench.matching.verification import verify
    from msbench.metric_modules import load_metric
    from msbench.scoring.evaluator import Evaluator
    from msbench.scoring.folder import score, score_languages
    from msbench.scoring.run import Run
    from msbench.scoring.scorer import Scorer

# ONNX Runtime, which finds the speech in every clip, would report its use to Microsoft. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.4.0"
__all__ = [
    "Evaluator",
    "InputError",
    "Item",
    "ModelError",
    "MsbenchError",
    "Run",
    "Scorer",
    "attribute",
    "audio",
    "breakdown",
    "compare",
    "export",
    "fetch",
    "gate",
    "leaderboard",
    "load_metric",
    "normalize",
    "protocols",
    "report",
    "score",
    "score_languages",
    "stats",
    "training",
    "verify",
]

# Names load on first use, so that `msbench --help` does not wait for pandas.
_HOMES = {
    "Evaluator": "msbench.scoring.evaluator",
    "Item": "msbench.items",
    "Run": "msbench.scoring.run",
    "Scorer": "msbench.scoring.scorer",
    "attribute": "msbench.matching.attribution",
    "breakdown": "msbench.analysis.breakdowns",
    "compare": "msbench.analysis.comparison",
    "export": "msbench.formats.exporting",
    "fetch": "msbench.formats",
    "gate": "msbench.analysis.gating",
    "load_metric": "msbench.metric_modules",
    "score": "msbench.scoring.folder",
    "score_languages": "msbench.scoring.folder",
    "verify": "msbench.matching.verification",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in __all__:
        return import_module(f"msbench.{name}")
    raise AttributeError(f"module 'msbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
