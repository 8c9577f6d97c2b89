"""`msbench cache`."""

from typing import Annotated

import typer

from msbench import cache as store
from msbench.cli.options import option


def cache(
    clear: Annotated[bool, option(None, None, "Delete what can be measured again for free.", "--clear")] = False,
    clear_all: Annotated[bool, option(None, None, "Delete Scribe's paid transcripts too.", "--clear-all")] = False,
) -> None:
    """Show where the cache is and what it holds, or clear it."""
    if clear or clear_all:
        store.clear(paid_too=clear_all)
    held = store.describe()
    typer.echo(store.cache_folder())
    typer.echo(
        f"{held['value_bytes'] / 1e6:>10,.1f} MB  {held['values']:,} transcripts, embeddings and other measurements"
    )
    if held["paid"]:
        typer.echo(f"{'':>15}{held['paid']:,} of them from Scribe, which only --clear-all deletes")
    typer.echo(f"{held['audio_bytes'] / 1e6:>10,.1f} MB  packs' audio")
    typer.echo(f"{store.cache_limit() / 1e6:>10,.1f} MB  at most; MSBENCH_CACHE_GB changes that")
