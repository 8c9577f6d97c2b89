"""What people score on the same items, with the same models and settings as the system."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msbench.hearing.heard import Task
from msbench.items import Benchmark, Item
from msbench.scoring import columns
from msbench.scoring.readings import counted_texts
from msbench.scoring.scorer import Scorer, reference_tasks
from msbench.similarity import Floor
from msbench.team import Team


@dataclass(frozen=True)
class Anchors:
    columns: columns.Columns  # an entry for each item
    floor: Floor | None


def measure_anchors(
    scorer: Scorer, benchmark: Benchmark, items: Sequence[Item], progress: bool, team: Team | None = None
) -> Anchors:
    """This measures every reference that scoring the items will need, prompts included, unless the pack stores it."""
    references, listener = scorer.references, scorer.listener
    heard = benchmark.stored_by(listener.asr.id, "gt") if listener.asr and not str(scorer.protocol.decoding) else {}
    matched = benchmark.stored_by(listener.encoder.id, "anchor") if listener.encoder else {}
    rated = benchmark.stored_by(listener.mos.id, "gt") if listener.mos else {}
    references.measure(
        (task for item in items for task in _tasks(item, heard, matched, rated)), progress, team or Team()
    )
    # A reader who is not named is taken to change only when the prompt does: the fewest speakers that is plausible.
    table: columns.Columns = {"gt_speaker_id": [i.gt_speaker_id or i.voice if i.gt_audio else None for i in items]}
    table["anchor_speech_s"] = [references.facts(item.gt_audio).speech_s for item in items]
    second_clips = (references.facts(item.second_clip) for item in items)
    table["second_clip_duration"] = [clip.duration - clip.trimmed_s for clip in second_clips]
    floor = None
    if listener.asr:
        transcripts = [heard[i.utt] if i.utt in heard else references.transcript(i.gt_audio) for i in items]
        texts = counted_texts(items, transcripts, scorer.protocol)
        words = columns.transcript_columns(texts, transcripts, scorer.language, scorer.protocol)
        words["hyp"] = words.pop("hyp_norm")
        table |= {f"anchor_{name}": values for name, values in words.items()}
    if listener.encoder:
        prompts = references.embeddings(item.prompt_audio for item in items)
        seconds = references.embeddings(None if item.utt in matched else item.second_clip for item in items)
        cosines = zip(items, columns.cosines(seconds, prompts), strict=True)
        table["sim_anchor"] = np.array([matched.get(item.utt, cosine) for item, cosine in cosines])
        floor_columns, floor = columns.floor_columns([item.voice for item in items], prompts)
        table |= floor_columns
    if listener.mos:
        table["anchor_mos"] = [rated[i.utt] if i.utt in rated else references.mos(i.gt_audio) for i in items]
    return Anchors(table, floor)


def _tasks(
    item: Item, heard: Mapping[str, Any], matched: Mapping[str, Any], rated: Mapping[str, Any]
) -> Iterator[Task]:
    if item.gt_audio:
        yield Task(item.gt_audio, None if item.utt in heard else item.text, rate=item.utt not in rated)
    yield from reference_tasks([item])
    if item.utt not in matched and (second := item.second_clip):
        yield Task(second, embed=True)
