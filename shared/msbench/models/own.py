"""A user's own model behind the interfaces of ours. What it answers is checked before it reaches a row or the cache."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbench.audio.preparation import WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.similarity import Embedding

_METHODS = {"asr": "transcribe", "encoder": "embed", "mos": "predict"}
_SHORTEST_WINDOW = 3  # seconds: a cut falls in the window's second half, and a second before the clip's end


class Own:
    def __init__(self, kind: str, name: str, model: Any) -> None:
        self._name, self._model = name, model
        self._method: Any = getattr(model, _METHODS[kind], None)
        if isinstance(model, type):
            raise ModelError(f"{model.__name__} is a class. Pass an object of it.")
        if not callable(self._method):
            raise ModelError(f"{name} is not a model's name, and has no method {_METHODS[kind]}(clips).")
        self.precision = str(getattr(model, "precision", "float32"))
        self.window_seconds = getattr(model, "window_seconds", WINDOW_SECONDS)
        if not isinstance(self.window_seconds, int) or self.window_seconds < _SHORTEST_WINDOW:
            raise ModelError(f"The window_seconds of {name} must be a whole number, at least {_SHORTEST_WINDOW}.")
        self._width: int | None = None

    def load(self) -> None:
        load = getattr(self._model, "load", None)
        if callable(load) and _takes(load):
            load()
        own_id = getattr(self._model, "id", None)
        if not isinstance(own_id, str) or not own_id.strip() or "|" in own_id:
            raise ModelError(
                f'{self._name} needs an `id`: a string without "|" that you change whenever its results could '
                "change, since what it measures is cached under it."
            )
        self.id = f"{self._name}:{own_id}"

    def weights_digest(self) -> str:
        """A checkpoint can be overwritten under an unchanged `id`, and the cache must not miss that."""
        import torch

        digest = hashlib.sha256()
        sink: Any = SimpleNamespace(write=digest.update, flush=lambda: None)
        torch.save([tensor.data for net in self._networks() for tensor in (*net.parameters(), *net.buffers())], sink)
        return digest.hexdigest()

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        # The texts go only to a method that cannot do without them.
        texts = self._ask(clips) if _takes(self._method, clips) else self._ask(clips, list(drafts))
        for text in texts:
            if not isinstance(text, str):
                raise ModelError(f"{self._name} must give a string for each clip, not a {type(text).__name__}.")
        return texts

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        vectors = [self._numbers(answer) for answer in self._ask(clips)]
        for vector in vectors:
            self._width = self._width or vector.size
            if vector.shape != (self._width,) or not vector.any():
                raise ModelError(
                    f"{self._name} must give each clip one vector, always as long and not all zeros; "
                    f"one has the shape {vector.shape} and the norm {np.linalg.norm(vector):.3g}."
                )
        return vectors

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        scores = [self._numbers(answer) for answer in self._ask(clips)]
        for score in scores:
            if score.ndim or not 0 <= score <= 6:  # a regression overshoots a little; more is another scale
                raise ModelError(f"{self._name} must give each clip one score from 1 to 5, not {score}.")
        return [float(score.clip(1, 5)) for score in scores]

    def _networks(self) -> list[Any]:
        import torch

        parts = (self._model, *getattr(self._model, "__dict__", {}).values())
        return [part for part in parts if isinstance(part, torch.nn.Module)]

    def _ask(self, clips: Sequence[Samples], *more: Any) -> list[Any]:
        from msbench.models.devices import in_eval_mode

        if not clips:
            return []
        with in_eval_mode(*self._networks()):
            answers = self._method([clip.copy() for clip in clips], *more)  # the other models hear the same arrays
            listed = list(answers) if np.iterable(answers) and not isinstance(answers, str | dict) else None
        if listed is None or len(listed) != len(clips):
            given = f"a {type(answers).__name__}" if listed is None else len(listed)
            raise ModelError(
                f"{self._name} must give a list with an answer for each of {len(clips)} clips, not {given}."
            )
        return listed

    def _numbers(self, answer: Any) -> NDArray[np.float32]:
        try:
            # tolist() takes a tensor off any device, in any precision.
            numbers = np.array(answer.tolist() if hasattr(answer, "tolist") else answer, dtype=np.float32).squeeze()
        except TypeError, ValueError:
            raise ModelError(f"{self._name} must give numbers, not a {type(answer).__name__}.") from None
        if not np.isfinite(numbers).all():
            raise ModelError(f"{self._name} must give finite numbers for every clip, however short or quiet.")
        return numbers


def _takes(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        return bool(arguments)
    return True
