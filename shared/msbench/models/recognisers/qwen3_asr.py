"""Qwen3-ASR (Alibaba, 2026) through transformers: greedy, language forced."""

from collections.abc import Sequence

from transformers import AutoConfig, AutoProcessor, Qwen3ASRForConditionalGeneration
from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME

from msbench.audio.preparation import WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.weights import Checkpoint

_DEFAULT_CHECKPOINT = "Qwen/Qwen3-ASR-1.7B-hf"
_MAX_NEW_TOKENS = 512


class Qwen3Asr:
    window_seconds = WINDOW_SECONDS

    def __init__(self, request: Request) -> None:
        self._language = request.language.pick(list(LANGUAGE_CODE_TO_NAME))
        if self._language is None:
            raise ModelError(f"Qwen3-ASR does not know {request.language.code}.")
        self._checkpoint = Checkpoint.find(request.checkpoint or _DEFAULT_CHECKPOINT)
        if (kind := self._checkpoint.read(AutoConfig).model_type) != "qwen3_asr":
            raise ModelError(f"{self._checkpoint.source} is a {kind} model, not Qwen3-ASR.")
        self._processor = self._checkpoint.read(AutoProcessor)
        self._device, self._max_tokens = request.device, request.decoding.max_tokens or _MAX_NEW_TOKENS
        self.precision = "float32" if request.device == "cpu" or request.decoding.float32 else "bfloat16"
        self.id = f"qwen3-asr:{self._checkpoint.id}"

    def load(self) -> None:
        self._network = self._checkpoint.read_network(Qwen3ASRForConditionalGeneration, self._device, self.precision)

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        return [self._transcribe(clip) for clip in clips]

    def _transcribe(self, clip: Samples) -> str:
        inputs = self._processor.apply_transcription_request(clip, language=self._language)
        inputs = inputs.to(self._device, self._network.dtype)
        tokens = self._network.generate(**inputs, do_sample=False, max_new_tokens=self._max_tokens)
        written = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(written, return_format="transcription_only")).strip()


make: Maker[Recogniser] = Qwen3Asr
