"""Further recognisers and encoders on the same clips: their scores beside the first's, and how far all agree."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from msbench.models import Kind
from msbench.scoring.run import Run
from msbench.scoring.summary import STATISTICS, Cluster, cluster_column, finite_or_none, normalised_difference, own_keys
from msbench.stats import paired_bootstrap

type Opinions = Mapping[str, Run]  # by label, the run's own first

_GROUPS = {"asr": "wer", "encoder": "sim"}
_COLUMNS = {
    "asr": r"(anchor_)?(hyp(_raw|_norm)?|ref_norm|wer|cer|subs|dels|ins|n_ref_words|cer_err|n_ref_chars)",
    "encoder": r"sim(_gt|_anchor|_floor)?",
}


def with_opinions(run: Run, opinions: Mapping[Kind, Opinions], cluster: Cluster | None, percentile: bool) -> Run:
    """A further model's keys and columns end in its label. `agreement` has an entry for each pair of a kind."""
    summary, rows = dict(run.summary), run.rows
    for kind, runs in opinions.items():
        for label, other in list(runs.items())[1:]:
            rows = rows.join(other.rows.filter(regex=f"^{_COLUMNS[kind]}$").add_suffix(f"_{label}"))
            for key, bound in own_keys(_GROUPS[kind]):
                summary[f"{key}_{label}{bound}"] = other.summary[key + bound]
            summary[f"signature_{label}"] = other.summary["signature"]
    summary["agreement"] = [
        *_recognisers(opinions.get("asr", {}), cluster, percentile),
        *_encoders(opinions.get("encoder", {}), cluster),
    ]
    return Run(summary, rows)


def _recognisers(runs: Opinions, cluster: Cluster | None, percentile: bool) -> Iterator[dict[str, Any]]:
    for (first, a), (second, b) in combinations(runs.items(), 2):
        if (measure := a.summary["headline"]) in STATISTICS and measure.startswith(("wer", "cer")):
            by = cluster_column(a.rows, "speaker_id", cluster)
            paired = paired_bootstrap(a.rows, b.rows, STATISTICS[measure], cluster_col=by, percentile=percentile)
            heard = ~a.rows["failed"]
            yield _entry(measure, first, a, second, b, paired["delta"], paired["lo"], paired["hi"]) | {
                "identical": finite_or_none((a.rows["hyp_norm"] == b.rows["hyp_norm"])[heard].mean()),
                "n_shared": paired["n_shared"],
            }


def _encoders(runs: Opinions, cluster: Cluster | None) -> Iterator[dict[str, Any]]:
    """Their cosines are on different scales, so they are compared once normalised, and by rank."""
    for (first, a), (second, b) in combinations(runs.items(), 2):
        gap = normalised_difference(a.rows, b.rows, cluster)
        known = None not in (a.summary["sim_norm"], b.summary["sim_norm"])
        heard = ~a.rows["failed"] & a.rows["sim"].notna()
        ranks = [run.rows["sim"][heard].rank() for run in (a, b)]
        varied = all(own.nunique() > 1 for own in ranks)
        yield _entry(
            "sim_norm", first, a, second, b, *((gap.value, gap.lo, gap.hi) if known else [float("nan")] * 3)
        ) | {
            "rank_correlation": float(ranks[0].corr(ranks[1])) if varied else None,
            "n_shared": int(a.rows["sim"].notna().sum()),
        }


def _entry(measure: str, first: str, a: Run, second: str, b: Run, *interval: float) -> dict[str, Any]:
    values = {"a_value": a.summary[measure], "b_value": b.summary[measure]}
    return {"measure": measure, "a": first, "b": second, **values} | dict(
        zip(("delta", "delta_lo", "delta_hi"), map(finite_or_none, interval), strict=True)
    )
