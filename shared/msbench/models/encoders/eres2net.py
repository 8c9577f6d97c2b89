"""ERes2Net (Chen et al., 2023): a Res2Net that fuses its scales by attention. The weights are 3D-Speaker's."""

from collections.abc import Sequence
from itertools import count, takewhile

import torch
from torch.nn import functional
from transformers.audio_utils import mel_filter_bank

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.extras import optional_package
from msbench.models.identity import file_digest
from msbench.models.interfaces import Encoder, Maker, Request
from msbench.models.pieces import mean_embedding
from msbench.models.tensors import read_tensors
from msbench.models.weights import explained, modelscope_folder, own_file
from msbench.similarity import Embedding

_REPOSITORY, _REVISION, _FILE = "damo/speech_eres2net_sv_en_voxceleb_16k", "v1.0.2", "pretrained_eres2net.ckpt"
_FRAME, _HOP, _FFT, _BANDS = 400, 160, 512, 80
_SHORTEST = _FRAME + 8 * _HOP  # three halvings must leave two frames, or there is no spread
_CEILING = 20  # of the activations inside a block


class Eres2net:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._own_file = own_file(request.checkpoint, _FILE) if request.checkpoint else None
        if self._own_file is None:
            optional_package("modelscope", extra="eres2net")

    def load(self) -> None:
        file = self._own_file or modelscope_folder(_REPOSITORY, "eres2net", _REVISION)[0] / _FILE
        bands = mel_filter_bank(
            _FFT // 2 + 1, _BANDS, 20, RATE // 2, RATE, None, "kaldi", triangularize_in_mel_space=True
        )
        self._bands = torch.tensor(bands, dtype=torch.float32, device=self._device)
        self._window = torch.hann_window(_FRAME, periodic=False, device=self._device) ** 0.85
        with explained(f"Cannot load eres2net from {file}"):
            self.id = f"eres2net@{file_digest(file)[:10]}"
            self._weights = read_tensors(file, self._device)
            self._embed(torch.zeros(1, _SHORTEST, device=self._device))  # another network's weights fail here

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        # One clip a pass: the pooling takes no mask.
        return [mean_embedding(self._embed, clip, self._device) for clip in clips]

    def _embed(self, wave: torch.Tensor) -> torch.Tensor:
        state = self._layer(self._filterbank(wave).T[None, None], "conv1", "bn1").relu()
        fused = state = self._stage(state, "layer1", stride=1)
        for depth, fusion in enumerate(("12", "123", "1234"), 1):
            state = self._stage(state, f"layer{depth + 1}", stride=2)
            fused = self._fuse(state, self._convolve(fused, f"layer{depth}_downsample", 2), f"fuse_mode{fusion}")
        pooled = torch.cat([fused.mean(dim=3).flatten(1), (fused.var(dim=3) + 1e-8).sqrt().flatten(1)], dim=1)
        return functional.linear(pooled, self._weights["seg_1.weight"], self._weights["seg_1.bias"])

    def _filterbank(self, wave: torch.Tensor) -> torch.Tensor:
        """Kaldi's, without dither, less each band's mean."""
        frames = functional.pad(wave[0], (0, max(0, _SHORTEST - wave.shape[1]))).unfold(0, _FRAME, _HOP)
        frames = frames - frames.mean(dim=1, keepdim=True)
        frames = frames - 0.97 * torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
        power = torch.fft.rfft(frames * self._window, _FFT).abs().square()
        energies: torch.Tensor = (power @ self._bands).clamp(min=torch.finfo(torch.float32).eps).log()
        return energies - energies.mean(dim=0)

    def _stage(self, state: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        for index in takewhile(lambda index: f"{name}.{index}.conv1.weight" in self._weights, count()):
            state = self._block(state, f"{name}.{index}", 1 if index else stride)
        return state

    def _block(self, state: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        """Two halves of the channels, of which the second also sees what became of the first."""

        def unit(fed: torch.Tensor, convolution: str, norm: str, stride: int = 1) -> torch.Tensor:
            return self._layer(fed, f"{name}.{convolution}", f"{name}.{norm}", stride).clamp(0, _CEILING)

        first, second = unit(state, "conv1", "bn1", stride).chunk(2, dim=1)
        first = unit(first, "convs.0", "bns.0")
        fuses = f"{name}.fuse_models.0.local_att.0.weight" in self._weights
        second = unit(
            self._fuse(first, second, f"{name}.fuse_models.0") if fuses else first + second, "convs.1", "bns.1"
        )
        if f"{name}.shortcut.0.weight" in self._weights:
            state = self._layer(state, f"{name}.shortcut.0", f"{name}.shortcut.1", stride)
        return (state + self._layer(torch.cat([first, second], dim=1), f"{name}.conv3", f"{name}.bn3")).clamp(
            0, _CEILING
        )

    def _fuse(self, one: torch.Tensor, other: torch.Tensor, name: str) -> torch.Tensor:
        inner = self._layer(torch.cat([one, other], dim=1), f"{name}.local_att.0", f"{name}.local_att.1")
        lean = self._layer(functional.silu(inner), f"{name}.local_att.3", f"{name}.local_att.4").tanh()
        return one * (1 + lean) + other * (1 - lean)

    def _layer(self, state: torch.Tensor, convolution: str, norm: str, stride: int = 1) -> torch.Tensor:
        moments = (self._weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(self._convolve(state, convolution, stride), *moments)

    def _convolve(self, state: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        kernel = self._weights[f"{name}.weight"]
        return functional.conv2d(state, kernel, self._weights.get(f"{name}.bias"), stride, kernel.shape[-1] // 2)


make: Maker[Encoder] = Eres2net
