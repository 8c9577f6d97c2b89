"""The page: a choice of language and split above four tabs."""

import sys

import gradio

from msbench_space import api
from msbench_space.benches import SPLITS, Benches, finish
from msbench_space.examples import clip_examples
from msbench_space.jobs import Jobs
from msbench_space.storage import LIFETIME_MINUTES, Storage
from msbench_space.tabs import browse, compare, score, try_clip
from msbench_space.tabs.frame import Frame, panel
from msbench_space.views import view

_SPLIT_LABELS = {
    "main": "main: sentences",
    "hard": "hard: tricky texts",
    "long": "long: passages",
}


def build_page(benches: Benches, storage: Storage) -> gradio.Blocks:
    jobs = Jobs(benches, storage)
    _warm_up(jobs)

    def models(lang: str, split: str) -> str:
        bench = benches.get(lang, split)
        return view("models", jobs.signature(bench), bench)

    page = gradio.Blocks(title="msbench", analytics_enabled=False)
    with page:
        api.add_endpoints(jobs)  # first, or the page's events would take their names
        with gradio.Row():
            with gradio.Column(scale=3, min_width=320):
                panel(view("title"))
            with gradio.Column(scale=2, min_width=320), gradio.Row():
                lang = gradio.Dropdown(benches.langs, label="Language", filterable=False, min_width=100, scale=1)
                splits = [(_SPLIT_LABELS[split], split) for split in SPLITS]
                split = gradio.Dropdown(splits, label="Split", filterable=False, min_width=190, scale=2)
        frame = Frame(jobs, page, lang, split)
        in_use = panel(models(benches.langs[0], SPLITS[0]), elem_id="models")
        frame.on([lang.change, split.change], models, [lang, split], [in_use])
        with gradio.Tabs():
            with gradio.Tab("Try a clip"):
                try_clip.add(frame)
            with gradio.Tab("Browse"):
                browse.add(frame)
            with gradio.Tab("Score a system"):
                scored = score.add(frame)
            with gradio.Tab("Compare"):
                compare.add(frame, scored)
        panel(view("small_print", LIFETIME_MINUTES))
    return page


def _warm_up(jobs: Jobs) -> None:
    """A wrong option stops the command, and the first visitor does not wait for the models."""
    print("Loading the models and measuring the benchmark's voices. Later starts are quicker.", file=sys.stderr)
    bench = jobs.benches.get(None, None)
    finish(jobs.benches.scale(bench))
    for example in list(clip_examples(bench).values())[:1]:
        finish(jobs.try_clip(bench, example.synthesis.path, None, None, example.item.utt))
