"""What `msbench-wer` and `msbench-sim` measure, in their columns and keys."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from msbench.audio import Clip
from msbench.errors import InputError
from msbench.files import write_files
from msbench.formats import load_benchmark
from msbench.formats.outputs import check_outputs_folder, find_outputs
from msbench.formats.pack import read_rows
from msbench.formats.pack_layout import split_files
from msbench.hearing.heard import Task
from msbench.hearing.references import check_recordings
from msbench.matching.v2.workspace import RESULTS
from msbench.models import long_label
from msbench.progress import track
from msbench.protocols import MSBENCH_V2, Decoding
from msbench.scoring import columns
from msbench.scoring.scorer import Scorer, output_tasks
from msbench.scoring.summary import STATISTICS, finite_or_none
from msbench.similarity import measure_floor
from msbench.splits import SPLITS
from msbench.stats import Ratio, cluster_bootstrap, macro

_OURS_ALONE = f"^(speaker_id|flags|{'|'.join(columns.OF_A_CLIP)}|prompt_.*)$"
_SHARED = (
    "speaker_id",
    "speaker_gender",
    "len_bin",
    "prompt_dur",
    "prompt_dur_bin",
    "sim_ref_dur",
    "has_gt",
    "has_sim_ref",
    "gt_same_speaker",
)
_WITH_INTERVALS = ("wer_corpus", "cer_corpus", "wer_macro", "catastrophic_rate")


@dataclass(frozen=True)
class Result:
    rows: pd.DataFrame
    summary: dict[str, Any]

    def save(self, file: Path) -> None:
        summary = json.dumps(self.summary, indent=2, ensure_ascii=False)
        write_files(file.parent, {file.name: self.rows.to_parquet(index=False), f"{file.stem}.json": summary})


class Job:
    """One language of a pack; `limit` takes its first rows."""

    def __init__(
        self, pack: Path, lang: str, subset: str, limit: int | None, synth_dir: str | None, preprocess: bool
    ) -> None:
        if limit is not None and limit < 1:
            raise InputError(f"--limit must be 1 or more; got {limit}.")
        if subset in SPLITS:
            raise InputError(f"The {subset} split has rules of its own. Use: msbench score OUTPUTS --split {subset}")
        if synth_dir:
            check_outputs_folder(Path(synth_dir))
        self._benchmark = load_benchmark(pack, lang, split=subset)
        assert self._benchmark.pack
        self.lang = self._benchmark.pack[1]
        self._items = self._benchmark.items[:limit]
        self._described = read_rows(split_files(pack, self.lang, subset))[:limit]
        every = [item.utt for item in self._benchmark.items]
        self._files = find_outputs(Path(synth_dir), every).by_utt if synth_dir else None
        self._protocol = replace(MSBENCH_V2, trim=preprocess, peak=preprocess)
        check_recordings(self._benchmark, self._items, progress=True)

    def error_rates(self, asr: str, decoding: Decoding, hosted: dict[str, Any], with_intervals: bool) -> Result:
        """Of the outputs, or without any, of the real recordings."""
        protocol, audio = replace(self._protocol, decoding=decoding), "gt" if self._files is None else "synth"
        scorer = Scorer(self._benchmark.lang, protocol=protocol, asr=asr, encoder=None, mos=None, hosted=hosted)
        every = self._scored(scorer)
        rows = self._with_description(every[every["hyp_raw"].notna()], ("gt_speaker_id", "n_words"))
        rows = rows.astype(dict.fromkeys(columns.COUNTS, int)).assign(
            missing=False, asr=label(asr), lang=self.lang, audio=audio
        )
        cluster = "gt_speaker_id" if audio == "gt" and "gt_speaker_id" in rows else "speaker_id"
        sums = {name: int(rows[name].sum()) for name in columns.COUNTS if name != "cer_err"}
        model = str(scorer.signature.asr).partition(":")[2].partition("@")[0]
        summary = {
            **{key: finite_or_none(STATISTICS[key](rows)) for key in (*_WITH_INTERVALS, "exact_match")},
            "cer_macro": finite_or_none(macro("cer")(rows)),
            **sums,
            "hits": sums["n_ref_words"] - sums["subs"] - sums["dels"],
            "n_scored": int((rows["n_ref_words"] > 0).sum()),
            "n_missing": len(every) - len(rows),
            "n_failed": int(every["failed"].sum()),
            "n_empty_ref": int((rows["n_ref_words"] == 0).sum()),
            **self._facts(scorer, asr=label(asr), audio=audio),
            "cluster_col": cluster,
            "n_clusters": rows[cluster].nunique(),
            "config": {"model": model, **vars(decoding)},
            "preprocess": protocol.trim,
            **{f"{key}_ci": interval(rows, STATISTICS[key], cluster) for key in _WITH_INTERVALS if with_intervals},
        }
        return Result(rows, summary)

    def similarity(self, encoder: str, mode: str, pairs: int, seed: int) -> Result:
        scorer = Scorer(self._benchmark.lang, protocol=self._protocol, asr=None, encoder=encoder, mos=None, cache=True)
        others = [{"anchor": i.sim_ref_audio, "synth": i.own_recording}.get(mode) for i in self._items]
        prompts = [item.prompt_audio for item in self._items]
        scorer.references.measure((Task(clip, embed=True) for clip in (*prompts, *others) if clip), progress=True)
        embed, named = scorer.references.embeddings, {"lang": self.lang, "encoder": label(encoder), "mode": mode}
        facts = self._facts(scorer, **named)
        if mode == "floor":
            vectors = [scorer.references.embedding(clip) for clip in prompts if clip]
            floor = measure_floor([item.voice for item in self._items if item.prompt_audio], vectors, seed, pairs)
            rows = pd.DataFrame(
                {"speaker_a": floor.speakers_a, "speaker_b": floor.speakers_b, "sim_floor": floor.cosines}
            )
            spread = _spread(rows["sim_floor"], {"p95": 0.95, "p99": 0.99, "max": 1}, "floor_")
            sizes = {"n_speakers": len({item.voice for item in self._items}), "n_pairs": len(rows)}
            return Result(rows.assign(**named), facts | sizes | spread)
        if mode == "anchor":
            every = self._described[["utt"]].assign(sim=columns.cosines(embed(others), embed(prompts)), failed=False)
        else:
            every = self._scored(scorer)
        rows = every.filter(["utt", "sim", "sim_gt"]).dropna(subset="sim").dropna(axis=1, how="all")
        if rows.empty:
            raise InputError("No row could be scored: none has both a prompt and a clip to compare it with.")
        rows = self._with_description(rows, ("sim_ref_dur_bin",)).assign(**named)
        sizes = {
            "n_rows": len(rows),
            "n_speakers": rows["speaker_id"].nunique(),
            "n_failed": int(every["failed"].sum()),
        }
        sizes["n_distinct_values"] = rows["sim"].round(6).nunique()
        spread = _spread(rows["sim"], {"p05": 0.05, "p95": 0.95}) | {
            "mean_ci": interval(rows, macro("sim"), "speaker_id")
        }
        return Result(rows, facts | sizes | spread)

    def _scored(self, scorer: Scorer) -> pd.DataFrame:
        files = self._files
        clips = (item.gt_audio or Clip() if files is None else Clip(files.get(item.utt)) for item in self._items)
        heard = track(scorer.listener.hear(output_tasks(clips, self._items)), len(self._items), "Scoring", show=True)
        rows = scorer.rows(self._items, list(heard))
        if rows["flags"].map(lambda flags: "missing" in flags).all():
            raise InputError("None of these rows has a clip to score.")
        return rows

    def _with_description(self, rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        own = rows.drop(columns=rows.filter(regex=_OURS_ALONE).columns)
        return own.merge(self._described.filter(["utt", *_SHARED, *names]), on="utt")

    def _facts(self, scorer: Scorer, **named: str) -> dict[str, Any]:
        signature = replace(scorer.signature, **self._benchmark.signature_fields([item.utt for item in self._items]))
        return {"lang": self.lang, **named, "n_rows_read": len(self._items), "signature": str(signature)}


def label(spec: str) -> str:
    """The name as it was typed, with the checkpoint's if there is one, so that no result overwrites another."""
    name, _, checkpoint = spec.lower().partition(":")
    return long_label(name, checkpoint)


def result_file(pack: Path, *parts: str | None) -> Path:
    if unfit := [part for part in parts if part and not re.fullmatch(r"[^/\\\0]+", part)]:
        raise InputError(f"{unfit[0]!r} cannot be part of a file's name. Choose a name without slashes, or pass --out.")
    return pack / RESULTS / f"{'_'.join(filter(None, parts))}.parquet"


def interval(rows: pd.DataFrame, statistic: Ratio, cluster: str) -> list[float | None]:
    _, *bounds = cluster_bootstrap(rows, statistic, cluster, percentile=MSBENCH_V2.percentile)
    return [finite_or_none(round(bound, 6)) for bound in bounds]


def _spread(values: pd.Series[float], quantiles: dict[str, float], prefix: str = "") -> dict[str, Any]:
    found = {"mean": values.mean(), "median": values.median(), "std": values.std()}
    found |= {name: float(values.quantile(share)) for name, share in quantiles.items()}
    return {prefix + name: finite_or_none(value) for name, value in found.items()}
