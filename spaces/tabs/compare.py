"""Compare."""

import os
from collections.abc import Iterator
from typing import Any

import gradio

from msbench import InputError
from msbench.analysis.systems import check_comparable
from msbench_space.api import FILES
from msbench_space.tabs.frame import Frame, panel
from msbench_space.views import view

_WAITING = (
    "Add two runs or more. Those that you score on this page appear here by themselves. "
    "For a run from msbench score --out, zip its folder."
)


def add(frame: Frame, scored: gradio.DownloadButton) -> None:
    runs = gradio.File(label="Saved runs, zipped", file_count="multiple", height=190, elem_id="runs")
    button = gradio.Button("Compare the runs", variant="primary")
    result = panel(view("hint", _WAITING), elem_id="comparison")

    def compare(paths: list[str] | None, request: gradio.Request) -> Iterator[str]:
        yield view("hint", "Comparing…")
        loaded, report = frame.jobs.leaderboard(frame.uploads(paths, request), request.session_hash)
        refusal = ""
        try:
            check_comparable([(run.summary["name"], run) for run in loaded])
        except InputError as error:  # the report gives such runs leaderboards of their own
            refusal = view("notice", str(error))
        yield refusal + view("report", report)

    def join(paths: list[str] | None, new: str | None) -> dict[Any, Any]:
        return {runs: [path for path in dict.fromkeys([*(paths or []), new]) if path and os.path.isfile(path)] or None}

    frame.on([button.click], compare, [runs], [result], trigger_mode="once", **FILES)
    frame.on([scored.change], join, [runs, scored], [result, runs])
