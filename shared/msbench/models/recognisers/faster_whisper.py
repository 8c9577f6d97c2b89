"""Whisper as the faster-whisper package runs it by default: five beams, timestamps, and sampling where that fails."""

from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import numpy as np

from msbench.audio.clips import MAX_SECONDS
from msbench.audio.preparation import RATE, WINDOW_SECONDS
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.extras import optional_package
from msbench.models import whisper_code
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.weights import Checkpoint, explained, release_of

_DEFAULT_CHECKPOINT = "Systran/faster-whisper-large-v3"
_BEAMS = 5
_HOP = RATE // 100


class FasterWhisper:
    window_seconds = MAX_SECONDS  # it moves through a long clip by its own timestamps

    def __init__(self, request: Request) -> None:
        self._package = optional_package("faster_whisper", extra="faster-whisper")
        self._language, self._seed = whisper_code(request.language), request.decoding.seed or 0
        self._checkpoint = Checkpoint.find(request.checkpoint or _DEFAULT_CHECKPOINT)
        self._pad_silence = request.decoding.pad_silence
        kind, _, index = request.device.partition(":")
        self._where = {"device": "cuda", "device_index": int(index or 0)} if kind == "cuda" else {"device": "cpu"}
        self.precision = "float16" if kind == "cuda" and not request.decoding.float32 else "float32"
        self.id = f"faster-whisper:{self._checkpoint.id}+{release_of(self._package)}"

    def load(self) -> None:
        import ctranslate2

        source, revision, offline = self._checkpoint.source, self._checkpoint.revision, self._checkpoint.offline
        ctranslate2.set_random_seed(self._seed)
        with explained(f"Cannot load {source} as a CTranslate2 checkpoint", self._checkpoint.cure):
            self._model = self._package.WhisperModel(
                source, revision=revision, local_files_only=offline, compute_type=self.precision, **self._where
            )
        if self._language not in self._model.supported_languages:
            raise ModelError(f"{source} does not know {self._language}.")

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        return [self._padded_with_silence(clip) if self._pad_silence else self._text(clip) for clip in clips]

    def _text(self, clip: Samples, **options: Any) -> str:
        segments, _ = self._model.transcribe(clip, language=self._language, beam_size=_BEAMS, **options)
        return " ".join(segment.text.strip() for segment in segments)

    def _padded_with_silence(self, clip: Samples) -> str:
        """The package fills a window's spectrum with zeros, and has no option for this. No real frame is all zeros."""
        padded, frames = np.pad(clip, (0, WINDOW_SECONDS * RATE)), len(clip) // _HOP
        silence, encode = self._model.feature_extractor(padded)[:, frames:], self._model.encode

        def encode_refilled(window: Samples) -> Any:
            filled = np.flatnonzero(window.any(axis=0)).max(initial=-1) + 1
            return encode(np.hstack([window[:, :filled], silence[:, : window.shape[1] - filled]]))

        with patch.object(self._model, "encode", encode_refilled):
            return self._text(padded, clip_timestamps=[0, frames * _HOP / RATE])


make: Maker[Recogniser] = FasterWhisper
