"""Whisper's encoder on clips that fill little of its 30 s window.

The padding is the same all along until positions are added, so the spectrogram and the convolutions stop just after
the speech, which changes nothing. The fast path also thins the padding out before the layers: a frame that is kept
stands for those around it, by a bias on its attention score that counts it as that many.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import gelu, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from msbench.audio import RATE
from msbench.audio.samples import Samples

_FRAME = RATE // 50
_SETTLED = 4  # this many frames after the speech, neither the spectrogram's window nor a convolution reaches it

# The fast path keeps the padding's first and last frames. Between them the stride widens with the distance from the
# speech, which for as many frames moves the logits half as much as an even stride does.
_WHOLE_ENDS = 8
_STRIDES = np.minimum(2 * 1.02 ** np.arange(300), 12).astype(int)


@dataclass(frozen=True)
class Encoded:
    states: torch.Tensor  # clip, frame, channel
    bias: torch.Tensor | None  # clip, frame: the log of how many frames each stands for. None if all stand for one

    def of(self, clips: list[int]) -> Encoded:
        if len(clips) == len(self.states):
            return self
        return Encoded(self.states[clips], None if self.bias is None else self.bias[clips])


def encode(encoder: Any, features: Any, clips: Sequence[Samples], thin: bool) -> Encoded:
    positions = encoder.embed_positions.weight
    window = len(positions)
    lengths = [-(-len(clip) // _FRAME) for clip in clips]
    heard = min(window, max(lengths) + _SETTLED)
    mels = features(
        clips, sampling_rate=RATE, max_length=heard * _FRAME, return_tensors="pt", device=str(positions.device)
    ).input_features
    frames = gelu(encoder.conv2(gelu(encoder.conv1(mels.to(positions))))).transpose(1, 2)

    # The last frame differs from the rest of the padding: the convolutions see the window's edge there.
    sources = torch.arange(window, device=positions.device).clamp(max=heard - 2)
    sources[-1] = heard - 1
    states, bias = frames[:, sources] + positions, None
    if thin:
        kept, weights = zip(*(_thinned(length, window) for length in lengths), strict=True)
        states = pad_sequence([own[places] for own, places in zip(states, kept, strict=True)], batch_first=True)
        bias = pad_sequence(list(weights), batch_first=True).log().to(positions)

    mask = None if bias is None else bias[:, None, None]
    for layer in encoder.layers:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
        projected = (project(normed) for project in (attention.q_proj, attention.k_proj, attention.v_proj))
        queries, keys, values = (own.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for own in projected)
        mixed = scaled_dot_product_attention(queries, keys, values, attn_mask=mask)
        states += attention.out_proj(mixed.transpose(1, 2).flatten(2))
        states += feed_forward(layer, states)
    return Encoded(encoder.layer_norm(states), bias)


def feed_forward(layer: Any, states: torch.Tensor) -> Any:
    """In place: on a CPU, fresh memory of this size costs a fifth of the time."""
    return layer.fc2(torch.ops.aten.gelu_(layer.fc1(layer.final_layer_norm(states))))


def _thinned(speech: int, window: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The frames that are kept, and how many each stands for."""
    start, end = speech + _WHOLE_ENDS, window - _WHOLE_ENDS
    edges = np.unique(np.r_[: start + 1, start + _STRIDES.cumsum(), end : window + 1].clip(max=window))
    return torch.from_numpy((edges[:-1] + edges[1:]) // 2), torch.from_numpy(np.diff(edges)).float()
