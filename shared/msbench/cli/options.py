"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(panel: str | None, metavar: str | None, help: str, *names: str) -> Any:
    """Without a metavar, a switch."""
    return typer.Option(*names, metavar=metavar or "", help=help, rich_help_panel=panel, show_default=False)


Benchmark = Annotated[
    str | None,
    option(
        "Benchmark", "PACK|LIST", "A pack's folder, a Hub id or a list file. Default: the pack published for --lang."
    ),
]
Lang = Annotated[str | None, option("Benchmark", "CODE", "Such as en-US. Needed unless the benchmark has only one.")]
PromptLang = Annotated[str | None, option("Benchmark", "CODE", "Clone across languages, from voices in this one.")]
PromptBenchmark = Annotated[str | None, option("Benchmark", "PACK|LIST", "Take the voices from this benchmark.")]
Split = Annotated[str, option("Benchmark", "NAME", "main (default), or hard or long texts in the same voices.")]
Track = Annotated[
    str | None, option("Benchmark", "raw|clean", "Prompts as recorded, or denoised, where there are both.")
]
AudioRoot = Annotated[Path | None, option("Benchmark", "DIR", "Where a list's paths count from.")]
Limit = Annotated[int | None, option("Benchmark", "N", "Take a fixed subset, spread over speakers and lengths.")]
Device = Annotated[str | None, option("Models", "DEVICE", "cuda, cuda:1, mps or cpu. Default: the best.")]
Small = Annotated[bool, option("Models", None, "Default to whisper-base, GE2E and DNSMOS: for a CPU.", "--small")]
NoCache = Annotated[bool, option("Models", None, "Neither read nor write the cache.", "--no-cache")]
