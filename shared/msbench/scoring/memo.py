"""What a listener has heard before, on disk under the audio's content, the model and the settings."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from msbench import __version__
from msbench.cache import Cache, Value
from msbench.scoring.heard import Task

Fields = dict[str, Any]  # of `Heard`

FACTS = ("has_speech", "duration", "trimmed_s")


class Memo:
    """The text is in no key: it cannot change a transcript, and text rules are applied afterwards."""

    def __init__(self, settings: str, models: Mapping[str, str]) -> None:
        self._prefixes = {
            name: f"{__version__}|{settings}|{name}|{model}|" for name, model in {"facts": "", **models}.items()
        }

    def wanted(self, task: Task) -> list[str]:
        """The fields that a model must fill."""
        asked = {"transcript": task.text is not None, "embedding": task.embed, "mos": task.rate}
        return [name for name in self._prefixes if asked.get(name)]

    def recall(self, task: Task) -> Fields:
        keys = {name: self._prefixes[name] + task.content for name in ("facts", *self.wanted(task))}
        cache = Cache(on_disk=True)
        cache.recall(list(keys.values()))
        found: Fields = {name: cache.values[key] for name, key in keys.items() if key in cache.values}
        if "embedding" in found:
            found["embedding"] = np.frombuffer(found["embedding"], np.float32)
        return dict(zip(FACTS, json.loads(found.pop("facts")), strict=True)) | found if "facts" in found else found

    def store(self, measured: Iterable[tuple[Task, Fields]]) -> None:
        values: dict[str, Value] = {}
        for task, fields in measured:
            own = {name: fields[name] for name in self._prefixes if name in fields}
            own["facts"] = json.dumps([fields[name] for name in FACTS])
            for name, value in own.items():
                values[self._prefixes[name] + task.content] = value.tobytes() if name == "embedding" else value
        Cache(on_disk=True).store(values)
