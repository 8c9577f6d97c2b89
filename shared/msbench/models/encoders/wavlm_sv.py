"""WavLM Base+ with an x-vector head (Chen et al., 2022), or any other transformers x-vector checkpoint."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForAudioXVector
from transformers.models.auto.modeling_auto import MODEL_FOR_AUDIO_XVECTOR_MAPPING_NAMES

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models.interfaces import Encoder, Maker, Request
from msbench.models.pieces import mean_embedding
from msbench.models.weights import Checkpoint
from msbench.similarity import Embedding

_DEFAULT_CHECKPOINT = "microsoft/wavlm-base-plus-sv"


class WavlmSv:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._checkpoint = Checkpoint.find(request.checkpoint or _DEFAULT_CHECKPOINT)
        config = self._checkpoint.read(AutoConfig)
        if config.model_type not in MODEL_FOR_AUDIO_XVECTOR_MAPPING_NAMES or not hasattr(config, "conv_kernel"):
            raise ModelError(f"{self._checkpoint.source} is a {config.model_type} model, not an x-vector on waves.")
        self._features = self._checkpoint.read_features()
        self._shortest = _samples_for_two_frames(config)
        self.id = f"wavlm_sv:{self._checkpoint.id}"

    def load(self) -> None:
        self._network = self._checkpoint.read_network(AutoModelForAudioXVector, self._device, self.precision)

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        # One clip a pass: padding changes the embedding even with a mask.
        repeated = (np.resize(clip, max(len(clip), self._shortest)) for clip in clips)
        return [mean_embedding(self._embed, clip, "cpu") for clip in repeated]

    def _embed(self, wave: torch.Tensor) -> torch.Tensor:
        values = self._features(wave.numpy(), sampling_rate=RATE, return_tensors="pt").input_values
        vectors: torch.Tensor = self._network(values.to(self._device)).embeddings
        return vectors


def _samples_for_two_frames(config: Any) -> int:
    """The head takes a standard deviation over its frames, which with fewer is NaN."""
    length = 2 + sum((kernel - 1) * step for kernel, step in zip(config.tdnn_kernel, config.tdnn_dilation, strict=True))
    for kernel, stride in zip(reversed(config.conv_kernel), reversed(config.conv_stride), strict=True):
        length = (length - 1) * stride + kernel
    return int(length)


make: Maker[Encoder] = WavlmSv
