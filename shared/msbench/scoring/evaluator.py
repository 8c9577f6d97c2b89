"""`Evaluator` adds a benchmark, anchors and intervals to a `Scorer`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from msbench.audio import Clip
from msbench.audio.clips import as_clip, unpadded
from msbench.errors import InputError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.timings import Timing
from msbench.hearing.heard import Heard
from msbench.hearing.references import check_recordings
from msbench.items import Benchmark
from msbench.languages import get_language
from msbench.models import ModelSpec, as_list
from msbench.progress import track as with_progress
from msbench.protocols import Protocol
from msbench.scoring.anchors import Anchors, measure_anchors
from msbench.scoring.assembly import Assembly
from msbench.scoring.diagnosis import with_diagnosis
from msbench.scoring.panel import Panel
from msbench.scoring.run import Run
from msbench.scoring.scorer import DEFAULT, check_lengths, output_tasks, with_small_models
from msbench.scoring.summary import checked_cluster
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
        small: bool = False,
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
        voices: dict[str, Any] = {"track": track, "prompt_lang": prompt_lang, "prompt_benchmark": prompt_benchmark}
        benchmark = load_benchmark(benchmark, lang, audio_root, split=split, cache=cache, **voices)
        self._name, self._cache, self._team = name, cache, Team.find(distributed, process_group)
        self._progress = progress and self._team.rank == 0
        assembly = Assembly(benchmark, benchmark.subset(limit), checked_cluster(cluster))
        check_recordings(benchmark, assembly.items, self._progress, cache)

        protocol, notes = benchmark.protocol(protocol), []
        if small:
            protocol = with_small_models(protocol, get_language(benchmark.lang))
            notes.append("Numbers from the models of --small do not compare with those in papers.")
        elif protocol.asr is None and benchmark.recogniser:
            protocol = replace(protocol, asr=benchmark.recogniser)
            if DEFAULT in as_list(asr)[:1]:
                notes.append(f"The recogniser is the pack's own, {benchmark.recogniser}.")
        self._panel = Panel(
            benchmark.lang,
            protocol,
            {"asr": asr, "encoder": encoder if assembly.has_prompts else None, "mos": [mos]},
            fast=fast,
            device=device,
            cache=cache,
            lazy=lazy,
        )
        self.scorer = self._panel.first
        if fast and not any(scorer.protocol.decoding.fast for scorer in self._panel.scorers):
            notes.append("--fast changed nothing: only Whisper has a fast path.")
        self._take(replace(assembly, model_notes=notes), even)
        self.reset()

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
        assembly, scorers = self._assembly, self._panel.scorers
        missing = (Heard(failure="missing"),) * len(scorers)
        heard = zip(*(everyones.get(item.utt, missing) for item in assembly.items), strict=True)
        runs = [assembly.run(*each, name or self._name) for each in zip(scorers, heard, self._anchors, strict=True)]
        timings = {utt: own for part in reversed(self._team.gather(lambda: self._timings)) for utt, own in part.items()}
        run = with_timings(self._panel.merge(runs, assembly.cluster), timings, assembly.cluster)
        run = assembly.with_list_columns(with_diagnosis(run))
        self.reset()
        return run

    def reset(self) -> None:
        """Forget the outputs of this round."""
        self._waiting: dict[str, Clip] = {}
        self._heard: dict[str, tuple[Heard, ...]] = {}  # an answer from each scorer
        self._timings: dict[str, Timing] = {}

    def fork(self, limit: int | None = None) -> Evaluator:
        """One with a round of its own, which shares the models and what they know of the benchmark's recordings.

        `limit` narrows the items as the option of that name does. A fork's outputs never enter the cache.
        """
        other = copy(self)
        other._cache = False
        other.reset()
        if limit is not None and limit < len(self._assembly.items):
            other._take(replace(self._assembly, items=self._assembly.benchmark.subset(limit)))
            vars(other).pop("_anchors", None)
        return other

    def release(self) -> None:
        """Give the models' memory back until the next round, which loads them again. The anchors are kept."""
        for scorer in self._panel.scorers:
            scorer.release()

    def _take(self, assembly: Assembly, even: bool = False) -> None:
        self._assembly: Assembly = assembly
        self._by_utt = {item.utt: item for item in assembly.items}
        self.items = self._team.share(assembly.items, even)

    def _gather(self) -> dict[str, tuple[Heard, ...]]:
        """What all ranks have heard. Of an item that several have, the lowest rank's counts."""

        def own() -> tuple[str, dict[str, tuple[Heard, ...]]]:
            self._hear_waiting()
            signatures = (replace(self._assembly.signature(own), precision=None) for own in self._panel.scorers)
            return " ".join(map(str, signatures)), self._heard

        signatures, parts = zip(*self._team.gather(own), strict=True)
        if len(different := sorted(set(signatures))) > 1:
            raise InputError(
                "The ranks do not score the same thing. Give each the same options:\n" + "\n".join(different)
            )
        return {utt: heard for part in reversed(parts) for utt, heard in part.items()}

    @cached_property
    def _anchors(self) -> list[Anchors]:
        benchmark, items = self._assembly.benchmark, self._assembly.items
        return [measure_anchors(own, benchmark, items, self._progress, self._team) for own in self._panel.scorers]

    def _hear(self, outputs: Iterable[Clip], utts: Iterable[str], cache: bool = False) -> Iterator[tuple[Heard, ...]]:
        items = (self._by_utt[utt] for utt in utts)
        return self._panel.hear(output_tasks(outputs, items, self._assembly.benchmark.has_passages), cache)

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
