"""A benchmark's own recordings: checked before any model loads, measured once, and remembered."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from msbench import __version__
from msbench.audio import Clip, ClipError
from msbench.cache import Cache
from msbench.errors import InputError
from msbench.items import Benchmark, Item
from msbench.progress import track
from msbench.scoring.heard import Task
from msbench.scoring.listener import Listener
from msbench.similarity import Embedding
from msbench.threads import map_ahead


def check_recordings(benchmark: Benchmark, chosen: Sequence[Item], progress: bool) -> None:
    """Every recording must be there, and those of the chosen items fit to score."""
    owners = {clip: (item, name) for item in reversed(benchmark.items) for name, clip in item.clips.items()}
    used = {clip for item in chosen for clip in item.clips.values()}

    def fault(clip: Clip) -> ClipError | None:
        try:
            if clip.digest and clip in used:
                clip.read()
        except ClipError as error:
            return error
        return None

    clips = list(reversed(owners))
    faults = track(map_ahead(fault, clips), len(clips), "Checking the benchmark", progress)
    if broken := [(clip, error) for clip, error in zip(clips, faults, strict=True) if error]:
        clip, error = broken[0]
        item, name = owners[clip]
        others = f" {len(broken) - 1} more of its recordings are broken too." if len(broken) > 1 else ""
        cure = "Paths count from the list's folder, or from --audio-root." if error.reason == "missing" else ""
        raise InputError(
            f"{benchmark.source}, item {item.utt!r}: its {name} {error}.{others} "
            f"{cure or 'Replace the file or remove the item.'}"
        )


class References:
    """Values are filed under the audio's content, the model and the settings, so none can go stale."""

    def __init__(self, listener: Listener, settings: str, on_disk: bool) -> None:
        self._listener = listener
        self._cache = Cache(on_disk)
        models = {"transcript": listener.asr, "embedding": listener.encoder, "mos": listener.mos}
        self._prefixes = {kind: f"{__version__}|{settings}|{model.id}|" for kind, model in models.items() if model}

    def measure(self, tasks: Iterable[Task], progress: bool = False) -> None:
        """Answer whatever is not known yet. A clip that several tasks name is decoded once."""
        merged: dict[str, Task] = {}
        for task in tasks:
            known = merged.get(_name(task.clip), task)
            text = known.text if task.text is None else task.text
            merged[_name(task.clip)] = Task(task.clip, text, task.embed or known.embed, task.rate or known.rate)
        self._cache.recall([key for task in merged.values() for key in self._keys(task).values()])
        todo = [task for task in map(self._unanswered, merged.values()) if self._keys(task)]
        answers = track(self._listener.hear(todo), len(todo), "Measuring the references", progress)
        for task, heard in zip(todo, answers, strict=True):
            if heard.failure:
                raise ClipError(heard.failure, f"The reference recording {task.clip.path or 'given as samples'}")
            values = {key: getattr(heard, kind) for kind, key in self._keys(task).items()}
            self._cache.store({k: v.tobytes() if isinstance(v, np.ndarray) else v for k, v in values.items()})

    def transcript(self, clip: Clip | None) -> str | None:
        return str(self._value("transcript", clip)) if clip else None

    def embedding(self, clip: Clip) -> Embedding:
        return np.frombuffer(self._value("embedding", clip), dtype=np.float32)

    def embeddings(self, clips: Iterable[Clip | None]) -> list[Embedding | None]:
        return [self.embedding(clip) if clip else None for clip in clips]

    def mos(self, clip: Clip | None) -> float:
        return float(self._value("mos", clip)) if clip else np.nan

    def _value(self, kind: str, clip: Clip) -> Any:
        return self._cache.values[self._prefixes[kind] + _name(clip)]

    def _keys(self, task: Task) -> dict[str, str]:
        asked = {"transcript": task.text is not None, "embedding": task.embed, "mos": task.rate}
        return {kind: prefix + _name(task.clip) for kind, prefix in self._prefixes.items() if asked[kind]}

    def _unanswered(self, task: Task) -> Task:
        open_ = {kind for kind, key in self._keys(task).items() if key not in self._cache.values}
        text = task.text if "transcript" in open_ else None
        return replace(task, text=text, embed="embedding" in open_, rate="mos" in open_)


def _name(clip: Clip) -> str:
    """The same bytes are heard differently as a pack's clip, which is not prepared again."""
    return clip.digest + "|prepared" * clip.prepared
