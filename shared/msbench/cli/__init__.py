"""The command line: arguments in, one library call, text out. Commands import the library only when they run."""

import atexit
import functools
import gc
import sys
from importlib.metadata import entry_points
from typing import Annotated

import typer

from msbench import __version__
from msbench.cli.analysis import compare, gate, report
from msbench.cli.cache import cache
from msbench.cli.checks import attribute, leaderboard, verify
from msbench.cli.demo import demo
from msbench.cli.errors import explaining_errors, silence
from msbench.cli.packs import export, fetch
from msbench.cli.score import score

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
for command in (export, score, compare, report, gate, attribute, verify):
    app.command(no_args_is_help=True)(command)
app.command()(fetch)
app.command()(cache)
app.add_typer(leaderboard, name="leaderboard")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"msbench {__version__}")
        raise typer.Exit


@app.callback()
def _msbench(
    version: Annotated[
        bool, typer.Option("--version", metavar="", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Measure voice-cloning TTS: intelligibility, similarity and naturalness, beside what people score."""


@functools.cache
def _add_registered_commands() -> None:
    for entry in entry_points(group="msbench.commands"):
        command = entry.load()
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name, no_args_is_help=True)(command)


def _leave_quickly() -> None:
    gc.freeze()  # or Python spends over a second on collecting torch and transformers
    if "triton" in sys.modules:  # whose bindings would then list its types as leaks
        sys.stderr.flush()
        silence(2)


def main() -> None:
    atexit.register(_leave_quickly)
    _add_registered_commands()
    with explaining_errors():
        app(prog_name="msbench")
