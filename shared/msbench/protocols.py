"""A protocol fixes every choice behind a number, and a signature spells the choices out."""

import json
import re
from dataclasses import dataclass, fields, replace
from typing import Literal

from msbench.errors import InputError
from msbench.languages import Language


@dataclass(frozen=True)
class Decoding:
    """How a recogniser is run, where that is not the usual way."""

    repetition_penalty: float | None = None  # Whisper's
    window_seconds: int | None = None  # longer clips are cut at pauses
    seed: int | None = None  # Scribe's
    fast: bool = False  # Whisper's approximate path
    spelt: bool = False  # Whisper may write no digit or symbol, and so spells what it hears

    def __post_init__(self) -> None:
        if self.repetition_penalty is not None and not self.repetition_penalty > 0:
            raise InputError(f"A repetition penalty must be above 0; got {self.repetition_penalty}.")
        if self.window_seconds is not None and self.window_seconds < 3:
            raise InputError(f"A window must last 3 s or more; got {self.window_seconds}.")

    def __str__(self) -> str:
        chosen = {name: value for name, value in vars(self).items() if value is not None and value is not False}
        return ",".join(f"{name}:{json.dumps(value)}" for name, value in chosen.items())

    @classmethod
    def parse(cls, text: str | None) -> "Decoding":
        return cls(**{name: json.loads(value) for name, value in re.findall(r"(\w+):([^,]+)", text or "")})


@dataclass(frozen=True)
class Protocol:
    """The engine reads its choices from here and knows no protocol by name."""

    name: str
    trim: bool  # cut the silence before and after the speech
    peak: bool  # scale the peak to -1 dBFS
    asr: str | None  # None is the pack's or the language's own recogniser
    encoder: str
    mos: str | None
    missing: Literal["wrong", "skipped"]  # how an item without an output counts
    headline: str | None  # None is corpus WER, or corpus CER for a script without spaces
    text_rules: str = "default"
    reported_sim: Literal["sim", "sim_gt"] = "sim"
    percentile: bool = False  # use the percentile bootstrap however few the speakers are
    decoding: Decoding = Decoding()

    def headline_for(self, language: Language) -> str:
        return self.headline or ("wer_corpus" if language.spaced else "cer_corpus")

    @property
    def audio_steps(self) -> str:
        return "16k" + "+trim" * self.trim + "+peak" * self.peak


DEFAULT = Protocol(
    name="default", trim=True, peak=True, asr=None, encoder="wavlm_ft", mos="utmos", missing="wrong", headline=None
)
MSBENCH_V2 = replace(
    DEFAULT,
    name="msbench-v2",
    mos=None,
    missing="skipped",
    headline="wer_corpus",
    text_rules="msbench-v2",
    percentile=True,
)
NEPALI = Protocol(
    name="nepali",
    trim=False,
    peak=False,
    asr="mms",
    encoder="ecapa",
    mos="utmos",
    missing="wrong",
    headline="cer_corpus",
    text_rules="nepali",
    reported_sim="sim_gt",
)
PROTOCOLS = {protocol.name: protocol for protocol in [DEFAULT, MSBENCH_V2, NEPALI]}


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
    decoding: str | None = None
    encoder: str | None = None
    mos: str | None = None
    precision: str | None = None
    audio: str | None = None
    text: str | None = None
    missing: str | None = None

    def __str__(self) -> str:
        return "|".join(f"{name}={value}" for name, value in vars(self).items() if value is not None)

    @classmethod
    def parse(cls, text: str) -> "Signature":
        values = dict(field.partition("=")[::2] for field in text.split("|"))
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})

    @property
    def named_protocol(self) -> Protocol:
        """One of a user's own stands in as the default."""
        return PROTOCOLS.get(self.protocol, DEFAULT)
