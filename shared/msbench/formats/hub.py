"""Packs on the Hugging Face Hub. Only the languages that are asked for are downloaded."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from msbench.errors import InputError, first_line
from msbench.formats.pack_layout import CARD, LIST, choose_config, report_patterns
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
    declared = card_header(front / CARD).get("configs", []) if (front / CARD).is_file() else []
    configs = [name for config in declared if is_language(name := str(config.get("config_name")))]
    if not configs:
        raise InputError(f"{source} is not a pack: it has no {LIST}, and its card declares no language as a config.")
    chosen = configs if langs is None else [choose_config(configs, lang, source) for lang in langs]
    tables = {config: f"{config}/{_stored_split(split, config, declared)}-*" for config in chosen}
    wanted = [pattern for config in chosen for pattern in (tables[config], *report_patterns(config))]
    everything = ["reports/*"] * (reports or langs is None)
    folder = _snapshot(repo, pinned, allow_patterns=[CARD, *wanted, *everything], local_dir=to)
    # Offline, older clients hand over whatever is cached.
    if absent := [pattern for pattern in tables.values() if not any(folder.glob(pattern))]:
        raise InputError(f"{source} has no files {absent[0]}, or they are not cached and the Hub is away.")
    return folder, chosen


def _stored_split(split: str, config: str, declared: Sequence[Mapping[str, Any]]) -> str:
    """A pack without `hard` or `long` lends them the voices of `main`."""
    entries = [entry for own in declared if own.get("config_name") == config for entry in own.get("data_files", [])]
    stored = any(isinstance(entry, dict) and entry.get("split") == split for entry in entries)
    return "main" if split in SPLITS and not stored else split


def card_header(card: Path) -> dict[str, Any]:
    from huggingface_hub.repocard import metadata_load

    try:
        return metadata_load(card) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the header of {card} ({first_line(error)}).") from error


def _snapshot(repo: str, revision: str | None, **options: Any) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        return Path(str(snapshot_download(repo, repo_type="dataset", revision=revision, **options)))
    except RevisionNotFoundError as error:
        raise InputError(f"{repo} has no revision {revision} on the Hugging Face Hub.") from error
    except RepositoryNotFoundError as error:
        raise InputError(
            f"{repo} is not a file or folder here, nor a dataset that you may read on the Hugging Face Hub. "
            "Check the name; for a private or gated pack, run: hf auth login."
        ) from error
    except Exception as error:  # the client's other errors differ between its releases
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot download {repo}: {error}. Choose another --out, or set HF_HOME.") from error
        raise InputError(
            f"{repo} is not a file or folder here and is not cached, and the Hugging Face Hub cannot be reached "
            f"({first_line(error.__cause__ or error).removesuffix(': None')}). "
            "Check the connection, or pass --benchmark with a copy on disk."
        ) from error
