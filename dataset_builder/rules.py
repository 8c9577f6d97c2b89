"""The recipes' numbers. Building follows them, and validation holds a pack to them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bins:
    labels: Sequence[str]
    edges: Sequence[float]  # where each bin after the first begins

    def index(self, value: float) -> int:
        return bisect_right(self.edges, value)

    def label(self, value: float) -> str:
        return "n/a" if value != value else self.labels[self.index(value)]


LENGTH_BINS = Bins(("3-5", "6-9", "10-12", "13-16", "17+"), (6, 10, 13, 17))
PROMPT_BINS = Bins(("<3.7", "3.7-4.5", ">=4.5"), (3.7, 4.5))
SECOND_CLIP_BINS = Bins(("<3.5", "3.5-4.5", ">=4.5"), (3.5, 4.5))

FEWEST_WORDS = 3
FOREIGN_SHARE = 0.05
TARGET_SECONDS = (2, 12)  # as recorded
MARKED_SHARE = 0.1  # questions and exclamations

CANDIDATES = 4  # clips tried for each speaker
CANDIDATE_SECONDS = (3, 8)  # as recorded
PROMPT_SECONDS = (2, 12)  # trimmed
MOST_CLIPPED = 0.001
LEAST_HIGH_ENERGY_DB = -45
LEAST_SPEECH = 0.75
LONGEST_GAP_SECONDS = 0.25
CENTROID_DEVIATIONS = 2
CAPS = range(2, 9)

OWN_PROMPT_SECONDS = (4, 12)  # trimmed, with same-speaker targets
OWN_TARGET_SECONDS = (1, 30)
OWN_TARGETS = 8
DENOISING_DB = 18

DOUBTFUL_ANCHOR = 0.1
