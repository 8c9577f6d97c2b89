"""Paraformer (Gao et al., 2022), for Mandarin, through its makers' funasr."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any
from unittest.mock import patch

import torch

from msbench.audio.samples import Samples
from msbench.errors import ModelError
from msbench.extras import optional_package
from msbench.items import short_digest
from msbench.models.devices import seeded
from msbench.models.identity import file_digest
from msbench.models.interfaces import Maker, Recogniser, Request
from msbench.models.weights import explained, modelscope_folder, own_file

# What funasr loads as `paraformer-zh`.
_DEFAULT_CHECKPOINT = "iic/speech_seaco_paraformer_large_asr_nat-zh-cn-16k-common-vocab8404-pytorch"
_FILES = ("config.yaml", "model.pt")


def import_funasr() -> Any:
    """It compiles its functions for export as it loads, with a TorchScript that recent torch lacks.

    It also prints, and stdout may be --json's.
    """
    with patch.object(torch.jit, "script", lambda function: function, create=True), redirect_stdout(sys.stderr):
        return optional_package("funasr", extra="paraformer")


class Paraformer:
    precision = "float32"
    window_seconds = 300

    def __init__(self, request: Request) -> None:
        if request.language.base != "zh":
            raise ModelError(f"paraformer is for Mandarin, not {request.language.code}.")
        self._funasr = import_funasr()
        self._source = request.checkpoint or _DEFAULT_CHECKPOINT
        self._device, self._seed = request.device, request.decoding.seed or 0

    def load(self) -> None:
        folder, name = modelscope_folder(self._source, extra="paraformer")
        self.id = f"paraformer:{name}@{short_digest([file_digest(own_file(str(folder), own)) for own in _FILES])}"
        # It would otherwise set torch's threads and seeds for the whole process.
        with explained(f"Cannot load Paraformer from {folder}"), redirect_stdout(sys.stderr), seeded(self._seed):
            self._model = self._funasr.AutoModel(
                model=str(folder),
                device=self._device,
                ncpu=torch.get_num_threads(),
                disable_update=True,
                disable_pbar=True,
                log_level="WARNING",
            )

    def transcribe(self, clips: Sequence[Samples], drafts: Sequence[str]) -> list[str]:
        return [self._transcribe(clip) for clip in clips]

    def _transcribe(self, clip: Samples) -> str:
        with seeded(self._seed), redirect_stdout(sys.stderr):  # its features are dithered
            return " ".join(result["text"] for result in self._model.generate(input=clip))


make: Maker[Recogniser] = Paraformer
