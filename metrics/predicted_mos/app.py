"""A widget for trying `predicted_mos` on one clip."""

from typing import Any

from msbench import InputError
from msbench.audio import Clip
from msbench_metrics.predicted_mos.predicted_mos import PredictedMos
from msbench_metrics.widgets import audio, serve_widget

metric = PredictedMos(mos="dnsmos")


def score(output: Clip | None) -> dict[str, Any]:
    if not output:
        raise InputError("Upload or record a clip first.")
    return metric.compute(predictions=[output])


if __name__ == "__main__":
    about = f"{PredictedMos.__doc__} This page uses the small DNSMOS predictor."
    serve_widget("predicted_mos", about, score, lambda: [audio("Synthesis")])
