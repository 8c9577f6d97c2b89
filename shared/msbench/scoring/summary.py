"""From a run's rows to its flat summary: each score, its interval, and a note for whatever is missing."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from msbench.errors import InputError
from msbench.protocols import Signature
from msbench.stats import cer_corpus, macro, rate_above, ratio, wer_corpus
from msbench.stats.estimates import Clusters, Estimate, combine, difference, estimate, fixed, of_sums
from msbench.stats.intervals import Interval, intervals
from msbench.stats.statistics import RATE, SHARE, Ratio, share

type Cluster = Literal["speaker", "item"]
type Group = Literal["wer", "sim", "mos", "skipped_words", "sim_drift"]  # each is named after a column that it needs

# Scores come with an interval; the rest are plain values.
_SCORES: dict[Group, tuple[str, ...]] = {
    "wer": (
        *("wer_corpus", "cer_corpus", "wer_macro", "cer_macro", "exact_match", "catastrophic_rate"),
        *("anchor_wer", "anchor_cer", "anchor_wer_macro", "anchor_cer_macro", "wer_gap"),
    ),
    "sim": ("sim", "sim_anchor", "sim_floor", "sim_norm", "sim_gt"),
    "mos": ("mos", "anchor_mos"),
    "skipped_words": ("skipped_share", "repeated_share"),
    "sim_drift": ("sim_drift", "sim_first", "sim_last"),
}
_COUNTS = ("subs", "dels", "ins", "n_ref_words")
FEW_SPEAKERS = 30

_ANCHOR_WER = ratio(["anchor_subs", "anchor_dels", "anchor_ins"], "anchor_n_ref_words", RATE)
# Each statistic, and the column that must be there for it.
_OF_THE_VOICE: dict[str, tuple[str, Ratio]] = {
    "wer_corpus": ("wer", wer_corpus),
    "cer_corpus": ("wer", cer_corpus),
    "wer_macro": ("wer", macro("wer")),
    "cer_macro": ("wer", macro("cer")),
    "exact_match": ("wer", share("wer", lambda wer: wer == 0)),
    "catastrophic_rate": ("wer", rate_above("wer", 0.5)),
    "skipped_share": ("skipped_words", ratio("skipped_words", "n_ref_words", SHARE)),
    "repeated_share": ("skipped_words", ratio("repeated_words", "n_ref_words", RATE)),
    **{name: (name, macro(name)) for name in ("sim", "sim_anchor", "sim_gt", "mos", *_SCORES["sim_drift"])},
}
STATISTICS = {key: statistic for key, (_, statistic) in _OF_THE_VOICE.items()}
_OF_THE_READER: dict[str, tuple[str, Ratio]] = {
    "anchor_wer": ("anchor_wer", _ANCHOR_WER),
    "anchor_cer": ("anchor_wer", ratio("anchor_cer_err", "anchor_n_ref_chars", RATE)),
    **{f"{name}_macro": ("anchor_wer", replace(macro(name), bounds=RATE)) for name in ("anchor_wer", "anchor_cer")},
    "anchor_mos": ("anchor_mos", macro("anchor_mos")),
}
READER_STATISTICS = {key: statistic for key, (_, statistic) in _OF_THE_READER.items()}
_WHY_NULL = {
    "wer_corpus": "No error rate: no reference text with words was scored.",
    "anchor_wer": "No WER anchor: there are no human recordings of these texts.",
    "sim": "No SIM: no output had a prompt to be compared with.",
    "sim_anchor": "No SIM anchor, and so no sim_norm: there is no second clip of any prompt's speaker.",
    "sim_floor": "No SIM floor, and so no sim_norm: it takes prompts of two or more speakers.",
    "sim_gt": "No sim_gt: no real recording of a text is known to be by its prompt's speaker.",
    "sim_drift": "No drift: no output was long enough to have two windows.",
    "anchor_mos": "No MOS anchor: there are no human recordings of these texts.",
}


@dataclass(frozen=True)
class Context:
    """What a summary needs beyond the rows."""

    name: str | None
    signature: Signature
    headline: str
    groups: Sequence[Group]  # their keys are given; a group whose column is not in the rows is all null
    cluster: Cluster | None = None  # None: by speaker, unless there is only one
    percentile: bool = False
    floor_p95: float | None = None
    notes: Sequence[str] = ()


def checked_cluster(cluster: str | None) -> Cluster | None:
    if cluster not in (None, "speaker", "item"):
        raise InputError(f"Unknown cluster {cluster!r}. Choose speaker or item.")
    return cast(Cluster | None, cluster)


def summarise(rows: pd.DataFrame, context: Context) -> dict[str, Any]:
    n_speakers = rows["speaker_id"].nunique()
    by_item = _by_item(n_speakers, context.cluster)
    found = _scores(rows, context.cluster, context.percentile)
    scores: dict[str, Any] = {}
    for group in context.groups:
        for key in _SCORES[group]:
            score = found.get(key, Interval(math.nan))
            scores |= {
                key: finite_or_none(score.value),
                f"{key}_lo": finite_or_none(score.lo),
                f"{key}_hi": finite_or_none(score.hi),
            }
        if group == "wer":
            scores |= {key: int(rows[key].sum()) if key in rows else None for key in _COUNTS}
            scores["n_empty_ref"] = int((rows["n_ref_words"] == 0).sum()) if "wer" in rows else None
        if group == "sim":
            scores["sim_floor_p95"] = context.floor_p95
    measured = [key for group in context.groups if group in rows for key in _SCORES[group]]
    headline = next((key for key in [context.headline, *measured] if scores.get(key) is not None), context.headline)
    return {
        "name": context.name,
        "lang": context.signature.lang,
        "n": len(rows),
        "n_speakers": n_speakers,
        "n_failed": int(rows["failed"].sum()),
        "headline": headline,
        **scores,
        "interval_method": _methods({key: found[key] for key in measured if key in found}, headline, by_item),
        "signature": str(context.signature),
        "notes": [
            *_failure_notes(rows, context.signature),
            *context.notes,
            *_interval_notes(n_speakers, by_item, context.percentile),
            *(_WHY_NULL[key] for key in measured if scores[key] is None and key in _WHY_NULL),
            *_similarity_notes(scores),
        ],
    }


def _by_item(n_speakers: int, cluster: Cluster | None) -> bool:
    return cluster == "item" or (cluster is None and n_speakers == 1)


def own_keys(group: str) -> list[tuple[str, str]]:
    """The summary keys that depend on a group's model, as a name and an ending."""
    plain = _COUNTS if group == "wer" else ("sim_floor_p95",)
    return [(key, end) for key in _SCORES[cast(Group, group)] for end in ("", "_lo", "_hi")] + [
        (key, "") for key in plain
    ]


