"""WavLM-large fine-tuned for speaker verification with an ECAPA-TDNN head (Chen et al., 2022)."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import WavLMModel

from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.models.fairseq import build_backbone, under
from msbench.models.hub import download
from msbench.models.identity import file_digest
from msbench.models.interfaces import Encoder, Maker, Request
from msbench.models.pieces import in_bundles, mean_direction, real_frames
from msbench.models.tensors import read_tensors
from msbench.models.weights import explained, own_file
from msbench.similarity import Embedding

# Microsoft publishes the file on Google Drive only. This is a third party's copy, so its digest is checked.
_MIRROR, _FILE = "bezzam/wavlm_large_finetune_seed_tts_eval", "wavlm_large_finetune.pth"
_SHA256 = "51f07e3b94d9e0262a6a675ef5a087be3dd09e8c62e9d886827f44f82fe7f94b"
_BACKBONE = "feature_extract.model."
_DILATIONS = {"layer2": 2, "layer3": 3, "layer4": 4}


class WavlmFt:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._own_file = own_file(request.checkpoint, _FILE) if request.checkpoint else None

    def load(self) -> None:
        file = self._own_file or download(_MIRROR, _FILE)
        digest = file_digest(file)
        if self._own_file is None and digest != _SHA256:
            stored = file.resolve()  # the cache would make the link to it again
            raise ModelError(f"{stored} is not Microsoft's {_FILE}: its SHA-256 is {digest}. Delete it and try again.")
        self.id = f"wavlm_ft@{digest[:10]}"
        with explained(f"Cannot load wavlm_ft from {file}"):
            weights = read_tensors(file, self._device)["model"]
            backbone = under(_BACKBONE, weights)
            self._wavlm = build_backbone(
                WavLMModel,
                backbone,
                num_attention_heads=backbone["encoder.layers.0.self_attn.grep_a"].numel(),
                feat_extract_norm="layer",
                do_stable_layer_norm=True,
            )
            self._head = {name: tensor for name, tensor in weights.items() if not name.startswith(_BACKBONE)}

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        return [mean_direction(parts) for parts in in_bundles(self._embed, clips, self._device)]

    def _embed(self, waves: list[torch.Tensor]) -> torch.Tensor:
        lengths = torch.tensor([len(wave) for wave in waves], device=self._device)
        padded = pad_sequence([functional.layer_norm(wave, wave.shape) for wave in waves], batch_first=True)
        mask = real_frames(lengths).long() if len(waves) > 1 else None
        with warnings.catch_warnings():  # torch objects to the types of the masks that transformers gives it
            warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
            output = self._wavlm(padded, attention_mask=mask, output_hidden_states=True)
        real = real_frames(self._wavlm._get_feat_extract_output_lengths(lengths))[:, None]
        # Some releases of transformers record the last state before the final layer norm.
        states = torch.stack([*output.hidden_states[:-1], output.last_hidden_state])
        mixed = torch.einsum("l,lbtc->bct", self._head["feature_weight"].softmax(dim=0), states)
        centred = mixed - _mean(mixed, real)
        frames = self._unit(centred * (_mean(centred**2, real) + 1e-5).rsqrt(), real, "layer1.conv", "layer1.bn")
        blocks = []
        for name, dilation in _DILATIONS.items():
            frames = frames + self._block(frames, real, name, dilation)
            blocks.append(frames)
        frames = self._convolve(torch.cat(blocks, dim=1), "conv").relu()
        scores = self._convolve(self._convolve(frames, "pooling.linear1").tanh(), "pooling.linear2")
        attention = scores.masked_fill(~real, -torch.inf).softmax(dim=2)
        mean, mean_square = ((attention * frames**power).sum(dim=2) for power in (1, 2))
        spread = (mean_square - mean**2).clamp(min=1e-9).sqrt()
        return self._linear(self._standardise(torch.cat([mean, spread], dim=1), "bn"), "linear")

    def _block(self, frames: torch.Tensor, real: torch.Tensor, name: str, dilation: int) -> torch.Tensor:
        """Seven groups of channels in a chain, an eighth that passes by, and a gate on the result."""
        first, chain, last = f"{name}.Conv1dReluBn1", f"{name}.Res2Conv1dReluBn", f"{name}.Conv1dReluBn2"
        *chained, bypass = self._unit(frames, real, f"{first}.conv", f"{first}.bn").chunk(8, dim=1)
        for index, group in enumerate(chained):
            fed = group + chained[index - 1] if index else group
            chained[index] = self._unit(fed, real, f"{chain}.convs.{index}", f"{chain}.bns.{index}", dilation)
        frames = self._unit(torch.cat([*chained, bypass], dim=1), real, f"{last}.conv", f"{last}.bn")
        squeezed = self._linear(_mean(frames, real)[..., 0], f"{name}.SE_Connect.linear1").relu()
        return frames * self._linear(squeezed, f"{name}.SE_Connect.linear2").sigmoid()[..., None]

    def _unit(
        self, frames: torch.Tensor, real: torch.Tensor, convolution: str, norm: str, dilation: int = 1
    ) -> torch.Tensor:
        """Past a clip's end the convolution must see zeros, as it would if the clip were alone."""
        return self._standardise(self._convolve(frames * real, convolution, dilation).relu(), norm)

    def _convolve(self, frames: torch.Tensor, name: str, dilation: int = 1) -> torch.Tensor:
        kernel, bias = self._get(name, "weight", "bias")
        return functional.conv1d(frames, kernel, bias, padding="same", dilation=dilation)

    def _linear(self, vector: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(vector, *self._get(name, "weight", "bias"))

    def _standardise(self, values: torch.Tensor, name: str) -> torch.Tensor:
        return functional.batch_norm(values, *self._get(name, "running_mean", "running_var", "weight", "bias"))

    def _get(self, name: str, *parts: str) -> Any:
        return [self._head[f"{name}.{part}"] for part in parts]


def _mean(frames: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    return (frames * real).sum(dim=2, keepdim=True) / real.sum(dim=2, keepdim=True)


make: Maker[Encoder] = WavlmFt
