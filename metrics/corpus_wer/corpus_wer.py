"""The `msbench/corpus_wer` module."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from msbench import InputError, normalize
from msbench.audio.clips import as_clip, names_audio
from msbench.hearing.heard import Heard, Task
from msbench.items import checked_text
from msbench.languages import get_language
from msbench.protocols import Signature, get_protocol
from msbench.scoring.columns import word_columns
from msbench_metrics.base import Options, label
from msbench_metrics.scoring import SHARED_DEFAULTS, UNLABELLED, Example, ScoringMetric, ids_by_content


class CorpusWer(ScoringMetric[str]):
    """Word and character error rates of transcripts or of audio, normalised, with intervals over speakers."""

    required: ClassVar = {"predictions": "string", "references": "string"}
    optional: ClassVar = {"speakers": "string"}
    defaults: ClassVar = {**SHARED_DEFAULTS, "asr": "default", "fast": False}
    group = "wer"
    model_option = "asr"

    def _measure(self, columns: Mapping[str, list[Any]], options: Options) -> list[Example[str]]:
        texts = [checked_text(text, "A reference") for text in columns["references"]]
        predictions = [
            Task(as_clip(value, options["sampling_rate"]), text) if _is_audio(value) else _given(value)
            for value, text in zip(columns["predictions"], texts, strict=True)
        ]
        examples = zip(predictions, self._hear(predictions, options), columns["speakers"], texts, strict=True)
        return [Example(heard, label(speaker), text, heard is not given) for given, heard, speaker, text in examples]

    def _summarise(self, rows: Sequence[Example[str]], options: Options) -> dict[str, Any]:
        language, protocol = get_language(options["lang"]), get_protocol(options["protocol"])
        utts = ids_by_content([(row.detail, row.heard.transcript or "") for row in rows])
        columns = {"utt": utts, "speaker_id": [row.speaker or utt for row, utt in zip(rows, utts, strict=True)]}
        columns |= word_columns([row.detail for row in rows], [row.heard for row in rows], language, protocol)
        notes = [UNLABELLED] * any(row.speaker is None for row in rows)
        return self._report(rows, columns, options, headline=protocol.headline_for(language), notes=notes)

    def _signature_without_model(self, options: Options) -> Signature:
        rules = get_protocol(options["protocol"]).text_rules
        return replace(super()._signature_without_model(options), text=normalize.version(rules, options["lang"]))


def _is_audio(prediction: Any) -> bool:
    """A string is a transcript, unless it reads as the path of a clip."""
    if isinstance(prediction, str):
        return names_audio(prediction) and (" " not in prediction or os.sep in prediction or os.path.isfile(prediction))
    if isinstance(prediction, int | float):
        raise InputError(f"A prediction is a transcript, audio, or None for a failed output; got {prediction}.")
    return prediction is not None


def _given(transcript: str | None) -> Heard:
    return (
        Heard(failure="missing") if transcript is None else Heard(transcript=checked_text(transcript, "A prediction"))
    )
