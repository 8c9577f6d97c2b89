"""UTMOS22's strong learner (Saeki et al., 2022), from the weights that the SpeechMOS project publishes."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from transformers import Wav2Vec2Model

from msbench.audio.samples import Samples
from msbench.models.fairseq import build_backbone, under
from msbench.models.identity import file_digest
from msbench.models.interfaces import Maker, MosPredictor, Request
from msbench.models.pieces import in_bundles, real_frames
from msbench.models.tensors import read_tensors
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
        with explained(f"Cannot load UTMOS from {file}", "" if self._own_file else "Delete it and try again."):
            weights = read_tensors(file, self._device)
            self._wav2vec = build_backbone(Wav2Vec2Model, under("wav2vec2.", weights))
            self._listener = torch.cat([weights["domain_emb"], weights["judge_emb"]], dim=1)
            inner, width = weights["projection.0.weight"].shape
            self._lstm = nn.LSTM(weights["blstm.weight_ih_l0"].shape[1], width // 2, bidirectional=True)
            self._rate = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, 1))
            for prefix, module in [("blstm.", self._lstm), ("projection.", self._rate)]:
                module.to(self._device).eval().load_state_dict(under(prefix, weights))

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        return [float(parts.mean().clamp(1, 5)) for parts in in_bundles(self._predict, clips, self._device)]

    def _predict(self, waves: list[torch.Tensor]) -> torch.Tensor:
        # The convolutions hear each wave alone: their group norm takes no mask.
        features = [self._wav2vec.feature_extractor(wave[None])[0].T for wave in waves]
        lengths = torch.tensor([len(own) for own in features])
        real = real_frames(lengths).to(self._device)
        frames, _ = self._wav2vec.feature_projection(pad_sequence(features, batch_first=True))
        frames = self._wav2vec.encoder(frames, attention_mask=real).last_hidden_state
        frames = torch.cat([frames, self._listener.expand(*real.shape, -1)], dim=2)
        states, _ = self._lstm(pack_padded_sequence(frames, lengths, batch_first=True))
        scores: torch.Tensor = self._rate(pad_packed_sequence(states, batch_first=True)[0])[..., 0]
        return (scores * real).sum(dim=1) / real.sum(dim=1) * 2 + 3


def _download() -> Path:
    """Into torch.hub's folder, where those who have used SpeechMOS already have it."""
    file = Path(torch.hub.get_dir(), "checkpoints", _FILE)
    if not file.is_file():
        with explained(f"UTMOS cannot be downloaded from {_URL}"):
            file.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(_URL, str(file))
    return file


make: Maker[MosPredictor] = Utmos
