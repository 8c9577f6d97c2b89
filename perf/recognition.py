"""Whisper on a CPU: the default path and `--fast` beside the peers, and what `--fast` costs in accuracy.

The fast path was tuned on Common Voice 13, which is not among these clips.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peers
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig
from timing import Timed, report, timed
from torch.profiler import profile as torch_profile

import material
import msbench
from msbench.normalize import normalize
from msbench.scoring.columns import transcript_columns

type Clips = list[tuple[Path, str]]

PEOPLE = {"en": "common-voice-recent/en", **{lang: f"common-voice-6.1/{lang}" for lang in ("es", "nl", "pt")}}
VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en/en_US/john/medium/en_US-john-medium.onnx")
CLIPS = {"base": 24, "small": 8}  # of each kind of speech


def whisper(clips: int | None) -> None:
    for size, usual in CLIPS.items():
        with tempfile.TemporaryDirectory() as folder:
            _beside_the_peers(size, clips or usual, Path(folder))


def faults(clips: int | None) -> None:
    """Word errors found in outputs that were damaged on purpose."""
    print("\n| fault | model | outputs with errors, default / `--fast` | word errors, default / `--fast` |")
    print("|---" * 4 + "|")
    texts = [text for _, text in material.common_voice(PEOPLE["en"]) if len(text.split()) > 6]
    for size, usual in CLIPS.items():
        own = texts[-(clips or usual) :]
        scorers = [_scorer(size, "en", fast) for fast in (False, True)]
        for fault, said in _damaged(own).items():
            waves = [_speak(text, index) for index, text in enumerate(said)]
            waves = [wave[: len(wave) * 7 // 10] for wave in waves] if fault == "cut ending" else waves
            errors = [scorer.measure(waves, own, sampling_rate=22050).eval("subs + dels + ins") for scorer in scorers]
            found, counts = (" / ".join(str(int(of(e))) for e in errors) for of in (np.count_nonzero, np.sum))
            print(f"| {fault} | {size} | {found} of {len(own)} | {counts} |", flush=True)


def profile(clips: int | None) -> None:
    """Where the time goes, by torch's operators."""
    kinds = {
        "linear layers": ("addmm", "mm", "_linear_pointwise", "mkldnn_convolution"),
        "self-attention": ("_scaled_dot_product_flash_attention_for_cpu",),
        "cross-attention": ("bmm", "_softmax"),
    }
    print(f"\n| path | ms a clip | {' | '.join(kinds)} | other operators | audio and Python |\n" + "|---" * 7 + "|")
    paths, texts = zip(*material.common_voice(PEOPLE["en"])[: clips or 16], strict=True)
    for size, fast in ((size, fast) for size in CLIPS for fast in (False, True)):
        scorer = _scorer(size, "en", fast)
        scorer.measure(paths[:1], texts[:1])
        with torch_profile() as trace:
            start = time.perf_counter()
            scorer.measure(paths, texts)
            seconds = time.perf_counter() - start
        spent = Counter({event.key.partition("::")[2]: event.self_cpu_time_total for event in trace.key_averages()})
        parts = [sum(spent.pop(name, 0) for name in names) for names in kinds.values()] + [spent.total()]
        shares = " | ".join(f"{part / seconds / 1e4:.0f} %" for part in [*parts, seconds * 1e6 - sum(parts)])
        print(f"| whisper-{size}{', `--fast`' * fast} | {1000 * seconds / len(paths):.0f} | {shares} |", flush=True)


