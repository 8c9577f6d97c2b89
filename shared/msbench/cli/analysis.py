"""`msbench compare`, `gate` and `report`: all from saved runs."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer

import msbench
from msbench.cli.options import option
from msbench.files import user_path

_SEEDS = "Seeds of one system are joined by commas, and may be named: big=runs/a,runs/b."

Cluster = Annotated[str | None, option(None, "speaker|item", "What the intervals resample.")]
AsJson = Annotated[bool, option(None, None, "Print only the result, as JSON.", "--json")]


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help=f"Saved runs, or one folder of them. {_SEEDS}")],
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Say which systems are really better, by paired tests on the items that they share."""
    from rich.console import Console

    from msbench.report.verdicts import print_comparison

    comparison = msbench.compare(*map(_system, runs), cluster=cluster)
    if as_json:
        print(json.dumps(comparison.to_dict(), indent=2))
    else:
        print_comparison(comparison, Console())


def gate(
    base: Annotated[str, typer.Argument(metavar="BASE", help=f"The run of the system in use. {_SEEDS}")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The run of the system to be released.")],
    margin: Annotated[
        list[str], typer.Option(metavar="KEY=X,...", help="How much worse is acceptable: wer_corpus=0.003,sim=0.01.")
    ],
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Test that NEW is no worse than BASE. Exits 0 for a pass, 1 for a regression, 3 for too few data to tell."""
    from rich.console import Console

    from msbench.report.verdicts import print_gate

    result = msbench.gate(_system(base), _system(new), ",".join(margin), cluster=cluster)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        print_gate(result, Console())
    raise typer.Exit(result.exit_code)


def report(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help=f"Saved runs, or folders of them. {_SEEDS}")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the report here.")],
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Also break down by this. Repeatable.")] = None,
    clips: Annotated[int | None, typer.Option(metavar="N", help="How many of each system's worst to show.")] = None,
    no_audio: Annotated[bool, option("Audio", None, "Leave all audio out, for sharing.", "--no-audio")] = False,
    outputs: Annotated[
        list[Path] | None, option("Audio", "DIR", "Where a run's clips are, if they have moved. One for each RUN.")
    ] = None,
    benchmark: Annotated[str | None, option("Audio", "PACK|LIST", "Likewise for prompts and recordings.")] = None,
    prompt_benchmark: Annotated[str | None, option("Audio", "PACK|LIST", "The one that lent its voices.")] = None,
    audio_root: Annotated[Path | None, option("Audio", "DIR", "Where a list's paths count from.")] = None,
) -> None:
    """Write an HTML page, Markdown, a LaTeX table and CSV files. Several runs make a leaderboard."""
    from msbench.report import write_report

    found: dict[str, Any] = {"outputs": outputs or (), "benchmark": benchmark, "audio_root": audio_root}
    found["prompt_benchmark"] = prompt_benchmark
    print(write_report(list(map(_system, runs)), out, audio=not no_audio, by=by or (), clips=clips, **found))


def _system(text: str) -> str | list[str] | dict[str, list[str]]:
    """Folders may be named like `lr=0.1,steps=5`, so whatever exists is taken as it is."""

    def exist(folders: list[str]) -> bool:
        return all(os.path.exists(user_path(folder)) for folder in folders)

    name, named, rest = text.partition("=")
    if exist([text]) or not (named or "," in text):
        return text
    if exist(text.split(",")) or not named:
        return text.split(",")
    return {name: [rest] if exist([rest]) else rest.split(",")}
