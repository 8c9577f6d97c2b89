"""The models by name. Each lives in one file, which is imported only when it is asked for."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from msbench.errors import ModelError
from msbench.languages import Language
from msbench.models.interfaces import Request

Kind = Literal["asr", "encoder", "mos"]

_CLASSES: dict[Kind, dict[str, str]] = {
    "asr": {"whisper": "recognisers.whisper:Whisper", "ctc": "recognisers.ctc:Ctc"},
    "encoder": {
        "wavlm_ft": "encoders.wavlm_ft:WavlmFt",
        "wavlm_sv": "encoders.wavlm_sv:WavlmSv",
        "ecapa": "encoders.ecapa:Ecapa",
        "ge2e": "encoders.ge2e:Ge2e",
    },
    "mos": {"utmos": "mos.utmos:Utmos", "dnsmos": "mos.dnsmos:Dnsmos"},
}
_ALTERNATIVES: dict[Kind, str] = {
    "asr": "whisper, whisper:CHECKPOINT (such as whisper:openai/whisper-small), ctc:CHECKPOINT",
    "encoder": "wavlm_ft, wavlm_ft:FILE, wavlm_sv, ecapa, ge2e",
    "mos": "utmos, utmos:FILE, dnsmos",
}


@dataclass(frozen=True)
class Choice:
    """A model as the user named it: `name` or `name:checkpoint`."""

    kind: Kind
    name: str
    checkpoint: str | None

    @classmethod
    def parse(cls, kind: Kind, spec: str | None) -> "Choice | None":
        name, _, checkpoint = str(spec).strip().partition(":")
        if name.lower() == "none":
            return None
        choice = cls(kind, name.lower(), checkpoint or None)
        if choice.name not in _CLASSES[kind]:
            raise choice.error(f"msbench has no {kind} model called {name!r}.")
        return choice

    def create(self, language: Language, device: str) -> Any:
        """The model, checked but without its weights."""
        module, _, name = _CLASSES[self.kind][self.name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), name)(Request(self.checkpoint, language, device))

    def error(self, cause: str) -> ModelError:
        return ModelError(f"{cause} For --{self.kind}, choose from: {_ALTERNATIVES[self.kind]}, or none to skip it.")
