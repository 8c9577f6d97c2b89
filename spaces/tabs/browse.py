"""Browse."""

from collections.abc import Iterator
from typing import Any

import gradio

from msbench_space import browsing
from msbench_space.api import FILES
from msbench_space.benches import Bench
from msbench_space.tabs.frame import Frame, chosen_limit, open_choice, panel, reveal, subset_choice
from msbench_space.views import view

_MOST_ROWS, _MOST_CHARS = 2000, 100
_WAITING = "Click an item to hear its prompt and a person reading it, with what they score."
_SUBSET = "Texts and prompts to synthesise"


def add(frame: Frame) -> None:
    jobs, benches = frame.jobs, frame.jobs.benches
    counted, rows = _listing(frame.first, "", [])
    with gradio.Row():
        with gradio.Column(min_width=320):
            with gradio.Row():
                search = gradio.Textbox(label="Search", placeholder="Words or an id", min_width=140)
                filters = _filter_choice(frame.first)
            count = panel(counted, elem_id="count")
            table = gradio.Dataframe(
                rows,
                headers=["item", "text"],
                datatype="str",
                type="array",
                interactive=False,
                wrap=True,
                max_height=400,
                column_widths=["40%", "60%"],
                buttons=[],
                elem_id="items",
            )
            with gradio.Row(elem_classes="controls"):
                subset = subset_choice(frame.first, _SUBSET)
                prepare = gradio.Button("Make a zip")
                download = gradio.DownloadButton("Download the zip", variant="primary", visible=False)
            status = panel()
        with gradio.Column(min_width=320):
            detail = panel(view("hint", _WAITING), elem_id="item")

    def find(words: str, chosen: list[str], lang: str, split: str) -> dict[Any, Any]:
        listed = _listing(benches.get(lang, split), words or "", [str(own) for own in chosen or []])
        return dict(zip((count, table), listed, strict=True))

    def switch(lang: str, split: str) -> dict[Any, Any]:
        bench = benches.get(lang, split)
        fresh = {search: "", filters: _filter_choice(bench), subset: subset_choice(bench, _SUBSET)}
        return {detail: view("hint", _WAITING), **fresh, **unprepared(), **find("", [], lang, split)}

    def pick(lang: str, split: str, clicked: gradio.SelectData, request: gradio.Request) -> Iterator[str]:
        """The anchors may take a moment, and a player would start again when they come, so it waits for them."""
        bench = benches.get(lang, split)
        item = bench.item(str((clicked.row_value or [""])[0]))
        yield view("item", item, browsing.traits(item), None)
        clips = {"prompt": item.prompt_audio, "human": item.gt_audio, "second": item.second_clip}
        files = {name: jobs.lend(clip, name, request.session_hash) for name, clip in clips.items()}
        yield view("item", item, browsing.traits(item), files, jobs.people(bench, item.utt))

    def export(limit: object, lang: str, split: str, request: gradio.Request) -> Iterator[dict[Any, Any]]:
        yield {status: view("aside", "Packing…")}
        archive = jobs.export(benches.get(lang, split), chosen_limit(limit), request.session_hash)
        yield {
            status: view("aside", "Say each text of items.jsonl in its prompt's voice, and save it as <utt>.wav."),
            prepare: gradio.Button(visible=False),
            download: gradio.DownloadButton(value=archive, visible=True),
        }

    def unprepared() -> dict[Any, Any]:
        return {status: "", prepare: gradio.Button(visible=True), download: gradio.DownloadButton(visible=False)}

    query, exporting = [search, filters, *frame.choice], [status, prepare, download]
    frame.on([search.input, filters.input], find, query, [count, table])
    picking = frame.on([table.select], pick, frame.choice, [detail])
    everything = [detail, count, table, search, filters, subset, *exporting]
    frame.on(frame.switched, switch, frame.choice, everything, cancels=[picking])  # or the old split's item may follow
    reveal(detail, [table.select])
    frame.on([prepare.click], export, [subset, *frame.choice], exporting, trigger_mode="once", **FILES)
    frame.on([subset.input], unprepared, [], exporting)


def _filter_choice(bench: Bench) -> gradio.Dropdown:
    return open_choice(browsing.filters(bench.items.values()), "Filters", value=[], multiselect=True, min_width=140)


def _listing(bench: Bench, words: str, chosen: list[str]) -> tuple[str, list[list[str]]]:
    """How many items match, and the table's rows."""
    found = browsing.matching(bench.items.values(), words, chosen)
    shown = f", the first {_MOST_ROWS:,} shown" * (len(found) > _MOST_ROWS)
    rows = [[item.utt, item.text[:_MOST_CHARS] + "…" * (len(item.text) > _MOST_CHARS)] for item in found[:_MOST_ROWS]]
    return view("aside", f"{len(found):,} of {len(bench.items):,} items{shown}"), rows
