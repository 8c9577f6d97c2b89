"""The page around a module, for its Space on the Hub. It is served with the same care as the main Space."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gradio

from msbench_space.hosting import friendly_errors, serve
from msbench_space.storage import Storage
from msbench_space.unpacking import checked_clip

type Score = Callable[..., dict[str, Any]]


def serve_widget(name: str, about: str | None, score: Score, inputs: Callable[[], Sequence[Any]]) -> None:
    """`score` gets a value from each of `inputs`, and a clip or `None` from one that takes audio."""
    serve(partial(_widget, name, about, score, inputs))


def audio(label: str) -> gradio.Audio:
    return gradio.Audio(type="filepath", label=label, buttons=["download"], editable=False)


def _widget(
    name: str, about: str | None, score: Score, inputs: Callable[[], Sequence[Any]], storage: Storage
) -> gradio.Blocks:
    def respond(request: gradio.Request, *values: Any) -> dict[str, Any]:
        def given(field: Any, value: Any) -> Any:
            if not (value and isinstance(field, gradio.Audio)):
                return value
            return checked_clip(storage.claim([value], str(request.session_hash))[0], str(field.label))

        with friendly_errors():
            scores = score(*map(given, fields, values, strict=True))
        return {key: value for key, value in scores.items() if value is not None}

    page = gradio.Blocks(title=name, analytics_enabled=False)
    with page:
        gradio.Markdown(f"# `{name}`\n{about}")
        with gradio.Row():
            with gradio.Column():
                fields = list(inputs())
                button = gradio.Button("Score", variant="primary")
            result = gradio.JSON(label="Result", open=True, max_height=None)
        button.click(respond, fields, result, api_name="score")
    return page
