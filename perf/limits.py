"""The stated limits, just under and far over, each in a process with a cap on its time. Prints CPU time and memory.

Usage: python perf/limits.py [LANG ...]     the hardest texts of 50,000 characters, against another of their kind
       python perf/limits.py audio          clips, through Evaluator with GE2E
"""

import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import msbench
from msbench.demo import SAMPLE
from msbench.items import MAX_TEXT_CHARS
from msbench.languages import get_language
from msbench.protocols import get_protocol
from msbench.scoring.columns import transcript_columns

CPU_SECONDS, MEMORY = 300, 4 * 2**30
number = random.Random(0).randrange
PIECES = {
    "words": lambda: ("cat ", "dog ", "the ", "a ")[number(4)],
    "one run of digits": lambda: str(number(10)),
    "single digits": lambda: f"{number(10)} ",
    "years": lambda: f"{number(1000, 9999)} ",
    "15 digits each": lambda: f"{number(10**15)} ",
    "prices": lambda: f"${number(10**4)}.{number(10, 99)} ",
    "dates": lambda: f"{number(1, 12)}/{number(1, 12)}/{number(1100, 2100)} ",
    "a version": lambda: f"{number(10)}.",
    "one grouped number": lambda: f"{number(100, 999)},",
    "ranges": lambda: f"{number(10)}-",
    "symbols": lambda: "&+=@"[number(4)],
    "quotes": lambda: ("' ", "'a ", "s' ")[number(3)],
    "combining marks": lambda: "\u0301\u0316"[number(2)],
}
CLIPS = {"29:59 at 48 kHz": (1799, 48_000), "30:01 at 48 kHz": (1801, 48_000), "10 hours at 24 kHz": (36_000, 24_000)}


def score_texts(lang: str, kind: str) -> str:
    one, other = ("".join(PIECES[kind]() for _ in range(MAX_TEXT_CHARS))[:MAX_TEXT_CHARS] for _ in range(2))
    columns = transcript_columns([one], [other], get_language(lang), get_protocol("default"))
    return f"{columns['n_ref_words'][0]:,.0f} words"


def score_clip(file: Path) -> str:
    evaluator = msbench.Evaluator(SAMPLE / "items.jsonl", asr=None, encoder="ge2e", mos=None, limit=1, progress=False)
    start = time.process_time()
    evaluator.add(evaluator.items[0].utt, file)
    row = evaluator.compute().rows.iloc[0]
    return f"SIM {row['sim']:.2f}, flags {row['flags']}, {time.process_time() - start:.1f} s after the model loaded"


def write_clip(file: Path, seconds: int, rate: int) -> None:
    """Speech, said again and again."""
    speech = msbench.audio.Clip(SAMPLE / "piper" / "demo_01.ogg")
    second = np.resize(msbench.audio.preparation.resample(*speech.read(), to=rate), (60, rate))
    with soundfile.SoundFile(file, "w", rate, 1, "PCM_16") as stream:
        for count in range(seconds):
            stream.write(second[count % 60])


def capped(name: str, job, *arguments) -> bool:
    def child() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        outcome, peak = job(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{name}: {outcome}; {time.process_time():.1f} s, {peak} MB", flush=True)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    if process.exitcode:
        print(f"{name}: FAILED", flush=True)
    return not process.exitcode


if __name__ == "__main__":
    passed = []
    if sys.argv[1:] == ["audio"]:
        with tempfile.TemporaryDirectory() as folder:
            for name, shape in CLIPS.items():
                write_clip(Path(folder, "clip.wav"), *shape)
                passed.append(capped(name, score_clip, Path(folder, "clip.wav")))
    else:
        passed = [
            capped(f"{lang}, {kind}", score_texts, lang, kind) for lang in sys.argv[1:] or ["en"] for kind in PIECES
        ]
    sys.exit(not all(passed))
