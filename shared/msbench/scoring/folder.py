"""`msbench.score`: a folder of clips against a benchmark, in one call."""

import logging
import math
from collections.abc import Callable, Set
from pathlib import Path
from typing import Any

from msbench.errors import InputError, some_of
from msbench.files import user_path
from msbench.formats import Selection, StrPath, load_benchmark
from msbench.formats.outputs import check_outputs_folder, find_outputs, language_folders
from msbench.formats.timings import read_timings
from msbench.items import Benchmark
from msbench.scoring.evaluator import Evaluator
from msbench.scoring.run import Run, check_destination
from msbench.scoring.whereabouts import remember_audio
from msbench.team import Team

logger = logging.getLogger("msbench")


def score(outputs: StrPath, benchmark: StrPath | None = None, lang: str | None = None, **options: Any) -> Run:
    """Score the clips in `outputs`, and save the run if `out` is given. Other options go to `Evaluator`."""
    return _checked(user_path(outputs), benchmark, lang, **options)()


def score_languages(
    outputs: StrPath,
    benchmark: StrPath | None = None,
    *,
    name: str | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> dict[str, Run]:
    """A run for each subfolder of `outputs` that is named after a language. All are checked before any is scored."""
    folder = user_path(outputs)
    check_outputs_folder(folder)
    if not (langs := language_folders(folder)):
        raise InputError(f"{folder} has no subfolder that is named after a language, such as en-US.")
    name = name or folder.resolve().name
    jobs = {
        lang: _checked(folder / lang, benchmark, lang, name=name, out=out and Path(out, lang), **options)
        for lang in langs
    }
    return {lang: job() for lang, job in jobs.items()}


def _checked(
    folder: Path,
    benchmark: StrPath | None,
    lang: str | None,
    *,
    timings: StrPath | None = None,
    name: str | None = None,
    out: StrPath | None = None,
    limit: int | None = None,
    cache: bool = True,
    **options: Any,
) -> Callable[[], Run]:
    """Everything that can be refused without a model is refused here. What is returned does the work."""
    check_outputs_folder(folder)  # before a pack is downloaded
    leads = Team.find(options.get("distributed", True), options.get("process_group")).rank == 0
    if out is not None and leads:
        check_destination(user_path(out))
    selection = {option: options.pop(option) for option in Selection.__annotations__ if option in options}
    loaded = load_benchmark(benchmark, lang, cache=cache, **selection)
    timed = read_timings(user_path(timings), loaded) if timings else None
    found = find_outputs(folder, [item.utt for item in loaded.items])
    _check_limit(folder, found.by_utt.keys(), loaded, limit)
    if found.strays and leads:
        logger.warning("These files in %s match no item and are not scored: %s", folder, some_of(found.strays))

    def work() -> Run:
        evaluator = Evaluator(
            loaded, name=name or folder.resolve().name, limit=limit, cache=cache, lazy=cache, **options
        )
        evaluator.add_files(
            {item.utt: found.by_utt[item.utt] for item in evaluator.items if item.utt in found.by_utt}, timed
        )
        run = evaluator.compute()
        if cache and leads:
            remember_audio(run, loaded.items, found.by_utt)
        if out is not None and leads:
            run.save(out)
        return run

    return work


def _check_limit(folder: Path, found: Set[str], benchmark: Benchmark, limit: int | None) -> None:
    """A folder that was made under one limit and is scored under another would show a system that mostly fails."""
    picked = [item.utt for item in benchmark.subset(limit)]
    if found.isdisjoint(picked):
        raise InputError(f"{folder} has no clip for any of the items that --limit {limit} picks: {some_of(picked, 3)}.")
    some, every = len(found), len(picked)
    no_accident = limit is None and every - some > 1 and math.comb(every, some) > 100
    if no_accident and found == {item.utt for item in benchmark.subset(some)}:
        raise InputError(
            f"{folder} holds just the items of --limit {some}. Pass that to score them, "
            f"or --limit {every} to count the other {every - some} as failed."
        )
