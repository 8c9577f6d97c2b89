"""One-click examples. Any benchmark's own recordings make some, and the sample has a real synthesis too."""

from dataclasses import dataclass

from msbench import Item
from msbench.audio import Clip
from msbench.demo import SAMPLE
from msbench_space.benches import Bench

CLIPS = ("A stock TTS voice", "A real person", "The prompt played back")
SYSTEMS = {"piper": CLIPS[0], "replay": CLIPS[2]}

_SHOWN = 4  # the item that the clips are of


@dataclass(frozen=True)
class Example:
    item: Item
    synthesis: Clip


def clip_examples(bench: Bench) -> dict[str, Example]:
    items = list(bench.items.values())
    item = items[_SHOWN % len(items)]
    clips = (_piper(bench, item), item.gt_audio, item.prompt_audio)
    return {label: Example(item, clip) for label, clip in zip(CLIPS, clips, strict=True) if clip}


def system_examples(bench: Bench) -> dict[str, dict[str, Clip]]:
    """The systems of `msbench demo`, with their clips by item."""
    piper = {utt: clip for utt, item in bench.items.items() if (clip := _piper(bench, item))}
    replay = {utt: clip for utt in piper if (clip := bench.items[utt].prompt_audio)}
    return dict(zip(SYSTEMS, (piper, replay), strict=True)) if piper else {}


def _piper(bench: Bench, item: Item) -> Clip | None:
    return Clip(SAMPLE / "piper" / f"{item.utt}.ogg") if bench.settings.is_sample and bench.split == "main" else None
