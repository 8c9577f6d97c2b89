"""Score a system."""

import shutil
from collections.abc import Iterator
from typing import Any

import gradio

from msbench_space.api import SYSTEMS as QUEUE
from msbench_space.benches import Bench, watched
from msbench_space.examples import SYSTEMS, system_examples
from msbench_space.storage import Storage, megabytes
from msbench_space.tabs.frame import Frame, chosen_limit, panel, reveal, subset_choice
from msbench_space.unpacking import MAX_CLIP_MINUTES
from msbench_space.views import view

_SUBSET = "Items to score"
_LONG = {"trigger_mode": "once", **QUEUE}


def add(frame: Frame) -> gradio.DownloadButton:
    """Returns what holds the latest run."""
    jobs, benches = frame.jobs, frame.jobs.benches
    with gradio.Row(elem_classes="examples", visible=bool(system_examples(frame.first))) as offered:
        examples = {system: gradio.Button(label, size="sm", scale=0) for system, label in SYSTEMS.items()}
    with gradio.Row():
        files = gradio.File(label="Your clips, or a zip of them", file_count="multiple", height=190, elem_id="clips")
        with gradio.Column(min_width=320):
            with gradio.Row():
                name = gradio.Textbox(label="System name", placeholder="my system", max_lines=1, min_width=140)
                subset = subset_choice(frame.first, _SUBSET)
            with gradio.Row():
                start = gradio.Button("Score the system", variant="primary", min_width=200, scale=2)
                cancel = gradio.Button("Cancel", min_width=100, interactive=False)
            download = gradio.DownloadButton("Download the run", visible=False)
    result = panel(_instructions(frame.first, jobs.storage), elem_id="system-result")

    def score(
        paths: list[str] | None, called: str, limit: object, lang: str, split: str, request: gradio.Request
    ) -> Iterator[dict[Any, Any]]:
        yield {
            result: view("hint", "Reading the upload…"),
            download: gradio.DownloadButton(value=None, visible=False),
            cancel: gradio.Button(interactive=True),
        }
        uploads = frame.uploads(paths, request)
        job = jobs.score_system(benches.get(lang, split), uploads, called, chosen_limit(limit), request.session_hash)
        scored = yield from watched(job, lambda step: {result: view("progress", step)})
        yield {
            result: view("report", scored.report),
            download: gradio.DownloadButton(value=scored.archive, visible=True),
        }

    def show_example(
        system: str, limit: object, lang: str, split: str, request: gradio.Request
    ) -> Iterator[dict[Any, Any]]:
        folder = jobs.storage.new_folder(request.session_hash)
        clips = system_examples(benches.get(lang, split)).get(system, {})
        paths = [str(shutil.copyfile(c.path, folder / f"{utt}{c.path.suffix}")) for utt, c in clips.items() if c.path]
        yield {files: paths, name: system}
        yield from score(paths, system, limit, lang, split, request)

    def idle() -> gradio.Button:
        return gradio.Button(interactive=False)

    def switch(lang: str, split: str) -> dict[Any, Any]:
        bench = benches.get(lang, split)
        return {
            result: _instructions(bench, jobs.storage),
            subset: subset_choice(bench, _SUBSET),
            offered: gradio.Row(visible=bool(system_examples(bench))),
        }

    outputs = [result, download, cancel]
    running = [frame.on([start.click], score, [files, name, subset, *frame.choice], outputs, **_LONG)]
    for system, own in examples.items():
        inputs = [gradio.State(system), subset, *frame.choice]
        running.append(frame.on([own.click], show_example, inputs, [*outputs, files, name], **_LONG))
    frame.on([cancel.click], lambda: {result: view("hint", "Cancelled."), cancel: idle()}, [], outputs, cancels=running)
    for event in running:
        event.then(idle, None, cancel, api_visibility="private", show_progress="hidden")
    reveal(result, [start.click, *(own.click for own in examples.values())])
    frame.on(frame.switched, switch, frame.choice, [result, subset, offered])
    return download


def _instructions(bench: Bench, storage: Storage) -> str:
    return view(
        "hint",
        f"Get the texts and prompts under Browse, and name each clip after its item: {next(iter(bench.items))}.wav "
        "(or .flac, .mp3, .ogg, .opus). A missing clip counts as fully wrong. "
        f"Up to {megabytes(storage.max_upload)} at a time, {megabytes(storage.max_unpacked)} unpacked, "
        f"and {MAX_CLIP_MINUTES} minutes a clip.",
    )
