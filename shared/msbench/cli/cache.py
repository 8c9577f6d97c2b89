"""`msbench cache`."""

from typing import Annotated

import typer

from msbench import cache as store


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete it all, Scribe's paid transcripts too.")] = False,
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
