"""Speakers for a corpus that names none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from msbench import Scorer
from msbench.similarity import Embedding
from msbench_builder.funnel import Funnel
from msbench_builder.recordings import Recordings, takes
from msbench_builder.rules import OWN_TARGET_SECONDS

# The cosine distance at which two groups of clips are two people. docs/building.md says where each comes from.
CUTS = {"ecapa": 0.6, "ge2e": 0.25}

_MOST_CLIPS = 10_000  # the distances between them take 0.4 GB


def cluster(embeddings: Sequence[Embedding], genders: Sequence[str], cut: float) -> list[str]:
    """A label for each clip, by average linkage within each gender. Groups are numbered as they first appear."""
    vectors, labels = np.array(embeddings, np.float64), [""] * len(genders)
    for gender in sorted(set(genders)):
        own = np.flatnonzero(np.array(genders) == gender)
        tree = hierarchy.linkage(vectors[own], "average", "cosine") if len(own) > 1 else None
        groups = [0] if tree is None else pd.factorize(hierarchy.fcluster(tree, cut, "distance"))[0].tolist()
        for place, group in zip(own, groups, strict=True):
            labels[place] = f"{gender}-{group + 1:03}"
    return labels


def label_speakers(
    clips: pd.DataFrame, recordings: Recordings, scorer: Scorer, cut: float, funnel: Funnel
) -> pd.DataFrame:
    clips = clips.head(_MOST_CLIPS)
    opened = list(
        recordings.each(lambda t: recordings.open(t, OWN_TARGET_SECONDS), takes(clips), len(clips), "Reading clips")
    )
    usable = [recording for recording in opened if recording and recording.quality.stretches]
    mask = pd.Series([bool(recording and recording.quality.stretches) for recording in opened], clips.index)
    clips = funnel.keep("… readable, with speech, and grouped by voice", clips, mask, "Do the paths lead to the audio?")
    return clips.assign(speaker=cluster(recordings.embed(usable, scorer), clips["gender"].tolist(), cut))
