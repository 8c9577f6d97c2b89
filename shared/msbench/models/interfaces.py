"""The three kinds of model. All take prepared audio, and give a clip the same result alone as in a batch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msbench.audio.samples import Samples
from msbench.languages import Language
from msbench.protocols import Decoding
from msbench.similarity import Embedding


@dataclass(frozen=True)
class Request:
    """What a model is made from."""

    checkpoint: str | None
    language: Language
    device: str
    decoding: Decoding = field(default_factory=Decoding)
    hosted: Mapping[str, Any] = field(default_factory=dict)  # `workers` and `timeout`, for a model behind an API


class Model(Protocol):
    """Making one is quick and raises `ModelError` for whatever can be known without the weights."""

    id: str  # name, checkpoint and revision: it changes whenever the results could. Known once loaded
    precision: str

    def load(self) -> None:
        """Fetch and read the weights."""


type Maker[M: Model] = Callable[[Request], M]  # what each model's module offers as `make`


class Recogniser(Model, Protocol):
    window_seconds: int  # no clip that it is given lasts longer

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        """A draft guesses what a clip says: it may save time, never change the result."""


class Encoder(Model, Protocol):
    def embed(self, clips: Sequence[Samples]) -> list[Embedding]: ...


class MosPredictor(Model, Protocol):
    def predict(self, clips: Sequence[Samples]) -> list[float]: ...


class OwnModel(Protocol):
    """A user's object: an id, and one of `transcribe(clips)`, `embed(clips)` and `predict(clips)`."""

    @property
    def id(self) -> str: ...
