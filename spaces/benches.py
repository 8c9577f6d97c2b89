"""The benchmarks on offer and their models, which all visitors share."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msbench import Evaluator, InputError, Item, splits
from msbench.demo import SAMPLE
from msbench.errors import some_of
from msbench.files import user_path
from msbench.formats import fetch, hub, load_benchmark
from msbench.formats.pack_layout import item_tables
from msbench.items import Benchmark
from msbench.languages import get_language
from msbench.models import Kind
from msbench.scoring.anchors import measure_anchors
from msbench.scoring.scorer import DEFAULT, SMALL, small_recogniser

SPLITS = ("main", *splits.SPLITS)

_STEP = 4  # items between two looks at who else is waiting
_LOADED = 2  # benchmarks whose models stay in memory
_SCALE = ("sim_floor", "sim_floor_p95", "sim_anchor")


@dataclass(frozen=True)
class Settings:
    """The host's choices. No visitor can change them."""

    benchmark: str | None
    langs: Sequence[str]
    track: str | None
    audio_root: Path | None
    limit: int | None
    cache: bool
    scoring: Mapping[str, Any]  # options of `Evaluator`

    @property
    def is_sample(self) -> bool:
        return self.benchmark is None and not self.langs

    @property
    def source(self) -> str | Path | None:
        return SAMPLE / "items.jsonl" if self.is_sample else self.benchmark


def model_options(named: Mapping[Kind, str | None], small: bool) -> dict[str, Any]:
    """A model that is not named is small, but `default` always means that of `msbench score`."""
    if small and DEFAULT in named.values():
        unnamed = {**SMALL, "asr": small_recogniser}  # called once the language is known
        return {kind: spec or unnamed[kind] for kind, spec in named.items()}
    return {"small": small and not all(named.values()), **{str(kind): spec or DEFAULT for kind, spec in named.items()}}


@dataclass(frozen=True)
class Progress:
    what: str
    done: int
    total: int


type Job[T] = Generator[Progress, None, T]


@dataclass(eq=False)
class Bench:
    """One split in one language."""

    benchmark: Benchmark
    split: str
    settings: Settings
    evaluator: Evaluator | None = None  # once the models are needed
    scale: dict[str, float | None] = field(default_factory=dict)  # once it is measured

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.utt: item for item in self.benchmark.subset(self.settings.limit)}

    def item(self, utt: str) -> Item:
        if utt not in self.items:
            raise InputError(f"The {self.split} split has no item {utt!r}. Its ids are {some_of(self.items, 3)}.")
        return self.items[utt]

    def limit(self, asked: int | None) -> int | None:
        return min(filter(None, [asked, self.settings.limit]), default=None)

    def new_evaluator(self, **changes: Any) -> Evaluator:
        shared: dict[str, Any] = {
            "limit": self.settings.limit,
            "cache": self.settings.cache,
            "lazy": self.settings.cache,
        }
        shared |= {"progress": False, "distributed": False}
        if self.settings.scoring.get("asr") is small_recogniser:
            shared |= {"asr": small_recogniser(get_language(self.benchmark.lang))}
        return Evaluator(self.benchmark, **{**self.settings.scoring, **shared, **changes})


class Benches:
    """All work with models goes through one thread, in small steps, in the order in which it is asked for."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._worker = ThreadPoolExecutor(1, "models")
        self._benches: dict[tuple[str, str], Bench] = {}
        self._recent: list[Bench] = []
        self.langs = self._find_langs()

    def get(self, lang: str | None, split: str | None) -> Bench:
        """Only what is on offer: a visitor's words never reach a path."""
        key = (lang or self.langs[0], split or SPLITS[0])
        for what, given, offered in zip(("language", "split"), key, (self.langs, SPLITS), strict=True):
            if given not in offered:
                raise InputError(f"There is no {what} {given!r} here. Choose from: {', '.join(offered)}.")
        return self._benches.get(key) or self._worker.submit(self._load, *key).result()

    def run[T](self, bench: Bench, work: Callable[[Evaluator], T]) -> T:
        """`work` on the bench's evaluator, when its turn comes."""
        return self._worker.submit(lambda: work(self._evaluator(bench))).result()

    def in_steps(
        self, bench: Bench, what: str, items: Sequence[Item], work: Callable[[Sequence[Item]], Any]
    ) -> Job[None]:
        step = 1 if bench.benchmark.has_passages else _STEP
        for done in range(0, len(items), step):
            yield Progress(what, done, len(items))
            self.run(bench, lambda _: work(items[done : done + step]))  # noqa: B023  # it runs at once

    def measure_people(self, bench: Bench, evaluator: Evaluator, what: str) -> Job[None]:
        """What `compute` would do in one long step."""
        yield from self.in_steps(
            bench, what, evaluator.items, lambda some: measure_anchors(evaluator.scorer, bench.benchmark, some, False)
        )

    def scale(self, bench: Bench) -> Job[dict[str, float | None]]:
        """The benchmark's floor and anchor under this very encoder. They need no recogniser, which is the slow part."""
        if not bench.scale and self.run(bench, lambda evaluator: evaluator.scorer.listener.encoder):
            voices = self.run(bench, lambda _: bench.new_evaluator(asr=None, mos=None))
            yield from self.measure_people(bench, voices, "Measuring the benchmark's voices, once")
            voices.add(voices.items[0].utt, None)  # a round needs an output, though only its anchors are wanted
            summary = self.run(bench, lambda _: voices.compute().summary)
            bench.scale = {key: summary[key] for key in _SCALE}
        return bench.scale or dict.fromkeys(_SCALE)

    def _evaluator(self, bench: Bench) -> Evaluator:
        self._recent = [*(other for other in self._recent if other is not bench), bench]
        while len(self._recent) > _LOADED:
            if idle := self._recent.pop(0).evaluator:
                idle.release()
        bench.evaluator = bench.evaluator or bench.new_evaluator()
        return bench.evaluator

    def _load(self, lang: str, split: str) -> Bench:
        if (lang, split) not in self._benches:
            self._benches[lang, split] = Bench(self._read(lang, split), split, self.settings)
        return self._benches[lang, split]

    def _read(self, lang: str | None, split: str) -> Benchmark:
        own = self.settings
        return load_benchmark(own.source, lang, own.audio_root, split=split, track=own.track, cache=own.cache)

    def _find_langs(self) -> list[str]:
        source = self.settings.source
        if self.settings.langs:
            return list(dict.fromkeys(self.settings.langs))
        folder = fetch(str(source)) if hub.is_hub_id(source) else user_path(str(source))
        return sorted(item_tables(folder), key=lambda lang: lang != "en-US") or [self._read(None, "main").lang]


def watched[T, Shown](job: Job[T], show: Callable[[Progress], Shown]) -> Generator[Shown, None, T]:
    """A job with its progress in another form. Closing this cancels the job."""
    with closing(job):
        try:
            while True:
                yield show(next(job))
        except StopIteration as end:
            result: T = end.value
            return result


def finish[T](job: Job[T]) -> T:
    """Run a job with no one watching."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result
