"""What people score on a new pack, measured by the engine that will score systems on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from msbench import Item
from msbench.audio import Clip
from msbench.items import Benchmark
from msbench.scoring.anchors import Anchors, measure_anchors
from msbench.scoring.columns import COUNTS
from msbench.scoring.summary import finite_or_none
from msbench.stats import Ratio, cer_corpus, cluster_bootstrap, macro, wer_corpus
from msbench_builder.judges import Judge, Judges
from msbench_builder.schema import QC, QC_PREFIXES
from msbench_builder.settings import Settings
from msbench_builder.writing.rows import Row

_FIELDS = ("utt", "text", "lang", "speaker_id", "gt_speaker_id", "gt_same_speaker")
_CLIPS = ("prompt_audio", "gt_audio", "sim_ref_audio")


@dataclass(frozen=True)
class Measurement:
    """A table under reports/per_utterance, and the JSON beside it."""

    name: str
    kind: str  # its schema
    table: pd.DataFrame
    settings: dict[str, Any]


def measure(
    rows: Sequence[Row], judges: Judges, settings: Settings, progress: bool
) -> tuple[list[Row], list[Measurement]]:
    """The rows with their anchor columns, and the measurements behind those."""
    bench = _Bench(rows, settings, progress)
    heard = [bench.error_rates(judge) for judge in judges.recognisers]
    headline = "wer" if settings.language.spaced else "cer"
    heard.sort(key=lambda measurement: measurement.settings[headline]["value"])
    columns: dict[str, Any] = {}
    for place, measurement in enumerate(heard):
        label = measurement.settings["asr"]
        measurement.settings["own"] = place == 0
        words = measurement.table
        columns.setdefault("anchor_asr", [label] * len(rows))
        columns |= {
            f"anchor_{name}" + f"_{label}" * (place > 0): words[name] for name in ("wer", "cer", *COUNTS, "hyp")
        }
    matched = [measurement for judge in judges.encoders for measurement in bench.similarities(judge)]
    columns |= {f"anchor_sim_{m.settings['encoder']}": m.table["sim"] for m in matched if m.kind == "sim"}
    rated = [bench.naturalness(judge) for judge in judges.predictors]
    columns |= {f"anchor_mos_{m.settings['predictor']}": m.table["mos"] for m in rated}
    anchors = pd.DataFrame(columns, index=range(len(rows))).to_dict("index")
    quality = [bench.quality(stream, judges.dnsmos.id) for stream in QC_PREFIXES]
    measurements = [m for m in (*heard, *matched, *rated, *quality) if len(m.table)]
    return [row | {str(k): v for k, v in anchors[place].items()} for place, row in enumerate(rows)], measurements


class _Bench:
    def __init__(self, rows: Sequence[Row], settings: Settings, progress: bool) -> None:
        self._rows, self._lang, self._progress = pd.DataFrame(rows), settings.config, progress
        clips = {path: Clip(path, prepared=True) for row in rows for name in _CLIPS if (path := row[name])}
        with_clips: list[Row] = [row | {name: clips.get(row[name]) for name in _CLIPS} for row in rows]
        items = [Item(**{name: row[name] for name in (*_FIELDS, *_CLIPS)}) for row in with_clips]
        self._benchmark = Benchmark(settings.config, settings.language.code, items)

    def error_rates(self, judge: Judge) -> Measurement:
        columns = self._measure(judge).columns
        table = self._rows.assign(**{name.removeprefix("anchor_"): values for name, values in columns.items()})
        table = table.assign(hyp_norm=table["hyp"], asr=judge.label, audio="gt")
        scores = {"wer": _score(table, wer_corpus, "gt_speaker_id"), "cer": _score(table, cer_corpus, "gt_speaker_id")}
        facts = self._facts(judge, "gt", "hyp_raw") | {"asr": judge.label} | scores
        return Measurement(f"wer_{self._lang}_gt_{judge.label}", "wer", table, facts)

    def similarities(self, judge: Judge) -> list[Measurement]:
        anchors = self._measure(judge)
        floor, named = anchors.floor, {"lang": self._lang, "encoder": judge.label}
        assert floor is not None
        table = self._rows.assign(sim=anchors.columns["sim_anchor"], encoder=judge.label, mode="anchor").dropna(
            subset="sim"
        )
        pairs = pd.DataFrame({"speaker_a": floor.speakers_a, "speaker_b": floor.speakers_b, "sim_floor": floor.cosines})
        spread = {"floor": finite_or_none(pairs["sim_floor"].mean()), "floor_p95": floor.p95}
        facts = self._facts(judge, "anchor", "sim") | named | spread
        facts["sim"] = _score(table, macro("sim"), "speaker_id") if len(table) else None
        return [
            Measurement(f"sim_{self._lang}_anchor_{judge.label}", "sim", table, facts),
            Measurement(
                f"sim_{self._lang}_floor_{judge.label}",
                "floor",
                pairs.assign(**named, mode="floor"),
                named | {"model": judge.id} | spread,
            ),
        ]

    def naturalness(self, judge: Judge) -> Measurement:
        table = self._rows.assign(mos=self._measure(judge).columns["anchor_mos"], predictor=judge.label, audio="gt")
        facts = self._facts(judge, "gt", "mos") | {
            "predictor": judge.label,
            "mos": _score(table, macro("mos"), "gt_speaker_id"),
        }
        return Measurement(f"mos_{self._lang}_gt_{judge.label}", "mos", table, facts)

    def quality(self, stream: str, model: str) -> Measurement:
        own = {QC_PREFIXES[stream] + name: name for name in (*QC, "fails_prompt_qc")}
        table = self._rows.rename(columns=own).assign(audio=stream).dropna(subset="clip_rate")
        facts = {"lang": self._lang, "audio": stream, "model": model, "measured_on": "the clip as recorded"}
        return Measurement(f"quality_{self._lang}_{stream}", "quality", table, facts)

    def _measure(self, judge: Judge) -> Anchors:
        return measure_anchors(judge.scorer, self._benchmark, self._benchmark.items, self._progress)

    def _facts(self, judge: Judge, basis: Literal["gt", "anchor"], column: str) -> dict[str, Any]:
        """`model`, `clips` and `column` let scoring use the values in place of measuring them again."""
        digest, signature = self._benchmark.clips_digest(basis), str(judge.scorer.signature)
        return {
            "lang": self._lang,
            "model": judge.id,
            "spec": judge.spec,
            "clips": digest,
            "column": column,
            "signature": signature,
        }


def _score(table: pd.DataFrame, statistic: Ratio, speakers: str) -> Mapping[str, float | None]:
    value, lo, hi = map(finite_or_none, cluster_bootstrap(table, statistic, speakers))
    return {"value": value, "lo": lo, "hi": hi, "n": len(table), "n_speakers": table[speakers].nunique()}
