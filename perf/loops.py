"""Time a training round against the bare models, and watch memory as items and rounds grow.

Usage: python perf/loops.py

Needs Linux, the `dev` extra and the tests' corpora.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import msbench

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import material

PEOPLE = material.common_voice("common-voice-recent/en")


class Trivial:
    id = "1"

    def transcribe(self, clips: list[np.ndarray]) -> list[str]:
        return ["some words were said"] * len(clips)

    def embed(self, clips: list[np.ndarray]) -> list[np.ndarray]:
        return [clip[:256] + 1 for clip in clips]


def megabytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) // 1024


def write_benchmark(folder: Path, count: int, seconds: float) -> Path:
    """Every output and every speaker's recordings differ, so that none is served from another's cache entry."""
    speech = [msbench.audio.prepare(*soundfile.read(path)) for path, _ in PEOPLE[:20]]
    (folder / "outputs").mkdir(parents=True)
    entries = []
    for number in range(count):
        names = {
            "prompt_audio": f"p{number // 2}.wav",
            "sim_ref_audio": f"s{number // 2}.wav",
            "gt_audio": f"g{number}.wav",
        }
        for place, name in enumerate([*names.values(), f"outputs/{number}.wav"]):
            clip = np.roll(np.resize(speech[(number + place) % 20], int(seconds * 16000)), number)
            soundfile.write(folder / name, clip, 16000)
        entries.append(
            {"utt": number, "text": PEOPLE[number % 75][1], "lang": "en", "speaker_id": number // 2, **names}
        )
    return material.write_list(folder / "items.jsonl", entries)


def second_round() -> None:
    """The bare models get the clips already prepared, in the same batches."""
    import torch

    entries = [
        {"utt": n, "text": text, "lang": "en", "prompt_audio": path, "gt_audio": path}
        for n, (path, text) in enumerate(PEOPLE[:32])
    ]
    clips = [soundfile.read(path, dtype="float32") for path, _ in PEOPLE[:32]]
    prepared, texts = [msbench.audio.prepare(*clip) for clip in clips], [entry["text"] for entry in entries]
    with tempfile.TemporaryDirectory() as folder:
        benchmark = material.write_list(Path(folder, "items.jsonl"), entries)
        evaluator = msbench.Evaluator(
            benchmark, asr="whisper:openai/whisper-base", encoder="ge2e", mos=None, progress=False
        )
    listener, times = evaluator.scorer.listener, {"round": [], "bare": []}
    for _ in range(3):
        start = time.perf_counter()
        for item, clip in zip(evaluator.items, clips, strict=True):
            evaluator.add(item.utt, *clip)
        evaluator.compute()
        middle = time.perf_counter()
        with torch.no_grad():
            for batch in (slice(0, 16), slice(16, 32)):
                listener.asr.model.transcribe(prepared[batch], texts[batch])
                listener.encoder.model.embed(prepared[batch])
        times["round"].append(middle - start)
        times["bare"].append(time.perf_counter() - middle)
    ours, bare = min(times["round"][1:]), min(times["bare"][1:])
    print(f"| a later round, whisper-base and GE2E | {ours:.1f} s, {ours / bare - 1:+.1%} over the bare models |")


def scoring_again() -> None:
    with tempfile.TemporaryDirectory() as folder:
        benchmark, times = write_benchmark(Path(folder), 1500, 3), []
        options = ["--benchmark", benchmark, "--asr", "none", "--encoder", "ge2e", "--mos", "none"]
        for _ in range(2):
            start = time.perf_counter()
            command = [sys.executable, "-m", "msbench", "score", f"{folder}/outputs", *options]
            subprocess.run(
                command, env=os.environ | {"MSBENCH_CACHE": f"{folder}/cache"}, capture_output=True, check=True
            )
            times.append(time.perf_counter() - start)
    print(f"| `msbench score` on 1,500 items with GE2E: first, and again | {times[0]:.1f} s, {times[1]:.1f} s |")


def memory(count: str, rounds: str = "1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        benchmark, model, sizes = write_benchmark(Path(folder), int(count), 0.3), Trivial(), []
        evaluator = msbench.Evaluator(benchmark, asr=model, encoder=model, mos=None, cache=False, progress=False)
        for _ in range(int(rounds)):
            for item in evaluator.items:
                evaluator.add(item.utt, np.random.default_rng().normal(0, 0.1, 4800), 16000)
            evaluator.compute()
            sizes.append(megabytes("VmRSS"))
    if len(sizes) > 1:
        print(f"| memory after rounds 2 and {rounds} of {count} items | {sizes[1]} MB, {sizes[-1]} MB |")
    else:
        print(f"| peak memory at {int(count):,} items, trivial models | {megabytes('VmHWM')} MB |")


if __name__ == "__main__":
    if sys.argv[1:]:
        {job.__name__: job for job in (second_round, scoring_again, memory)}[sys.argv[1]](*sys.argv[2:])
    else:
        for job in ("second_round", "scoring_again", "memory 1500", "memory 15000", "memory 200 50"):
            subprocess.run([sys.executable, __file__, *job.split()], check=True)
