"""`msbench score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import msbench
from msbench.cli.options import AudioRoot, Benchmark, Device, Lang, Limit, NoCache, Split, Track, option


def score(
    outputs: Annotated[Path, typer.Argument(help="The folder of clips, each named <utt>.wav (or .flac, .mp3, ...).")],
    benchmark: Benchmark = None,
    lang: Lang = None,
    split: Split = "main",
    track: Track = None,
    audio_root: AudioRoot = None,
    limit: Limit = None,
    asr: Annotated[
        list[str] | None,
        option("Models", "MODEL", "whisper, mms, gigaam, scribe, ctc:CHECKPOINT or none. Repeat for several."),
    ] = None,
    encoder: Annotated[
        list[str] | None,
        option("Models", "MODEL", "wavlm_ft (default), wavlm_sv, ecapa, ge2e or none. Repeat for several."),
    ] = None,
    mos: Annotated[str, option("Models", "MODEL", "Naturalness: utmos (default), dnsmos or none.")] = "default",
    device: Device = None,
    no_cache: NoCache = False,
    protocol: Annotated[str | None, option("Result", "NAME", "default, msbench-v2 or nepali.")] = None,
    cluster: Annotated[str | None, option("Result", "speaker|item", "What the intervals resample.")] = None,
    name: Annotated[str | None, option("Result", "TEXT", "The system's name. Default: the folder's.")] = None,
    out: Annotated[Path | None, option("Result", "DIR", "Save summary.json and rows.parquet here.")] = None,
    as_json: Annotated[bool, option("Result", None, "Print only the summary, as JSON.", "--json")] = False,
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
        split=split,
        track=track,
        name=name,
        limit=limit,
        audio_root=audio_root,
        protocol=protocol,
        asr=asr or "default",
        encoder=encoder or "default",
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
