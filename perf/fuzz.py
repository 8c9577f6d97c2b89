"""Coverage-guided fuzzing of the parsers in tests/fuzzing.py. Needs atheris.

Prints how many inputs gave a result, a clear error or a fault, and the slowest one. Faults are saved in FOLDER.

Usage: python perf/fuzz.py FOLDER RUNS TARGET
"""

import logging
import os
import random
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
with atheris.instrument_imports(include=[f"msbench.{own}" for own in ("formats", "normalize", "languages", "splits")]):
    from fuzzing import TARGETS, damaged

MEMORY_MB, SECONDS = 3000, 60  # for one input


def main(folder: Path, runs: int, name: str) -> None:
    target, corpus = TARGETS[name], folder / name / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(target.seeds):
        (corpus / str(index)).write_bytes(seed)
    os.environ["MSBENCH_CACHE"] = str(folder / "cache")
    logging.disable()
    outcomes, faults, slowest = Counter(), set(), 0.0

    @atheris.instrument_func
    def one(data: bytes) -> None:
        nonlocal slowest
        start = time.process_time()
        try:
            outcomes["results" if target.accepts(data, folder / name / "files") else "errors"] += 1
        except Exception as error:
            outcomes["faults"] += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}") not in faults:
                faults.add(kind)
                (folder / name / kind).write_bytes(data)
                print(f"{name}: {kind}: {str(error)[:100]} from {data[:300]!r}", flush=True)
        slowest = max(slowest, time.process_time() - start)
        if outcomes.total() == runs:
            print(f"{name}: {dict(outcomes)}, slowest {slowest:.2f} s", flush=True)
            os._exit(bool(faults))  # libFuzzer never returns

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        """libFuzzer's own changes seldom leave a file that is UTF-8 at all, so half are ours."""
        chance = random.Random(seed)
        data = chance.choice([data, data, chance.choice(target.seeds)])
        return damaged(data, chance)[:longest] if seed % 2 else atheris.Mutate(data, longest)

    limits = [
        "-max_len=8192",
        f"-rss_limit_mb={MEMORY_MB}",
        f"-timeout={SECONDS}",
        f"-artifact_prefix={folder / name}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), "-seed=1", "-verbosity=0", *limits], one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
