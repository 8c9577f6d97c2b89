"""Cosines between speaker embeddings, and the floor that different speakers score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Embedding = NDArray[np.float32]

MAX_FLOOR_PAIRS = 5000


def cosine(a: Embedding, b: Embedding) -> float:
    return float(np.clip(_unit(a) @ _unit(b), -1, 1))


@dataclass(frozen=True)
class Floor:
    """Cosines between prompts of different speakers."""

    speakers_a: NDArray[np.str_]
    speakers_b: NDArray[np.str_]
    cosines: NDArray[np.float64]

    @property
    def p95(self) -> float | None:
        return float(np.quantile(self.cosines, 0.95)) if len(self.cosines) else None

    @property
    def quantiles(self) -> list[float]:
        """The middle of each fortieth: enough to draw the distribution."""
        shares = np.arange(0.5, 40) / 40
        return [round(float(cosine), 3) for cosine in np.quantile(self.cosines, shares)] if len(self.cosines) else []

    def by_speaker(self) -> dict[str, tuple[float, int]]:
        """The mean and the number of the pairs that each speaker is in."""
        names, index = np.unique(np.concatenate([self.speakers_a, self.speakers_b]), return_inverse=True)
        counts = np.bincount(index)
        means = np.bincount(index, np.tile(self.cosines, 2)) / counts
        return dict(zip(names.tolist(), zip(means.tolist(), counts.tolist(), strict=True), strict=True))


def measure_floor(
    speakers: Sequence[str], prompts: Sequence[Embedding], seed: int, pairs: int = MAX_FLOOR_PAIRS
) -> Floor:
    """All pairs of different speakers' distinct prompts, or `pairs` of them drawn without repeats."""
    by_content = {(speaker, prompt.tobytes()): prompt for speaker, prompt in zip(speakers, prompts, strict=True)}
    # Sorted, so that the draw does not depend on the order of the rows.
    order = sorted(by_content, key=lambda key: (key[0], float(by_content[key].sum())))
    names = np.array([speaker for speaker, _ in order], dtype=np.str_)
    # Each prompt pairs with all those after its own speaker's, so pairs can be numbered without being listed.
    first_partner = np.searchsorted(names, names, side="right")
    offsets = np.concatenate([[0], np.cumsum(len(names) - first_partner)])
    total = int(offsets[-1])
    drawn = np.sort(np.random.default_rng(seed).choice(total, min(total, pairs), replace=False))
    left = np.searchsorted(offsets, drawn, side="right") - 1
    right = first_partner[left] + drawn - offsets[left]
    if not total:
        return Floor(names[:0], names[:0], np.empty(0))
    vectors = _unit(np.stack([by_content[key] for key in order]))
    return Floor(names[left], names[right], np.einsum("ij,ij->i", vectors[left], vectors[right]))


def _unit(vectors: Embedding) -> NDArray[np.float64]:
    wide = vectors.astype(np.float64)
    unit: NDArray[np.float64] = wide / np.linalg.norm(wide, axis=-1, keepdims=True)
    return unit
