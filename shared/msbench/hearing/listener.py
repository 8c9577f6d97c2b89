"""Clips through the models, in a stream: each is decoded and prepared once, whatever is measured, and then dropped."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from msbench.audio import RATE, ClipError
from msbench.audio.articulation import articulation
from msbench.audio.clipping import clipped_share
from msbench.audio.ending import ending
from msbench.audio.preparation import Prepared, prepare_samples, windows
from msbench.audio.recurrence import recurrence
from msbench.audio.samples import Samples
from msbench.hearing.heard import FACTS, SIGNS, Heard, Task
from msbench.hearing.memo import Fields, Memo
from msbench.hearing.versions import heard_by
from msbench.languages import Language
from msbench.models import Choice
from msbench.models.holding import Held, load_all
from msbench.models.interfaces import Encoder, MosPredictor, Recogniser
from msbench.protocols import Protocol
from msbench.threads import map_ahead, one_ahead

_CPU_BATCH, _GPU_BATCH = 16, 64
_BATCH_SAMPLES = 8 * 60 * RATE
_STRETCH = 10 * RATE
_FIELDS = {"asr": ["transcript"], "encoder": ["embedding", "window_embeddings"], "mos": ["mos"]}


@dataclass(frozen=True)
class _Entry:
    task: Task
    known: Sequence[Fields]  # to each listener
    audio: Prepared | None = None  # None if the clip has failed, or nothing is left to measure
    facts: Fields = field(default_factory=dict)
    versions: Mapping[str, Prepared] = field(default_factory=dict)  # of the audio, by the field that is measured on it


class Listener:
    def __init__(
        self,
        language: Language,
        protocol: Protocol,
        choices: Sequence[Choice],
        device: str | None,
        hosted: Mapping[str, Any],
        lazy: bool,
    ) -> None:
        """With `lazy`, a model that was used before loads only once a clip needs it."""
        self._protocol = protocol
        options = {"decoding": protocol.decoding, "hosted": hosted}
        held = {choice.kind: Held[Any](choice, language, device, options) for choice in choices}
        self.asr: Held[Recogniser] | None = held.get("asr")
        self.encoder: Held[Encoder] | None = held.get("encoder")
        self.mos: Held[MosPredictor] | None = held.get("mos")
        self.models = list(held.values())
        load_all(self.models, lazy)
        named = {name: f"{m.id}|{m.precision}|{m.weights}" for kind, m in held.items() for name in _FIELDS[kind]}
        self._memo = Memo(f"{language.code}|{protocol.audio_steps}|{protocol.decoding}", named)

    @property
    def batch_size(self) -> int:
        """How many clips go to the models together."""
        return _CPU_BATCH if self.models[0].device == "cpu" else _GPU_BATCH

    def hear(self, tasks: Iterable[Task], cache: bool = False) -> Iterator[Heard]:
        """An answer to each task, in order. A clip that cannot be scored gives its failure."""
        return (heard for (heard,) in self.hear_with([], tasks, cache))

    def hear_with(self, others: Sequence[Listener], tasks: Iterable[Task], cache: bool) -> Iterator[tuple[Heard, ...]]:
        """This listener's answer and those of `others`, who get the same prepared audio."""
        listeners = [self, *others]
        for batch in one_ahead(self._batches(map_ahead(partial(self._prepare, listeners, cache), tasks))):
            answers = (listener._hear_batch(batch, place, cache) for place, listener in enumerate(listeners))
            yield from zip(*answers, strict=True)

    def _prepare(self, listeners: Sequence[Listener], cache: bool, task: Task) -> _Entry:
        raw = not task.clip.prepared
        known: list[Fields] = [{} for _ in listeners]
        try:
            if cache:  # of the bytes as they are now, so that a file which is being replaced is not filed wrongly
                task = replace(task, clip=task.clip.snapshot())
                known = [listener._memo.recall(task) for listener in listeners]
                if all(own._memo.answers(task, fields) for own, fields in zip(listeners, known, strict=True)):
                    return _Entry(task, known)
            samples, rate = task.clip.read()
            audio = prepare_samples(samples, rate, raw and self._protocol.trim, raw and self._protocol.peak)
            kinds = {model.choice.kind for listener in listeners for model in listener.models}
            own = {kind: heard_by(kind, audio, task.clip, (samples, rate), self._protocol) for kind in kinds}
        except ClipError as error:
            return _Entry(task, [{"failure": error.reason}] * len(listeners))
        versions = {name: version for kind, version in own.items() for name in _FIELDS[kind]}
        return _Entry(task, known, audio, _facts(audio) | (_signs(audio, samples) if task.signs else {}), versions)

    def _batches(self, entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
        batch: list[_Entry] = []
        samples = 0
        for entry in entries:
            batch.append(entry)
            samples += len(entry.audio.whole) if entry.audio else 0
            # Cached clips do not ask for the device, which would import torch.
            if len(batch) >= (self.batch_size if samples else _GPU_BATCH) or samples > _BATCH_SAMPLES:
                yield batch
                batch, samples = [], 0
        yield batch

    def _hear_batch(self, batch: Sequence[_Entry], place: int, cache: bool) -> list[Heard]:
        ready = {index: entry.audio for index, entry in enumerate(batch) if entry.audio}
        new = {index: dict(batch[index].facts) for index in ready}
        measures = {"transcript": self._transcribe, "embedding": self._embed, "mos": self._rate}
        for name, measure in (measures | {"window_embeddings": self._embed_stretches}).items():
            open_ = [i for i in ready if name in self._memo.wanted(batch[i].task) and name not in batch[i].known[place]]
            values = measure([(batch[i].versions[name], batch[i].task) for i in open_]) if open_ else []
            for index, value in zip(open_, values, strict=True):
                new[index][name] = value
        if cache:
            self._memo.store((batch[index].task, fields) for index, fields in new.items())
        return [Heard(**entry.known[place] | new.get(index, {})) for index, entry in enumerate(batch)]

    def _transcribe(self, clips: Sequence[tuple[Prepared, Task]]) -> list[Any]:
        asr = self.asr
        assert asr
        longest = asr.model.window_seconds
        longest = min(longest, self._protocol.decoding.window_seconds or longest)
        pieces = [[(window, task.text) for window in windows(audio, longest)] for audio, task in clips]
        every = [piece for own in pieces for piece in own]
        texts = iter(asr.run(lambda batch: asr.model.transcribe(*map(list, zip(*batch, strict=True))), every))
        return [" ".join(islice(texts, len(own))).strip() for own in pieces]

    def _embed(self, clips: Sequence[tuple[Prepared, Task]]) -> list[Any]:
        assert self.encoder
        return self.encoder.run(self.encoder.model.embed, [audio.trimmed for audio, _ in clips])

    def _embed_stretches(self, clips: Sequence[tuple[Prepared, Task]]) -> list[Any]:
        """Equal stretches of about ten seconds, without the pauses: at least two, unless there is hardly any speech."""
        assert self.encoder
        embeddings = []
        for audio, _ in clips:
            speech = np.concatenate([audio.trimmed[first:last] for first, last in audio.speech] or [audio.trimmed])
            stretches = np.array_split(speech, max(2, round(len(speech) / _STRETCH)) if len(speech) > RATE else 1)
            embeddings.append(np.stack(self.encoder.run(self.encoder.model.embed, stretches)))
        return embeddings

    def _rate(self, clips: Sequence[tuple[Prepared, Task]]) -> list[Any]:
        assert self.mos
        return self.mos.run(self.mos.model.predict, [audio.whole for audio, _ in clips])


def _facts(audio: Prepared) -> Fields:
    whole, trimmed = len(audio.whole), len(audio.trimmed)
    speech = sum(last - first for first, last in audio.speech)
    seconds = (whole / RATE, (whole - trimmed) / RATE, speech / RATE)
    return dict(zip(FACTS, (bool(audio.speech), *seconds, articulation(audio.trimmed, audio.speech)), strict=True))


def _signs(audio: Prepared, as_given: Samples) -> Fields:
    return dict(zip(SIGNS, (clipped_share(as_given), recurrence(audio.trimmed), ending(audio.trimmed)), strict=True))
