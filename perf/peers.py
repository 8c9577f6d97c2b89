"""What people would run instead, each called as its documentation shows."""

import os
import sys
import types
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import soundfile
import soxr
import torch
import transformers
from ctranslate2.converters import TransformersConverter

type Transcribe = Callable[[Sequence[Path], str], list[str]]


@cache
def _silero() -> Callable[[torch.Tensor], list[dict[str, int]]]:
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    model = silero_vad.load_silero_vad(onnx=True)
    return lambda wave: silero_vad.get_speech_timestamps(wave, model)


def prepare(path: Path) -> np.ndarray:
    wave = soxr.resample(*soundfile.read(path, dtype="float32"), 16000)
    spans = _silero()(torch.from_numpy(wave))
    wave = wave[max(0, spans[0]["start"] - 800) : spans[-1]["end"] + 800] if spans else wave
    return wave * np.float32(10 ** (-1 / 20) / np.abs(wave).max())


def in_batches(paths: Sequence[Path], size: int) -> list[Sequence[Path]]:
    return [paths[start : start + size] for start in range(0, len(paths), size)]


class Generate:
    """transformers' greedy decoding."""

    def __init__(self, checkpoint: str, device: str = "cpu", max_tokens: int = 200) -> None:
        self.processor = transformers.WhisperProcessor.from_pretrained(checkpoint)
        dtype = torch.float32 if device == "cpu" else torch.float16
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(checkpoint, dtype=dtype).to(device)
        self.device, self.max_tokens = device, max_tokens

    def features(self, paths: Sequence[Path]) -> torch.Tensor:
        waves = [prepare(path) for path in paths]
        extract = self.processor.feature_extractor
        return extract(waves, sampling_rate=16000, return_tensors="pt", device=self.device).input_features

    def texts(self, tokens: Any) -> list[str]:
        texts = self.processor.batch_decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [text.strip() for text in texts]

    def __call__(self, paths: Sequence[Path], lang: str, batch: int) -> list[str]:
        options = {"language": lang, "task": "transcribe", "max_new_tokens": self.max_tokens}
        features = (self.features(own).to(self.device, self.model.dtype) for own in in_batches(paths, batch))
        return [text for own in features for text in self.texts(self.model.generate(own, **options))]


def converted(checkpoint: str, folder: Path) -> str:
    """The same weights for CTranslate2."""
    transformers.WhisperProcessor.from_pretrained(checkpoint).save_pretrained(folder / "processor")
    TransformersConverter(checkpoint).convert(str(folder / "ct2"))
    (folder / "processor" / "tokenizer.json").rename(folder / "ct2" / "tokenizer.json")
    return str(folder / "ct2")


def faster_whisper_int8(checkpoint: str, folder: Path) -> Transcribe:
    from faster_whisper import WhisperModel

    model = WhisperModel(converted(checkpoint, folder), "cpu", compute_type="int8", cpu_threads=torch.get_num_threads())
    greedy = {"beam_size": 1, "temperature": 0, "without_timestamps": True, "no_speech_threshold": None}

    def transcribe(paths: Sequence[Path], lang: str) -> list[str]:
        # CTranslate2 decodes half of the length that it is given, so this is about 200 tokens too.
        segments = (model.transcribe(prepare(path), lang, max_new_tokens=400, **greedy)[0] for path in paths)
        return ["".join(segment.text for segment in own).strip() for own in segments]

    return transcribe


def resemblyzer() -> Callable[[Path], np.ndarray]:
    sys.modules["webrtcvad"] = types.ModuleType("webrtcvad")  # unused here, and cannot be imported
    from resemblyzer import VoiceEncoder, normalize_volume

    with patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"):  # the only way in which it can read its own file
        encoder = VoiceEncoder("cpu", verbose=False)
    return lambda path: encoder.embed_utterance(normalize_volume(prepare(path), -30).astype(np.float32))
