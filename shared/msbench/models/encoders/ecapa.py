"""SpeechBrain's ECAPA-TDNN (Desplanques et al., 2020), trained on VoxCeleb.

Only the weights are read. SpeechBrain's own loader builds the model from hyperparams.yaml, which can call any function.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import torch

from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.extras import missing_extra
from msbench.files import user_path
from msbench.models.hub import cure_for_damage
from msbench.models.identity import file_digest, hub_file
from msbench.models.interfaces import Encoder, Maker, Request
from msbench.models.pieces import mean_embedding
from msbench.models.tensors import read_tensors
from msbench.models.weights import explained, own_file
from msbench.similarity import Embedding

_REPOSITORY, _COMMIT = "speechbrain/spkrec-ecapa-voxceleb", "0f99f2d0ebe89ac095bcc5903c4dd8f72b367286"
_FILE = "embedding_model.ckpt"
_QUIRKS = "SB_DISABLE_QUIRKS"


class Ecapa:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._source = request.checkpoint or _REPOSITORY
        self._own_file = own_file(self._source, _FILE) if user_path(self._source).exists() else None
        try:
            _import_speechbrain()
        except (ImportError, OSError) as error:  # OSError: a torchaudio that was built for another torch
            if isinstance(error, ModuleNotFoundError):
                raise missing_extra("ecapa") from None
            raise ModelError(
                f"ecapa cannot import speechbrain ({error}). Install the torchaudio that was built for your torch."
            ) from error

    def load(self) -> None:
        from speechbrain.lobes.features import Fbank
        from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN

        file = self._own_file or hub_file(self._source, _FILE, _COMMIT if self._source == _REPOSITORY else None)
        self.id = f"ecapa@{file_digest(file)[:10]}"
        with explained(f"Cannot load ECAPA-TDNN from {file}", "" if self._own_file else cure_for_damage(self._source)):
            weights = read_tensors(file, "cpu")
            channels, bands, _ = weights["blocks.0.conv.conv.weight"].shape
            network = ECAPA_TDNN(
                bands,
                channels=[channels] * 4 + [len(weights["mfa.conv.conv.weight"])],
                lin_neurons=len(weights["fc.conv.weight"]),
            )
            network.load_state_dict(weights)
        self._network = network.to(self._device).eval()
        self._filterbank = Fbank(n_mels=bands).to(self._device).eval()

    def embed(self, clips: Sequence[Samples]) -> list[Embedding]:
        # One clip a pass: the convolutions take no mask, so padding would change the embedding.
        return [mean_embedding(self._embed, clip, self._device) for clip in clips]

    def _embed(self, wave: torch.Tensor) -> torch.Tensor:
        bands = self._filterbank(wave)
        vectors: torch.Tensor = self._network(bands - bands.mean(dim=1, keepdim=True))
        return vectors[:, 0]


def _import_speechbrain() -> None:
    """Without what the import would do to the rest of the process, such as switching every matmul to TF32."""
    users_own = _QUIRKS in os.environ
    iterator = torch.utils.data.dataloader._BaseDataLoaderIter
    unpatched = {name: getattr(iterator, name) for name in ("__init__", "_reset")}
    os.environ.setdefault(_QUIRKS, "allow_tf32,disable_jit_profiling,disable_cudnn_benchmarking")
    try:
        import_module("speechbrain")
    finally:
        for name, method in unpatched.items():  # it patches every DataLoader, for its own trainer's checkpoints
            setattr(iterator, name, method)
        if not users_own:
            del os.environ[_QUIRKS]
    # Its placeholders for renamed modules raise ImportError at any tool that asks each module for its file.
    for name, module in list(sys.modules.items()):
        if name.startswith("speechbrain.") and module:
            vars(module).setdefault("__file__", None)


make: Maker[Encoder] = Ecapa
