"""Sber's GigaAM: a Conformer with a CTC head over characters.

Only the weights and the settings are read. The repository's own code is never run, nor are the classes that its
config.json names for hydra to call.
"""

import json
from collections.abc import Sequence
from itertools import groupby

import torch
from torch.nn import functional

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models.fairseq import under
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.tensors import read_tensors
from msbench.models.weights import Checkpoint, explained

_REPOSITORY, _COMMIT = "ai-sage/GigaAM-Multilingual", "2f8a57144e6ec3adfd32fe0484d9ea9913305bc8"  # its branch `ctc`
_LANGUAGES = ("en", "kk", "ky", "ru", "uz")
_ARCHITECTURE = {
    "subsampling": "conv1d",
    "subsampling_factor": 4,
    "self_attention_model": "rotary",
    "conv_norm_type": "layer_norm",
}
_FULL_SCALE = 2**15


class Gigaam:
    precision = "float32"
    window_seconds = 25  # its makers' code refuses more

    def __init__(self, request: Request) -> None:
        self._device = request.device
        source = request.checkpoint or _REPOSITORY
        if source == _REPOSITORY and not request.language.pick(_LANGUAGES):
            raise ModelError(f"GigaAM does not know {request.language.code}, only {', '.join(_LANGUAGES)}.")
        self._checkpoint = Checkpoint.find(source, _COMMIT if source == _REPOSITORY else None)
        with explained(f"{source} does not have the config.json of a GigaAM recogniser"):
            settings = json.loads(self._checkpoint.file("config.json").read_bytes())["cfg"]["model"]["cfg"]
            self._framing, self._encoder = settings["preprocessor"], settings["encoder"]
            self._letters = settings["decoding"].get("vocabulary")
        if settings.get("model_class") != "ctc" or not self._letters or _ARCHITECTURE.items() - self._encoder.items():
            raise ModelError(f"{source} is another kind of GigaAM than {_REPOSITORY}'s CTC models over characters.")
        self.id = f"gigaam:{self._checkpoint.id}"

    def load(self) -> None:
        file = self._checkpoint.file("pytorch_model.bin")
        with explained(f"Cannot load GigaAM from {file}", self._checkpoint.cure):
            stored = under("model.", read_tensors(file, self._device))
            self._weights = {name: tensor.float() for name, tensor in stored.items()}
            # A pass over silence finds any weight that is missing or misshapen now, not in the middle of a run.
            n_classes = self._logits(torch.zeros(RATE // 10, device=self._device)).shape[1]
        if n_classes != len(self._letters) + 1:
            raise ModelError(f"{file} does not fit the vocabulary in the config.json beside it.")

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        return [self._transcribe(clip) for clip in clips]

    def _transcribe(self, clip: Samples) -> str:
        # GigaAM's own code hears 16-bit samples, and their noise is what fills an empty band.
        steps = (torch.tensor(clip, device=self._device) * _FULL_SCALE).round().clamp(-_FULL_SCALE, _FULL_SCALE - 1)
        frames = self._logits(steps / _FULL_SCALE).argmax(dim=1).tolist()
        blank = len(self._letters)
        return " ".join("".join(self._letters[index] for index, _ in groupby(frames) if index != blank).split())

    def _logits(self, wave: torch.Tensor) -> torch.Tensor:
        """A row for every 40 ms."""
        frames = self._log_mels(wave)
        for name in ("encoder.pre_encode.conv.0", "encoder.pre_encode.conv.2"):
            frames = self._convolve(frames, name, stride=2).relu()
        for layer in (f"encoder.layers.{index}" for index in range(self._encoder["n_layers"])):
            frames = frames + self._feed(frames, layer, "feed_forward1") / 2
            frames = frames + self._attend(self._norm(frames, f"{layer}.norm_self_att"), f"{layer}.self_attn")
            frames = frames + self._mix_neighbours(self._norm(frames, f"{layer}.norm_conv"), f"{layer}.conv")
            frames = self._norm(frames + self._feed(frames, layer, "feed_forward2") / 2, f"{layer}.norm_out")
        return self._convolve(frames, "head.decoder_layers.0")

    def _log_mels(self, wave: torch.Tensor) -> torch.Tensor:
        window = self._weights["preprocessor.featurizer.0.spectrogram.window"]
        bank = self._weights["preprocessor.featurizer.0.mel_scale.fb"]
        n_fft, hop, centred = (self._framing[name] for name in ("n_fft", "hop_length", "center"))
        spectrum = torch.stft(wave, n_fft, hop, len(window), window, center=centred, return_complex=True)
        return (spectrum.abs().square().T @ bank).clamp(1e-9, 1e9).log()

    def _feed(self, frames: torch.Tensor, layer: str, name: str) -> torch.Tensor:
        inner = self._linear(self._norm(frames, f"{layer}.norm_{name}"), f"{layer}.{name}.linear1")
        return self._linear(functional.silu(inner), f"{layer}.{name}.linear2")

    def _attend(self, frames: torch.Tensor, name: str) -> torch.Tensor:
        """Unusually, the rotary positions are applied before the projections."""
        by_head = (self._encoder["n_heads"], -1)
        real, imaginary = frames.unflatten(1, by_head).chunk(2, dim=2)
        n_frames, _, n_pairs = real.shape
        speeds = self._encoder["pos_emb_max_len"] ** -(torch.arange(n_pairs, device=self._device) / n_pairs)
        angles = torch.arange(n_frames, device=self._device)[:, None, None] * speeds
        cos, sin = angles.cos(), angles.sin()
        turned = torch.cat([real * cos - imaginary * sin, imaginary * cos + real * sin], dim=2).flatten(1)
        queries, keys, values = (
            self._linear(source, f"{name}.linear_{role}").unflatten(1, by_head).transpose(0, 1)[None]
            for role, source in [("q", turned), ("k", turned), ("v", frames)]
        )
        mixed = functional.scaled_dot_product_attention(queries, keys, values)[0]
        return self._linear(mixed.transpose(0, 1).flatten(1), f"{name}.linear_out")

    def _mix_neighbours(self, frames: torch.Tensor, name: str) -> torch.Tensor:
        gated = functional.glu(self._convolve(frames, f"{name}.pointwise_conv1"))
        mixed = self._norm(self._convolve(gated, f"{name}.depthwise_conv"), f"{name}.batch_norm")  # a layer norm
        return self._convolve(functional.silu(mixed), f"{name}.pointwise_conv2")

    def _convolve(self, frames: torch.Tensor, name: str, stride: int = 1) -> torch.Tensor:
        kernel, bias = self._get(name)
        _, channels_seen, length = kernel.shape
        return functional.conv1d(frames.T, kernel, bias, stride, length // 2, groups=frames.shape[1] // channels_seen).T

    def _linear(self, frames: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(frames, *self._get(name))

    def _norm(self, frames: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(frames, frames.shape[1:], *self._get(name))

    def _get(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


make: Maker[Recogniser] = Gigaam
