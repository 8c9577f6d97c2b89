"""The scores that are compared and shown: their names, their direction and how they are written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msbench.protocols import Signature
from msbench.scoring.summary import STATISTICS
from msbench.scoring.timings import TIMING_STATISTICS
from msbench.stats.statistics import Ratio, share

type Summary = Mapping[str, Any]


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    pattern: str
    lower_is_better: bool
    people: str | float | None = None  # a summary key, or what they score by definition
    strangers: str | float | None = None
    title: str | None = None  # in a table, where that is not the label

    @property
    def heading(self) -> str:
        return f"{self.title or self.label} {'↓' if self.lower_is_better else '↑'}"

    @property
    def is_rate(self) -> bool:
        return self.pattern.endswith("%")

    @property
    def statistic(self) -> Ratio:
        """`sim_norm` has that of `sim`, and is scaled afterwards."""
        return _STATISTICS[self.key]

    def show(self, value: float | None) -> str:
        return "" if value is None or value != value else format(value, self.pattern)

    def show_difference(self, value: float | None, sign: str = "+") -> str:
        """A digit finer than the score. Rates differ by percentage points."""
        if value is None or value != value:
            return ""
        return format(value * 100 if self.is_rate else value, f"{sign}z.{int(self.pattern[-2]) + 1}f")

    def show_amount(self, value: float) -> str:
        return self.show_difference(abs(value), "") + " points" * self.is_rate

    def of_people(self, summary: Summary) -> float | None:
        return _level(self.people, summary)

    def of_strangers(self, summary: Summary) -> float | None:
        return _level(self.strangers, summary)


MEASURES = {
    measure.key: measure
    for measure in (
        Measure("wer_macro", "mean WER", ".2%", True, "anchor_wer_macro", title="WER, mean of items"),
        Measure("cer_macro", "mean CER", ".2%", True, "anchor_cer_macro", title="CER, mean of items"),
        Measure("wer_corpus", "WER", ".1%", True, "anchor_wer"),
        Measure("cer_corpus", "CER", ".1%", True, "anchor_cer"),
        Measure("sim", "SIM", "z.3f", False, "sim_anchor", "sim_floor"),
        Measure("sim_gt", "voice match", "z.3f", False, "sim_anchor"),
        Measure("sim_norm", "normalised SIM", "z.2f", False, 1.0, 0.0, title="SIM, normalised"),
        Measure("mos", "MOS", ".2f", False, "anchor_mos"),
        Measure("skipped_share", "skipped text", ".1%", True),
        Measure("repeated_share", "repeated text", ".1%", True),
        Measure("sim_drift", "voice drift", "z.3f", True),
        Measure("rtf", "real-time factor", ".3f", True),
        Measure("latency_s", "latency", ".3f", True, title="latency, s"),
        Measure("exact_match", "exact match", ".1%", False),
        Measure("catastrophic_rate", "catastrophic rate", ".1%", True),
        Measure("failure_rate", "failure rate", ".1%", True),
    )
}

_STATISTICS = STATISTICS | TIMING_STATISTICS
_STATISTICS |= {"sim_norm": STATISTICS["sim"], "failure_rate": share("failed", lambda failed: failed > 0)}
_USUAL = ("wer_corpus", "cer_corpus", "sim", "sim_norm", "mos", "skipped_share", "repeated_share", "sim_drift")


def shown(*summaries: Summary) -> list[Measure]:
    """The usual scores, the protocol's own and the timings, where any of these runs has them."""
    first = summaries[0]
    own = (first["headline"], Signature.parse(first["signature"]).named_protocol.reported_sim)
    return [
        measure
        for key, measure in MEASURES.items()
        if key in (*_USUAL, *own, *TIMING_STATISTICS) and any(summary.get(key) is not None for summary in summaries)
    ]


def compared(*summaries: Summary) -> list[Measure]:
    """Those that every run has. Timings are not among them, since no signature says on what they were taken."""
    measures = [measure for measure in shown(*summaries) if measure.key not in TIMING_STATISTICS]
    return [measure for measure in measures if all(summary.get(measure.key) is not None for summary in summaries)]


def _level(source: str | float | None, summary: Summary) -> float | None:
    return summary.get(source) if isinstance(source, str) else source
