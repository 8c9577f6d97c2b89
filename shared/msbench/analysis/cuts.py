"""The ways in which a run's items are sorted into groups."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from msbench.errors import InputError, some_of

MOST_GROUPS = 50
PROMPT_LANGUAGE = "prompt language"

_UNKNOWN = "unknown"
_FEW_GROUPS = 12  # a column of the user's with no more values than this is broken down unasked
_QUESTION, _EXCLAMATION = re.compile("[?¿？؟]"), re.compile("[!¡！]")
_OURS = re.compile(r"(utt|text|reading|flags|(gt_)?speaker_id|prompt_text|subcategory|(anchor|hyp|ref)_.*)")
_PLAIN_LABEL = re.compile(r"[^/\\]{1,30}")  # not a path, which has no place in a page that may be shared


@dataclass(frozen=True)
class Cut:
    title: str
    groups: dict[str, pd.Index[str]]  # the ids in each, in the order in which they are shown


def sentence_kind(text: str) -> str:
    asks, exclaims = _QUESTION.search(text), _EXCLAMATION.search(text)
    return "mixed" if asks and exclaims else "question" if asks else "exclamation" if exclaims else "declarative"


# The first of a title's columns that the rows have is used. A pack's own bins come before any that are made here.
_USUAL: dict[str, dict[str, Callable[[Any], Any] | None]] = {
    "category": {"category": None},
    PROMPT_LANGUAGE: {"prompt_lang": None},
    "text length (words)": {"len_bin": None, "n_ref_words": None, "text": lambda text: len(text.split())},
    "prompt duration (s)": {"prompt_dur_bin": None, "prompt_duration": None},
    "second-clip duration (s)": {"sim_ref_dur_bin": None, "second_clip_duration": None},
    "gender": {"speaker_gender": None, "gender": None},
    "punctuation": {"punct_type": None, "text": sentence_kind},
}


def usual_cuts(rows: pd.DataFrame) -> Iterator[Cut]:
    """Those that part these rows into two groups or more."""
    for title, columns in _USUAL.items():
        if name := next((name for name in columns if name in rows and rows[name].notna().any()), None):
            values = rows[name].map(derive) if (derive := columns[name]) else rows[name]
            if 1 < len(groups := _groups(rows["utt"], values)) <= MOST_GROUPS:
                yield Cut(title, groups)


def cut_by(rows: pd.DataFrame, column: str) -> Cut:
    """By a column's values, or by their quartiles if they are many numbers."""
    if column not in rows:
        raise InputError(f"There is no column {column!r} to break down by. The rows have: {some_of(rows.columns, 80)}.")
    if len(groups := _groups(rows["utt"], rows[column])) > MOST_GROUPS:
        raise InputError(f"The column {column!r} has {len(groups):,} values; a breakdown takes {MOST_GROUPS} at most.")
    return Cut(column, groups)


def cuts_of(rows: pd.DataFrame, by: Sequence[str] = ()) -> list[Cut]:
    """The usual ones, those by `by`, and those by each other column of the user's that holds a few labels."""
    used = {name for columns in _USUAL.values() for name in columns}
    labels = [name for name in rows.columns if name not in used and _is_a_label(name, rows[name])]
    return list({cut.title: cut for cut in (*usual_cuts(rows), *(cut_by(rows, n) for n in (*by, *labels)))}.values())


def _is_a_label(name: str, values: pd.Series[Any]) -> bool:
    if _OURS.fullmatch(name) or pd.api.types.infer_dtype(values) != "string":
        return False
    distinct = values.dropna().unique()
    return 1 < values.nunique(dropna=False) <= min(_FEW_GROUPS, len(values) / 2) and all(
        map(_PLAIN_LABEL.fullmatch, distinct)
    )


def _groups(utts: pd.Series[str], values: pd.Series[Any]) -> dict[str, pd.Index[str]]:
    texts = values.map(_label, na_action="ignore").fillna(_UNKNOWN).astype(str)
    numbers = pd.to_numeric(texts, errors="coerce")
    if (np.isfinite(numbers) | (texts == _UNKNOWN)).all() and numbers.nunique() > 1:
        many = numbers.nunique() > _FEW_GROUPS or not pd.api.types.is_string_dtype(values.dropna())
        texts = _ranges(numbers).fillna(_UNKNOWN) if many else texts
    members = {str(label): pd.Index(own) for label, own in utts.groupby(texts.to_numpy())}
    return {label: members[label] for label in sorted(members, key=_place)}


def _label(value: Any) -> str | None:
    text = ", ".join(map(str, value)) or "none" if isinstance(value, list | np.ndarray) else str(value).strip()
    return None if text in ("", "n/a") else text


def _ranges(numbers: pd.Series[float]) -> pd.Series[str]:
    """Up to four groups of about one size, each named by its least and its greatest value."""
    known = numbers.dropna()
    digits = max(0, 1 - int(np.floor(np.log10(known.max() - known.min())))) if (known % 1).any() else 0
    rounded = known.round(max(digits, int((known % 1).any())))
    count = int(np.clip(len(known) // 5, 2, 4))
    edges = np.unique([-np.inf, *np.quantile(rounded, np.arange(1, count) / count, method="lower"), np.inf])
    labels = pd.Series(None, numbers.index, dtype=object)
    for below, upto in pairwise(edges):
        if len(own := rounded[(rounded > below) & (rounded <= upto)]):
            labels[own.index] = " to ".join(dict.fromkeys(f"{bound:.10g}" for bound in (own.min(), own.max())))
    return labels


def _place(label: str) -> tuple[bool, float, bool, str]:
    """`<3.7` comes before `3.7-4.5`, `10-12` after `6-9`, and `1-2 min` after `30-60 s`."""
    number = re.match(r"[<>=]*(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)", label)
    size = float(number[1]) * (60 if label.endswith(" min") else 1) if number else np.inf
    return label == _UNKNOWN, size, not label.startswith("<"), label.casefold()
