"""Plant faults in the arithmetic, one at a time in a copy of the package, and name the test that catches each.

Usage: python perf/faults.py
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
ARITHMETIC, STATS, COMPARE, REPORTS = (
    f"tests/test_{name}.py" for name in ("arithmetic", "stats", "compare", "reports")
)

# The file, what it says, what it is made to say, and the tests that should notice.
FAULTS = [
    ("error_rates", 'count("delete"), kinds.count("insert")', 'count("insert"), kinds.count("delete")', ARITHMETIC),
    (
        "error_rates",
        "distance(reference, transcript)",
        "distance(reference, transcript, weights=(1, 1, 2))",
        ARITHMETIC,
    ),
    ("similarity", "_unit(a) @ _unit(b)", "_unit(a) @ b", ARITHMETIC),
    ("similarity", "self.cosines, 0.95", "self.cosines, 0.9", ARITHMETIC),
    ("similarity", 'names, names, side="right"', 'names, names, side="left"', ARITHMETIC),
    ("similarity", "np.tile(self.cosines, 2)", "np.repeat(self.cosines, 2)", ARITHMETIC),
    ("scoring/columns", 'table["dels"] + table["ins"]', 'table["dels"]', ARITHMETIC),
    ("scoring/columns", "1.0 if clip.mos is None", "0.0 if clip.mos is None", ARITHMETIC),
    ("scoring/summary", 'rate_above("wer", 0.5)', 'rate_above("wer", 0.6)', ARITHMETIC),
    ("scoring/summary", "(s - f) / (a - f)", "(s - f) / a", ARITHMETIC),
    ("scoring/summary", "lo=min(gap.lo", "lo=max(gap.lo", ARITHMETIC),
    ("scoring/summary", "(-1, 1), members=2", "(-1, 1), members=1", ARITHMETIC),
    ("stats/statistics", "values > threshold", "values >= threshold", ARITHMETIC),
    ("stats/estimates", "sizes.sum() ** 2 / (sizes**2).sum()", "np.count_nonzero(sizes)", STATS),
    ("stats/intervals", "(len(moved) - 1) * float", "len(moved) * float", STATS),
    ("stats/intervals", "[alpha / 2, 1 - alpha / 2]", "[alpha, 1 - alpha]", STATS),
    ("stats/intervals", "betaincinv(hits, misses + 1,", "betaincinv(hits + 1, misses,", STATS),
    ("stats/bootstrap", "if lower_is_better else", "if not lower_is_better else", STATS),
    ("stats/contrasts", "np.var(side, ddof=1)", "np.var(side)", COMPARE),
    ("stats/contrasts", "degrees = min(degrees, sum(", "degrees = max(degrees, sum(", COMPARE),
    ("stats/contrasts", "np.arange(len(made), 0, -1)", "len(made)", COMPARE),
    ("stats/contrasts", "ALPHA / 2 / tests", "ALPHA / 2", COMPARE),
    ("stats/contrasts", "** 2 * step / 2", "** 2 * step / 4", COMPARE),
    ("analysis/gating", "lo=-loss.hi, hi=-loss.lo", "lo=-loss.lo, hi=-loss.hi", COMPARE),
    ("analysis/gating", "float(text[:-1]) / 100", "float(text[:-1]) / 1000", COMPARE),
    ("analysis/gating", '{"mos": 1.0}', '{"mos": 0.0}', COMPARE),
    ("analysis/pairing", "scored[a] & scored[b]", "scored[a] | scored[b]", COMPARE),
    ("analysis/comparison", '"p_holm": among_all', '"p_holm": alone', COMPARE),
    ("analysis/breakdowns", '~rows["failed"] & rows[[column', "rows[[column", REPORTS),
    ("analysis/scores", "self.n_speakers < FEW_SPEAKERS", "self.n < FEW_SPEAKERS", REPORTS),
]


def first_failure(copy, tests):
    """The slow simulations, the browser and the models are not needed."""
    code = f"import sys, pytest, msbench; assert msbench.__file__.startswith({str(copy)!r}); sys.exit(pytest.main())"
    quick = ["-k", "not (coverage or seldom or browser or audio or latex)"]
    command = [sys.executable, "-c", code, "-xq", "-n0", "-p", "no:cacheprovider", *quick, *tests]
    environment = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert re.search("passed|failed", done.stdout), done.stdout + done.stderr
    return next(iter(re.findall(r"^FAILED (\S+)", done.stdout, re.MULTILINE)), None)


def plant(copy, name, right, wrong, *tests):
    file = copy / "msbench" / f"{name}.py"
    source = file.read_text(encoding="utf-8")
    assert source.count(right) == 1, f"{name} no longer says {right}"
    file.write_text(source.replace(right, wrong), encoding="utf-8")
    failure = first_failure(copy, tests)
    file.write_text(source, encoding="utf-8")
    print(f"{name}, {wrong}: {failure or 'NOT CAUGHT'}", flush=True)
    return failure is not None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "shared" / "msbench", Path(scratch, "msbench"))
        assert not first_failure(scratch, [ARITHMETIC, STATS, COMPARE, REPORTS]), "The tests fail without any fault."
        print(f"{sum(plant(Path(scratch), *fault) for fault in FAULTS)} of {len(FAULTS)} caught")
