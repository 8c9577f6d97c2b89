"""The report as one HTML page. It has no script and asks for nothing, so it works offline and inside a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from msbench import __version__
from msbench.analysis.measures import MEASURES
from msbench.analysis.systems import Given, System, systems_of
from msbench.errors import InputError
from msbench.report import figures, tables
from msbench.report.boards import Board, boards_of
from msbench.report.crossings import CROSSING_KEY, crossings
from msbench.report.diff import diff_html
from msbench.report.methods import methods
from msbench.report.players import players
from msbench.report.rendering import render
from msbench.scoring.diagnosis import MEANINGS
from msbench.scoring.whereabouts import Sounds

type Theme = Literal["light", "dark"]

_OF_A_CLIP = {"wer": "wer_corpus", "cer": "cer_corpus", "sim": "sim", "mos": "mos"}
_CLIPS_OF_ONE, _CLIPS_OF_ALL, _FEWEST_CLIPS = 8, 30, 3


@dataclass(frozen=True)
class Example:
    """One of a system's worst clips."""

    utt: str
    text: str
    reference: str | None  # normalised, as the transcript is
    transcript: str | None
    flags: Sequence[str]
    scores: Mapping[str, str]


def html_page(
    runs: Sequence[Given],
    audio: Sequence[Mapping[str, Sounds]] | None = None,
    *,
    by: Sequence[str] = (),
    clips: int | None = None,
    theme: Theme | None = None,
) -> str:
    """`audio` has a mapping by item for each of `runs`. Only its clips are opened: without it, no file is."""
    systems = systems_of(runs)
    if audio is not None and len(audio) != len(systems):
        raise InputError(f"There are {len(systems)} runs and audio for {len(audio)}. Give each run its own, or {{}}.")
    boards = boards_of(systems, by)
    sounds = {system.source: own for system, own in zip(systems, audio or [{}] * len(systems), strict=True)}
    return page_of(boards, examples_of(boards, clips), sounds, theme)


def examples_of(boards: Sequence[Board], count: int | None) -> dict[System, list[Example]]:
    """By default, the more systems there are, the fewer each gets."""
    if count is None:
        count = min(max(_CLIPS_OF_ALL // sum(len(board.systems) for board in boards), _FEWEST_CLIPS), _CLIPS_OF_ONE)
    if count < 0:
        raise InputError(f"The number of clips must be 0 or more; got {count}.")
    return {
        system: [_example(row) for row in board.worst(system, count).to_dict("records")]
        for board in boards
        for system in board.systems
    }


def page_of(
    boards: Sequence[Board],
    examples: Mapping[System, Sequence[Example]],
    sounds: Mapping[object, Mapping[str, Sounds]],
    theme: Theme | None = None,
) -> str:
    heard = {
        (system, example.utt): vars(sounds.get(system.source, {}).get(example.utt, Sounds()))
        for system, own in examples.items()
        for example in own
    }
    encoded = players(clip for own in heard.values() for clip in own.values())
    return str(
        render(
            "page.html",
            boards=boards,
            examples=examples,
            players={
                key: {kind: encoded[clip] for kind, clip in own.items() if clip in encoded}
                for key, own in heard.items()
            },
            crossings=crossings(boards),
            crossing_key=CROSSING_KEY,
            theme=theme,
            version=__version__,
            tables=tables,
            figures=figures,
            methods=methods,
            diff=diff_html,
            meanings=MEANINGS,
        )
    )


def _example(row: Mapping[Any, Any]) -> Example:
    reference, transcript = (
        own if isinstance(own := row.get(name), str) else None for name in ("ref_norm", "hyp_norm")
    )
    measured = {MEASURES[key]: row[name] for name, key in _OF_A_CLIP.items() if pd.notna(row.get(name))}
    scores = {measure.label: measure.show(value) for measure, value in measured.items()}
    return Example(row["utt"], row["text"], reference, transcript, list(row["flags"]), scores)
