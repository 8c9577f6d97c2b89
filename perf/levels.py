"""How often `compare` and `gate` err, on simulated systems whose true scores are known.

Usage: python perf/levels.py [TRIALS]
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from simulated import false_alarms, false_passes


def show(case, shares):
    print(f"  {case}: {shares[0]:.1%}, {shares[1]:.1%}", flush=True)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    for seeds, speakers in product((1, 3), (8, 200)):
        print(f"{speakers} speakers, {seeds} seeds: WER, SIM")
        for systems in (2, 6):
            show(f"{systems} equal systems called different", false_alarms(trials, systems, speakers, seeds))
        show("passed when worse by the margin everywhere", false_passes(trials, speakers, seeds))
        if seeds == 1:
            show("passed when worse by it through failures", false_passes(trials, speakers, seeds, by_failures=True))
