"""Do the models and the audio steps on this machine give what a pack has stored?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal

from msbench.audio import RATE, Clip, prepare
from msbench.audio.preparation import resample
from msbench.errors import InputError, ModelError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.pack import is_harmless, read_rows
from msbench.formats.pack_layout import measurement_settings, split_files
from msbench.items import Item
from msbench.models import Choice, Kind
from msbench.protocols import Protocol, get_protocol
from msbench.scoring.anchors import measure_anchors
from msbench.scoring.scorer import Scorer

_COUNTS = ("subs", "dels", "ins", "cer_err")
_SAME_COUNTS = 0.9  # of the rows: float16 and batching settle a near tie differently now and then
_SAME_COUNTS_HOSTED = 0.6  # Scribe gives the same transcript three times running for only 70 % of clips
_COSINE_TOLERANCE, _CLOSE_COSINES = 0.005, 0.95
_DELIVERY_RATE, _TONE_HZ = 44_100, 15_000
_CUT_TOLERANCE_SECONDS, _PEAK_TOLERANCE_DB, _LEAST_CORRELATION = 0.25, 0.25, 0.98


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
    specs = {
        s.get("asr") or s.get("encoder"): s.get("spec")
        for s in measurement_settings(pack, config).values()
        if s.get("spec")
    }
    stored: dict[Kind, dict[str, str]] = {"asr": _stored_recognisers(rows), "encoder": _stored_encoders(rows)}
    given: dict[Kind, Any] = {"asr": asr, "encoder": encoder}
    if asr or encoder:
        wanted = [
            (k, spec, _label(k, spec, stored[k], specs))
            for k in given
            for spec in _listed(given[k])
            if Choice.parse(k, spec)
        ]
    else:
        wanted = [
            (k, spec, label) for k in stored for label in stored[k] if is_harmless(spec := specs.get(label) or label)
        ]
    if not wanted:
        raise InputError(f"{loaded.source} stores no anchor whose model can be found by name. Pass --asr or --encoder.")
    afresh = replace(loaded, stored=())
    checks = [_check_audio(loaded.subset(limit), rules)]
    for kind, spec, label in wanted:
        known = rows[stored[kind][label].format("wer")].notna()
        items = replace(afresh, items=[item for item in loaded.items if known[item.utt]]).subset(limit)
        try:
            models: dict[str, Any] = {"asr": None, "encoder": None, "mos": None, kind: spec}
            scorer = Scorer(loaded.lang, protocol=rules, device=device, **models)
            measured = pd.DataFrame(measure_anchors(scorer, afresh, items, progress).columns)
        except ModelError as error:
            checks.append(Check(spec, False, str(error)))
            continue
        theirs, name = rows.loc[[item.utt for item in items]].reset_index(), scorer.listener.models[0].id
        compare = _compare_counts if kind == "asr" else _compare_cosines
        checks.append(compare(name, measured, theirs, stored[kind][label]))
    return checks


def _listed(specs: str | Sequence[str] | None) -> Sequence[str]:
    return [specs] if isinstance(specs, str) else specs or []


def _stored_recognisers(rows: pd.DataFrame) -> dict[str, str]:
    """For each, the pattern of its columns' names."""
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


def _check_audio(items: Sequence[Item], protocol: Protocol) -> Check:
    """Stored clips are not prepared again, so the models' checks say nothing of these steps.

    Each prompt is made into what a system might deliver, and preparing it must bring the prompt back.
    """
    gaps = np.median(
        [_round_trip(clip, protocol) for clip in dict.fromkeys(item.prompt_audio for item in items) if clip], axis=0
    )
    seconds, decibels, correlation = gaps
    passed = seconds <= _CUT_TOLERANCE_SECONDS and decibels <= _PEAK_TOLERANCE_DB and correlation >= _LEAST_CORRELATION
    detail = (
        f"Prompts made quieter, padded and given a {_TONE_HZ // 1000} kHz tone come back within {seconds:.2f} s and "
        f"{decibels:.2f} dB, with a correlation of {correlation:.3f} (medians)."
    )
    return Check(f"audio {protocol.audio_steps}", bool(passed), detail)


def _round_trip(prompt: Clip, protocol: Protocol) -> tuple[float, float, float]:
    stored = prompt.array
    delivered = np.pad(resample(stored, RATE, _DELIVERY_RATE), _DELIVERY_RATE) / 2
    delivered += stored.std() / 2 * np.sin(2 * np.pi * _TONE_HZ / _DELIVERY_RATE * np.arange(len(delivered)))
    back = prepare(delivered, _DELIVERY_RATE, protocol.trim, protocol.peak)
    correlation = signal.correlate(back, stored).max() / np.linalg.norm(back) / np.linalg.norm(stored)
    return (
        abs(len(back) - len(stored)) / RATE,
        abs(20 * np.log10(np.abs(back).max() / np.abs(stored).max())),
        correlation,
    )
