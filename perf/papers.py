"""Times the papers' lists, cross-lingual pairing and the resamplers. Needs the `dev` extra.

Usage: python perf/papers.py
"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from msbench.audio.resamplers import RESAMPLERS
from msbench.formats import load_benchmark

TEXT = "But the more forgetfulness had then prevailed, the more powerful was the force of remembrance."


def best(work):
    return min(timeit.repeat(work, number=1, repeat=3))


def jobs(folder, count):
    def write(name, line):
        (folder / name).write_text("".join(line.format(n=n, voice=n % 40) + "\n" for n in range(count)))
        return folder / name

    (folder / "0").mkdir()
    write("prompt_wav.scp", "u{n} {n}.wav")
    zipvoice = write("test.tsv", f"{{voice}}-1-{{n}}\t{TEXT}\t{{n}}.wav\t{TEXT}")
    lists = {
        "F5-TTS": write("pc.lst", f"{{voice}}-1-{{n}}\t4\t{TEXT}\t{{voice}}-2-{{n}}\t4\t{TEXT}"),
        "ZipVoice": zipvoice,
        "CV3-Eval": write("text", f"u{{n}} {TEXT}"),
    }
    pairing = partial(load_benchmark, lists["CV3-Eval"], "de", prompt_benchmark=zipvoice)
    return {name: partial(load_benchmark, file, "en") for name, file in lists.items()} | {"two lists, paired": pairing}


if __name__ == "__main__":
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            for name, job in jobs(Path(folder), count).items():
                print(f"{name}, {count:,} items: {best(job):.3f} s")
    for seconds in (10, 100):
        clip = np.random.default_rng(0).uniform(-1, 1, seconds * 24_000).astype(np.float32)
        for name, resample in RESAMPLERS.items():
            print(f"{name}, {seconds} s at 24 kHz: {1000 * best(partial(resample, clip, 24_000)):.1f} ms")
