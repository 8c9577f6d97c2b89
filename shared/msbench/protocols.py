"""A protocol fixes every choice behind a number, and a signature spells the choices out."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from msbench.errors import InputError
from msbench.languages import Language

__all__ = ["DEFAULT", "PROTOCOLS", "Decoding", "Protocol", "Signature"]


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """How a recogniser is run, where that is not the usual way."""

    repetition_penalty: float | None = None  # Whisper's
    window_seconds: int | None = None  # longer clips are cut at pauses
    first_seconds: int | None = None  # the rest of a clip is not heard
    max_tokens: int | None = None  # Whisper's, for each window
    float32: bool = False  # Whisper's precision on a GPU too
    pad_silence: bool = False  # faster-whisper fills a window with silence, as it did before its release 1
    seed: int | None = None  # for a recogniser that samples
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
    def parse(cls, text: str | None) -> Decoding:
        return cls(**{name: json.loads(value) for name, value in re.findall(r"(\w+):([^,]+)", text or "")})


@dataclass(frozen=True)
class Conversion:
    """Whose resampler brings a clip to 16 kHz for each kind of model: a name in `audio.resamplers`."""

    asr: str = "soxr"
    encoder: str = "soxr"
    mos: str = "soxr"
    first_channel: bool = False  # the encoder hears that alone, and not the mean of the channels

    def __str__(self) -> str:
        own = (f"+{kind}:{name}" for kind in ("asr", "encoder", "mos") if (name := getattr(self, kind)) != "soxr")
        return "".join(own) + "+first-channel" * self.first_channel

    @classmethod
    def parse(cls, text: str) -> Conversion:
        return cls(**dict(re.findall(r"(\w+):(\w+)", text)), first_channel="first-channel" in text)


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
    passage_window: int | None = None  # seconds, for a benchmark of long texts: in fuller windows Whisper drops phrases
    conversion: Conversion = Conversion()
    reference: str = "text"  # the column that transcripts are held against, for the items that have it
    only_for: str | None = None  # the one language that it can score
    by_language: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)  # fields that differ there

    def for_language(self, language: Language) -> Protocol:
        if self.only_for not in (None, language.base):
            raise InputError(
                f"The {self.name} protocol is for {self.only_for} alone. Choose another for {language.code}."
            )
        return replace(self, by_language={}, **self.by_language.get(language.base, {}))

    def headline_for(self, language: Language) -> str:
        if self.headline == "wer_macro" and not language.spaced:
            return "cer_macro"
        return self.headline or ("wer_corpus" if language.spaced else "cer_corpus")

    @property
    def audio_steps(self) -> str:
        return "16k" + "+trim" * self.trim + "+peak" * self.peak + str(self.conversion)


DEFAULT = Protocol(
    name="default",
    trim=True,
    peak=True,
    asr=None,
    encoder="wavlm_ft",
    mos="utmos",
    missing="wrong",
    headline=None,
    passage_window=15,
)
MSBENCH_V2 = replace(
    DEFAULT,
    name="msbench-v2",
    mos=None,
    missing="skipped",
    headline="wer_corpus",
    text_rules="msbench-v2",
    percentile=True,
    passage_window=None,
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

_PARAFORMER = {"asr": "paraformer", "decoding": Decoding()}  # funasr reads a file with torchaudio's resampler
SEED_TTS = Protocol(
    name="seed-tts",
    trim=False,
    peak=False,
    asr="whisper",
    encoder="wavlm_ft",
    mos=None,
    missing="skipped",
    headline="wer_macro",
    text_rules="seed-tts",
    decoding=Decoding(first_seconds=30, max_tokens=444, float32=True),
    conversion=Conversion("scipy", "torchaudio", first_channel=True),
    by_language={"zh": {**_PARAFORMER, "conversion": Conversion("torchaudio", "torchaudio", first_channel=True)}},
)
F5_TTS = replace(
    SEED_TTS,
    name="f5-tts",
    asr="faster-whisper",
    mos="utmos",
    text_rules="f5-tts",
    decoding=Decoding(pad_silence=True),
    conversion=Conversion("ffmpeg", "torchaudio", "torchaudio", first_channel=True),
    by_language={
        "zh": {**_PARAFORMER, "conversion": Conversion("torchaudio", "torchaudio", "torchaudio", first_channel=True)}
    },
)
ZIPVOICE = Protocol(
    name="zipvoice",
    trim=False,
    peak=False,
    asr="ctc:facebook/hubert-large-ls960-ft",
    encoder="wavlm_ft",
    mos="utmos",
    missing="wrong",
    headline="wer_corpus",
    text_rules="zipvoice",
    decoding=Decoding(window_seconds=300),
    conversion=Conversion("librosa", "librosa", "librosa"),
    reference="transcript",
    only_for="en",
)
CV3 = replace(
    SEED_TTS,
    name="cv3",
    asr="openai-whisper",
    encoder="eres2net",
    mos="dnsmos_p808",
    decoding=Decoding(),
    conversion=Conversion("ffmpeg", "sox", "librosa", first_channel=True),
    by_language={"zh": {**_PARAFORMER, "conversion": Conversion("torchaudio", "sox", "librosa", first_channel=True)}},
)
PROTOCOLS = {protocol.name: protocol for protocol in [DEFAULT, MSBENCH_V2, NEPALI, SEED_TTS, F5_TTS, ZIPVOICE, CV3]}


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
    prompt_lang: str | None = None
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
    def parse(cls, text: str) -> Signature:
        values = dict(field.partition("=")[::2] for field in text.split("|"))
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})

    @property
    def named_protocol(self) -> Protocol:
        """One of a user's own stands in as the default."""
        return PROTOCOLS.get(self.protocol, DEFAULT)