def cluster_column(rows: pd.DataFrame, speakers: str, cluster: Cluster | None) -> str:
    return "utt" if _by_item(rows[speakers].nunique(), cluster) else speakers


def normalised_difference(a: pd.DataFrame, b: pd.DataFrame, cluster: Cluster | None) -> Interval:
    """`sim_norm` of the same items under one encoder minus that under another."""
    voices = Clusters.of(a[cluster_column(a, "speaker_id", cluster)])
    first, second = (_normalised_similarity(rows, _estimates(rows, _OF_THE_VOICE, voices), voices) for rows in (a, b))
    return intervals({"": difference(first["sim_norm"], second["sim_norm"])})[""]


def _scores(rows: pd.DataFrame, cluster: Cluster | None, percentile: bool) -> dict[str, Interval]:
    def clusters(table: pd.DataFrame, speakers: str) -> Clusters:
        return Clusters.of(table[cluster_column(table, speakers, cluster)])

    voices = clusters(rows, "speaker_id")
    estimates = _estimates(rows, _OF_THE_VOICE, voices)
    found = intervals(estimates, percentile=percentile)
    if "sim" in rows:  # no one has published an interval for these, so none is bound to the percentile
        found |= intervals(_normalised_similarity(rows, estimates, voices))
        if not found.pop("sim_range").lo > 0:
            del found["sim_norm"]
    read = rows[rows["gt_speaker_id"].notna()] if "gt_speaker_id" in rows else rows[:0]
    if len(read):
        found |= intervals(_estimates(read, _OF_THE_READER, clusters(read, "gt_speaker_id")), percentile=percentile)
        if "wer" in rows and len(both := read[read["subs"].notna()]):
            # The gap varies with the voice cloned and with the reader, so the wider of the two intervals counts.
            gaps = [_wer_gap(both, clusters(both, speakers)) for speakers in ("speaker_id", "gt_speaker_id")]
            found["wer_gap"] = replace(gaps[0], lo=min(gap.lo for gap in gaps), hi=max(gap.hi for gap in gaps))
    return found


