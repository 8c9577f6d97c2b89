"""A widget for trying `predicted_mos` on one clip."""

from typing import Any

from gradio import Audio

from msbench_metrics.predicted_mos.predicted_mos import PredictedMos
from msbench_metrics.widgets import make_widget

metric = PredictedMos(mos="dnsmos")


def score(output: str | None) -> dict[str, Any]:
    return metric.compute(predictions=[output])


about = f"{PredictedMos.__doc__} This page uses the small DNSMOS predictor."
widget = make_widget("predicted_mos", about, score, [Audio(type="filepath", label="Synthesis")])

if __name__ == "__main__":
    widget.launch()
