"""Microsoft's DNSMOS P.835 (Reddy et al., 2022). It learnt from denoised speech, not synthesis.

The score is a mean over 9 s windows that start a second apart. Nearly all the work is in four convolutions that see
only four frames to each side, so each second goes through them once and serves every window that holds it.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import conv2d, max_pool2d

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.extras import optional_package
from msbench.models.identity import file_digest
from msbench.models.interfaces import Maker, MosPredictor, Request
from msbench.models.weights import explained, packaged_file

_FRAME, _HOP = 320, 160
_SECOND = RATE // _HOP  # in frames
_WINDOW_SECONDS = 9
_WINDOW_SAMPLES = _WINDOW_SECONDS * RATE + _HOP
_REACH = 4  # frames
# From the network's outputs, in their order, to MOS.
_CALIBRATIONS = {
    "sig": (-0.08397278, 1.22083953, 0.0052439),
    "bak": (-0.13166888, 1.60915514, -0.39604546),
    "ovrl": (-0.06766283, 1.11546468, 0.04602535),
}


class Dnsmos:
    precision = "float32"

    def __init__(self, request: Request) -> None:
        self._device = request.device
        self._file = packaged_file(request.checkpoint, "speechmos", "dnsmos_models/sig_bak_ovr.onnx", extra="dnsmos")
        self._onnx = optional_package("onnx", extra="dnsmos")
        self.id = f"dnsmos@{file_digest(self._file)[:10]}"

    def load(self) -> None:
        with explained(f"Cannot load DNSMOS from {self._file}"):
            graph = self._onnx.load(self._file, format="protobuf").graph
            stored = {tensor.name: self._onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}

            def weights(operation: str) -> list[list[torch.Tensor]]:
                inputs = (
                    [name for name in node.input if name in stored] for node in graph.node if node.op_type == operation
                )
                return [
                    [torch.tensor(stored[name], device=self._device) for name in names] for names in inputs if names
                ]

            (real,), (imaginary,), *self._convolutions = weights("Conv")
            self._fourier = torch.stack([real[..., 0].T, imaginary[..., 0].T])
            self._dense = [(matrix, bias) for (matrix,), (bias,) in zip(weights("MatMul"), weights("Add"), strict=True)]

    def predict(self, clips: Sequence[Samples]) -> list[float]:
        return [self.scores(clip)["ovrl"] for clip in clips]

    def scores(self, clip: Samples) -> dict[str, float]:
        """The speech signal's, the background's and the overall one."""
        outputs = zip(_CALIBRATIONS.items(), np.array(list(self._raw_scores(clip))).T, strict=True)
        return {name: float(np.clip(np.polyval(curve, raw).mean(), 1, 5)) for (name, curve), raw in outputs}

    def _raw_scores(self, clip: Samples) -> Iterator[list[float]]:
        while len(clip) < _WINDOW_SAMPLES:
            clip = np.tile(clip, 2)
        n_windows = max(1, len(clip) // RATE - _WINDOW_SECONDS)  # as the makers' scorer counts them
        frames = torch.tensor(clip, device=self._device).unfold(0, _FRAME, _HOP)
        seconds: deque[torch.Tensor] = deque(maxlen=_WINDOW_SECONDS)
        for end in range(_SECOND, (n_windows + _WINDOW_SECONDS) * _SECOND, _SECOND):
            seconds.append(self._front(frames, end - _SECOND, end))
            if len(seconds) == _WINDOW_SECONDS:
                # At its own edges a window sees padding, where the clip has neighbours.
                window = frames[end - _WINDOW_SECONDS * _SECOND : end]
                first, last = self._front(window, 0, _REACH), self._front(window, len(window) - _REACH, len(window))
                inner = torch.cat(list(seconds), dim=2)[:, :, _REACH // 2 : -_REACH // 2]
                yield self._back(torch.cat([first, inner, last], dim=2))

    def _front(self, frames: torch.Tensor, start: int, end: int) -> torch.Tensor:
        """Log power, four convolutions and a pooling, for `frames[start:end]` among their neighbours."""
        before = min(start, _REACH)
        power = (frames[start - before : end + _REACH] @ self._fourier).square().sum(dim=0)
        state = power.clamp(min=1e-12).log10()[None, None]
        for kernel, bias in self._convolutions[:4]:
            state = conv2d(state, kernel, bias, padding=1).relu_().contiguous(memory_format=torch.channels_last)
        return max_pool2d(state[:, :, before : before + end - start], 2)

    def _back(self, state: torch.Tensor) -> list[float]:
        for kernel, bias in self._convolutions[4:6]:
            state = max_pool2d(conv2d(state, kernel, bias, padding=1).relu_(), 2)
        kernel, bias = self._convolutions[6]
        state = conv2d(state, kernel, bias, padding=1).amax(dim=(2, 3))
        for matrix, bias in self._dense:
            state = state.relu() @ matrix + bias
        return state[0].tolist()


make: Maker[MosPredictor] = Dnsmos
