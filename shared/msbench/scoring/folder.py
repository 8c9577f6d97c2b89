"""`msbench.score`: a folder of clips against a benchmark, in one call."""

import logging
from pathlib import Path
from typing import Any

from msbench.errors import InputError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.outputs import check_outputs_folder, find_outputs
from msbench.scoring.evaluator import Evaluator
from msbench.scoring.run import Run, check_destination

logger = logging.getLogger("msbench")


def score(
    outputs: StrPath,
    benchmark: StrPath | None = None,
    lang: str | None = None,
    *,
    split: str = "main",
    track: str | None = None,
    name: str | None = None,
    out: StrPath | None = None,
    limit: int | None = None,
    audio_root: StrPath | None = None,
    cache: bool = True,
    **options: Any,
) -> Run:
    """Score the clips in `outputs`, and save the run if `out` is given. Other options go to `Evaluator`."""
    folder = Path(outputs).expanduser()
    check_outputs_folder(folder)  # before a pack is downloaded
    loaded = load_benchmark(benchmark, lang, audio_root, split=split, track=track, cache=cache)
    found = find_outputs(folder, [item.utt for item in loaded.items])
    files = {item.utt: found.by_utt[item.utt] for item in loaded.subset(limit) if item.utt in found.by_utt}
    if not files:
        expected = some_of((item.utt for item in loaded.subset(limit)), 3)
        raise InputError(f"{folder} has no clip for any of the items that --limit {limit} picks: {expected}.")
    if found.strays:
        logger.warning("These files in %s match no item and are not scored: %s", folder, some_of(found.strays))
    if out is not None:
        check_destination(Path(out).expanduser())
    evaluator = Evaluator(loaded, name=name or folder.resolve().name, limit=limit, cache=cache, **options)
    evaluator.add_files(files)
    run = evaluator.compute()
    if out is not None:
        run.save(out)
    return run
