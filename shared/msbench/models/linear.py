"""Large float32 linear layers, faster on a CPU.

torch sends a linear layer to MKL, which leaves AVX-512 unused on AMD processors, and a convolution to oneDNN, which
does not. A 1x1 convolution is the same arithmetic.
"""

from functools import partial

import torch
from torch import nn

_FEWEST_ROWS = 64  # with fewer, oneDNN's rearranging of the weights costs more than it saves


def route_through_onednn(network: nn.Module) -> None:
    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        for layer in network.modules():
            if type(layer) is nn.Linear and layer.weight.is_cpu:
                layer.forward = partial(_forward, layer.weight, layer.bias)  # type: ignore[method-assign]


def _forward(weight: torch.Tensor, bias: torch.Tensor | None, rows: torch.Tensor) -> torch.Tensor:
    flat = rows.reshape(1, 1, -1, rows.shape[-1])
    if flat.shape[2] < _FEWEST_ROWS:
        return nn.functional.linear(rows, weight, bias)
    image = nn.functional.conv2d(flat.permute(0, 3, 1, 2), weight[:, :, None, None], bias)
    return image.permute(0, 2, 3, 1).reshape(*rows.shape[:-1], -1)
