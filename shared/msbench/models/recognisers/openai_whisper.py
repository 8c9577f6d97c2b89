"""Whisper as OpenAI's own package runs it by default: greedy, with timestamps, and sampling where that fails."""

from collections.abc import Sequence

from msbench.audio.clips import MAX_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.extras import optional_package
from msbench.models import whisper_code
from msbench.models.devices import seeded
from msbench.models.identity import file_digest
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.weights import explained, own_file, release_of

_DEFAULT_CHECKPOINT = "large-v3"


class OpenaiWhisper:
    window_seconds = MAX_SECONDS  # it moves through a long clip by its own timestamps

    def __init__(self, request: Request) -> None:
        self._package = optional_package("whisper", extra="openai-whisper")
        self._language, self._seed = whisper_code(request.language), request.decoding.seed or 0
        self._source = name = request.checkpoint or _DEFAULT_CHECKPOINT
        version = release_of(self._package)  # which fixes the digest of each named checkpoint
        if name not in self._package.available_models():
            file = own_file(name, f"{_DEFAULT_CHECKPOINT}.pt")
            self._source, name, version = str(file), file.name, f"{file_digest(file)[:10]}+{version}"
        on_gpu = request.device.startswith("cuda")
        self._device = request.device if on_gpu else "cpu"  # MPS lacks its sparse tensors
        self.precision = "float16" if on_gpu and not request.decoding.float32 else "float32"
        self.id = f"openai-whisper:{name}@{version}"

    def load(self) -> None:
        with explained(f"Cannot load {self._source} with openai-whisper"):
            self._model = self._package.load_model(self._source, device=self._device)
        known = list(self._package.tokenizer.LANGUAGES)[: self._model.num_languages]
        if self._language not in (known if self._model.is_multilingual else ["en"]):
            raise ModelError(f"{self._source} does not know {self._language}.")

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        return [self._transcribe(clip) for clip in clips]

    def _transcribe(self, clip: Samples) -> str:
        with seeded(self._seed):
            result = self._model.transcribe(clip, language=self._language, fp16=self.precision == "float16")
        return str(result["text"]).strip()


make: Maker[Recogniser] = OpenaiWhisper
