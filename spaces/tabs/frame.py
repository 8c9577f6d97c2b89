"""What the tabs share."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import isgeneratorfunction
from pathlib import Path
from typing import Any

import gradio
from gradio.blocks import Block

from msbench import InputError, MsbenchError
from msbench_space.api import CLIPS
from msbench_space.benches import Bench
from msbench_space.jobs import Jobs
from msbench_space.views import view

_SUBSETS = (10, 50, 100, 200, 500)


@dataclass(frozen=True)
class Frame:
    jobs: Jobs
    page: gradio.Blocks
    lang: gradio.Dropdown
    split: gradio.Dropdown

    @property
    def first(self) -> Bench:
        """The one that the page opens with."""
        return self.jobs.benches.get(None, None)

    @property
    def choice(self) -> list[Any]:
        return [self.lang, self.split]

    @property
    def switched(self) -> list[Any]:
        return [self.lang.change, self.split.change]

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Any],
        inputs: list[Any],
        outputs: list[Any],
        **options: Any,
    ) -> Any:
        """An event whose first output is a panel, where an error that the visitor can cure is shown."""

        @wraps(handler)
        def explained(*arguments: Any) -> Iterator[Any]:
            try:
                yield from map(
                    _as_updates, handler(*arguments) if isgeneratorfunction(handler) else [handler(*arguments)]
                )
            except MsbenchError as error:
                yield {outputs[0]: view("notice", str(error))}
            except Exception:
                yield {outputs[0]: view("notice", "Something went wrong on the server, whose log has the cause.")}
                raise

        usual = {"api_visibility": "private", "trigger_mode": "always_last", **CLIPS}
        usual |= {"show_progress": "minimal", "show_progress_on": outputs[0]}  # which has the place in the queue
        return gradio.on(triggers, explained, inputs, outputs, **usual | options)

    def uploads(self, paths: Sequence[str] | None, request: gradio.Request) -> list[Path]:
        return self.jobs.storage.claim(paths or [], str(request.session_hash))


def _as_updates(answer: Any) -> Any:
    """The browser patches each answer into the next in place, which would spoil a bare file or table that it shows."""
    if not isinstance(answer, dict):
        return answer
    return {key: own if isinstance(own, Block) else gradio.update(value=own) for key, own in answer.items()}


def panel(content: str = "", **options: Any) -> gradio.HTML:
    return gradio.HTML(content, elem_classes="own", **options)


def reveal(target: gradio.HTML, triggers: Sequence[Any]) -> None:
    """On a phone the result lies below the controls, out of sight."""
    script = f"""() => {{
        const panel = document.getElementById("{target.elem_id}");
        if (panel.getBoundingClientRect().top > innerHeight - 150) panel.scrollIntoView({{behavior: "smooth"}});
    }}"""
    gradio.on(triggers, js=script)


def open_choice(choices: list[str], label: str, **options: Any) -> gradio.Dropdown:
    """For choices that change with the benchmark. Gradio would check them against a session, which it may drop."""
    return gradio.Dropdown(choices, label=label, allow_custom_value=True, interactive=True, **options)


def subset_choice(bench: Bench, label: str) -> gradio.Dropdown:
    size = len(bench.items)
    choices = [f"All {size:,} items", *(f"A fixed subset of {count}" for count in _SUBSETS if count < size)]
    return open_choice(choices, label, value=choices[0], min_width=140)


def chosen_limit(choice: object) -> int:
    if not (count := re.search(r"[1-9]\d{0,8}", str(choice).replace(",", ""))):
        raise InputError("Choose how many items, or type a number.")
    return int(count[0])
