"""`msbench-report`: the results in a folder as one page and its CSV files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from msbench.errors import InputError
from msbench.files import write_files
from msbench.formats.pack_layout import read_settings, readable
from msbench.matching.v2.measuring import interval
from msbench.report.markup import Table, csv, markdown
from msbench.scoring.summary import FEW_SPEAKERS, STATISTICS
from msbench.stats import Ratio, macro, paired_bootstrap, wer_corpus

type Row = dict[str, Any]

_WER_CUTS = {"len_bin": "target length", "speaker_gender": "gender"}
_SIM_CUTS = {"prompt_dur_bin": "prompt duration", "sim_ref_dur_bin": "second-clip duration", "speaker_gender": "gender"}
_TITLES = {
    "systems": "Systems' error rates",
    "systems_sim": "Systems' similarity",
    "anchors": "People's error rates",
    "agreement": "Agreement between recognisers",
    "sim": "People's similarity, and strangers'",
    "sim_breakdown": "People's similarity by group",
    "wer_breakdown": "People's error rates by group",
}
_KEY = (
    "Under the msbench-v2 protocol. Intervals are 95 % percentile bootstraps over speakers, and too narrow under "
    f"{FEW_SPEAKERS} speakers: such groups are marked as small. Missing outputs are left out of a system's rates."
)


@dataclass(frozen=True)
class _Result:
    rows: pd.DataFrame
    facts: dict[str, Any]
    model: str  # with its tag, if it has one
    system: str

    @property
    def cluster(self) -> str:
        return str(self.facts.get("cluster_col", "speaker_id"))


def write_report(folder: Path, page: Path) -> str:
    results = [_load(file) for pattern in ("wer_*.parquet", "sim_*.parquet") for file in sorted(folder.glob(pattern))]
    if not results:
        raise InputError(f"{folder} holds no results. Run msbench-wer or msbench-sim first.")

    def of(key: str, value: str) -> list[_Result]:
        return [result for result in results if result.facts.get(key) == value]

    people, anchors, floors = of("audio", "gt"), of("mode", "anchor"), _by_model(of("mode", "floor"))
    tables: dict[str, Table] = {
        "systems": [{"system": result.system} | _error_rates(result) for result in of("audio", "synth")],
        "systems_sim": [_system_similarity(result, _by_model(anchors), floors) for result in of("mode", "synth")],
        "anchors": [_error_rates(result) for result in people],
        "agreement": [_agreement(a, b) for a, b in combinations(people, 2) if a.facts["lang"] == b.facts["lang"]],
        "sim": [_anchor(result, floors) for result in anchors],
        "sim_breakdown": [row for result in anchors for row in _cut(result, "encoder", "SIM", macro("sim"), _SIM_CUTS)],
        "wer_breakdown": [row for result in people for row in _cut(result, "ASR", "WER corpus", wer_corpus, _WER_CUTS)],
    }
    filled = {name: table for name, table in tables.items() if table}
    text = "\n\n".join(["# Results", _KEY, *(f"## {_TITLES[name]}\n\n{markdown(own)}" for name, own in filled.items())])
    write_files(page.parent, {page.name: f"{text}\n"})
    write_files(folder, {f"{name}.csv": csv(table) for name, table in filled.items()})
    return text


def _load(file: Path) -> _Result:
    facts = read_settings(file.with_suffix(".json"))
    with readable(file):
        kind, model = facts.get("audio") or facts["mode"], facts.get("asr") or facts["encoder"]
        system, _, tag = f"_{file.stem.partition(f'_{kind}_')[2]}".rpartition(f"_{model}")
        return _Result(pd.read_parquet(file), facts, model + tag, system.removeprefix("_"))


def _by_model(results: list[_Result]) -> dict[tuple[str, str], _Result]:
    return {(result.facts["lang"], result.model): result for result in results}


def _scored(rows: pd.DataFrame, name: str, statistic: Ratio, cluster: str) -> Row:
    return {name: round(statistic(rows), 4), "95% CI": _bounds(*interval(rows, statistic, cluster))}


def _bounds(lo: float | None, hi: float | None) -> str:
    return "n/a" if pd.isna(lo) or hi is None else f"[{lo:.4f}, {hi:.4f}]"


def _error_rates(result: _Result) -> Row:
    rows, facts = result.rows, result.facts
    return {
        "lang": facts["lang"],
        "ASR": result.model,
        "n": len(rows),
        "speakers": rows[result.cluster].nunique(),
        **_scored(rows, "WER corpus", wer_corpus, result.cluster),
        "WER macro (v1)": round(STATISTICS["wer_macro"](rows), 4),
        "CER corpus": round(STATISTICS["cer_corpus"](rows), 4),
        "exact": f"{STATISTICS['exact_match'](rows):.1%}",
        "catastrophic": f"{STATISTICS['catastrophic_rate'](rows):.1%}",
        "missing": facts.get("n_missing", 0),
        "empty ref": facts.get("n_empty_ref", 0),
    }


def _agreement(a: _Result, b: _Result) -> Row:
    shared = [own.rows[own.rows["utt"].isin(other.rows["utt"])].sort_values("utt") for own, other in ((a, b), (b, a))]
    paired = paired_bootstrap(shared[0], shared[1], wer_corpus, cluster_col=a.cluster, percentile=True)
    return {
        "lang": a.facts["lang"],
        "A": a.model,
        "B": b.model,
        "WER A": round(wer_corpus(shared[0]), 4),
        "WER B": round(wer_corpus(shared[1]), 4),
        "delta (A−B)": round(paired["delta"], 4),
        "95% CI": _bounds(paired["lo"], paired["hi"]),
        "identical transcripts": f"{(shared[0]['hyp_norm'].to_numpy() == shared[1]['hyp_norm'].to_numpy()).mean():.1%}",
        "n shared": paired["n_shared"],
    }


def _similarity(result: _Result, name: str) -> Row:
    rows = result.rows
    sizes = {"n rows": len(rows), "speakers": rows["speaker_id"].nunique()}
    return {
        "lang": result.facts["lang"],
        "encoder": result.model,
        **sizes,
        **_scored(rows, name, macro("sim"), "speaker_id"),
    }


def _anchor(result: _Result, floors: dict[tuple[str, str], _Result]) -> Row:
    row = _similarity(result, "anchor") | {"distinct values": result.rows["sim"].round(6).nunique()}
    row |= dict.fromkeys(["floor mean", "floor p95", "floor pairs", "usable range"])
    if floor := floors.get((result.facts["lang"], result.model)):
        cosines = floor.rows["sim_floor"]
        row |= {"floor mean": round(cosines.mean(), 4), "floor p95": round(cosines.quantile(0.95), 4)}
        row |= {"floor pairs": len(cosines), "usable range": round(result.rows["sim"].mean() - cosines.mean(), 4)}
    return row


def _system_similarity(
    result: _Result, anchors: dict[tuple[str, str], _Result], floors: dict[tuple[str, str], _Result]
) -> Row:
    key = (result.facts["lang"], result.model)
    row = (
        {"system": result.system}
        | _similarity(result, "SIM")
        | {"failed": result.facts.get("n_failed"), "sim_norm": None}
    )
    if key in anchors and key in floors:
        anchor, floor = anchors[key].rows["sim"].mean(), floors[key].rows["sim_floor"].mean()
        row["sim_norm"] = round((result.rows["sim"].mean() - floor) / (anchor - floor), 4) if anchor > floor else None
    return row


def _cut(result: _Result, model: str, name: str, statistic: Ratio, cuts: dict[str, str]) -> Iterator[Row]:
    for column in result.rows.columns.intersection(list(cuts)):
        for value, rows in result.rows.groupby(column):
            speakers = rows[result.cluster].nunique()
            yield {
                "lang": result.facts["lang"],
                model: result.model,
                "cut": cuts[column],
                "value": value,
                **_scored(rows, name, statistic, result.cluster),
                "n": len(rows),
                "speakers": speakers,
                "small cell": speakers < FEW_SPEAKERS,
            }
