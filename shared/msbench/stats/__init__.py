"""Statistics of a run's rows, with intervals that resample speakers."""

from msbench.stats.bootstrap import cluster_bootstrap, paired_bootstrap
from msbench.stats.statistics import Ratio, cer_corpus, macro, rate_above, ratio, wer_corpus

__all__ = [
    "Ratio",
    "cer_corpus",
    "cluster_bootstrap",
    "macro",
    "paired_bootstrap",
    "rate_above",
    "ratio",
    "wer_corpus",
]
