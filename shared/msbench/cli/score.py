"""`msbench score`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import msbench


def _option(panel: str, metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


def score(
    outputs: Annotated[Path, typer.Argument(help="The folder of clips, each named <utt>.wav (or .flac, .mp3, ...).")],
    benchmark: Annotated[str | None, _option("Benchmark", "LIST", "A JSONL, CSV, TSV or meta.lst file.")] = None,
    lang: Annotated[str | None, _option("Benchmark", "CODE", "Such as en-US. Needed unless the list says.")] = None,
    audio_root: Annotated[Path | None, _option("Benchmark", "DIR", "Where the list's paths count from.")] = None,
    limit: Annotated[int | None, _option("Benchmark", "N", "Score a fixed subset, spread over speakers.")] = None,
    asr: Annotated[
        str,
        _option(
            "Models", "MODEL", "Recogniser: whisper (large-v3, default), whisper:CHECKPOINT, ctc:CHECKPOINT or none."
        ),
    ] = "default",
    encoder: Annotated[
        str, _option("Models", "MODEL", "Speaker encoder: wavlm_ft (default), ge2e or none.")
    ] = "default",
    mos: Annotated[str, _option("Models", "MODEL", "Naturalness: utmos (default), dnsmos or none.")] = "default",
    device: Annotated[str | None, _option("Models", "DEVICE", "cuda, cuda:1, mps or cpu. Default: the best.")] = None,
    no_cache: Annotated[bool, _option("Models", None, "Measure the anchors afresh.", "--no-cache")] = False,
    protocol: Annotated[str, _option("Result", "NAME", "The rules behind the numbers.")] = "default",
    cluster: Annotated[str | None, _option("Result", "speaker|item", "What the intervals resample.")] = None,
    name: Annotated[str | None, _option("Result", "TEXT", "The system's name. Default: the folder's.")] = None,
    out: Annotated[Path | None, _option("Result", "DIR", "Save summary.json and rows.parquet here.")] = None,
    as_json: Annotated[bool, _option("Result", None, "Print only the summary, as JSON.", "--json")] = False,
) -> None:
    """Score a folder of synthesised clips against a benchmark."""
    from rich.console import Console

    from msbench.report.terminal import print_scores, print_small_print
    from msbench.scoring.run import check_destination

    if out:
        check_destination(out.expanduser())
    run = msbench.score(
        outputs,
        benchmark,
        lang,
        name=name,
        limit=limit,
        audio_root=audio_root,
        protocol=protocol,
        asr=asr,
        encoder=encoder,
        mos=mos,
        device=device,
        cache=not no_cache,
        cluster=cluster,
    )
    try:
        saved = run.save(out) if out else None
    finally:  # a full disk must not cost the result
        if as_json:
            print(json.dumps(run.summary, indent=2))
        else:
            console = Console()
            print_scores(run.summary, console)
            console.print()
            print_small_print(run.summary, console)
    if saved:
        typer.echo(f"Saved in {saved}", err=True)
