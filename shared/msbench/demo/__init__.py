"""The bundled sample, and two systems that teach the scores. `sample/README.md` has the credits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msbench.scoring.evaluator import Evaluator
from msbench.scoring.run import Run

SAMPLE = Path(__file__).parent / "sample"
MODELS: dict[str, Any] = {"asr": "whisper:openai/whisper-base", "encoder": "ge2e", "mos": "dnsmos"}
SYSTEMS = {
    "piper": "One stock voice reads every text: the right words in the wrong voice.",
    "replay": "The prompt is played back: the right voice with the wrong words.",
}


def score_systems() -> Iterator[Run]:
    evaluator = Evaluator(SAMPLE / "items.jsonl", cache=False, **MODELS)
    evaluator.add_files({item.utt: SAMPLE / "piper" / f"{item.utt}.ogg" for item in evaluator.items})
    yield evaluator.compute("piper")
    evaluator.add_files({item.utt: item.prompt_audio for item in evaluator.items})
    yield evaluator.compute("replay")
