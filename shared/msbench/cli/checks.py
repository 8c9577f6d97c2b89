"""`msbench attribute`, `msbench verify` and `msbench leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

import msbench
from msbench.cli.options import AudioRoot, Benchmark, Device, Lang, PromptBenchmark, option

leaderboard = typer.Typer(no_args_is_help=True, help="Entries of the Nepali benchmark's leaderboard.")

RunFolder = Annotated[Path, typer.Argument(help="A saved run.")]


def attribute(
    run: RunFolder,
    to: Annotated[str, option("Result", "PROTOCOL", "The protocol of the other number.")],
    outputs: Annotated[
        Path | None, option("Benchmark", "DIR", "The run's clips, for the steps that need audio.")
    ] = None,
    benchmark: Benchmark = None,
    prompt_benchmark: PromptBenchmark = None,
    audio_root: AudioRoot = None,
    asr: Annotated[
        str | None, option("Models", "MODEL", "Change the recogniser too; default is the protocol's.")
    ] = None,
    encoder: Annotated[str | None, option("Models", "MODEL", "Change the encoder too.")] = None,
    mos: Annotated[str | None, option("Models", "MODEL", "Change the MOS predictor too.")] = None,
    device: Device = None,
    as_json: Annotated[bool, option("Result", None, "Print the steps as JSON.", "--json")] = False,
) -> None:
    """Show why a run's numbers differ from another protocol's, one change at a time."""
    from rich.console import Console

    from msbench.report.ladder import print_ladder

    models = {kind: spec for kind, spec in {"asr": asr, "encoder": encoder, "mos": mos}.items() if spec}
    ladder = msbench.attribute(
        run,
        to,
        outputs=outputs,
        benchmark=benchmark,
        prompt_benchmark=prompt_benchmark,
        audio_root=audio_root,
        device=device,
        progress=True,
        **models,
    )
    if as_json:
        print(ladder.to_json(orient="records", indent=2, double_precision=15))
    else:
        print_ladder(ladder, to, Console())


def verify(
    lang: Lang = None,
    benchmark: Annotated[
        str | None, option("Benchmark", "PACK", "A pack's folder or Hub id. Default: the one published for --lang.")
    ] = None,
    limit: Annotated[int, option("Benchmark", "N", "How many rows to measure again. Default: 50.")] = 50,
    asr: Annotated[
        list[str] | None, option("Models", "MODEL", "Check this recogniser. Default: all that are stored.")
    ] = None,
    encoder: Annotated[list[str] | None, option("Models", "MODEL", "Check this encoder.")] = None,
    protocol: Annotated[
        str | None, option("Models", "NAME", "Whose audio steps and text rules. Default: the pack's.")
    ] = None,
    device: Device = None,
) -> None:
    """Hold this machine's models against the anchors that a pack stores. Exits with 1 if any fails."""
    checks = msbench.verify(benchmark, lang, asr=asr, encoder=encoder, protocol=protocol, limit=limit, device=device)
    for check in checks:
        typer.echo(f"{'pass' if check.passed else 'FAIL'}  {check.name}\n      {check.detail}")
    raise typer.Exit(0 if all(check.passed for check in checks) else 1)


@leaderboard.command(no_args_is_help=True)
def write(run: RunFolder, out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to write.")]) -> None:
    """Write a run under the nepali protocol as an entry."""
    typer.echo(f"Wrote {msbench.leaderboard.write(run, out)}")


@leaderboard.command(no_args_is_help=True)
def read(
    entry: Annotated[Path, typer.Argument(help="An entry's JSON file.")],
    benchmark: Annotated[
        str | None, option(None, "PACK|LIST", "Where its texts and speakers are. Default: the published Nepali pack.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save it as a run.")] = None,
) -> None:
    """Show an entry with intervals."""
    from rich.console import Console

    from msbench.report.terminal import print_scores, print_small_print

    run, console = msbench.leaderboard.read(entry, benchmark), Console()
    print_scores(run.summary, console)
    print_small_print(run.summary, console)
    if out:
        typer.echo(f"Saved in {run.save(out)}", err=True)
