"""Same-speaker targets: each voice says sentences that its speaker did record, so the truth can be heard."""

from collections import Counter
from itertools import islice

import pandas as pd

from msbench.normalize import normalize
from msbench_builder.funnel import Funnel
from msbench_builder.phonemes import Phonemiser
from msbench_builder.recipes.plan import Pairing, Plan, Speaker, Voice, speakers_of
from msbench_builder.recordings import Recordings, Take
from msbench_builder.rules import CANDIDATES, FEWEST_WORDS, OWN_PROMPT_SECONDS, OWN_TARGET_SECONDS, OWN_TARGETS
from msbench_builder.selection import Pool
from msbench_builder.settings import Settings
from msbench_builder.texts import Text, describe


def plan(
    clips: pd.DataFrame, settings: Settings, phonemiser: Phonemiser, recordings: Recordings, funnel: Funnel
) -> Plan:
    speakers = speakers_of(clips, settings.seed)
    funnel.note("speakers", len(speakers))
    speakers = [speaker for speaker in speakers if len(speaker.places) > 1]
    funnel.note("… with two or more clips", len(speakers))
    waiting: dict[Voice, list[tuple[Text, Take]]] = {}
    while speakers and (needed := settings.examples - len(waiting)):
        wave, speakers = speakers[:needed], speakers[needed:]
        voices = recordings.each(lambda s: _voice(s, recordings), wave, len(wave), "Checking prompts", "speaker")
        waiting |= {
            voice: _targets(s, voice, settings, phonemiser) for s, voice in zip(wave, voices, strict=True) if voice
        }
    broken = f"{len(recordings.unreadable):,} clips are missing or broken." if recordings.unreadable else ""
    funnel.note("… with {}-{} s of speech for a prompt".format(*OWN_PROMPT_SECONDS), len(waiting), broken)
    offered = list({text.normalised: text for own in waiting.values() for text, _ in own}.values())
    n_voices = len(waiting)
    pairings = _take_turns(waiting, settings.examples, recordings)
    funnel.note(f"items: another sentence of {FEWEST_WORDS} or more words by the same speaker", len(pairings))
    limits = {}
    if len(pairings) < settings.examples:
        cause = (
            f"{n_voices:,} speakers have a usable prompt, and each gives up to {OWN_TARGETS} of their other sentences"
        )
        limits["size"] = f"{len(pairings):,} items, not {settings.examples:,}: {cause}."
    said = {pairing.text.normalised for pairing in pairings}
    chosen = [index for index, text in enumerate(offered) if text.normalised in said]
    return Plan(pairings, OWN_TARGETS, limits, Pool(offered, None).coverage(chosen, (), settings.seed))


def _voice(speaker: Speaker, recordings: Recordings) -> Voice | None:
    """The battery only ranks here: it would refuse most of a corpus of long sentences for their pauses."""
    shortest, longest = OWN_PROMPT_SECONDS
    opened = filter(None, (recordings.open(take, (shortest, OWN_TARGET_SECONDS[1])) for take in speaker.takes))
    fitting = (r for r in opened if r.quality.stretches and shortest <= r.quality.seconds <= longest)
    tried = list(islice(fitting, CANDIDATES))
    prompt = min(tried, key=lambda r: (bool(r.quality.fault), -r.quality.vad_speech_ratio), default=None)
    return Voice(prompt, speaker.gender) if prompt else None


def _targets(speaker: Speaker, voice: Voice, settings: Settings, phonemiser: Phonemiser) -> list[tuple[Text, Take]]:
    said = normalize(voice.prompt.take.text, settings.language.code)
    described = ((describe(take.text, settings.language, phonemiser), take) for take in speaker.takes)
    return [(text, take) for text, take in described if text.n_words >= FEWEST_WORDS and text.normalised != said]


def _take_turns(waiting: dict[Voice, list[tuple[Text, Take]]], size: int, recordings: Recordings) -> list[Pairing]:
    """In each round, every voice takes the one of its sentences that has been used least."""
    pairings: list[Pairing] = []
    uses: Counter[str] = Counter()
    counts: Counter[Voice] = Counter()
    while voices := [v for v, own in waiting.items() if own and counts[v] < OWN_TARGETS][: size - len(pairings)]:
        picks = []
        for voice in voices:
            pick = min(waiting[voice], key=lambda target: uses[target[0].normalised])
            waiting[voice].remove(pick)
            uses[pick[0].normalised] += 1
            picks.append(pick)
        opened = recordings.each(
            lambda p: recordings.open(p[1], OWN_TARGET_SECONDS), picks, len(picks), "Checking texts"
        )
        for voice, (text, _), real in zip(voices, picks, opened, strict=True):
            if real and real.quality.stretches:
                pairings.append(Pairing(voice, text, real))
                counts[voice] += 1
                waiting[voice] = [target for target in waiting[voice] if target[0].normalised != text.normalised]
    return pairings
