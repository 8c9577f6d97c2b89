"""`msbench demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from msbench.cli.options import option
from msbench.files import user_path


def demo(
    out: Annotated[
        Path | None, option("Files", "DIR", "Keep the sample and the two runs in this new folder, to try more on.")
    ] = None,
) -> None:
    """Score two systems on the bundled sample, with small models."""
    from msbench.extras import require

    require("The demo", "demo", "onnx", "resemblyzer", "speechmos")

    from rich.console import Console

    from msbench.demo import LIST, SAMPLE, SYSTEMS, score_systems
    from msbench.report.terminal import print_scores, print_small_print

    out = out and user_path(out)
    console = Console(highlight=False, markup=False)
    console.print(
        "Scoring two systems on a few Common Voice speakers (CC0), with whisper-base, GE2E and DNSMOS. These small "
        "models are not the benchmark's models, so do not compare these numbers with published ones.\n"
    )
    for run in score_systems(out):
        print_scores(run.summary, console)
        console.print(f"{SYSTEMS[run.summary['name']]}\n", style="italic")
    console.print("People: real recordings, scored the same way. Strangers: two different speakers.")
    print_small_print(run.summary, console)

    def suggest(purpose: str, *arguments: object) -> None:
        console.print(f"\n{purpose}:\n{shlex.join(['msbench', *map(str, arguments)])}", soft_wrap=True)

    sample = out or SAMPLE
    first = ["score", sample / "piper", "--benchmark", sample / LIST, "--small"]
    suggest("The first of these as a command, to adapt to your own clips and list", *first)
    if out:
        suggest("To compare the two saved runs", "compare", *(out / "runs" / name for name in SYSTEMS))