def _beside_the_peers(size: str, count: int, folder: Path) -> None:
    checkpoint = f"openai/whisper-{size}"
    generate, int8 = peers.Generate(checkpoint), peers.faster_whisper_int8(checkpoint, folder)
    speech = {f"people, {lang}": (lang, material.common_voice(own)[:count]) for lang, own in PEOPLE.items()}
    speech["Piper"] = ("en", _synthesised([text for _, text in speech["people, en"][1]], folder))
    timings: dict[str, dict[str, Timed]] = {}
    for kind, (lang, own) in speech.items():
        paths, texts = zip(*own, strict=True)
        jobs: dict[str, Callable[[Sequence[Path]], Any]] = {
            "transformers, batch 1": partial(generate, lang=lang, batch=1),
            "transformers, batch 8": partial(generate, lang=lang, batch=8),
            "faster-whisper int8": partial(int8, lang=lang),
            "default": partial(_ours, _scorer(size, lang, False), texts),
            "fast": partial(_ours, _scorer(size, lang, True), texts),
        }
        for job in jobs.values():
            job(paths[:1])
        timings[kind] = {name: timed(partial(job, paths)) for name, job in jobs.items()}
    for name, kinds in [("people", list(speech)[:-1]), ("Piper", ["Piper"])]:
        spoken = [(speech[kind][0], text) for kind in kinds for _, text in speech[kind][1]]
        totals = {job: _total([timings[kind][job] for kind in kinds]) for job in jobs}
        _report(f"whisper-{size}, {len(spoken)} clips of {name}", spoken, totals)


def _report(work: str, spoken: list[tuple[str, str]], totals: dict[str, Timed]) -> None:
    default, fast, int8 = (totals.pop(name) for name in ("default", "fast", "faster-whisper int8"))
    greedy = totals["transformers, batch 1"]
    identical = sum(a == b for a, b in zip(default.result, greedy.result, strict=True))
    report(work, totals, default, 1.3, f"{identical} identical")

    def same(other: Timed) -> int:
        both = zip(spoken, other.result, greedy.result, strict=True)
        return sum(normalize(a, lang) == normalize(b, lang) for (lang, _), a, b in both)

    gap = msbench.stats.paired_bootstrap(
        _rows(spoken, fast.result), _rows(spoken, greedy.result), msbench.stats.wer_corpus, cluster_col="utt"
    )
    agreement = f"{same(fast)} the same (int8: {same(int8)}); WER {{delta:+.4f}} [{{lo:+.4f}}, {{hi:+.4f}}]"
    report(f"{work}, `--fast`", totals | {"faster-whisper int8": int8}, fast, 3, agreement.format(**gap))


def _rows(spoken: list[tuple[str, str]], transcripts: list[str]) -> pd.DataFrame:
    counts = (
        transcript_columns([text], [heard], msbench.languages.get_language(lang), msbench.protocols.DEFAULT)
        for (lang, text), heard in zip(spoken, transcripts, strict=True)
    )
    return pd.concat(map(pd.DataFrame, counts), ignore_index=True).reset_index(names="utt")


def _total(parts: list[Timed]) -> Timed:
    results = [result for part in parts for result in part.result]
    return Timed(sum(part.seconds for part in parts), max(part.megabytes for part in parts), results)


def _scorer(size: str, lang: str, fast: bool) -> msbench.Scorer:
    return msbench.Scorer(lang, asr=f"whisper:openai/whisper-{size}", encoder=None, mos=None, device="cpu", fast=fast)


def _ours(scorer: msbench.Scorer, texts: Sequence[str], paths: Sequence[Path]) -> list[str]:
    return scorer.measure(paths, texts[: len(paths)])["hyp_raw"].tolist()


def _damaged(texts: list[str]) -> dict[str, list[str]]:
    """What is said in place of each text."""
    split = [text.split() for text in texts]
    others = split[1:] + split[:1]
    return {
        "none": texts,
        "wrong word": [" ".join([*a[:3], max(b, key=len), *a[4:]]) for a, b in zip(split, others, strict=True)],
        "repeat": [" ".join(words[:5] + words[2:]) for words in split],
        "cut ending": texts,
        "wrong sentence": texts[1:] + texts[:1],
    }


@cache
def _voice(name: str) -> PiperVoice:
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json")))


def _speak(text: str, turn: int) -> np.ndarray:
    """Without Piper's noise, so that every run hears the same clips."""
    chunks = _voice(VOICES[turn % len(VOICES)]).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return 0.9 * np.concatenate([chunk.audio_float_array for chunk in chunks])


def _synthesised(texts: list[str], folder: Path) -> Clips:
    for index, text in enumerate(texts):
        soundfile.write(folder / f"{index}.wav", _speak(text, index), 22050)
    return [(folder / f"{index}.wav", text) for index, text in enumerate(texts)]
