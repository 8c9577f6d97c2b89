"""The bundled sample, and two systems that teach the scores. `sample/README.md` has the credits."""

import filecmp
import shutil
from collections.abc import Iterator
from pathlib import Path

from msbench.errors import InputError
from msbench.scoring.evaluator import Evaluator
from msbench.scoring.run import Run
from msbench.scoring.whereabouts import remember_audio

SAMPLE, LIST = Path(__file__).parent / "sample", "items.jsonl"
SYSTEMS = {
    "piper": "One stock voice reads every text: the right words in the wrong voice.",
    "replay": "The prompt is played back: the right voice with the wrong words.",
}


def copy_sample(folder: Path) -> None:
    """Into a new folder, or an earlier copy, whose files stay as they are."""
    try:
        is_a_copy = (folder / LIST).is_file() and filecmp.cmp(folder / LIST, SAMPLE / LIST, shallow=False)
        if not is_a_copy and folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} holds other files than the demo's. Name a new folder.")
        for file in [SAMPLE / LIST, *SAMPLE.rglob("*.*")]:  # the list first, so that an interrupted copy is known
            if not (copy := folder / file.relative_to(SAMPLE)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    except OSError as error:
        raise InputError(f"Cannot copy the sample to {folder}: {error.strerror}.") from error


def score_systems(out: Path | None = None) -> Iterator[Run]:
    """With `out`, a copy of the sample there is scored, and the runs are saved in its `runs`."""
    if out:
        copy_sample(out)
    sample = out or SAMPLE
    evaluator = Evaluator(sample / LIST, cache=False, small=True)
    systems = {
        "piper": {item.utt: sample / "piper" / f"{item.utt}.ogg" for item in evaluator.items},
        "replay": {
            item.utt: path for item in evaluator.items if item.prompt_audio and (path := item.prompt_audio.path)
        },
    }
    for name, outputs in systems.items():
        evaluator.add_files(outputs)
        run = evaluator.compute(name)
        if out:
            remember_audio(run, evaluator.items, outputs)
            run.save(out / "runs" / name)
        yield run
