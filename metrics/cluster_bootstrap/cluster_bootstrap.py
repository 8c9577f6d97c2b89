"""The `msbench/cluster_bootstrap` module."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from msbench import InputError
from msbench.stats import paired_bootstrap, ratio
from msbench.stats.bootstrap import cluster_interval
from msbench.stats.intervals import ALPHA, N_BOOT, SEED
from msbench_metrics.base import Options, RowMetric, label


class Observation(NamedTuple):
    value: float
    cluster: str
    total: float | None
    baseline: float | None


class ClusterBootstrap(RowMetric[Observation]):
    """An interval for any mean or ratio that resamples clusters, such as speakers, and a paired comparison."""

    required: ClassVar = {"values": "float64", "clusters": "string"}
    optional: ClassVar = {"totals": "float64", "baseline": "float64"}
    defaults: ClassVar = {"n_boot": N_BOOT, "seed": SEED, "alpha": ALPHA, "lower_is_better": True}

    def _measure(self, columns: Mapping[str, list[Any]], options: Options) -> list[Observation]:
        rows: list[Observation] = []
        for value, cluster, total, baseline in zip(*columns.values(), strict=True):
            if (name := label(cluster)) is None:
                raise InputError(f"Every value needs a cluster; got {cluster!r}.")
            row = Observation(
                value=_number(value, "values"),
                cluster=name,
                total=None if total is None else _number(total, "totals", least=0),
                baseline=None if baseline is None else _number(baseline, "baseline"),
            )
            first = (self._rows or rows or [row])[0]
            if (row.total is None, row.baseline is None) != (first.total is None, first.baseline is None):
                raise InputError("Give `totals`, and `baseline`, for every value or for none.")
            rows.append(row)
        return rows

    def _summarise(self, rows: Sequence[Observation], options: Options) -> dict[str, Any]:
        table = pd.DataFrame(rows).assign(row=np.arange(len(rows)))
        if rows[0].total is None:
            table["total"] = 1.0
        statistic = ratio("value", "total")
        settings = dict(options)
        lower_is_better = settings.pop("lower_is_better")
        own = cluster_interval(table, statistic, "cluster", **settings)
        result = {"estimate": own.value, "lo": own.lo, "hi": own.hi}
        method = own.method
        if rows[0].baseline is not None:
            other = table.assign(value=table["baseline"])
            pair = paired_bootstrap(
                table, other, statistic, "row", "cluster", lower_is_better=lower_is_better, **settings
            )
            result |= {
                "delta": pair["delta"],
                "delta_lo": pair["lo"],
                "delta_hi": pair["hi"],
                "p_better": pair["p_a_better"],
            }
            method = method if pair["method"] == method else f"{method}; {pair['method']} for delta"
        numbers = {key: None if math.isnan(value) else value for key, value in result.items()}
        return {**numbers, "n_clusters": table["cluster"].nunique(), "method": method}


def _number(value: Any, column: str, least: float = -math.inf) -> float:
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number) or number < least:
        raise InputError(f"`{column}` must hold finite numbers{'' if least else ', none negative'}; got {value!r}.")
    return number
