"""A run, put together from a benchmark's items, their anchors and what one scorer heard in the outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from msbench.formats.cross_lingual import cross_lingual_notes
from msbench.hearing.heard import Heard
from msbench.items import Benchmark, Item
from msbench.protocols import Signature
from msbench.scoring.anchors import Anchors
from msbench.scoring.passages import passage_columns
from msbench.scoring.readings import unspelt_notes
from msbench.scoring.run import FORMAT_VERSION, Run
from msbench.scoring.scorer import Scorer
from msbench.scoring.summary import Cluster, Context, summarise


@dataclass(frozen=True)
class Assembly:
    benchmark: Benchmark
    items: Sequence[Item]  # those of the benchmark that are scored
    cluster: Cluster | None
    model_notes: Sequence[str] = ()

    @property
    def has_prompts(self) -> bool:
        return any(item.prompt_audio for item in self.items)

    def signature(self, scorer: Scorer) -> Signature:
        return replace(scorer.signature, **self.benchmark.signature_fields([item.utt for item in self.items]))

    def run(self, scorer: Scorer, heard: Sequence[Heard], anchors: Anchors, name: str | None) -> Run:
        rows = scorer.rows(self.items, heard).assign(**anchors.columns)
        if passages := self.benchmark.has_passages:
            rows = rows.assign(**passage_columns(scorer, self.items, heard, rows))
        context = Context(
            name=name,
            signature=self.signature(scorer),
            headline=scorer.protocol.headline_for(scorer.language),
            groups=("wer", "sim", "mos", "skipped_words", "sim_drift") if passages else ("wer", "sim", "mos"),
            cluster=self.cluster,
            percentile=scorer.protocol.percentile,
            floor_p95=anchors.floor.p95 if anchors.floor else None,
            notes=[*self._notes(scorer), *unspelt_notes(rows, scorer.protocol)],
        )
        spread = {"sim_floor_quantiles": anchors.floor.quantiles if anchors.floor else []}
        return Run({"format_version": FORMAT_VERSION, **summarise(rows, context), **spread}, rows)

    def with_list_columns(self, run: Run) -> Run:
        """The benchmark's other columns, to slice by."""
        extra = pd.DataFrame([item.extra for item in self.items])
        if any(item.prompt_lang for item in self.items):
            extra["prompt_lang"] = [item.prompt_lang or item.lang for item in self.items]
        renamed = extra.rename(columns=lambda name: f"list_{name}" if name in run.rows else name)
        return Run(run.summary, run.rows.join(renamed))

    def _notes(self, scorer: Scorer) -> Iterator[str]:
        yield from self.benchmark.notes
        yield from cross_lingual_notes(self.items)
        if (theirs := self.benchmark.published_under) not in (None, scorer.protocol.name):
            yield f"This benchmark's published numbers are those of --protocol {theirs}."
        if unlabelled := sum(item.speaker_id is None for item in self.items):
            which = "The items have" if unlabelled == len(self.items) else f"{unlabelled} items have"
            stand_in = "distinct prompt" if self.has_prompts else "item"
            yield f"{which} no speaker label, so each {stand_in} counts as a speaker."
        yield from self.model_notes
        if not scorer.listener.asr:
            yield "No WER or CER: no recogniser was chosen."
        if not scorer.listener.encoder:
            yield f"No SIM: {'no encoder was chosen' if self.has_prompts else 'the benchmark has no prompts'}."
        if not scorer.listener.mos:
            yield "No MOS: no predictor was chosen."
