"""Float32 linear layers, faster on a CPU.

torch sends a linear layer to MKL, which rearranges the weights at every call and leaves AVX-512 unused on AMD
processors. oneDNN does neither.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import nn

_FEWEST_ROWS = 64  # with fewer, oneDNN's rearranging of the weights costs more than it saves


def pack_for_few_rows(modules: Iterable[nn.Module]) -> None:
    """Rearrange the weights once, and drop the originals. These are the operators that `torch.compile` uses."""
    for layer in (layer for module in modules for layer in module.modules() if type(layer) is nn.Linear):
        if layer.weight.is_cpu and torch.backends.mkldnn.is_available():
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _FEWEST_ROWS)
            layer.forward = partial(_forward_packed, packed, layer.bias)  # type: ignore[method-assign]
            del layer.weight


def _forward_packed(weight: torch.Tensor, bias: torch.Tensor | None, rows: torch.Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def route_through_onednn(network: nn.Module) -> None:
    """For many rows, as a 1x1 convolution."""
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
