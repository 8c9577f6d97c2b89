"""`msbench score`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import msbench
from msbench.cli.options import (
    AudioRoot,
    Benchmark,
    Device,
    Lang,
    Limit,
    NoCache,
    PromptBenchmark,
    PromptLang,
    Small,
    Split,
    Track,
    option,
)
from msbench.files import user_path


def score(
    outputs: Annotated[Path, typer.Argument(help="The folder of clips, each named <utt>.wav (or .flac, .mp3, ...).")],
    benchmark: Benchmark = None,
    lang: Lang = None,
    split: Split = "main",
    track: Track = None,
    prompt_lang: PromptLang = None,
    prompt_benchmark: PromptBenchmark = None,
    audio_root: AudioRoot = None,
    limit: Limit = None,
    asr: Annotated[
        list[str] | None,
        option(
            "Models",
            "MODEL",
            "NAME or NAME:CHECKPOINT: whisper, mms, ctc and others, or none. Repeat for several. "
            "Default: the pack's or the language's own, for most Whisper large-v3.",
        ),
    ] = None,
    encoder: Annotated[
        list[str] | None,
        option("Models", "MODEL", "wavlm_ft (default), wavlm_sv, ecapa, eres2net, ge2e or none. Repeat for several."),
    ] = None,
    mos: Annotated[
        str, option("Models", "MODEL", "Naturalness: utmos (default), dnsmos, dnsmos_p808 or none.")
    ] = "default",
    small: Small = False,
    fast: Annotated[
        bool, option("Models", None, "Whisper's approximate path: several times faster.", "--fast")
    ] = False,
    device: Device = None,
    no_cache: NoCache = False,
    protocol: Annotated[
        str | None, option("Result", "NAME", "default, seed-tts, f5-tts, zipvoice, cv3, msbench-v2 or nepali.")
    ] = None,
    timings: Annotated[Path | None, option("Result", "FILE", "Your clock: utt, synth_s, first_audio_s.")] = None,
    cluster: Annotated[str | None, option("Result", "speaker|item", "What the intervals resample.")] = None,
    name: Annotated[str | None, option("Result", "TEXT", "The system's name. Default: the folder's.")] = None,
    out: Annotated[Path | None, option("Result", "DIR", "Save summary.json and rows.parquet here.")] = None,
    as_json: Annotated[bool, option("Result", None, "Print only the summary, as JSON.", "--json")] = False,
) -> None:
    """Score a folder of synthesised clips against a benchmark. It may hold a subfolder for each language."""
    from rich.console import Console

    from msbench.formats.outputs import language_folders
    from msbench.report.terminal import print_groups, print_languages, print_scores, print_small_print
    from msbench.scoring.run import check_destination
    from msbench.team import launched

    options: dict[str, Any] = {
        "split": split,
        "track": track,
        "prompt_lang": prompt_lang,
        "prompt_benchmark": prompt_benchmark,
        "timings": timings,
        "limit": limit,
        "audio_root": audio_root,
        "name": name,
        "asr": asr or "default",
        "encoder": encoder or "default",
        "mos": mos,
        "small": small,
        "fast": fast,
        "device": device,
        "protocol": protocol,
        "cluster": cluster,
        "cache": not no_cache,
    }
    langs = [] if lang else language_folders(user_path(outputs))
    folders = {own: user_path(out) / own for own in langs or [""]} if out else {}
    for folder in folders.values():
        check_destination(folder)
    with launched() as team:
        runs = (
            msbench.score_languages(outputs, benchmark, **options)
            if langs
            else {"": msbench.score(outputs, benchmark, lang, **options)}
        )
    if team.rank:
        return
    try:
        for own, folder in folders.items():
            runs[own].save(folder)
    finally:  # a full disk must not cost the result
        summaries, console = {own: run.summary for own, run in runs.items()}, Console()
        if as_json:
            print(json.dumps(summaries if langs else summaries[""], indent=2))
        elif langs:
            print_languages(summaries, console)
        else:
            print_scores(summaries[""], console)
            print_groups(runs[""], console)
            console.print()
            print_small_print(summaries[""], console)
    if out:
        typer.echo(f"Saved in {out}", err=True)
