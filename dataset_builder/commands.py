"""`msbench build`, `validate` and `publish`. They import the builder only when they run."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import msbench_builder
from msbench.cli.errors import explaining_errors
from msbench.cli.options import Device, NoCache, Small, option

if TYPE_CHECKING:
    from msbench_builder.publishing import Upload

publish = typer.Typer(no_args_is_help=True, help="Put a pack, the metric modules or the Space on the Hugging Face Hub.")

Public = Annotated[bool, option(None, None, "Let everyone see it. Default: private.", "--public")]
DryRun = Annotated[bool, option(None, None, "List what would be sent, and send nothing.", "--dry-run")]


def build(
    corpus: Annotated[
        Path, typer.Argument(help="Common Voice, FLEURS, LibriSpeech, OpenSLR or a table: a folder, archive or file.")
    ],
    lang: Annotated[str, option("Pack", "CODE", "A variant such as es-MX, or a whole locale such as es.")],
    out: Annotated[Path, option("Pack", "DIR", "A new pack, or one to add this language to.")],
    examples: Annotated[int | None, option("Pack", "N", "How many items. Default: 1,500 (ky: 700).")] = None,
    recipe: Annotated[str | None, option("Pack", "decoupled|same-speaker", "Default: what suits the corpus.")] = None,
    accent: Annotated[
        list[str] | None, option("Pack", "LABEL", "Keep speakers with this label. Repeat for several.")
    ] = None,
    seed: Annotated[int | None, option("Pack", "N", "Another seed gives other items.")] = None,
    license: Annotated[
        str | None, option("Pack", "ID", "The corpus's licence for the card, such as cc-by-sa-4.0.")
    ] = None,
    credit: Annotated[str | None, option("Pack", "TEXT", "Who made the corpus, for the card.")] = None,
    asr: Annotated[
        list[str] | None, option("Models", "MODEL", "Recogniser of the WER anchor, or none. Repeat for several.")
    ] = None,
    encoder: Annotated[
        list[str] | None, option("Models", "MODEL", "Encoder of the SIM anchor, or none. Repeat for several.")
    ] = None,
    mos: Annotated[list[str] | None, option("Models", "MODEL", "Also store a MOS anchor.")] = None,
    small: Small = False,
    speaker_encoder: Annotated[
        str | None, option("Models", "MODEL", "Encoder that screens prompts and groups speakers.")
    ] = None,
    speaker_cut: Annotated[
        float | None, option("Models", "DISTANCE", "The cosine distance that parts two speakers.")
    ] = None,
    device: Device = None,
    no_cache: NoCache = False,
) -> None:
    """Build a benchmark pack from a speech corpus."""
    from msbench_builder.writing.reports import with_interval

    built = msbench_builder.build(
        corpus,
        lang,
        out,
        examples=examples,
        recipe=recipe,
        accent=accent or None,
        seed=seed,
        license=license,
        credit=credit,
        asr=asr or "default",
        encoder=encoder or "default",
        mos=mos,
        small=small,
        speaker_encoder=speaker_encoder,
        speaker_cut=speaker_cut,
        device=device,
        cache=not no_cache,
    )
    typer.echo(
        f"{built.config}: {len(built.rows):,} items, {built.n_speakers:,} speakers, {built.build['recipe']} recipe"
    )
    for facts in built.recognisers:
        wer, cer = (with_interval(facts[name], ".1%") for name in ("wer", "cer"))
        typer.echo(f"  people's WER under {facts['asr']}: {wer}, CER {cer}")
    for facts in built.encoders:
        floor = "" if facts["floor"] is None else f", strangers' {facts['floor']:.3f}"
        typer.echo(f"  people's SIM under {facts['encoder']}: {with_interval(facts['sim'], '.3f')}{floor}")
    typer.echo("".join(f"  {remark}\n" for remark in built.remarks), nl=False)
    typer.echo("\n  ".join(["Not fit to measure with:", *built.faults]) if built.faults else "Fit to measure with.")
    typer.echo(f"Saved in {out}. Its README.md and reports/ say more.")


def validate(
    pack: Annotated[str, typer.Argument(help="A pack's folder or Hub id.")],
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="Check only this language.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="OLD", help="An earlier version, whose items must be unchanged.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Check that no speaker read their text in this corpus.")
    ] = None,
) -> None:
    """Check a pack against its schema, its recipe and its anchors. Exits with 1 if anything is wrong."""
    raise typer.Exit(_verdict(pack, msbench_builder.validate(pack, lang, against=against, corpus=corpus)))


@explaining_errors()
def validate_release() -> None:
    """`msbench-validate`, as the Multilingual Speech Benchmark's own tools spell it."""
    parser = ArgumentParser(description="Validate a pack, and hold its items against those of the earlier version.")
    parser.add_argument("--v1", help="the earlier version; by default tts-bench-v1")
    parser.add_argument("--v2", help="the new version; by default tts-bench-v2, or without one, the earlier alone")
    parser.add_argument("--langs", nargs="+", help="by default all")
    given = parser.parse_args()

    from msbench.matching.v2.workspace import FETCHED, REPACKED, default_pack

    versions = ((given.v1, default_pack(FETCHED)), (given.v2, default_pack(REPACKED)))
    *old, new = [named or usual for named, usual in versions if named or usual.exists()] or [versions[1][1]]
    problems = [
        p for lang in given.langs or [None] for p in msbench_builder.validate(new, lang, against=next(iter(old), None))
    ]
    sys.exit(_verdict(new, problems))


def _verdict(pack: object, problems: list[str]) -> int:
    typer.echo("\n".join([*problems, f"{pack} is {'not valid' if problems else 'valid'}."]))
    return 1 if problems else 0


@publish.command("pack", no_args_is_help=True)
def publish_pack(
    pack: Annotated[Path, typer.Argument(help="The pack's folder.")],
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="The dataset to create or update.")],
    public: Public = False,
    dry_run: DryRun = False,
) -> None:
    """Validate a pack, and upload it as a dataset."""
    _report(msbench_builder.publish_pack(pack, repo, public=public, dry_run=dry_run), dry_run)


@publish.command("metrics", no_args_is_help=True)
def publish_metrics(
    owner: Annotated[str, typer.Option(metavar="NAME", help="The user or organisation that gets a Space for each.")],
    public: Public = False,
    dry_run: DryRun = False,
) -> None:
    """Upload the evaluate modules as Spaces."""
    for upload in msbench_builder.publish_metrics(owner, public=public, dry_run=dry_run):
        _report(upload, dry_run)


@publish.command("space", no_args_is_help=True)
def publish_space(
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="The Space to create or update.")],
    public: Public = False,
    dry_run: DryRun = False,
) -> None:
    """Upload the page of msbench space. Variables in the Space's settings choose its pack and models."""
    _report(msbench_builder.publish_space(repo, public=public, dry_run=dry_run), dry_run)


def _report(upload: Upload, dry_run: bool) -> None:
    sizes = upload.sizes
    if dry_run:
        typer.echo("\n".join(f"{size:>13,}  {name}" for name, size in sizes.items()))
    what = f"{len(sizes)} files ({sum(sizes.values()) / 1e6:,.1f} MB)"
    where = f"the {'public' if upload.public else 'private'} {upload.repo_type} {upload.repo}"
    typer.echo(f"{'Would send' if dry_run else 'Sent'} {what} to {where}.")
