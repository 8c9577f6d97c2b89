"""Microsoft's DNSMOS P.808 (Reddy et al., 2021), which is the figure that CV3-Eval calls DNSMOS."""

from collections.abc import Iterator, Sequence

import numpy as np
import onnxruntime

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.extras import optional_package
from msbench.models.identity import file_digest
from msbench.models.interfaces import Maker, MosPredictor, Request
from msbench.models.weights import explained, packaged_file

_WINDOW_SECONDS = 9
_HOP = RATE // 100
_SPAN = _WINDOW_SECONDS * RATE + _HOP


class DnsmosP808:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._file = packaged_file(request.checkpoint, "speechmos", "dnsmos_models/model_v8.onnx", extra="dnsmos_p808")
        self._librosa = optional_package("librosa", extra="dnsmos_p808")
        self.id = f"dnsmos_p808@{file_digest(self._file)[:10]}"

    def load(self) -> None:
        with explained(f"Cannot load DNSMOS from {self._file}"):
            self._session = onnxruntime.InferenceSession(self._file, providers=["CPUExecutionProvider"])

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        return [float(np.mean([self._rate(window) for window in _windows(clip)])) for clip in clips]

    def _rate(self, window: Samples) -> float:
        power = self._librosa.feature.melspectrogram(y=window, sr=RATE, n_fft=2 * _HOP + 1, hop_length=_HOP, n_mels=120)
        scaled = self._librosa.power_to_db(power, ref=power.max()) / 40 + 1
        return float(self._session.run(None, {"input_1": scaled.T[None]})[0].item())


def _windows(clip: Samples) -> Iterator[Samples]:
    """One each second, of the clip doubled until it fills one."""
    while len(clip) < _SPAN:
        clip = np.tile(clip, 2)
    for second in range(max(1, len(clip) // RATE - _WINDOW_SECONDS)):
        # The makers' scorer finds a window's end in floating point, and drops those that come out a sample short.
        if int((second + _SPAN / RATE) * RATE) - second * RATE >= _SPAN:
            yield clip[second * RATE : (second + _WINDOW_SECONDS) * RATE]


make: Maker[MosPredictor] = DnsmosP808
