"""A run is one system scored once: a row for each item, and their summary."""

import hashlib
import io
import json
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from types import UnionType
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from msbench.errors import InputError
from msbench.files import user_path, write_files
from msbench.protocols import Signature

FORMAT_VERSION = 1

_SUMMARY, _ROWS = "summary.json", "rows.parquet"
_PROBE_BYTES = 32_000  # about the smallest run
_KEYS: dict[str, type | UnionType] = {
    **dict.fromkeys(["n", "n_speakers", "n_failed"], int),
    **dict.fromkeys(["lang", "headline", "signature"], str),
    **dict.fromkeys(["name", "interval_method"], str | None),
    "notes": list,
}
# The columns that go with each score, and whether they hold numbers.
_COLUMNS = {
    "n": {"utt": False, "text": False, "failed": True},
    "cer_corpus": {"ref_norm": False, "hyp_norm": False}
    | dict.fromkeys(["wer", "cer", "subs", "dels", "ins", "n_ref_words", "cer_err", "n_ref_chars"], True),
    "sim": {"sim": True},
    "sim_norm": dict.fromkeys(["sim_anchor", "sim_floor", "n_floor_pairs"], True),
    "mos": {"mos": True},
}
# What other columns hold, where a run has them.
_KINDS = {
    "utt|(gt_)?speaker_id": ("string", "integer"),
    "text|(ref|hyp)_norm": ("string",),
    "failed": ("boolean",),
    "(prompt_)?duration|sim_(anchor|gt)|anchor_(wer|cer|mos|subs|dels|ins|cer_err|n_ref_.*)": ("floating", "integer"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    summary: dict[str, Any]
    rows: pd.DataFrame

    def __repr__(self) -> str:
        from msbench.report.display import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from msbench.report.display import as_html

        return as_html(self)

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """The summary's numbers, as a logger takes them."""
        numbers = {key: value for key, value in self.summary.items() if isinstance(value, int | float)}
        return {prefix + key: value for key, value in numbers.items() if key != "format_version"}

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the run, in place of an earlier one. Killed at any point, the folder opens as one of the two."""
        folder = user_path(folder)
        check_destination(folder)
        summary = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        table = pa.Table.from_pandas(self.rows, preserve_index=False)
        # Two files cannot be swapped in one step. The rows go first, and say which summary they outdate.
        handover = {
            b"msbench.summary": summary.encode(errors="replace"),
            b"msbench.outdates": _digest(folder / _SUMMARY),
        }
        rows = io.BytesIO()
        pq.write_table(table.replace_schema_metadata(table.schema.metadata | handover), rows, write_page_checksum=True)
        write_files(folder, {_ROWS: rows.getvalue(), _SUMMARY: summary})
        return folder

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Run:
        folder = user_path(folder)
        if not os.path.isfile(folder / _ROWS):
            raise InputError(f"{folder} is not a run: it has no {_ROWS}.")
        try:
            content = pa.BufferReader((folder / _ROWS).read_bytes())  # Arrow takes some paths for URIs
            table = pq.read_table(content, page_checksum_verification=True)
            table.validate(full=True)
            handover = table.schema.metadata or {}
            interrupted = handover.get(b"msbench.outdates") == _digest(folder / _SUMMARY)
            summary = json.loads(handover[b"msbench.summary"] if interrupted else (folder / _SUMMARY).read_bytes())
            if summary["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} has run format {summary['format_version']}. Upgrade msbench to open it.")
            rows = table.to_pandas().assign(flags=table["flags"].to_pylist())
            _check(summary, rows)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, RecursionError, pa.ArrowException) as error:
            raise InputError(f"{folder} is not a whole run ({type(error).__name__}: {error}).") from error
        return cls(summary, rows)


def runs_within(folder: Path) -> list[Path]:
    """Where a folder is not a run itself, its subfolders that are: one for each language, for example."""
    folder = user_path(folder)
    if not os.path.isdir(folder) or os.path.isfile(folder / _ROWS):
        return []
    return sorted(file.parent for file in folder.glob(f"*/{_ROWS}"))


def check_destination(folder: Path) -> None:
    """A run may replace a run and nothing else. Asked before scoring too, so that no work is lost."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot save the run in {folder}: {nearest} is a file. Choose another folder.")
    try:
        with TemporaryFile(dir=nearest) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        raise InputError(f"Cannot save the run in {folder}: {error.strerror}. Choose another folder.") from error
    if os.path.exists(folder / _SUMMARY) or os.path.exists(folder / _ROWS):
        try:
            Run.load(folder)
        except InputError as error:
            raise InputError(f"Saving would overwrite files that msbench cannot read. {error}") from error


def _check(summary: dict[str, Any], rows: pd.DataFrame) -> None:
    """Runs are passed around and edited. What reads one later may count on this much."""
    scores = [key.removesuffix("_lo") + end for key in summary if key.endswith("_lo") for end in ("", "_lo", "_hi")]
    scores += [key for key in summary if key.startswith("n_") or key == "sim_floor_p95"]
    if not all(isinstance(cosine, int | float) for cosine in summary.get("sim_floor_quantiles", ())):
        raise TypeError("its sim_floor_quantiles are not numbers")
    for key, kind in (dict.fromkeys(scores, int | float | None) | _KEYS).items():
        if not isinstance(summary[key], kind):
            raise TypeError(f"its {key} is {summary[key]!r:.40}")
    for key in (key.removesuffix("_lo") for key in summary if key.endswith("_lo")):
        if (summary[f"{key}_lo"] is None) != (summary[f"{key}_hi"] is None):
            raise ValueError(f"its {key} has half an interval")
    if summary.get("sim_norm") is not None and None in (summary["sim"], summary["sim_anchor"], summary["sim_floor"]):
        raise ValueError("its sim_norm lacks a SIM, an anchor or a floor")
    Signature.parse(summary["signature"])
    for names, kinds in _KINDS.items():
        for name, values in rows.filter(regex=f"^({names})$").items():
            if values.notna().any() and pd.api.types.infer_dtype(values) not in kinds:
                raise TypeError(f"its column {name} holds {values.dtype}")
    if not all(isinstance(own, list) and all(isinstance(flag, str) for flag in own) for own in rows["flags"]):
        raise TypeError("its flags are not lists of names")
    for key, columns in _COLUMNS.items():
        for name, numeric in columns.items() if summary.get(key) is not None else ():
            if pd.api.types.is_numeric_dtype(rows[name]) != numeric:
                raise TypeError(f"its column {name} holds {rows[name].dtype}")
    if (
        rows.empty
        or rows["utt"].duplicated().any()
        or rows[[*_COLUMNS["n"], "speaker_id", "flags"]].isna().any(axis=None)
    ):
        raise ValueError("each row needs an id of its own, a speaker, a text and flags")


def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).hexdigest().encode() if os.path.exists(file) else b"nothing"
