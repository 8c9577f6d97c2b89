"""Long clips in parts, for models whose memory grows with the length of what they hear."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import normalize

from msbench.audio import RATE
from msbench.audio.samples import Samples
from msbench.similarity import Embedding

_LONGEST_PIECE = 60 * RATE


def pieces(clip: Samples, device: str) -> list[torch.Tensor]:
    """Equal parts of at most a minute, each a batch of one."""
    return [torch.tensor(part, device=device)[None] for part in np.array_split(clip, -(-len(clip) // _LONGEST_PIECE))]


def mean_embedding(embed: Callable[[torch.Tensor], torch.Tensor], clip: Samples, device: str) -> Embedding:
    """The mean of the parts' unit vectors. `embed` turns a batch of one wave into a batch of one vector."""
    return normalize(torch.cat([embed(piece) for piece in pieces(clip, device)])).mean(dim=0).cpu().numpy()
