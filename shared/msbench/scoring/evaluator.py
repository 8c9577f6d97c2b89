"""`Evaluator` adds a benchmark, anchors and intervals to a `Scorer`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from msbench.audio import Clip
from msbench.audio.clips import as_clip
from msbench.errors import InputError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.items import Benchmark, short_digest
from msbench.models import ModelSpec
from msbench.progress import track as with_progress
from msbench.protocols import Protocol, get_protocol
from msbench.scoring.anchors import Anchors, measure_anchors
from msbench.scoring.heard import BATCH, Heard
from msbench.scoring.references import check_recordings
from msbench.scoring.run import FORMAT_VERSION, Run
from msbench.scoring.scorer import DEFAULT, Scorer
from msbench.scoring.summary import Context, checked_cluster, summarise


class Evaluator:
    """Scores round after round on one benchmark. The models load once, and the anchors are measured once.

    The options are those of `msbench score`. `None` skips a measure.
    """

    def __init__(
        self,
        benchmark: StrPath | Benchmark | None = None,
        lang: str | None = None,
        *,
        split: str = "main",
        track: str | None = None,
        name: str | None = None,
        protocol: str | Protocol = "default",
        asr: ModelSpec = DEFAULT,
        encoder: ModelSpec = DEFAULT,
        mos: ModelSpec = DEFAULT,
        device: str | None = None,
        limit: int | None = None,
        cache: bool = True,
        audio_root: StrPath | None = None,
        cluster: str | None = None,
        progress: bool = True,
    ) -> None:
        if not isinstance(benchmark, Benchmark):
            benchmark = load_benchmark(benchmark, lang, audio_root, split=split, track=track, cache=cache)
        self._benchmark = benchmark
        self.items = self._benchmark.subset(limit)
        self._by_utt = {item.utt: item for item in self.items}
        self._name, self._cluster, self._progress = name, checked_cluster(cluster), progress
        check_recordings(self._benchmark, self.items, progress)
        self._has_prompts = any(item.prompt_audio for item in self.items)
        encoder = encoder if self._has_prompts else None
        if asr == DEFAULT and get_protocol(protocol).asr is None:
            asr = benchmark.recogniser or DEFAULT
        self.scorer = Scorer(
            self._benchmark.lang, protocol=protocol, asr=asr, encoder=encoder, mos=mos, device=device, cache=cache
        )
        self._waiting: dict[str, Clip] = {}
        self._heard: dict[str, Heard] = {}

    def add(self, utt: str, audio: Any, sampling_rate: int | None = None) -> None:
        """Take an item's output: a path, an audio dict, or an array or tensor with its rate. `None` is a failure."""
        self._check_new(utt)
        self._waiting[utt] = as_clip(audio, sampling_rate).snapshot()
        if len(self._waiting) >= BATCH:
            self._hear_waiting()

    def add_files(self, files: Mapping[str, StrPath | Clip | None]) -> None:
        """Score finished files, by item id, with a progress bar."""
        for utt in files:
            self._check_new(utt)
        heard = self.scorer.hear(map(as_clip, files.values()), [self._by_utt[utt] for utt in files])
        self._heard.update(
            zip(files, with_progress(heard, len(files), "Scoring the outputs", self._progress), strict=True)
        )

    def compute(self, name: str | None = None) -> Run:
        """End the round, and be ready for the next. An item that was not added has failed."""
        self._hear_waiting()
        if not self._heard:
            raise InputError("No output has been added since the last compute(). Call add() for each item first.")
        anchors = self._anchors
        heard = [self._heard.get(item.utt, Heard(failure="missing")) for item in self.items]
        rows = self.scorer.rows(self.items, heard).assign(**anchors.columns)
        extra = pd.DataFrame([item.extra for item in self.items])
        rows = rows.join(extra.rename(columns=lambda name: f"list_{name}" if name in rows else name))
        subset = short_digest(sorted(self._by_utt))
        context = Context(
            name=name or self._name,
            signature=replace(
                self.scorer.signature,
                benchmark=self._benchmark.fingerprint,
                split=self._benchmark.split,
                track=self._benchmark.track,
                items="all" if len(self.items) == len(self._benchmark.items) else f"{len(self.items)}@{subset}",
            ),
            headline=self.scorer.protocol.headline_for(self.scorer.language),
            groups=("wer", "sim", "mos"),
            cluster=self._cluster,
            floor_p95=anchors.floor.p95 if anchors.floor else None,
            notes=list(self._notes()),
        )
        run = Run({"format_version": FORMAT_VERSION, **summarise(rows, context)}, rows)
        self.reset()
        return run

    def reset(self) -> None:
        """Forget the outputs of this round."""
        self._waiting, self._heard = {}, {}

    @cached_property
    def _anchors(self) -> Anchors:
        return measure_anchors(self.scorer, self._benchmark, self.items, self._progress)

    def _check_new(self, utt: str) -> None:
        if utt not in self._by_utt:
            raise InputError(f"There is no item {utt!r}. The ids are those of `items`: {some_of(self._by_utt, 3)}.")
        if utt in self._waiting or utt in self._heard:
            raise InputError(f"Item {utt!r} has been added already. Call compute() or reset() to start a new round.")

    def _hear_waiting(self) -> None:
        heard = self.scorer.hear(self._waiting.values(), [self._by_utt[utt] for utt in self._waiting])
        self._heard.update(list(zip(self._waiting, heard, strict=True)))
        self._waiting = {}

    def _notes(self) -> Iterator[str]:
        yield from self._benchmark.notes
        listener = self.scorer.listener
        if unlabelled := sum(item.speaker_id is None for item in self.items):
            which = "The items have" if unlabelled == len(self.items) else f"{unlabelled} items have"
            stand_in = "distinct prompt" if self._has_prompts else "item"
            yield f"{which} no speaker label, so each {stand_in} counts as a speaker."
        if not listener.asr:
            yield "No WER or CER: no recogniser was chosen."
        if not listener.encoder:
            yield f"No SIM: {'no encoder was chosen' if self._has_prompts else 'the benchmark has no prompts'}."
        if not listener.mos:
            yield "No MOS: no predictor was chosen."
