"""`Evaluator` adds a benchmark, anchors and intervals to a `Scorer`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from msbench.audio import Clip
from msbench.audio.clips import as_clip, unpadded
from msbench.errors import InputError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.cross_lingual import cross_lingual_notes
from msbench.formats.timings import Timing
from msbench.items import Benchmark
from msbench.languages import get_language
from msbench.models import Kind, ModelSpec, as_list, labels
from msbench.progress import track as with_progress
from msbench.protocols import Protocol, Signature
from msbench.scoring.anchors import Anchors, measure_anchors
from msbench.scoring.diagnosis import with_diagnosis
from msbench.scoring.heard import Heard
from msbench.scoring.opinions import with_opinions
from msbench.scoring.passages import passage_columns
from msbench.scoring.readings import unspelt_notes
from msbench.scoring.references import check_recordings
from msbench.scoring.run import FORMAT_VERSION, Run
from msbench.scoring.scorer import DEFAULT, Scorer, check_lengths, choose_model, output_tasks
from msbench.scoring.summary import Context, checked_cluster, summarise
from msbench.scoring.timings import with_timings
from msbench.team import Team


class Evaluator:
    """Scores round after round on one benchmark. The models load once, and the anchors are measured once.

    The options are those of `msbench score`. `None` skips a measure. Of several recognisers or encoders, the first
    gives the run's scores and the others stand beside it.

    Under `torch.distributed`, `items` is this rank's share, and every rank must call `compute`.
    """

    def __init__(
        self,
        benchmark: StrPath | Benchmark | None = None,
        lang: str | None = None,
        *,
        split: str = "main",
        track: str | None = None,
        prompt_lang: str | None = None,
        prompt_benchmark: StrPath | None = None,
        name: str | None = None,
        protocol: str | Protocol | None = None,
        asr: ModelSpec | Sequence[ModelSpec] = DEFAULT,
        encoder: ModelSpec | Sequence[ModelSpec] = DEFAULT,
        mos: ModelSpec = DEFAULT,
        fast: bool = False,
        device: str | None = None,
        limit: int | None = None,
        cache: bool = True,
        audio_root: StrPath | None = None,
        cluster: str | None = None,
        progress: bool = True,
        lazy: bool = False,
        distributed: bool = True,
        process_group: Any = None,
        even: bool = False,
    ) -> None:
        if not isinstance(benchmark, Benchmark):
            benchmark = load_benchmark(
                benchmark,
                lang,
                audio_root,
                split=split,
                track=track,
                cache=cache,
                prompt_lang=prompt_lang,
                prompt_benchmark=prompt_benchmark,
            )
        self._benchmark = benchmark
        self._team = Team.find(distributed, process_group)
        self._chosen = self._benchmark.subset(limit)
        self.items = self._team.share(self._chosen, even)
        self._by_utt = {item.utt: item for item in self._chosen}
        self._name, self._cluster, self._cache = name, checked_cluster(cluster), cache
        self._fast = fast
        self._progress = progress and self._team.rank == 0
        check_recordings(self._benchmark, self._chosen, self._progress, cache)
        self._has_prompts = any(item.prompt_audio for item in self._chosen)
        self._protocol = benchmark.protocol(protocol)
        own = (self._protocol.asr is None and benchmark.recogniser) or DEFAULT
        self._uses_packs_recogniser = own != DEFAULT and DEFAULT in as_list(asr)[:1]
        specs: dict[Kind, dict[str, ModelSpec]] = {
            "asr": self._by_label("asr", [own if spec == DEFAULT else spec for spec in as_list(asr)]),
            "encoder": self._by_label("encoder", as_list(encoder) if self._has_prompts else []),
        }

        def scorer(**models: Any) -> Scorer:
            chosen = dict.fromkeys(["asr", "encoder", "mos"]) | models
            return Scorer(
                self._benchmark.lang,
                protocol=self._protocol,
                fast=fast,
                device=device,
                cache=cache,
                lazy=lazy,
                **chosen,
            )

        self.scorer = scorer(mos=mos, **{kind: next(iter(named.values()), None) for kind, named in specs.items()})
        self._labels = {kind: list(named) for kind, named in specs.items() if len(named) > 1}
        self._others = {
            (kind, label): scorer(**{kind: specs[kind][label]})
            for kind, named in self._labels.items()
            for label in named[1:]
        }
        self._waiting: dict[str, Clip] = {}
        self._heard: dict[str, tuple[Heard, ...]] = {}  # an answer from each scorer
        self._timings: dict[str, Timing] = {}

    def add(
        self,
        utt: str,
        audio: Any,
        sampling_rate: int | None = None,
        *,
        synth_s: float | None = None,
        first_audio_s: float | None = None,
    ) -> None:
        """Take an item's output: a path, an audio dict, or an array or tensor with its rate. `None` is a failure.

        `synth_s` and `first_audio_s` are the seconds that its last and its first sample took.
        """
        timing = Timing.checked(synth_s, first_audio_s)
        if self._is_new(utt):
            self._waiting[utt] = as_clip(audio, sampling_rate).snapshot()
            self._timings[utt] = timing
        if len(self._waiting) >= self.scorer.listener.batch_size:
            self._hear_waiting()

    def add_batch(self, utts: Sequence[str], audio: Any, sampling_rate: int | None = None, lengths: Any = None) -> None:
        """Take several outputs: a list of them, or a padded batch with each one's length in samples."""
        check_lengths(utts=utts, audio=audio, lengths=lengths)
        for utt, clip in zip(utts, unpadded(audio, lengths), strict=True):
            self.add(utt, clip, sampling_rate)

    def add_files(
        self, files: Mapping[str, StrPath | Clip | None], timings: Mapping[str, Timing] | None = None
    ) -> None:
        """Score finished files, by item id, with a progress bar. What is measured of them is cached."""
        new = {utt: as_clip(file) for utt, file in files.items() if self._is_new(utt)}
        heard = with_progress(
            self._hear(new.values(), new, self._cache), len(new), "Scoring the outputs", self._progress
        )
        self._heard.update(zip(new, heard, strict=True))
        self._timings.update(timings or {})

    def compute(self, name: str | None = None) -> Run:
        """End the round, and be ready for the next. An item that was not added has failed."""
        everyones = self._gather()
        if not everyones:
            raise InputError("No output has been added since the last compute(). Call add() for each item first.")
        scorers = self._scorers
        missing = (Heard(failure="missing"),) * len(scorers)
        heard = zip(*(everyones.get(item.utt, missing) for item in self._chosen), strict=True)
        run, *further = (
            self._run(*each, name or self._name) for each in zip(scorers, heard, self._anchors, strict=True)
        )
        if further:
            runs = dict(zip(self._others, further, strict=True))
            opinions = {
                kind: {label: runs.get((kind, label), run) for label in own} for kind, own in self._labels.items()
            }
            run = with_opinions(run, opinions, self._cluster, self._protocol.percentile)
        timings = {utt: own for part in reversed(self._team.gather(lambda: self._timings)) for utt, own in part.items()}
        run = with_diagnosis(with_timings(run, timings, self._cluster))
        extra = pd.DataFrame([item.extra for item in self._chosen])
        if any(item.prompt_lang for item in self._chosen):
            extra["prompt_lang"] = [item.prompt_lang or item.lang for item in self._chosen]
        rows = run.rows.join(extra.rename(columns=lambda name: f"list_{name}" if name in run.rows else name))
        self.reset()
        return Run(run.summary, rows)

    def reset(self) -> None:
        """Forget the outputs of this round."""
        self._waiting, self._heard, self._timings = {}, {}, {}

    def fork(self, limit: int | None = None) -> "Evaluator":
        """One with a round of its own, which shares the models and what they know of the benchmark's recordings.

        `limit` narrows the items as the option of that name does. A fork's outputs never enter the cache.
        """
        other = copy(self)
        other._cache = False
        other.reset()
        if limit is not None and limit < len(self._chosen):
            other._chosen = self._benchmark.subset(limit)
            other.items = self._team.share(other._chosen)
            other._by_utt = {item.utt: item for item in other._chosen}
            vars(other).pop("_anchors", None)
        return other

    def release(self) -> None:
        """Give the models' memory back until the next round, which loads them again. The anchors are kept."""
        for scorer in self._scorers:
            scorer.release()

    @property
    def _scorers(self) -> list[Scorer]:
        return [self.scorer, *self._others.values()]

    def _gather(self) -> dict[str, tuple[Heard, ...]]:
        """What all ranks have heard. Of an item that several have, the lowest rank's counts."""

        def own() -> tuple[str, dict[str, tuple[Heard, ...]]]:
            self._hear_waiting()
            signatures = (replace(self._signature(scorer), precision=None) for scorer in self._scorers)
            return " ".join(map(str, signatures)), self._heard

        signatures, parts = zip(*self._team.gather(own), strict=True)
        if len(different := sorted(set(signatures))) > 1:
            raise InputError(
                "The ranks do not score the same thing. Give each the same options:\n" + "\n".join(different)
            )
        return {utt: heard for part in reversed(parts) for utt, heard in part.items()}

    def _signature(self, scorer: Scorer) -> Signature:
        return replace(scorer.signature, **self._benchmark.signature_fields(self._by_utt))

    @cached_property
    def _anchors(self) -> list[Anchors]:
        scorers = self._scorers
        return [
            measure_anchors(scorer, self._benchmark, self._chosen, self._progress, self._team) for scorer in scorers
        ]

    def _by_label(self, kind: Kind, specs: Sequence[ModelSpec]) -> dict[str, ModelSpec]:
        language = get_language(self._benchmark.lang)
        chosen = [(choice, spec) for spec in specs if (choice := choose_model(kind, spec, language, self._protocol))]
        return dict(zip(labels([choice for choice, _ in chosen]), (spec for _, spec in chosen), strict=True))

    def _hear(self, outputs: Iterable[Clip], utts: Iterable[str], cache: bool = False) -> Iterator[tuple[Heard, ...]]:
        tasks = output_tasks(outputs, (self._by_utt[utt] for utt in utts), self._benchmark.has_passages)
        return self.scorer.listener.hear_with([scorer.listener for scorer in self._others.values()], tasks, cache)

    def _run(self, scorer: Scorer, heard: Sequence[Heard], anchors: Anchors, name: str | None) -> Run:
        rows = scorer.rows(self._chosen, heard).assign(**anchors.columns)
        if passages := self._benchmark.has_passages:
            rows = rows.assign(**passage_columns(scorer, self._chosen, heard, rows))
        context = Context(
            name=name,
            signature=self._signature(scorer),
            headline=self._protocol.headline_for(scorer.language),
            groups=("wer", "sim", "mos", "skipped_words", "sim_drift") if passages else ("wer", "sim", "mos"),
            cluster=self._cluster,
            percentile=self._protocol.percentile,
            floor_p95=anchors.floor.p95 if anchors.floor else None,
            notes=[*self._notes(), *unspelt_notes(rows, self._protocol)],
        )
        spread = {"sim_floor_quantiles": anchors.floor.quantiles if anchors.floor else []}
        return Run({"format_version": FORMAT_VERSION, **summarise(rows, context), **spread}, rows)

    def _is_new(self, utt: str) -> bool:
        """Among several ranks a repeat is a sampler's padding. Alone, it is a mistake."""
        if utt not in self._by_utt:
            raise InputError(f"There is no item {utt!r}. The ids are those of `items`: {some_of(self._by_utt, 3)}.")
        repeated = utt in self._waiting or utt in self._heard
        if repeated and self._team.size == 1:
            raise InputError(f"Item {utt!r} has been added already. Call compute() or reset() to start a new round.")
        return not repeated

    def _hear_waiting(self) -> None:
        heard = self._hear(self._waiting.values(), self._waiting)
        self._heard.update(list(zip(self._waiting, heard, strict=True)))
        self._waiting = {}

    def _notes(self) -> Iterator[str]:
        yield from self._benchmark.notes
        yield from cross_lingual_notes(self._chosen)
        if (theirs := self._benchmark.published_under) not in (None, self._protocol.name):
            yield f"This benchmark's published numbers are those of --protocol {theirs}."
        if self._uses_packs_recogniser:
            yield f"The recogniser is the pack's own, {self._benchmark.recogniser}."
        listener = self.scorer.listener
        if unlabelled := sum(item.speaker_id is None for item in self._chosen):
            which = "The items have" if unlabelled == len(self._chosen) else f"{unlabelled} items have"
            stand_in = "distinct prompt" if self._has_prompts else "item"
            yield f"{which} no speaker label, so each {stand_in} counts as a speaker."
        if self._fast and not any(scorer.protocol.decoding.fast for scorer in self._scorers):
            yield "--fast changed nothing: only Whisper has a fast path."
        if not listener.asr:
            yield "No WER or CER: no recogniser was chosen."
        if not listener.encoder:
            yield f"No SIM: {'no encoder was chosen' if self._has_prompts else 'the benchmark has no prompts'}."
        if not listener.mos:
            yield "No MOS: no predictor was chosen."
