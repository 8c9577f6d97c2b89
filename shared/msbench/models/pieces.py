"""Long clips in parts and short ones together, for models whose memory grows with the length of what they hear."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
import torch
from torch.nn.functional import normalize

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.models.devices import gains_from_batches
from msbench.similarity import Embedding

_LONGEST_PIECE = 60 * RATE
_BUNDLE_SAMPLES = 110 * RATE  # with the padding. No bundle needs much more memory than the longest piece alone


def pieces(clip: Samples, device: str) -> list[torch.Tensor]:
    """Equal parts of at most a minute, each a batch of one."""
    return [torch.tensor(part, device=device)[None] for part in np.array_split(clip, -(-len(clip) // _LONGEST_PIECE))]


def in_bundles(
    run: Callable[[list[torch.Tensor]], torch.Tensor], clips: Sequence[Samples], device: str
) -> list[torch.Tensor]:
    """For each clip, a row for each of its pieces. `run` gets waves of similar length, and gives a row for each."""
    by_clip = [pieces(clip, device) for clip in clips]
    waves = [piece[0] for own in by_clip for piece in own]
    waiting = sorted(range(len(waves)), key=lambda index: -len(waves[index]))
    rows: dict[int, torch.Tensor] = {}
    while waiting:
        size = _BUNDLE_SAMPLES // len(waves[waiting[0]]) if gains_from_batches(device) else 1
        bundle, waiting = waiting[:size], waiting[size:]
        rows.update(zip(bundle, run([waves[index] for index in bundle]).cpu(), strict=True))
    in_order = (rows[index] for index in range(len(waves)))
    return [torch.stack(list(islice(in_order, len(own)))) for own in by_clip]


def mean_embedding(embed: Callable[[torch.Tensor], torch.Tensor], clip: Samples, device: str) -> Embedding:
    """`embed` turns a batch of one wave into a batch of one vector."""
    return mean_direction(torch.cat([embed(piece) for piece in pieces(clip, device)]))


def mean_direction(vectors: torch.Tensor) -> Embedding:
    return normalize(vectors).mean(dim=0).cpu().numpy()


def real_frames(lengths: torch.Tensor) -> torch.Tensor:
    """A padded batch's mask."""
    return torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