def _estimates(rows: pd.DataFrame, wanted: dict[str, tuple[str, Ratio]], clusters: Clusters) -> dict[str, Estimate]:
    return {key: estimate(rows, statistic, clusters) for key, (needs, statistic) in wanted.items() if needs in rows}


def _wer_gap(rows: pd.DataFrame, clusters: Clusters) -> Interval:
    return intervals({"": difference(estimate(rows, wer_corpus, clusters), estimate(rows, _ANCHOR_WER, clusters))})[""]


def floor_estimate(rows: pd.DataFrame, clusters: Clusters) -> Estimate:
    pairs = np.where(rows["speaker_id"].duplicated(), 0.0, rows["n_floor_pairs"])
    cosines = pairs * rows["sim_floor"].fillna(0).to_numpy()
    floor = of_sums(clusters.add_up(cosines), clusters.add_up(pairs), (-1, 1), members=2)
    # Resampling items leaves the voices, and their floor, as they are.
    return fixed(floor.value, clusters) if clusters.count > rows["speaker_id"].nunique() else floor


def normalised(sim: Estimate, anchor: Estimate, floor: Estimate) -> Estimate:
    return combine(lambda s, a, f: (s - f) / (a - f), sim, anchor, floor)


def _normalised_similarity(rows: pd.DataFrame, known: dict[str, Estimate], clusters: Clusters) -> dict[str, Estimate]:
    sim, anchor, floor = known["sim"], known["sim_anchor"], floor_estimate(rows, clusters)
    return {"sim_floor": floor, "sim_range": difference(anchor, floor), "sim_norm": normalised(sim, anchor, floor)}


def _methods(found: dict[str, Interval], headline: str, by_item: bool) -> str | None:
    """The headline's method, then the scores that needed another."""
    keys = defaultdict(list)
    for key in sorted(found, key=lambda key: key != headline):
        if found[key].method:
            keys[found[key].method].append(key)
    if not keys:
        return None
    main, *others = keys
    exceptions = "".join(f"; {method} for {', '.join(keys[method])}" for method in others)
    return f"{main} over {'items' if by_item else 'speakers'}{exceptions}"


def _failure_notes(rows: pd.DataFrame, signature: Signature) -> list[str]:
    notes = []
    flags = Counter(flag for own in rows["flags"][rows["failed"]] for flag in own)
    wordless = sum("no_speech" in own for own in rows["flags"])
    if failed := rows["failed"].sum():
        reasons = ", ".join(f"{count} {flag.replace('_', ' ')}" for flag, count in flags.most_common())
        but = ", except the missing, which are left out" if signature.missing == "skipped" else ""
        notes.append(f"{failed} of {len(rows)} outputs failed ({reasons}). They count as fully wrong{but}.")
    if wordless:
        notes.append(f"No speech was found in {wordless} of {len(rows)} outputs. They were scored untrimmed.")
    return notes


def _interval_notes(n_speakers: int, by_item: bool, percentile: bool) -> list[str]:
    if by_item:
        return [
            f"The intervals resample items, and hold for {'this voice' if n_speakers == 1 else 'these voices'} alone."
        ]
    if n_speakers == 1:
        return ["No intervals: one speaker cannot be resampled."]
    verdict = "this protocol's percentile intervals are too narrow" if percentile else "the intervals are wide"
    return [f"Only {n_speakers} speakers, so {verdict}."] if n_speakers < FEW_SPEAKERS else []


def _similarity_notes(scores: dict[str, Any]) -> list[str]:
    anchor, p95 = scores.get("sim_anchor"), scores.get("sim_floor_p95")
    if anchor is None or p95 is None:
        return []
    notes = []
    if scores["sim_norm"] is None:
        notes.append("No sim_norm: with these speakers and this encoder, the anchor cannot be told from the floor.")
    if p95 >= anchor:
        notes.append("The floor's p95 reaches the anchor: this encoder often takes strangers for the same person.")
    return notes


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
