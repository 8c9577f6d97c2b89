"""Decoupled prompts: each voice says texts that its speaker never read, chosen to cover the language's sounds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import pandas as pd

from msbench.languages import Language
from msbench.normalize import normalize
from msbench_builder.assignment import assign, lowest_cap, turns, women_needed
from msbench_builder.funnel import Funnel
from msbench_builder.recipes.plan import Pairing, Plan, Voice
from msbench_builder.recordings import Recording, Recordings, Take, takes
from msbench_builder.rules import CAPS, LENGTH_BINS, TARGET_SECONDS
from msbench_builder.selection import Pool, apportion
from msbench_builder.settings import Settings


def plan(
    pool: Pool,
    voices: Sequence[Voice],
    clips: pd.DataFrame,
    everything: pd.DataFrame,
    settings: Settings,
    recordings: Recordings,
    funnel: Funnel,
) -> Plan:
    """`clips` may be used; `everything` also has the corpus's other clips, which tell who has read what."""
    by_speaker = {voice.speaker: voice for voice in voices}
    women = {voice.speaker for voice in voices if voice.gender == "female"}
    read = texts_read(everything, by_speaker, settings.language)
    real: dict[int, Recording | None] = {}
    said_by: dict[int, str] = {}
    for cap in (
        [settings.cap]
        if settings.cap
        else range(lowest_cap(min(settings.examples, len(pool.texts)), len(voices)), CAPS.stop)
    ):
        size = min(settings.examples, cap * len(voices))
        banned = {index for index, recording in real.items() if recording is None}
        # A text drops out when no voice is left for it or its clip is unusable, and another takes its place.
        while chosen := pool.select(size, list(said_by), banned):
            order = turns(list(by_speaker), women, len(chosen), cap, settings.female_share)
            said_by, stuck = assign(chosen, order, lambda speaker, index: pool.texts[index].normalised in read[speaker])
            new = {index: pool.texts[index].written for index in said_by if index not in real}
            real |= _real_recordings(new, clips, recordings)
            said_by = {index: speaker for index, speaker in said_by.items() if real[index]}
            if len(said_by) == len(chosen):
                break
            hopeless = set.intersection(*(read[speaker] for speaker in stuck)) if stuck else set()
            banned |= {
                *chosen,
                *(i for i, text in enumerate(pool.texts) if text.normalised in hopeless),
            } - said_by.keys()
        unusable = sum(recording is None for recording in real.values())
        if len(said_by) == min(settings.examples, len(pool.texts) - unusable):
            break
    cure = "Where few people read all the texts, pass --recipe same-speaker."
    funnel.note("items: a text with a usable clip, for a voice that never read it", len(said_by), cure)
    pairings = [Pairing(by_speaker[s], pool.texts[i], recording) for i, s in said_by.items() if (recording := real[i])]
    limits = _limits(pairings, pool, len(pool.texts) - unusable, len(voices), cap, settings)
    return Plan(pairings, cap, limits, pool.coverage(list(said_by), banned, settings.seed), pool.shares)


def texts_read(clips: pd.DataFrame, speakers: Collection[str], language: Language) -> Mapping[str, set[str]]:
    """Each speaker's texts, normalised."""
    own = clips[clips["speaker"].isin(list(speakers))]
    normalised = cache(lambda text: normalize(text, language.code))
    read = defaultdict(set)
    for speaker, text in zip(own["speaker"].tolist(), own["text"].tolist(), strict=True):
        read[speaker].add(normalised(text))
    return read


def _real_recordings(
    texts: Mapping[int, str], clips: pd.DataFrame, recordings: Recordings
) -> dict[int, Recording | None]:
    readings = defaultdict(list)
    for take in takes(clips[clips["text"].isin(list(texts.values()))].groupby("text").head(10)):
        readings[take.text].append(take)

    def first_usable(own: list[Take]) -> Recording | None:
        opened = (recordings.open(take, TARGET_SECONDS) for take in own)
        return next((recording for recording in opened if recording and recording.quality.stretches), None)

    found = recordings.each(first_usable, (readings[text] for text in texts.values()), len(texts), "Checking texts")
    return dict(zip(texts, found, strict=True))


def _limits(
    pairings: Sequence[Pairing], pool: Pool, n_texts: int, n_voices: int, cap: int, settings: Settings
) -> dict[str, str]:
    size, limits = len(pairings), {}
    if size < settings.examples:
        if size == n_texts:
            cause = f"the corpus has {n_texts:,} usable texts"
        elif size == cap * n_voices:
            cause = f"{n_voices:,} speakers have a usable prompt, and each may say {cap} items"
        else:
            cause = f"the speakers with room under the cap of {cap} have read all the other texts"
        limits["size"] = f"{size:,} items, not {settings.examples:,}: {cause}."
    counts = Counter(pairing.text.length_bin for pairing in pairings)
    wanted = apportion(size, pool.shares, [size] * len(pool.shares))
    if short := [label for place, label in enumerate(LENGTH_BINS.labels) if counts[place] < wanted[place]]:
        limits["length"] = f"Too few texts of {', '.join(short)} words for their share; other lengths fill in."
    women = sum(pairing.voice.gender == "female" for pairing in pairings)
    if women < women_needed(size, settings.female_share):
        limits["female"] = (
            f"Women say {women / size:.0%} of the items, not {settings.female_share:.0%}: too few have a prompt."
        )
    return limits
