"""How often `compare` and `gate` err, on simulated systems whose true scores are known.

Usage: python perf/levels.py [TRIALS]
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from simulated import false_alarms, false_passes

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    for speakers, (seeds, by_failures) in product((8, 200), [(1, False), (3, False), (1, True)]):
        wer, sim = false_passes(trials, speakers, seeds, by_failures)
        case = f"{speakers} speakers, {seeds} seeds, worse {'by failures' if by_failures else 'everywhere'}"
        print(f"passed at the margin; {case}: WER {wer:.1%}, SIM {sim:.1%}", flush=True)
    for systems, speakers, seeds in product((2, 6), (8, 200), (1, 3)):
        wer, sim = false_alarms(trials, systems, speakers, seeds)
        case = f"{systems} systems, {speakers} speakers, {seeds} seeds"
        print(f"called different; {case}: WER {wer:.1%}, SIM {sim:.1%}", flush=True)
