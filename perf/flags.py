"""How often each flag fires on real clips, as they are and damaged on purpose.

    python perf/flags.py [LANG=FOLDER ...] [--clips N] [--asr MODEL] [--encoder MODEL] [--fast] [--only DAMAGE ...]
    python perf/flags.py --piper

A folder is a Common Voice language or a part of LibriSpeech. Without any, this takes the tests' corpora, which are
among those that the thresholds were chosen on.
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
import soxr

import msbench
from msbench.audio import RATE, Clip, prepare
from msbench.items import Benchmark, Item
from msbench.stats import cluster_bootstrap, rate_above

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from material import DATA, common_voice, librispeech
from passages import piper_voice

TESTS_CORPORA = [
    f"en-US={DATA}/librispeech",
    f"en-US={DATA}/common-voice-recent/en",
    *(f"{lang}={DATA}/common-voice-6.1/{lang}" for lang in ("es", "nl", "pt", "zh-CN")),
]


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
    "the same, by resampling": ("too_fast", lambda clip, prompt, other, random: soxr.resample(clip, 1.5, 1)),
    "twice as fast": ("too_fast", lambda clip, prompt, other, random: tempo(clip, 2)),
    "half as fast": ("too_slow", lambda clip, prompt, other, random: tempo(clip, 0.5)),
    "another speaker": ("impostor", lambda clip, prompt, other, random: other),
    "12 dB too loud": ("clipped", lambda clip, prompt, other, random: np.clip(4 * clip, -1, 1)),
    "noise alone": ("no_speech", lambda clip, prompt, other, random: random.normal(0, 0.05, len(clip)).astype("f4")),
}
NEED_NO_WORDS = ("another speaker", "12 dB too loud", "noise alone")


def by_speaker(folder):
    if not (folder / "validated.tsv").exists():
        return librispeech(folder)
    with (folder / "validated.tsv").open(encoding="utf-8", newline="") as table:
        speakers = [row["client_id"] for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)]
    clips = defaultdict(list)
    for speaker, clip in zip(speakers, common_voice(str(folder)), strict=True):
        clips[speaker[:12]].append(clip)
    return {speaker: own for speaker, own in clips.items() if len(own) > 1}


def tasks(folder, lang, count):
    """Items, and a real clip of each one's text. The prompt is the speaker's previous clip. Speakers take turns."""
    turns = zip_longest(
        *([(speaker, *clip, *own[i - 1]) for i, clip in enumerate(own)] for speaker, own in by_speaker(folder).items())
    )
    chosen = [task for turn in turns for task in turn if task][:count]
    return {
        Item(path.stem, text, lang, speaker, prompt_text, Clip(prompt)): Clip(path)
        for speaker, path, text, prompt, prompt_text in chosen
    }


def damaged_rows(corpus, given):
    lang, _, folder = corpus.partition("=")
    folder = Path(folder).resolve()
    clips = tasks(folder, lang, given.clips)
    benchmark = Benchmark(folder.name, lang, list(clips))
    speech = {item: [prepare(*own.read()) for own in (clip, item.prompt_audio)] for item, clip in clips.items()}
    settings = {"encoder": given.encoder, "mos": None, "fast": given.fast, "progress": False, "lazy": True}
    hearing, deaf = (msbench.Evaluator(benchmark, asr=model, **settings) for model in (given.asr, None))
    for name in given.only:
        print(f"{corpus}: {name}", file=sys.stderr)
        evaluator, outputs, random = deaf if name in NEED_NO_WORDS else hearing, {}, np.random.default_rng(0)
        for item, own in speech.items():
            strangers = [speech[other][0] for other in speech if other.speaker_id != item.speaker_id]
            samples = DAMAGE[name][1](*own, strangers[random.integers(len(strangers))], random)
            outputs[item.utt] = clips[item] if name == "clean" else Clip(decoded=(samples, RATE))
        evaluator.add_files(outputs)
        yield evaluator.compute().rows.assign(corpus=folder.name, damage=name)


def shares(rows):
    """A row for each damage, and for each flag on the clean clips; a column for each corpus."""
    cases = [(name, DAMAGE[name][0]) for name in rows["damage"].unique() if name != "clean"]
    cases += [("clean", flag) for flag in dict.fromkeys(flag for _, flag in cases) if "clean" in rows["damage"].array]
    table = {}
    for name, flag in cases:
        own = rows[rows["damage"] == name]
        own = own.assign(fired=[flag in flags for flags in own["flags"]])
        counts = own.groupby("corpus", sort=False)["fired"].agg(lambda fired: f"{fired.sum()}/{len(fired)}")
        table[name, flag] = {**counts, "all": f"{own['fired'].mean():.1%}", "95 % interval": interval(own)}
    return pd.DataFrame.from_dict(table, orient="index")


def interval(rows):
    """Of the share that fired, over speakers."""
    _, lo, hi = cluster_bootstrap(rows, rate_above("fired", 0))
    return f"{lo:.1%} to {hi:.1%}"


def hurried_piper(asr, fast, count=50):
    """A model that rushes leaves no trace of time-stretching. A prompt is its previous sentence, unhurried."""
    from piper_tts import SynthesisConfig

    voice, scorer = piper_voice(), msbench.Scorer("en-US", asr=asr, encoder="ge2e", mos=None, fast=fast)
    texts = [text for _, text in common_voice("common-voice-recent/en")][: count + 1]

    def speak(text, scale):
        settings = SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=scale)
        return 0.9 * np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, settings)])

    usual = [speak(text, 1) for text in texts]
    for scale in (1, 0.6):
        wavs = usual[1:] if scale == 1 else [speak(text, scale) for text in texts[1:]]
        rows = scorer.measure(
            wavs, texts[1:], usual[:-1], sampling_rate=voice.config.sample_rate, prompt_texts=texts[:-1]
        )
        speed = sum(map(len, usual[1:])) / sum(map(len, wavs))
        print(f"{speed:.2f} times as fast, of {count}:", rows["flags"].explode().value_counts().to_dict())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", default=TESTS_CORPORA, metavar="LANG=FOLDER")
    parser.add_argument("--clips", type=int, default=80, help="the most to take from each corpus")
    parser.add_argument("--asr", default="whisper:openai/whisper-base")
    parser.add_argument("--encoder", default="ge2e")
    parser.add_argument("--only", nargs="+", choices=DAMAGE, default=list(DAMAGE), metavar="DAMAGE")
    parser.add_argument("--rows", type=Path, help="also save every row in this Parquet file")
    for switch in ("--fast", "--piper"):
        parser.add_argument(switch, action="store_true")
    given = parser.parse_args()
    if given.piper:
        hurried_piper(given.asr, given.fast)
    else:
        rows = pd.concat(rows for corpus in given.corpora for rows in damaged_rows(corpus, given))
        print(shares(rows).to_string())
        if given.rows:
            rows.to_parquet(given.rows)
