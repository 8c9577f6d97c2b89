"""What a listener has heard before, on disk under the audio's content, the model and the settings."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from msbench import __version__
from msbench.cache import Cache, Value
from msbench.hearing.heard import FACTS, SIGNS, Task

type Fields = dict[str, Any]  # of `Heard`

_ARRAYS = ("embedding", "window_embeddings")


class Memo:
    """The text is in no key: it cannot change a transcript, and text rules are applied afterwards."""

    def __init__(self, settings: str, models: Mapping[str, str]) -> None:
        named = {"facts": "", **models}
        self._prefixes = {name: f"{__version__}|{settings}|{name}|{model}|" for name, model in named.items()}

    def wanted(self, task: Task) -> list[str]:
        """The fields that a model must fill."""
        asked = {"transcript": task.text is not None, "embedding": task.embed, "mos": task.rate}
        asked["window_embeddings"] = task.windows
        return [name for name in self._prefixes if asked.get(name)]

    def answers(self, task: Task, fields: Fields) -> bool:
        """Whether nothing is left to measure."""
        return fields.keys() >= {*FACTS, *SIGNS * task.signs, *self.wanted(task)}

    def recall(self, task: Task) -> Fields:
        keys = {name: self._prefixes[name] + task.content for name in ("facts", *self.wanted(task))}
        cache = Cache(on_disk=True)
        cache.recall(list(keys.values()))
        found: Fields = {name: cache.values[key] for name, key in keys.items() if key in cache.values}
        found |= {name: np.load(io.BytesIO(found[name])) for name in _ARRAYS if name in found}
        facts: Fields = json.loads(found.pop("facts", "{}"))
        return facts | found

    def store(self, measured: Iterable[tuple[Task, Fields]]) -> None:
        values: dict[str, Value] = {}
        for task, fields in measured:
            own = {name: fields[name] for name in self._prefixes if name in fields}
            own["facts"] = json.dumps({name: fields[name] for name in (*FACTS, *SIGNS) if name in fields})
            for name, value in own.items():
                values[self._prefixes[name] + task.content] = _as_bytes(value) if name in _ARRAYS else value
        Cache(on_disk=True).store(values)


def _as_bytes(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()
