"""How long synthesis took, by the user's own clock: the real-time factor and the wait for the first audio."""

from collections.abc import Mapping

import pandas as pd

from msbench.formats.timings import Timing
from msbench.scoring.run import Run
from msbench.scoring.summary import Cluster, cluster_column, finite_or_none
from msbench.stats import cluster_bootstrap, ratio
from msbench.stats.statistics import RATE, Ratio, macro

# Each statistic, and the column that it needs.
_SCORES = {
    "rtf": ("synth_s", ratio("synth_s", "duration", RATE)),
    "latency_s": ("first_audio_s", Ratio(macro("first_audio_s").terms, RATE)),
}
TIMING_STATISTICS = {key: statistic for key, (_, statistic) in _SCORES.items()}


def with_timings(run: Run, timings: Mapping[str, Timing], cluster: Cluster | None) -> Run:
    """The run with a column for each kind of time that was given, and its scores."""
    given = pd.DataFrame([timings.get(utt, Timing()) for utt in run.rows["utt"]], dtype=float)
    given = given.dropna(axis="columns", how="all")
    if given.empty:
        return run
    rows = run.rows.assign(**{name: given[name] for name in given.columns})
    summary, by = dict(run.summary), cluster_column(rows, "speaker_id", cluster)
    for key, (column, statistic) in _SCORES.items():
        if column in given:
            found = map(finite_or_none, cluster_bootstrap(rows, statistic, by))
            summary |= dict(zip((key, f"{key}_lo", f"{key}_hi"), found, strict=True))
    if "first_audio_s" in given:
        summary |= {f"latency_p{share}_s": float(given["first_audio_s"].quantile(share / 100)) for share in (50, 95)}
    if "synth_s" in given:
        rows["rtf"] = rows["synth_s"] / rows["duration"]
    if untimed := int((given.isna().any(axis="columns") & ~rows["failed"]).sum()):
        summary["notes"] = [*summary["notes"], f"{untimed} of {len(rows)} outputs lack a time, and are left out of it."]
    return Run(summary, rows)
