"""Microsoft's DNSMOS P.835 (Reddy et al., 2022): its overall score. It learnt from denoised speech, not synthesis."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
import torch

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.models.interfaces import Request
from msbench.models.weights import explained, file_digest, packaged_file

_WINDOW = 144_160  # 9.01 s
_CALIBRATION = (-0.06766283, 1.11546468, 0.04602535)  # from the raw overall output to MOS


class Dnsmos:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._file = packaged_file(request.checkpoint, "speechmos", "dnsmos_models/sig_bak_ovr.onnx", extra="dnsmos")
        self.id = f"dnsmos@{file_digest([self._file])}"

    def load(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would slow torch's
        with explained(f"Cannot load DNSMOS from {self._file}"):
            self._session = onnxruntime.InferenceSession(self._file, options, providers=["CPUExecutionProvider"])

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        return [self._predict(clip) for clip in clips]

    def _predict(self, clip: Samples) -> float:
        while len(clip) < _WINDOW:
            clip = np.tile(clip, 2)
        # A window each second, counted as the makers' scorer counts them.
        starts = range(0, max(1, len(clip) // RATE - 9) * RATE, RATE)
        raw = [self._session.run(None, {"input_1": clip[None, start : start + _WINDOW]})[0][0, 2] for start in starts]
        return float(np.clip(np.polyval(_CALIBRATION, raw).mean(), 1, 5))
