"""What people score on the same items, with the same models and settings as the system."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msbench.items import Item
from msbench.scoring import columns
from msbench.scoring.heard import Task
from msbench.scoring.scorer import Scorer


@dataclass(frozen=True)
class Anchors:
    columns: columns.Columns  # an entry for each item
    floor_p95: float | None


def measure_anchors(scorer: Scorer, items: Sequence[Item], progress: bool) -> Anchors:
    """This measures every reference that scoring the items will need, prompts included."""
    references = scorer.references
    references.measure((task for item in items for task in _tasks(item)), progress)
    # A reader who is not named is taken to change only when the prompt does: the fewest speakers that is plausible.
    table: columns.Columns = {"gt_speaker_id": [i.gt_speaker_id or i.voice if i.gt_audio else None for i in items]}
    floor_p95 = None
    if scorer.listener.asr:
        transcripts = [references.transcript(item.gt_audio) for item in items]
        words = columns.transcript_columns([item.text for item in items], transcripts, scorer.language)
        words["hyp"] = words.pop("hyp_norm")
        table |= {f"anchor_{name}": values for name, values in words.items()}
    if scorer.listener.encoder:
        prompts = references.embeddings(item.prompt_audio for item in items)
        table["sim_anchor"] = columns.cosines(references.embeddings(item.second_clip for item in items), prompts)
        floor, floor_p95 = columns.floor_columns([item.voice for item in items], prompts)
        table |= floor
    if scorer.listener.mos:
        table["anchor_mos"] = [references.mos(item.gt_audio) for item in items]
    return Anchors(table, floor_p95)


def _tasks(item: Item) -> Iterator[Task]:
    if item.gt_audio:
        yield Task(item.gt_audio, item.text, rate=True)
    for clip in (item.prompt_audio, item.second_clip, item.own_recording):
        if clip:
            yield Task(clip, embed=True)
