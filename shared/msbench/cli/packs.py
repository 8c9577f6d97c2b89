"""`msbench export` and `msbench fetch`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import msbench
from msbench.cli.options import AudioRoot, Benchmark, Lang, Limit, PromptBenchmark, PromptLang, Split, Track, option


def export(
    out: Annotated[Path, option("Files", "DIR", "The folder to write.")],
    benchmark: Benchmark = None,
    lang: Lang = None,
    split: Split = "main",
    track: Track = None,
    prompt_lang: PromptLang = None,
    prompt_benchmark: PromptBenchmark = None,
    limit: Limit = None,
    audio_root: AudioRoot = None,
    format: Annotated[str, option("Files", "jsonl|seed-tts", "items.jsonl (default), or a meta.lst.")] = "jsonl",
    full_rate: Annotated[bool, option("Files", None, "Prompts at their original rate.", "--full-rate")] = False,
) -> None:
    """Write a benchmark's prompts and texts as files, to synthesise from."""
    chosen = {"track": track, "limit": limit, "audio_root": audio_root}
    chosen |= {"prompt_lang": prompt_lang, "prompt_benchmark": prompt_benchmark}
    written = msbench.export(out, benchmark, lang, format=format, split=split, full_rate=full_rate, **chosen)  # type: ignore[arg-type]
    given = {"benchmark": benchmark, "lang": lang, "split": None if split == "main" else split, **chosen}
    flags = [part for k, v in given.items() if v is not None for part in (f"--{k.replace('_', '-')}", str(v))]
    typer.echo(f"Wrote {written}. Save each item's synthesis as OUTPUTS/<utt>.wav, then run:")
    typer.echo(shlex.join(["msbench", "score", "OUTPUTS", *flags]))


def fetch(
    benchmark: Annotated[str | None, option("Benchmark", "HUB_ID", "Default: the published pack.")] = None,
    lang: Annotated[list[str] | None, option("Benchmark", "CODE", "Repeat for several. Default: all.")] = None,
    out: Annotated[Path | None, option("Files", "DIR", "Download here. Default: the Hub's cache.")] = None,
) -> None:
    """Download a pack from the Hub, for work offline, and print its folder."""
    typer.echo(msbench.fetch(benchmark, lang, out=out))
