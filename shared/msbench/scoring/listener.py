"""Clips through the models, in a stream: each is decoded and prepared once, whatever is measured, and then dropped."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from msbench.audio import RATE, ClipError
from msbench.audio.preparation import WINDOW_SECONDS, Prepared, prepare_samples, windows
from msbench.audio.speech import load_detector
from msbench.errors import ModelError
from msbench.languages import Language
from msbench.models import Choice
from msbench.models.interfaces import Encoder, Model, MosPredictor, Recogniser
from msbench.protocols import Protocol
from msbench.scoring.heard import BATCH, Heard, Task
from msbench.threads import map_ahead

A = TypeVar("A")
B = TypeVar("B")

_BATCH_SAMPLES = 8 * 60 * RATE


@dataclass(frozen=True)
class _Ready:
    task: Task
    audio: Prepared


class Listener:
    def __init__(
        self,
        language: Language,
        protocol: Protocol,
        choices: Sequence[Choice],
        device: str | None,
        hosted: Mapping[str, Any],
    ) -> None:
        from msbench.models.devices import choose_device, inference

        self._protocol = protocol
        self.device = choose_device(device)
        models = {}
        with inference(self.device):
            # All are checked before any weights are fetched, and the recogniser's, the largest, come last.
            for choice in choices:
                with _naming_alternatives(choice):
                    models[choice.kind] = choice.create(
                        language, self.device, decoding=protocol.decoding, hosted=hosted
                    )
            for choice in sorted(choices, key=lambda choice: choice.kind == "asr"):
                with _naming_alternatives(choice):
                    models[choice.kind].load()
        load_detector()  # here, so that the worker threads do not race to do it
        self.asr: Recogniser | None = models.get("asr")
        self.encoder: Encoder | None = models.get("encoder")
        self.mos: MosPredictor | None = models.get("mos")
        self.models: list[Model] = list(models.values())

    def hear(self, tasks: Iterable[Task]) -> Iterator[Heard]:
        """An answer to each task, in order. A clip that cannot be scored gives its failure."""
        return (heard for (heard,) in self.hear_with([], tasks))

    def hear_with(self, others: Sequence["Listener"], tasks: Iterable[Task]) -> Iterator[tuple[Heard, ...]]:
        """This listener's answer and those of `others`, who get the same prepared audio."""
        for batch in self._batches(tasks):
            yield from zip(*(listener._hear_batch(batch) for listener in (self, *others)), strict=True)

    def _batches(self, tasks: Iterable[Task]) -> Iterator[list[_Ready | Heard]]:
        batch: list[_Ready | Heard] = []
        samples = 0
        for entry in map_ahead(self._prepare, tasks):
            batch.append(entry)
            samples += len(entry.audio.whole) if isinstance(entry, _Ready) else 0
            if len(batch) == BATCH or samples > _BATCH_SAMPLES:
                yield batch
                batch, samples = [], 0
        yield batch

    def _prepare(self, task: Task) -> _Ready | Heard:
        raw = not task.clip.prepared
        try:
            audio = prepare_samples(*task.clip.read(), raw and self._protocol.trim, raw and self._protocol.peak)
            return _Ready(task, audio)
        except ClipError as error:
            return Heard(failure=error.reason)

    def _hear_batch(self, batch: Sequence[_Ready | Heard]) -> list[Heard]:
        from msbench.models.devices import inference

        ready = {place: entry for place, entry in enumerate(batch) if isinstance(entry, _Ready)}
        to_embed = {place: entry.audio.trimmed for place, entry in ready.items() if entry.task.embed}
        to_rate = {place: entry.audio.whole for place, entry in ready.items() if entry.task.rate}
        with inference(self.device):
            transcripts = self._transcribe(ready)
            embeddings = _each(self.encoder.embed, to_embed) if self.encoder else {}
            ratings = _each(self.mos.predict, to_rate) if self.mos else {}
        return [
            entry
            if isinstance(entry, Heard)
            else Heard(
                has_speech=bool(entry.audio.speech),
                duration=len(entry.audio.whole) / RATE,
                trimmed_s=(len(entry.audio.whole) - len(entry.audio.trimmed)) / RATE,
                transcript=transcripts.get(place),
                embedding=embeddings.get(place),
                mos=ratings.get(place),
            )
            for place, entry in enumerate(batch)
        ]

    def _transcribe(self, ready: dict[int, _Ready]) -> dict[int, str]:
        if self.asr is None:
            return {}
        longest = getattr(self.asr, "window_seconds", WINDOW_SECONDS)
        longest = min(longest, self._protocol.decoding.window_seconds or longest)
        pieces = {place: windows(e.audio, longest) for place, e in ready.items() if e.task.text is not None}
        clips = [window for own in pieces.values() for window in own]
        drafts = [ready[place].task.text or "" for place, own in pieces.items() for _ in own]
        texts = iter(self.asr.transcribe(clips, drafts))
        return {place: " ".join(islice(texts, len(own))).strip() for place, own in pieces.items()}


def _each(model: Callable[[list[A]], list[B]], inputs: dict[int, A]) -> dict[int, B]:
    return dict(zip(inputs, model(list(inputs.values())), strict=True)) if inputs else {}


@contextmanager
def _naming_alternatives(choice: Choice) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise choice.error(str(error)) from error
