"""UTMOS22's strong learner (Saeki et al., 2022), from the weights that the SpeechMOS project publishes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from transformers import Wav2Vec2Model

from msbench.audio.samples import Samples
from msbench.models.fairseq import build_backbone, under
from msbench.models.identity import file_digest
from msbench.models.interfaces import Request
from msbench.models.pieces import pieces
from msbench.models.weights import explained, own_file

_FILE = "utmos22_strong_step7459_v1.pt"
_URL = f"https://github.com/tarepan/SpeechMOS/releases/download/v1.0.0/{_FILE}"


class Utmos:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._own_file = own_file(request.checkpoint, _FILE) if request.checkpoint else None

    def load(self) -> None:
        file = self._own_file or _download()
        self.id = f"utmos@{file_digest(file)[:10]}"
        with explained(f"Cannot load UTMOS from {file}"):
            weights = torch.load(file, map_location=self._device, weights_only=True)
            self._wav2vec = build_backbone(Wav2Vec2Model, under("wav2vec2.", weights))
            self._listener = torch.cat([weights["domain_emb"], weights["judge_emb"]], dim=1)
            inner, width = weights["projection.0.weight"].shape
            self._lstm = nn.LSTM(weights["blstm.weight_ih_l0"].shape[1], width // 2, bidirectional=True)
            self._rate = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, 1))
            for prefix, module in [("blstm.", self._lstm), ("projection.", self._rate)]:
                module.to(self._device).eval().load_state_dict(under(prefix, weights))

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        # One clip a pass: group norm and the LSTM take no mask, so padding would change the score.
        means = [np.mean([self._predict(piece) for piece in pieces(clip, self._device)]) for clip in clips]
        return [float(np.clip(mean, 1, 5)) for mean in means]

    def _predict(self, wave: torch.Tensor) -> float:
        frames = self._wav2vec(wave).last_hidden_state[0]
        states, _ = self._lstm(torch.cat([frames, self._listener.expand(len(frames), -1)], dim=1))
        return float(self._rate(states).mean()) * 2 + 3


def _download() -> Path:
    """Into torch.hub's folder, where those who have used SpeechMOS already have it."""
    file = Path(torch.hub.get_dir(), "checkpoints", _FILE)
    if not file.is_file():
        with explained(f"UTMOS cannot be downloaded from {_URL}"):
            file.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(_URL, str(file))
    return file
