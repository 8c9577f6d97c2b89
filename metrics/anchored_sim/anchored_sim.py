"""The `msbench/anchored_sim` module."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from msbench import InputError
from msbench.audio import Clip
from msbench.audio.clips import as_clip
from msbench.audio.samples import to_numpy
from msbench.hearing.heard import Heard, Task
from msbench.protocols import Signature, get_protocol
from msbench.scoring.columns import cosines, floor_columns, sim_column
from msbench.similarity import Embedding
from msbench_metrics.base import Options, label
from msbench_metrics.scoring import SHARED_DEFAULTS, Example, ScoringMetric, ids_by_content

_LARGEST_EMBEDDING = 4096


class Voice(NamedTuple):
    prompt: Embedding
    prompt_id: str
    second_clip: Embedding | None


class AnchoredSim(ScoringMetric[Voice]):
    """Speaker similarity, placed between two strangers (0) and the same person on another day (1), with intervals."""

    required: ClassVar = {"predictions": "string", "prompts": "string"}
    optional: ClassVar = {"second_clips": "string", "speakers": "string"}
    defaults: ClassVar = {**SHARED_DEFAULTS, "encoder": "default"}
    group = "sim"
    model_option = "encoder"

    def _measure(self, columns: Mapping[str, list[Any]], options: Options) -> list[Example[Voice]]:
        outputs, prompts, seconds = (
            [_clip_or_embedding(value, options["sampling_rate"]) for value in columns[name]]
            for name in ("predictions", "prompts", "second_clips")
        )
        if references := [Task(clip, embed=True) for clip in (*prompts, *seconds) if isinstance(clip, Clip)]:
            self._scorer(options).references.measure(references)
        heard = self._hear([Task(o, embed=True) if isinstance(o, Clip) else _given(o) for o in outputs], options)
        rows = []
        for output, clip, prompt, second, speaker in zip(
            outputs, heard, prompts, seconds, columns["speakers"], strict=True
        ):
            if prompt is None:
                raise InputError("Every prediction needs a prompt; one is None.")
            voice = Voice(
                self._embed(prompt, options), _id(prompt), None if second is None else self._embed(second, options)
            )
            used_model = any(isinstance(value, Clip) for value in (output, prompt, second))
            rows.append(Example(clip, label(speaker), voice, used_model))
        _check_sizes(
            v for r in (*self._rows[:1], *rows) for v in (r.heard.embedding, r.detail.prompt, r.detail.second_clip)
        )
        return rows

    def _summarise(self, rows: Sequence[Example[Voice]], options: Options) -> dict[str, Any]:
        prompts = [row.detail.prompt for row in rows]
        voices = [row.speaker or row.detail.prompt_id for row in rows]
        sims = sim_column([row.heard for row in rows], prompts, get_protocol(options["protocol"]))
        parts, floor = floor_columns(voices, prompts)
        columns = {
            "utt": ids_by_content(list(zip(voices, sims, strict=True))),
            "speaker_id": voices,
            "sim": sims,
            "sim_anchor": cosines([row.detail.second_clip for row in rows], prompts),
            **parts,
        }
        unlabelled = any(row.speaker is None for row in rows)
        notes = ["Each distinct prompt without a speaker label counts as a speaker."] * unlabelled
        return self._report(rows, columns, options, headline="sim", floor_p95=floor.p95, notes=notes)

    def _signature_without_model(self, options: Options) -> Signature:
        return replace(super()._signature_without_model(options), encoder="given")

    def _embed(self, reference: Clip | Embedding, options: Options) -> Embedding:
        if isinstance(reference, Clip):
            return self._scorer(options).references.embedding(reference)
        if _fault(reference):
            raise InputError("The embedding of a prompt or second clip is all zeros or not finite.")
        return reference


def _clip_or_embedding(value: Any, sampling_rate: int | None) -> Clip | Embedding | None:
    """A bare array is audio if a rate is given, and else an embedding."""
    if value is None:
        return None
    named = isinstance(value, str | bytes | os.PathLike | Mapping | Clip) or hasattr(value, "get_all_samples")
    if named or sampling_rate is not None:
        return as_clip(value, sampling_rate)
    vector = to_numpy(value).squeeze()
    if vector.ndim != 1 or len(vector) > _LARGEST_EMBEDDING:
        raise InputError(f"An array shaped {vector.shape} is not an embedding. If it is audio, pass sampling_rate=.")
    return vector.astype(np.float32)


def _check_sizes(embeddings: Iterable[Embedding | None]) -> None:
    if len(sizes := {len(vector) for vector in embeddings if vector is not None}) > 1:
        raise InputError(f"Embeddings of sizes {sorted(sizes)} cannot be compared. Make them all with one encoder.")


def _given(output: Embedding | None) -> Heard:
    failure = "missing" if output is None else _fault(output)
    return Heard(failure=failure) if failure else Heard(embedding=output)


def _fault(embedding: Embedding) -> str | None:
    return "not_finite" if not np.isfinite(embedding).all() else None if embedding.any() else "silent"


def _id(prompt: Clip | Embedding) -> str:
    return (
        f"prompt-{(prompt.digest if isinstance(prompt, Clip) else hashlib.sha256(prompt.tobytes()).hexdigest())[:12]}"
    )
