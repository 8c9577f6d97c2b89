"""Models that are loaded when they are needed, and can be let go of in between."""

import gc
import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from msbench import __version__
from msbench.errors import ModelError
from msbench.files import user_path
from msbench.languages import Language
from msbench.models import Choice, identity
from msbench.models.interfaces import Model
from msbench.models.own import Own


class Held[M: Model]:
    """Stands for a model, whose `id` and `precision` may be known before it is loaded."""

    id = precision = weights = ""  # the last only where `id` does not follow from them

    def __init__(self, choice: Choice, language: Language, device: str | None, options: dict[str, Any]) -> None:
        self.choice, self._language, self._asked_device, self._options = choice, language, device, options
        self._model: M | None = None
        self._sources: list[Any] = []
        self._at_once = sys.maxsize

    @property
    def model(self) -> M:
        """Loads it, if it is not loaded."""
        return self._model or self.load(self.create())

    @cached_property
    def device(self) -> str:
        from msbench.models.devices import choose_device

        return choose_device(self._asked_device)

    def create(self) -> M:
        with self._preparing():
            made: M = self.choice.create(self._language, self.device, **self._options)
        return made

    def load(self, model: M) -> M:
        with self._preparing():
            model.load()
        if self.id and (self.id, self.precision) != (model.id, model.precision):
            was, now = f"{self.id} in {self.precision}", f"{model.id} in {model.precision}"
            identity.remember(self._key, (model.id, model.precision), self._sources)
            raise ModelError(f"The model was {was}, and is now {now}. Start again, so that no result mixes the two.")
        self.id, self.precision, self._model = model.id, model.precision, model
        self.weights = model.weights_digest() if isinstance(model, Own) else ""
        return model

    def recall(self) -> bool:
        """Whether it is known without being loaded. Only msbench's own models tell what they are made from."""
        known = self.choice.is_built_in and identity.recall(self._key)
        if known:
            self.id, self.precision = known
        return bool(known)

    def remember(self) -> None:
        identity.remember(self._key, (self.id, self.precision), self._sources)

    def release(self) -> None:
        """A user's own object stays as it is."""
        if self._model is not None and not self.choice.own:
            from msbench.models.devices import free_memory

            self._model = None
            gc.collect()
            free_memory(self.device)

    def run[A, B](self, call: Callable[[Sequence[A]], list[B]], inputs: Sequence[A]) -> list[B]:
        """`call` on all the inputs, in smaller and smaller batches if the device runs out of memory."""
        answers: list[B] = []
        while len(answers) < len(inputs):
            from msbench.models.devices import free_memory, inference

            batch = inputs[len(answers) :][: self._at_once]
            try:
                with inference(self.device, self.choice.is_built_in):
                    answers += call(batch)
                continue
            except RuntimeError as error:
                if "out of memory" not in str(error):  # CUDA has a class for this, and MPS has none
                    raise
            free_memory(self.device)  # out here, where the traceback no longer holds the tensors
            if len(batch) == 1:
                raise ModelError(
                    f"{self.id} has no room for even one clip on {self.device}. Free some, or use the CPU."
                )
            self._at_once = len(batch) // 2
        return answers

    @property
    def _key(self) -> str:
        checkpoint = user_path(self.choice.checkpoint or "?")
        source = checkpoint.resolve() if checkpoint.exists() else self.choice.checkpoint
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")  # with the machine, it decides the device and the precision
        where = [platform.node(), sys.prefix, visible, self._asked_device]
        return f"{__version__}|identity|{self.choice.kind}|{self.choice.name}|{source}|{self._language.code}|{where}"

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        from msbench.models.devices import inference

        try:
            with inference(self.device, self.choice.is_built_in), identity.noting(self._sources):
                yield
        except ModelError as error:
            raise self.choice.error(str(error)) from error


def load_all(models: Sequence[Held[Any]], lazily: bool) -> None:
    """All are checked before any weights are fetched, and the recogniser's, the largest, come last."""
    unknown = [model for model in models if not (lazily and model.recall())]
    unknown.sort(key=lambda model: model.choice.kind == "asr")
    for model, made in [(model, model.create()) for model in unknown]:
        model.load(made)
        if lazily:
            model.remember()
