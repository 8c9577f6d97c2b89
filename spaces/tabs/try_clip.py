"""Try a clip."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio

from msbench import Item
from msbench_space.benches import Bench, watched
from msbench_space.examples import CLIPS, clip_examples
from msbench_space.tabs.frame import Frame, open_choice, panel, reveal
from msbench_space.views import view

_OWN = "My own text and prompt"
_WAITING = "Click an example, or add a clip and its text. The scores appear here."


def add(frame: Frame) -> None:
    jobs, benches = frame.jobs, frame.jobs.benches
    with gradio.Row(elem_classes="examples"):
        offered = clip_examples(frame.first)
        examples = {label: gradio.Button(label, size="sm", scale=0, visible=label in offered) for label in CLIPS}
    with gradio.Row():
        with gradio.Column(min_width=320):
            synthesis = _audio("Synthesis: the clip to score", "synthesis")
            item = _item_choice(frame.first)
            text = gradio.Textbox(label="Text it should say", placeholder="Type it here", max_lines=6)
            prompt = _audio("Prompt: the voice to match (optional)", "prompt")
            button = gradio.Button("Score this clip", variant="primary")
        with gradio.Column(min_width=320):
            result = panel(view("hint", _WAITING), elem_id="clip-result")

    def score(
        output: str | None, words: str, voice: str | None, entry: str, lang: str, split: str, request: gradio.Request
    ) -> Iterator[str]:
        yield view("hint", "Listening…")
        bench = benches.get(lang, split)
        clip, cloned = (frame.uploads([path], request)[0] if path else None for path in (output, voice))
        job = jobs.try_clip(bench, clip, words, cloned, _utt(bench, entry))
        row = yield from watched(job, partial(view, "progress"))
        yield view("clip", row)

    def fill(entry: str, lang: str, split: str, request: gradio.Request) -> dict[Any, Any]:
        bench = benches.get(lang, split)
        if not (utt := _utt(bench, entry)):
            return {result: view("hint", _WAITING), text: "", prompt: None}
        own = bench.item(utt)
        voice = jobs.lend(own.prompt_audio, "prompt", request.session_hash)
        return {result: view("hint", _WAITING), text: own.text, prompt: voice}

    def choose(entry: str, lang: str, split: str, request: gradio.Request) -> Iterator[dict[Any, Any]]:
        yield fill(entry, lang, split, request)
        if utt := _utt(bench := benches.get(lang, split), entry):
            jobs.people(bench, utt)  # while the visitor looks for the clip

    def show_example(label: str, lang: str, split: str, request: gradio.Request) -> Iterator[dict[Any, Any]]:
        example = clip_examples(benches.get(lang, split))[label]
        filled = fill(example.item.utt, lang, split, request)
        clip = jobs.lend(example.synthesis, "synthesis", request.session_hash)
        yield filled | {item: _entry(example.item), synthesis: clip}
        for shown in score(str(clip), "", None, example.item.utt, lang, split, request):
            yield {result: shown}

    def switch(lang: str, split: str) -> dict[Any, Any]:
        bench = benches.get(lang, split)
        buttons = {own: gradio.Button(visible=label in clip_examples(bench)) for label, own in examples.items()}
        return {result: view("hint", _WAITING), item: _item_choice(bench), **buttons}

    inputs = [synthesis, text, prompt, item, *frame.choice]
    frame.on([button.click, text.submit], score, inputs, [result])
    frame.on([item.input], choose, [item, *frame.choice], [result, text, prompt])
    for own in examples.values():  # a button's value is its label
        outputs = [result, item, text, prompt, synthesis]
        frame.on([own.click], show_example, [own, *frame.choice], outputs)
    reveal(result, [button.click, *(own.click for own in examples.values())])
    frame.on(frame.switched, switch, frame.choice, [result, item, *examples.values()])


def _audio(label: str, elem_id: str) -> gradio.Audio:
    """As a path, the file reaches the scorer untouched."""
    return gradio.Audio(type="filepath", label=label, elem_id=elem_id, buttons=["download"], editable=False)


def _item_choice(bench: Bench) -> gradio.Dropdown:
    return open_choice([_OWN, *map(_entry, bench.items.values())], "Benchmark item", value=_OWN)


def _entry(item: Item) -> str:
    return f"{item.utt}: {' '.join(item.text.split())[:60]}"


def _utt(bench: Bench, entry: str | None) -> str | None:
    """A visitor may also type an id."""
    if not entry or entry == _OWN:
        return None
    return next((utt for utt, item in bench.items.items() if _entry(item) == entry), str(entry))
