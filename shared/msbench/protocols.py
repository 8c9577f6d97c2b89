"""A protocol fixes every choice behind a number, and a signature spells the choices out."""

from dataclasses import dataclass, fields
from typing import Literal

from msbench.errors import InputError
from msbench.languages import Language


@dataclass(frozen=True)
class Protocol:
    """The engine reads its choices from here and knows no protocol by name."""

    name: str
    trim: bool  # cut the silence before and after the speech
    peak: bool  # scale the peak to -1 dBFS
    asr: str | None  # None is the language's own recogniser
    encoder: str
    mos: str | None
    missing: Literal["wrong", "skipped"]  # how an item without an output counts
    headline: str | None  # None is corpus WER, or corpus CER for a script without spaces

    def headline_for(self, language: Language) -> str:
        return self.headline or ("wer_corpus" if language.spaced else "cer_corpus")

    @property
    def audio_steps(self) -> str:
        return "16k" + "+trim" * self.trim + "+peak" * self.peak


DEFAULT = Protocol(
    name="default", trim=True, peak=True, asr=None, encoder="wavlm_ft", mos="utmos", missing="wrong", headline=None
)
PROTOCOLS = {protocol.name: protocol for protocol in [DEFAULT]}


def get_protocol(protocol: str | Protocol) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol {protocol!r}. Choose from: {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[protocol]


@dataclass(frozen=True)
class Signature:
    """Everything that moves a number. What played no part is None and is left out of the string."""

    protocol: str
    lang: str | None = None
    benchmark: str | None = None
    split: str | None = None
    track: str | None = None
    items: str | None = None
    asr: str | None = None
    encoder: str | None = None
    mos: str | None = None
    precision: str | None = None
    audio: str | None = None
    text: int | None = None
    missing: str | None = None

    def __str__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return "|".join(f"{name}={value}" for name, value in values.items() if value is not None)
