"""A widget for trying `anchored_sim` on one clip."""

from typing import Any

from gradio import Audio

from msbench_metrics.anchored_sim.anchored_sim import AnchoredSim
from msbench_metrics.widgets import make_widget

metric = AnchoredSim(encoder="ge2e")


def score(output: str | None, prompt: str | None, second_clip: str | None) -> dict[str, Any]:
    return metric.compute(predictions=[output], prompts=[prompt], second_clips=[second_clip])


inputs = [Audio(type="filepath", label=label) for label in ("Synthesis", "Prompt", "Another clip of its speaker")]
widget = make_widget("anchored_sim", f"{AnchoredSim.__doc__} This page uses the small GE2E encoder.", score, inputs)

if __name__ == "__main__":
    widget.launch()
