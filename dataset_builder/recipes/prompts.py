"""A prompt and a second clip for each speaker, where prompts and texts are decoupled."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from msbench import Scorer
from msbench.normalize import normalize
from msbench.similarity import cosine
from msbench_builder.assignment import women_needed
from msbench_builder.funnel import Funnel
from msbench_builder.quality import PROMPT_RULES
from msbench_builder.recipes.plan import Speaker, Voice, speakers_of
from msbench_builder.recordings import Recording, Recordings
from msbench_builder.rules import CANDIDATE_SECONDS, CANDIDATES, CENTROID_DEVIATIONS
from msbench_builder.settings import Settings
from msbench_builder.slicing import is_held_out

type Tried = tuple[Speaker, list[Recording]]

_SPARE = 1.1  # the centroid check comes last, and costs some speakers
_LIKE_THE_OTHERS = "like the speaker's other clips"


def find_voices(
    clips: pd.DataFrame, size: int, settings: Settings, recordings: Recordings, scorer: Scorer, funnel: Funnel
) -> tuple[list[Voice], float | None]:
    """Enough voices for each to say one item, or all that there are. Also the centroid check's largest distance."""
    speakers = speakers_of(clips, settings.seed)
    funnel.note("speakers", len(speakers))
    tried = _try_speakers(speakers, math.ceil(size * _SPARE), settings.female_share, recordings)
    distances = _centroid_distances([own for _, own in tried], recordings, scorer)
    known = np.array(list(distances.values()))
    limit = float(known.mean() + CENTROID_DEVIATIONS * known.std()) if len(known) else None

    def fault(recording: Recording) -> str | None:
        unlike = limit is not None and distances.get(recording, 0) > limit
        return recording.quality.fault or (_LIKE_THE_OTHERS if unlike else None)

    funnel.sift(
        "readable clips of {}-{} s, tried as prompts".format(*CANDIDATE_SECONDS),
        (fault(recording) for _, own in tried for recording in own),
        (*PROMPT_RULES, _LIKE_THE_OTHERS),
        f"{len(recordings.unreadable):,} clips are missing or broken." if recordings.unreadable else "",
    )
    voices = []
    for speaker, own in tried:
        passing = [recording for recording in own if not fault(recording)]
        passing.sort(key=lambda r: (not is_held_out(r.take.split), -r.quality.vad_speech_ratio))
        if passing:
            prompt, *others = passing
            said = [normalize(recording.take.text, settings.language.code) for recording in passing]
            second = next((other for other, text in zip(others, said[1:], strict=True) if text != said[0]), None)
            voices.append(Voice(prompt, speaker.gender, second, distances.get(prompt)))
    funnel.note("speakers with a prompt", len(voices))
    return voices, limit


def _try_speakers(speakers: Sequence[Speaker], wanted: int, female_share: float, recordings: Recordings) -> list[Tried]:
    """Women are tried first, up to their share, and then everyone in order."""

    def candidates(speaker: Speaker) -> list[Recording]:
        return list(islice(filter(None, (recordings.open(t, CANDIDATE_SECONDS) for t in speaker.takes)), CANDIDATES))

    tried: dict[int, list[Recording]] = {}
    for goal, genders in ((women_needed(wanted, female_share), ["female"]), (wanted, ["female", "male", "unknown"])):
        waiting = [place for place, s in enumerate(speakers) if s.gender in genders and place not in tried]
        # In waves of as many as are still needed, so that no more audio is read than the pack can use.
        while waiting and (needed := goal - sum(any(not r.quality.fault for r in own) for own in tried.values())) > 0:
            wave, waiting = waiting[:needed], waiting[needed:]
            found = recordings.each(candidates, (speakers[p] for p in wave), len(wave), "Checking prompts", "speaker")
            tried.update(zip(wave, found, strict=True))
    return [(speakers[place], tried[place]) for place in sorted(tried)]


def _centroid_distances(
    groups: Sequence[list[Recording]], recordings: Recordings, scorer: Scorer
) -> dict[Recording, float]:
    """One minus the cosine of each clip and the mean of its speaker's others."""
    spoken = [own for group in groups if len(own := [r for r in group if r.quality.stretches]) > 1]
    embeddings = iter(recordings.embed((recording for own in spoken for recording in own), scorer))
    distances = {}
    for own in spoken:
        vectors = np.array([vector / np.linalg.norm(vector) for vector in islice(embeddings, len(own))])
        for recording, vector in zip(own, vectors, strict=True):
            distances[recording] = 1 - cosine(vector, vectors.sum(axis=0) - vector)
    return distances
