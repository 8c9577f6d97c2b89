"""A widget for trying `cluster_bootstrap` on a small table."""

from typing import Any

from gradio import Dataframe

from msbench_metrics.cluster_bootstrap.cluster_bootstrap import ClusterBootstrap
from msbench_metrics.widgets import serve_widget


def score(table: list[list[Any]]) -> dict[str, Any]:
    rows = [row for row in table if row[0]]
    return ClusterBootstrap().compute(values=[row[1] for row in rows], clusters=[row[0] for row in rows])


def inputs() -> list[Dataframe]:
    example = [["a", 0.71], ["a", 0.68], ["b", 0.55], ["b", 0.61], ["c", 0.64], ["d", 0.59]]
    return [Dataframe(example, headers=["speaker", "value"], datatype=["str", "number"], type="array", label="Scores")]


if __name__ == "__main__":
    serve_widget("cluster_bootstrap", ClusterBootstrap.__doc__, score, inputs)
