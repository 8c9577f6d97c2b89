"""The GE2E speaker encoder (Wan et al., 2018) with Resemble AI's weights: small, quick, and weaker than newer ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from transformers.audio_utils import mel_filter_bank

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.models.identity import file_digest
from msbench.models.interfaces import Encoder, Maker, Request
from msbench.models.tensors import read_tensors
from msbench.models.weights import explained, packaged_file
from msbench.similarity import Embedding

_FFT, _HOP, _BANDS, _WIDTH = 400, 160, 40, 256
_WINDOW_FRAMES, _WINDOW_STEP, _LEAST_FILLED = 160, 77, 0.75
_RMS = 10 ** (-30 / 20)  # the input is power, not its logarithm, so the level has to be the one of training
_WINDOWS_AT_ONCE = 128


class Ge2e:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._file = packaged_file(request.checkpoint, "resemblyzer", "pretrained.pt", extra="ge2e")
        self.id = f"ge2e@{file_digest(self._file)[:10]}"

    def load(self) -> None:
        self._lstm = nn.LSTM(_BANDS, _WIDTH, num_layers=3, batch_first=True)
        self._linear = nn.Linear(_WIDTH, _WIDTH)
        network = nn.ModuleDict({"lstm": self._lstm, "linear": self._linear})
        with explained(f"Cannot load GE2E weights from {self._file}"):
            state = read_tensors(self._file, "cpu")["model_state"]
            network.load_state_dict({name: state[name] for name in network.state_dict()})
        network.to(self._device).eval()
        bank = mel_filter_bank(_FFT // 2 + 1, _BANDS, 0, RATE / 2, RATE, norm="slaney", mel_scale="slaney")
        self._bank = torch.from_numpy(bank).float()

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        windows = [self._windows(clip) for clip in clips]
        vectors = torch.cat([self._embed_windows(batch) for batch in torch.cat(windows).split(_WINDOWS_AT_ONCE)])
        means = torch.stack([group.mean(dim=0) for group in vectors.split([len(own) for own in windows])])
        return list(nn.functional.normalize(means).numpy())

    def _embed_windows(self, windows: torch.Tensor) -> torch.Tensor:
        _, (states, _) = self._lstm(windows.to(self._device))
        return nn.functional.normalize(self._linear(states[-1]).relu()).cpu()

    def _windows(self, clip: Samples) -> torch.Tensor:
        """Overlapping 1.6 s windows of the mel spectrogram. The first always counts, later ones if filled enough."""
        last_start = max(0, int(len(clip) / _HOP - _LEAST_FILLED * _WINDOW_FRAMES))
        count = last_start // _WINDOW_STEP + 1
        length = ((count - 1) * _WINDOW_STEP + _WINDOW_FRAMES) * _HOP
        gain = _RMS / max(float(np.sqrt(np.mean(np.square(clip, dtype=np.float64)))), 1e-10)
        wave = torch.from_numpy(np.pad(clip * np.float32(gain), (0, max(0, length - len(clip)))))
        spectrum = torch.stft(
            wave, _FFT, _HOP, window=torch.hann_window(_FFT), pad_mode="constant", return_complex=True
        )
        mels = spectrum.abs().square().T @ self._bank
        return mels.unfold(0, _WINDOW_FRAMES, _WINDOW_STEP)[:count].transpose(1, 2)


make: Maker[Encoder] = Ge2e
