"""Time msbench beside what people would use instead, in one run, with models already loaded.

Needs Linux, the `dev` extra and, except for the GPU's rows, the tests' corpora.
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

HOMES = {"whisper": "recognition", "gpu": "gpu"}
HOMES |= dict.fromkeys(["job", "audio", "dnsmos", "ge2e", "text", "intervals", "commands"], "stages")
HOMES |= dict.fromkeys(["faults", "profile"], "recognition")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(HOMES)}, or gpu_on_cpu. Default: all.")
    parser.add_argument("--clips", type=int, help="how many clips of each kind")
    arguments = parser.parse_args()

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy's threads fight torch's in the peers
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    print(import_module("timing").HEADER)
    for job in arguments.jobs or HOMES:
        getattr(import_module((HOMES | {"gpu_on_cpu": "gpu"})[job]), job)(arguments.clips)
