"""The `msbench/predicted_mos` module."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from msbench.audio.clips import as_clip
from msbench.hearing.heard import Task
from msbench.protocols import get_protocol
from msbench.scoring.columns import mos_column
from msbench_metrics.base import Options, label
from msbench_metrics.scoring import SHARED_DEFAULTS, UNLABELLED, Example, ScoringMetric, ids_by_content


class PredictedMos(ScoringMetric[None]):
    """Naturalness from 1 to 5, as a model predicts listeners would rate it, with an interval over speakers."""

    required: ClassVar = {"predictions": "string"}
    optional: ClassVar = {"speakers": "string"}
    defaults: ClassVar = {**SHARED_DEFAULTS, "mos": "default"}
    group = "mos"
    model_option = "mos"

    def _measure(self, columns: Mapping[str, list[Any]], options: Options) -> list[Example[None]]:
        tasks = [Task(as_clip(value, options["sampling_rate"]), rate=True) for value in columns["predictions"]]
        examples = zip(self._hear(tasks, options), columns["speakers"], strict=True)
        return [Example(heard, label(speaker), None, used_model=True) for heard, speaker in examples]

    def _summarise(self, rows: Sequence[Example[None]], options: Options) -> dict[str, Any]:
        utts = ids_by_content([row.heard.mos or 0 for row in rows])
        columns = {
            "utt": utts,
            "speaker_id": [row.speaker or utt for row, utt in zip(rows, utts, strict=True)],
            "mos": mos_column([row.heard for row in rows], get_protocol(options["protocol"])),
        }
        notes = [UNLABELLED] * any(row.speaker is None for row in rows)
        return self._report(rows, columns, options, headline="mos", notes=notes)
