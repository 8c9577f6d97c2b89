"""`msbench metrics install`: make `evaluate.load("msbench/<name>")` find the installed modules."""

import hashlib
from pathlib import Path

import typer

from msbench import InputError
from msbench.metric_modules import installed_metrics, stub

app = typer.Typer(no_args_is_help=True, help="The Hugging Face evaluate modules.")


@app.command()
def install() -> None:
    """Make evaluate.load("msbench/<name>") work from any folder, online or offline."""
    from evaluate.loading import init_dynamic_modules

    try:
        cache = Path(init_dynamic_modules()) / "metrics"
        for name in sorted(installed_metrics().names):
            script = stub(name)
            # evaluate takes the newest script in a folder whose name has 64 characters.
            folder = cache / f"msbench--{name}" / hashlib.sha256(script.encode()).hexdigest()
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.py").write_text(script, encoding="utf-8")
            typer.echo(f'evaluate.load("msbench/{name}") is ready')
    except OSError as error:
        raise InputError(f"Cannot write evaluate's module cache ({error}). Set HF_MODULES_CACHE.") from error
