"""How often each flag fires on real clips, as they are and damaged on purpose.

    python perf/flags.py [--asr MODEL] [--fast] [CORPUS ...]

The thresholds were chosen on the corpora in `CHOSEN_ON`. By default this runs on the others.
"""

import argparse
import csv
import subprocess
import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

import msbench
from msbench.audio import RATE, Clip, prepare
from msbench.items import Benchmark, Item

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from material import DATA, common_voice, librispeech

CHOSEN_ON = {"common-voice-13/en": ("en-US", 36), "common-voice-6.1/es": ("es-ES", 24)}
CHECKED_ON = {
    "librispeech": ("en-US", 54),
    "common-voice-6.1/pt": ("pt-BR", 12),
    "common-voice-6.1/zh-CN": ("zh-CN", 12),
}


def tempo(samples, factor):
    """Faster or slower at the same pitch."""
    raw = ["-f", "f32le", "-ar", str(RATE), "-ac", "1"]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", f"atempo={factor}", *raw, "-"]
    return np.frombuffer(subprocess.run(command, input=samples.tobytes(), capture_output=True, check=True).stdout, "f4")


def looped(clip, random):
    """The last 30 to 100 % again, one to three times."""
    return np.concatenate([clip, *[clip[int(random.uniform(0, 0.7) * len(clip)) :]] * random.integers(1, 4)])


# Each takes the clip, its prompt, a stranger's clip and a generator. With it stands the flag that should fire.
DAMAGE = {
    "clean": (None, lambda clip, prompt, other, random: clip),
    "cut": ("truncated", lambda clip, prompt, other, random: clip[: int(random.uniform(0.4, 0.7) * len(clip))]),
    "looped": ("looping", lambda clip, prompt, other, random: looped(clip, random)),
    "prompt prepended": ("prompt_leak", lambda clip, prompt, other, random: np.concatenate([prompt, clip])),
    "prompt replayed": ("prompt_leak", lambda clip, prompt, other, random: prompt),
    "1.5 times as fast": ("too_fast", lambda clip, prompt, other, random: tempo(clip, 1.5)),
    "twice as fast": ("too_fast", lambda clip, prompt, other, random: tempo(clip, 2)),
    "half as fast": ("too_slow", lambda clip, prompt, other, random: tempo(clip, 0.5)),
    "another speaker": ("impostor", lambda clip, prompt, other, random: other),
    "12 dB too loud": ("clipped", lambda clip, prompt, other, random: np.clip(4 * clip, -1, 1)),
    "noise alone": ("no_speech", lambda clip, prompt, other, random: random.normal(0, 0.05, len(clip)).astype("f4")),
}
NEED_NO_WORDS = ("another speaker", "12 dB too loud", "noise alone")


def by_speaker(corpus):
    if corpus == "librispeech":
        return librispeech()
    with (DATA / corpus / "validated.tsv").open(encoding="utf-8", newline="") as table:
        speakers = [row["client_id"] for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)]
    clips = defaultdict(list)
    for speaker, clip in zip(speakers, common_voice(corpus), strict=True):
        clips[speaker[:12]].append(clip)
    return {speaker: own for speaker, own in clips.items() if len(own) > 1}


def tasks(corpus, lang, count):
    """Items, and a real clip of each one's text. The prompt is the speaker's previous clip. Speakers take turns."""
    turns = zip_longest(
        *([(speaker, *clip, *own[i - 1]) for i, clip in enumerate(own)] for speaker, own in by_speaker(corpus).items())
    )
    chosen = [task for turn in turns for task in turn if task][:count]
    return {
        Item(path.stem, text, lang, speaker, prompt_text, Clip(prompt)): Clip(path)
        for speaker, path, text, prompt, prompt_text in chosen
    }


def damaged_rows(corpus, asr, fast=False):
    lang, count = (CHOSEN_ON | CHECKED_ON)[corpus]
    clips, random = tasks(corpus, lang, count), np.random.default_rng(0)
    benchmark = Benchmark(corpus, lang, list(clips))
    speech = {item: [prepare(*own.read()) for own in (clip, item.prompt_audio)] for item, clip in clips.items()}
    hearing, deaf = (
        msbench.Evaluator(benchmark, asr=model, encoder="ge2e", mos=None, fast=fast, progress=False, lazy=True)
        for model in (asr, None)
    )
    for name, (_, damage) in DAMAGE.items():
        evaluator, outputs = deaf if name in NEED_NO_WORDS else hearing, {}
        for item, own in speech.items():
            strangers = [speech[other][0] for other in speech if other.speaker_id != item.speaker_id]
            samples = damage(*own, strangers[random.integers(len(strangers))], random)
            outputs[item.utt] = clips[item] if name == "clean" else Clip(decoded=(samples, RATE))
        evaluator.add_files(outputs)
        yield evaluator.compute().rows.assign(corpus=corpus, damage=name, lang=lang)


def shares(rows):
    """A row for each damage, and for each flag on the clean clips; a column for each corpus."""
    cases = [(name, flag) for name, (flag, _) in DAMAGE.items() if flag]
    cases += [("clean", flag) for flag in dict.fromkeys(flag for _, flag in cases)]
    table = {}
    for name, flag in cases:
        own = rows[rows["damage"] == name]
        fired = pd.Series([flag in flags for flags in own["flags"]], own["corpus"].str.rpartition("voice-")[2])
        counts = fired.groupby(level=0, sort=False).agg(lambda own: f"{own.sum()}/{len(own)}")
        table[name, flag] = {**counts, "all": f"{fired.mean():.1%}"}
    return pd.DataFrame.from_dict(table, orient="index").fillna("")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(CHECKED_ON))
    parser.add_argument("--asr", default="whisper:openai/whisper-base")
    parser.add_argument("--fast", action="store_true")
    given = parser.parse_args()
    print(
        shares(
            pd.concat(rows for corpus in given.corpora for rows in damaged_rows(corpus, given.asr, given.fast))
        ).to_string()
    )
