"""How a `Run` shows itself in a terminal and in a notebook."""

import io

from rich.console import Console

from msbench.analysis.systems import systems_of
from msbench.report import figures, tables
from msbench.report.boards import boards_of
from msbench.report.rendering import render
from msbench.report.terminal import print_scores, print_small_print
from msbench.scoring.run import Run


def as_text(run: Run) -> str:
    text = io.StringIO()
    console = Console(file=text, width=100, color_system=None, force_jupyter=False)
    print_scores(run.summary, console)
    console.print()
    print_small_print(run.summary, console)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(run: Run) -> str:
    (board,) = boards_of(systems_of([run]))
    return str(render("run.html", board=board, tables=tables, figures=figures))
