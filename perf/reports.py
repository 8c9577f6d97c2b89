"""Time `compare`, `gate` and `report` from the command line, start-up included, and weigh the page.

Usage: python perf/reports.py [FOLDER]

The rows are simulated. The audio is real speech, a file of its own for each output, prompt and recording shown.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from msbench.audio import Clip
from msbench.items import Item
from msbench.report.boards import boards_of
from msbench.report.page import examples_of
from msbench.scoring.whereabouts import remember_audio

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from material import SAMPLE
from msbench.analysis.systems import systems_of
from simulated import World

SIZES = [(1, 1500), (10, 150), (10, 1500)]  # systems and items


def save_runs(folder: Path, systems: int, items: int) -> None:
    world, speech = World(items // 4, items), sorted((SAMPLE / "people").iterdir())
    runs = [world.run(f"system-{n}", wer=0.004 * n, sim=-0.01 * n, failures=0.001 * n) for n in range(systems)]
    shown = {example.utt for own in examples_of(boards_of(systems_of(runs)), None).values() for example in own}
    (folder / "audio").mkdir(parents=True)

    def file(kind: str, utt: str) -> Path | None:
        name = folder / "audio" / f"{kind}-{utt}.mp3"
        return Path(shutil.copy(speech[int(utt[1:]) % len(speech)], name)) if utt in shown else None

    listed = [
        Item(utt, "", "en-US", prompt_audio=Clip(file("prompt", utt)), gt_audio=Clip(file("human", utt)))
        for utt in world.utts
    ]
    for run in runs:
        remember_audio(run, listed, {utt: file(run.summary["name"], utt) for utt in shown})
        run.save(folder / run.summary["name"])


def timed(*arguments: object) -> str:
    start = time.perf_counter()
    job = subprocess.Popen([sys.executable, "-m", "msbench", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(job.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1, 3)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss // 1024} MB"


def main(root: Path) -> None:
    os.environ["MSBENCH_CACHE"] = str(root / "cache")
    for systems, items in SIZES:
        folder = root / f"{systems}x{items}"
        if not folder.exists():
            save_runs(folder, systems, items)
        runs = sorted(folder.glob("system-*"))
        print(f"{systems} x {items:,}: report {timed('report', *runs, '--out', folder / 'report')}", end="")
        page = (folder / "report" / "report.html").read_text(encoding="utf-8")
        print(f", page {len(page.encode()) / 1e6:.1f} MB with {page.count('<audio')} players", end="")
        if systems > 1:
            print(f"; compare {timed('compare', *runs)}", end="")
            print(f"; gate {timed('gate', *runs[:2], '--margin', 'wer_corpus=0.003,sim=0.01')}", end="")
        print(flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
