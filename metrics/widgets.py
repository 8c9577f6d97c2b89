"""The page around a module, for its Space on the Hub."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import gradio

from msbench import MsbenchError


def make_widget(
    name: str, about: str | None, score: Callable[..., dict[str, Any]], inputs: Sequence[Any]
) -> gradio.Interface:
    def respond(*values: Any) -> dict[str, Any]:
        try:
            return {key: value for key, value in score(*values).items() if value is not None}
        except MsbenchError as error:
            raise gradio.Error(html.escape(str(error))) from error  # Gradio shows the message as HTML

    return gradio.Interface(
        respond,
        list(inputs),
        gradio.JSON(label="Result"),
        title=name,
        description=about,
        api_name="score",
        flagging_mode="never",
        analytics_enabled=False,
    )
