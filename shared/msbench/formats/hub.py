"""Packs on the Hugging Face Hub. Only the languages that are asked for are downloaded."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from msbench.errors import InputError, first_line
from msbench.formats.pack_layout import CARD, LIST, choose_config, readable, report_patterns
from msbench.languages import get_language, is_language
from msbench.splits import SPLITS

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.jsonl)(?<!\.json)(?<!\.[ct]sv)(?<!\.lst)(?<!\.txt)(@[\w./-]+)?")


def is_hub_id(source: object) -> bool:
    """`owner/name` or `owner/name@revision`, unless something on disk has that name. A `Path` is never one."""
    return isinstance(source, str) and bool(_HUB_ID.fullmatch(source)) and not Path(source).exists()


def published_pack(lang: str | None) -> str:
    if lang is None:
        raise InputError("No benchmark given. Pass --benchmark with a pack or a list, or --lang for a published pack.")
    if published := get_language(lang).published:
        return published
    raise InputError(f"No pack is published for {lang}. Pass --benchmark with a list, or a pack from msbench build.")


def download(
    source: str, langs: Sequence[str | None] | None, split: str = "*", to: Path | None = None, reports: bool = False
) -> tuple[Path, list[str]]:
    """The pack's folder and the configs of `langs`, or all of them. What is cached serves when the Hub is away."""
    repo, _, revision = source.partition("@")
    front = _snapshot(repo, revision or None, allow_patterns=[CARD, LIST])
    pinned = front.name  # the commit, so that all files are of one version
    if (front / LIST).is_file():
        return _snapshot(repo, pinned, ignore_patterns=["outputs/*"], local_dir=to), []
    configs = declared_splits(front / CARD) if (front / CARD).is_file() else {}
    if not configs:
        raise InputError(f"{source} is not a pack: it has no {LIST}, and its card declares no language as a config.")
    chosen = list(configs) if langs is None else [choose_config(configs, lang, source) for lang in langs]
    # A pack without `hard` or `long` lends them the voices of `main`.
    tables = {own: f"{own}/{'main' if split in SPLITS and split not in configs[own] else split}-*" for own in chosen}
    wanted = [pattern for config in chosen for pattern in (tables[config], *report_patterns(config))]
    everything = ["reports/*"] * (reports or langs is None)
    folder = _snapshot(repo, pinned, allow_patterns=[CARD, *wanted, *everything], local_dir=to)
    if absent := [pattern for pattern in tables.values() if not any(folder.glob(pattern))]:
        raise InputError(f"{source} has no files {absent[0]}, or they are not cached and the Hub is away.")
    return folder, chosen


def declared_splits(card: Path) -> dict[str, list[str]]:
    """The configs that are languages, each with the splits that the card names."""
    with readable(card):
        entries = {str(own.get("config_name")): own.get("data_files") for own in card_header(card).get("configs") or []}
        return {
            config: [str(entry.get("split")) for entry in files or [] if isinstance(entry, dict)]
            for config, files in entries.items()
            if is_language(config)
        }


def card_header(card: Path) -> dict[str, Any]:
    from huggingface_hub.repocard import metadata_load

    try:
        return metadata_load(card) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the header of {card} ({first_line(error)}).") from error


def _snapshot(repo: str, revision: str | None, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(str(snapshot_download(repo, repo_type="dataset", revision=revision, **options)))
    except Exception as error:  # the client's errors differ between its releases
        raise InputError(_why_not(repo, error)) from error


def _why_not(repo: str, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

    if isinstance(error, RevisionNotFoundError):
        return f"{repo} has no such revision on the Hugging Face Hub."
    response = getattr(error, "response", None)
    if isinstance(error, GatedRepoError | HFValidationError) or getattr(response, "status_code", None) in (401, 404):
        return (
            f"{repo} is not a file or folder here, nor a dataset that you may read on the Hugging Face Hub. "
            "Check the name; for a private or gated pack, run: hf auth login."
        )
    if isinstance(error, OSError) and error.errno:
        return f"Cannot download {repo}: {error}. Choose another --out, or set HF_HOME."
    return (
        f"{repo} is not on this machine, and the Hugging Face Hub cannot be reached "
        f"({first_line(error.__cause__ or error).removesuffix(': None')}). "
        "Check the connection, or pass --benchmark with a copy on disk."
    )
