"""What a recipe decides, before any audio is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msbench_builder.recordings import Recording, Take, takes
from msbench_builder.selection import Coverage
from msbench_builder.slicing import shuffled
from msbench_builder.texts import Text

_MOST_TAKES = 100  # of one speaker, who may have thousands


@dataclass(frozen=True)
class Voice:
    prompt: Recording
    gender: str
    second: Recording | None = None
    centroid_distance: float | None = None

    @property
    def speaker(self) -> str:
        return self.prompt.take.speaker


@dataclass(frozen=True)
class Pairing:
    voice: Voice
    text: Text
    real: Recording  # someone reading the text


@dataclass(frozen=True)
class Plan:
    pairings: Sequence[Pairing]
    cap: int
    limits: Mapping[str, str]  # for each request that was not met, what bound it
    coverage: Mapping[str, Coverage] = field(default_factory=dict)
    length_shares: Sequence[float] | None = None


@dataclass(frozen=True)
class Speaker:
    gender: str
    clips: pd.DataFrame  # of all speakers
    places: NDArray[np.intp]

    @property
    def takes(self) -> list[Take]:
        return takes(self.clips.iloc[self.places])


def speakers_of(clips: pd.DataFrame, seed: int) -> list[Speaker]:
    """Those with several clips first, since only they give an anchor; then those in dev or test; else at random."""
    groups = clips.groupby("speaker").indices
    known = clips[clips["gender"] != "unknown"].drop_duplicates("speaker")  # people fill in their profile late
    genders = dict(zip(known["speaker"], known["gender"], strict=True))
    ranks = dict(zip(groups, shuffled(pd.Series(list(groups)), seed), strict=True))
    held_out = clips["held_out"].to_numpy()
    order = sorted(groups, key=lambda name: (len(groups[name]) < 2, not held_out[groups[name][0]], ranks[name]))
    return [Speaker(genders.get(name, "unknown"), clips, np.asarray(groups[name][:_MOST_TAKES])) for name in order]
