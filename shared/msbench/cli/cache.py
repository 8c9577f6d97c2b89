"""`msbench cache`."""

from typing import Annotated

import typer

from msbench import cache as store
from msbench.cli.options import option


def cache(
    clear: Annotated[bool, option(None, None, "Delete it all, Scribe's paid transcripts too.", "--clear")] = False,
) -> None:
    """Show where the cache is and what it holds, or clear it."""
    if clear:
        store.clear()
    held = store.describe()
    typer.echo(store.cache_folder())
    typer.echo(
        f"{held['value_bytes'] / 1e6:>10,.1f} MB  {held['values']:,} transcripts, embeddings and other measurements"
    )
    typer.echo(f"{held['audio_bytes'] / 1e6:>10,.1f} MB  packs' audio")
    typer.echo(f"{store.cache_limit() / 1e6:>10,.1f} MB  at most; MSBENCH_CACHE_GB changes that")
