"""A widget for trying `anchored_sim` on one clip."""

from typing import Any

from msbench import InputError
from msbench.audio import Clip
from msbench_metrics.anchored_sim.anchored_sim import AnchoredSim
from msbench_metrics.widgets import audio, serve_widget

metric = AnchoredSim(encoder="ge2e")


def score(output: Clip | None, prompt: Clip | None, second_clip: Clip | None) -> dict[str, Any]:
    if not (output and prompt):
        raise InputError("Add a synthesis, and the prompt whose voice it should have.")
    return metric.compute(predictions=[output], prompts=[prompt], second_clips=[second_clip])


if __name__ == "__main__":
    labels = ("Synthesis", "Prompt", "Another clip of its speaker (optional)")
    about = f"{AnchoredSim.__doc__} This page uses the small GE2E encoder. One clip gives no floor and no interval."
    serve_widget("anchored_sim", about, score, lambda: [audio(label) for label in labels])
