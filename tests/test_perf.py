"""The GPU's rows cannot be timed without a GPU, but they can be run."""

import re

from material import ROOT


def test_the_gpu_rows_run_and_agree_with_their_peers(python):
    done = python(ROOT / "perf" / "compare.py", "gpu_on_cpu", "--clips", 2)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("2 as CTranslate2, batch 2; 2 as transformers, batch 2") == 2
    moved = re.findall(r"\| (?:wavlm_ft|utmos) on cpu.*within (\S+) \|", done.stdout)
    assert [float(own) < 1e-5 for own in moved] == [True, True]
