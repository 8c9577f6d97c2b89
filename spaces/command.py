"""`msbench space`. Gradio is imported only when it runs."""

from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(add_completion=False, subcommand_metavar="")


def _option(panel: str, name: str, metavar: str | None, help: str) -> Any:
    """A Space on the Hub has no command line, so each option is a variable too."""
    variable = f"MSBENCH_SPACE_{name.partition('/')[0].upper().replace('-', '_')}"
    return typer.Option(
        f"--{name}",
        metavar=metavar or "",
        help=help,
        envvar=variable,
        rich_help_panel=panel,
        show_default=False,
        show_envvar=False,
    )


@app.callback(invoke_without_command=True)
def space(
    benchmark: Annotated[
        str | None, _option("Benchmark", "benchmark", "PACK|LIST", "A folder, Hub id or list. Default: the sample.")
    ] = None,
    lang: Annotated[
        list[str] | None, _option("Benchmark", "lang", "CODE", "Repeat for several. Alone, the published pack.")
    ] = None,
    track: Annotated[
        str | None, _option("Benchmark", "track", "raw|clean", "Prompts as recorded, or denoised.")
    ] = None,
    audio_root: Annotated[
        Path | None, _option("Benchmark", "audio-root", "DIR", "Where a list's paths count from.")
    ] = None,
    limit: Annotated[int | None, _option("Benchmark", "limit", "N", "Offer only a fixed subset of the items.")] = None,
    asr: Annotated[str | None, _option("Models", "asr", "MODEL", "The recogniser, or none.")] = None,
    encoder: Annotated[str | None, _option("Models", "encoder", "MODEL", "The speaker encoder, or none.")] = None,
    mos: Annotated[str | None, _option("Models", "mos", "MODEL", "The MOS predictor, or none.")] = None,
    small: Annotated[
        bool, _option("Models", "small/--no-small", None, "Default to whisper-base, GE2E and DNSMOS. On by default.")
    ] = True,
    protocol: Annotated[str | None, _option("Models", "protocol", "NAME", "As for msbench score.")] = None,
    fast: Annotated[bool, _option("Models", "fast", None, "As for msbench score.")] = False,
    device: Annotated[str | None, _option("Models", "device", "DEVICE", "Default: the best.")] = None,
    no_cache: Annotated[
        bool, _option("Models", "no-cache", None, "Do not cache what is measured of the benchmark.")
    ] = False,
    host: Annotated[str | None, _option("Server", "host", "ADDRESS", "Default: 127.0.0.1, this machine alone.")] = None,
    port: Annotated[int | None, _option("Server", "port", "N", "Default: the first free one from 7860.")] = None,
    max_upload_mb: Annotated[
        int, _option("Server", "max-upload-mb", "N", "For one upload. Default: 500. A zip may unpack to twice that.")
    ] = 500,
) -> None:
    """Serve a web page on which to try a clip, hear the benchmark, score a system and compare runs.

    Each option can be a variable: MSBENCH_SPACE_ASR for --asr. The model "default" is that of msbench score.
    """
    from msbench.extras import require

    require("The Space", "space", "gradio")
    from msbench_space.benches import Benches, Settings, model_options
    from msbench_space.hosting import serve
    from msbench_space.page import build_page

    options = model_options({"asr": asr, "encoder": encoder, "mos": mos}, small)
    options |= {"protocol": protocol, "fast": fast, "device": device}
    settings = Settings(benchmark, lang or [], track, audio_root, limit, not no_cache, options)
    serve(lambda storage: build_page(Benches(settings), storage), host, port, max_upload_mb)
