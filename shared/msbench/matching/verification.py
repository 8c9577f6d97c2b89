"""Do the models and the audio steps on this machine give what a pack has stored?"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from msbench.errors import InputError, ModelError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.pack import is_harmless, read_rows
from msbench.formats.pack_layout import measurement_settings, split_files
from msbench.matching.round_trip import check_audio_steps
from msbench.models import Choice, Kind, as_list
from msbench.protocols import Protocol, get_protocol
from msbench.scoring.anchors import measure_anchors
from msbench.scoring.scorer import Scorer

_COUNTS = ("subs", "dels", "ins", "cer_err")
_SAME_COUNTS = 0.9  # of the rows: float16 and batching settle a near tie differently now and then
_SAME_COUNTS_HOSTED = 0.6  # Scribe gives the same transcript three times running for only 70 % of clips
_COSINE_TOLERANCE, _CLOSE_COSINES = 0.005, 0.95

_Stored = dict[Kind, dict[str, str]]  # by each model's label, the pattern of its columns' names
_Wanted = tuple[Kind, str, str]  # a model as it is asked for, and the pattern of the columns that it is held against


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def verify(
    benchmark: StrPath | None = None,
    lang: str | None = None,
    *,
    asr: str | Sequence[str] | None = None,
    encoder: str | Sequence[str] | None = None,
    protocol: str | Protocol | None = None,
    limit: int = 50,
    device: str | None = None,
    progress: bool = True,
) -> list[Check]:
    """A check for the audio steps, and one for each model: those named, or else all that the pack stores but Scribe."""
    loaded = load_benchmark(benchmark, lang)
    if loaded.pack is None:
        raise InputError(f"{loaded.source} is a list, which stores no anchors. Give a pack.")
    pack, config = loaded.pack
    rules = get_protocol(protocol or loaded.published_under or "default")
    rows = read_rows(split_files(pack, config, "main")).set_index("utt")
    stored: _Stored = {"asr": _stored_recognisers(rows), "encoder": _stored_encoders(rows)}
    specs = {
        own.get("asr") or own.get("encoder"): own.get("spec")
        for own in measurement_settings(pack, config).values()
        if own.get("spec")
    }
    wanted = list(_named({"asr": asr, "encoder": encoder}, stored, specs) if asr or encoder else _all(stored, specs))
    if not wanted:
        raise InputError(f"{loaded.source} stores no anchor whose model can be found by name. Pass --asr or --encoder.")
    afresh = replace(loaded, stored=())
    checks = [Check(f"audio {rules.audio_steps}", *check_audio_steps(loaded.subset(limit), rules))]
    for kind, spec, pattern in wanted:
        known = rows[pattern.format("wer")].notna()
        items = replace(afresh, items=[item for item in loaded.items if known[item.utt]]).subset(limit)
        try:
            scorer = Scorer.of(filter(None, [Choice.parse(kind, spec)]), loaded.lang, protocol=rules, device=device)
            measured = pd.DataFrame(measure_anchors(scorer, afresh, items, progress).columns)
        except ModelError as error:
            checks.append(Check(spec, False, str(error)))
            continue
        theirs, name = rows.loc[[item.utt for item in items]].reset_index(), scorer.listener.models[0].id
        compare = _compare_counts if kind == "asr" else _compare_cosines
        checks.append(compare(name, measured, theirs, pattern))
    return checks


def _named(given: Mapping[Kind, Any], stored: _Stored, specs: dict[Any, Any]) -> Iterator[_Wanted]:
    for kind, own in given.items():
        for spec in as_list(own):
            if Choice.parse(kind, spec):
                yield kind, str(spec), stored[kind][_label(kind, str(spec), stored[kind], specs)]


def _all(stored: _Stored, specs: dict[Any, Any]) -> Iterator[_Wanted]:
    for kind, patterns in stored.items():
        for label, pattern in patterns.items():
            if is_harmless(spec := specs.get(label, label)):
                yield kind, spec, pattern


def _stored_recognisers(rows: pd.DataFrame) -> dict[str, str]:
    own = {str(rows["anchor_asr"].iloc[0]): "anchor_{}"} if "anchor_asr" in rows else {}
    return own | {label: f"anchor_{{}}_{label}" for label in _labels(rows, "anchor_wer_")}


def _stored_encoders(rows: pd.DataFrame) -> dict[str, str]:
    return {label: f"anchor_sim_{label}" for label in _labels(rows, "anchor_sim_")}


def _labels(rows: pd.DataFrame, prefix: str) -> Iterator[str]:
    return (name.removeprefix(prefix) for name in rows.columns if re.fullmatch(rf"{prefix}\w+", name))


def _label(kind: Kind, spec: str, stored: dict[str, str], specs: dict[Any, Any]) -> str:
    """Which stored model a named one is held against: the same, one of its family, or else the pack's first."""
    if not stored:
        raise InputError(f"The pack stores no anchors for --{kind} to be held against.")
    choice = Choice.parse(kind, spec)
    family = [label for label in stored if choice and f"{label}_".startswith(f"{choice.name}_")]
    return next(iter([label for label in stored if specs.get(label) == spec] or family or stored))


def _compare_counts(name: str, measured: pd.DataFrame, stored: pd.DataFrame, pattern: str) -> Check:
    ours, theirs = (
        measured[[f"anchor_{c}" for c in _COUNTS]].to_numpy(float),
        stored[[pattern.format(c) for c in _COUNTS]].to_numpy(float),
    )
    same = (ours == theirs).all(axis=1)
    needed = _SAME_COUNTS_HOSTED if name.startswith("scribe") else _SAME_COUNTS
    here, there = (counts[:, :3].sum() / measured["anchor_n_ref_words"].sum() for counts in (ours, theirs))
    detail = f"{same.sum()} of {len(same)} rows have the error counts of `{pattern.format('wer')}` ({needed:.0%} must)."
    return Check(
        name, bool(same.mean() >= needed), f"{detail} WER {here:.1%} here, {there:.1%} stored.{_others(stored, same)}"
    )


def _compare_cosines(name: str, measured: pd.DataFrame, stored: pd.DataFrame, column: str) -> Check:
    gaps = (measured["sim_anchor"] - stored[column]).abs().to_numpy()
    close = gaps <= _COSINE_TOLERANCE
    detail = (
        f"{close.sum()} of {len(close)} rows are within {_COSINE_TOLERANCE} of `{column}` ({_CLOSE_COSINES:.0%} must)."
    )
    return Check(
        name,
        bool(close.mean() >= _CLOSE_COSINES),
        f"{detail} The largest gap is {gaps.max():.4f}.{_others(stored, close)}",
    )


def _others(stored: pd.DataFrame, agree: Any) -> str:
    return "" if agree.all() else f" Not so: {some_of(stored['utt'][~agree], 3)}."
