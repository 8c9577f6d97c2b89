"""One system's interval, and the paired comparison of two, from tables of rows."""

from typing import Any

import pandas as pd

from msbench.errors import InputError, some_of
from msbench.stats.estimates import Clusters, Statistic, difference, estimate
from msbench.stats.intervals import ALPHA, N_BOOT, SEED, Interval, intervals
from msbench.stats.statistics import Ratio, column


def cluster_bootstrap(
    rows: pd.DataFrame,
    statistic: Statistic,
    cluster_col: str = "speaker_id",
    *,
    n_boot: int = N_BOOT,
    seed: int = SEED,
    alpha: float = ALPHA,
    percentile: bool = False,
) -> tuple[float, float, float]:
    """The statistic and the bounds of its interval over clusters. With one cluster the bounds are NaN.

    `statistic` is one of this package's, or any function of the rows (slower).
    """
    found = cluster_interval(rows, statistic, cluster_col, n_boot=n_boot, seed=seed, alpha=alpha, percentile=percentile)
    return found.value, found.lo, found.hi


def cluster_interval(rows: pd.DataFrame, statistic: Statistic, cluster_col: str, **settings: Any) -> Interval:
    """As `cluster_bootstrap`, with the name of the method."""
    return intervals({"": estimate(rows, statistic, _clusters(rows, cluster_col))}, **settings)[""]


def paired_bootstrap(
    rows_a: pd.DataFrame,
    rows_b: pd.DataFrame,
    statistic: Statistic,
    key: str = "utt",
    cluster_col: str = "speaker_id",
    *,
    lower_is_better: bool = True,
    n_boot: int = N_BOOT,
    seed: int = SEED,
    alpha: float = ALPHA,
    percentile: bool = False,
) -> dict[str, Any]:
    """A minus B on the rows that both have, with one resample of clusters serving both.

    Returns `delta`, `lo`, `hi`, `p_a_better`, `n_shared`, `n_clusters` and `method`.
    """
    a, b = _shared(rows_a, rows_b, statistic, key)
    clusters = _clusters(a, cluster_col)
    delta = difference(estimate(a, statistic, clusters), estimate(b, statistic, clusters))
    found = intervals({"": delta}, n_boot, seed, alpha, percentile)[""]
    return {
        "delta": found.value,
        "lo": found.lo,
        "hi": found.hi,
        "p_a_better": found.p_negative if lower_is_better else 1 - found.p_negative,
        "n_shared": len(a),
        "n_clusters": clusters.count,
        "method": found.method,
    }


def _clusters(rows: pd.DataFrame, cluster_col: str) -> Clusters:
    labels = column(rows, cluster_col)
    if labels.isna().any():
        raise InputError(f"{labels.isna().sum()} rows have no {cluster_col!r}. Give every row a cluster.")
    return Clusters.of(labels)


def _shared(a: pd.DataFrame, b: pd.DataFrame, statistic: Statistic, key: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    sides = []
    for rows in (a, b):
        keys = column(rows, key)
        if keys.duplicated().any():
            raise InputError(f"Rows cannot be paired on {key!r}, which repeats: {some_of(keys[keys.duplicated()])}.")
        measured = statistic.known(rows) if isinstance(statistic, Ratio) else keys.notna()
        sides.append(rows[measured].set_index(key, drop=False))
    shared = sides[0].index.intersection(sides[1].index)
    if shared.empty:
        raise InputError(f"The two sets of rows have no measured {key!r} in common.")
    return sides[0].loc[shared].reset_index(drop=True), sides[1].loc[shared].reset_index(drop=True)
