"""A benchmark's own recordings: checked before any model loads, measured once, and remembered."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from msbench import __version__
from msbench.audio import Clip, ClipError
from msbench.cache import Cache
from msbench.errors import InputError
from msbench.hearing.heard import Heard, Task, content_of
from msbench.hearing.listener import Listener
from msbench.items import Benchmark, Item
from msbench.progress import track
from msbench.similarity import Embedding
from msbench.team import Team
from msbench.threads import map_ahead

_ALONE, _NO_CLIP = Team(), Clip()


def check_recordings(benchmark: Benchmark, chosen: Sequence[Item], progress: bool, cache: bool = False) -> None:
    """Every recording must be there, and those of the chosen items fit to score."""
    owners = {clip: (item, name) for item in reversed(benchmark.items) for name, clip in item.clips.items()}
    used = {clip for item in chosen for clip in item.clips.values()}

    sound: list[str] = []

    def fault(clip: Clip) -> ClipError | None:
        try:
            key, known = f"{__version__}|sound|{clip.digest}", Cache(cache)
            known.recall([key] if clip in used else [])
            if clip in used and not known.values:
                clip.read()
                sound.append(key)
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
    Cache(cache).store(dict.fromkeys(sound, ""))


class References:
    def __init__(self, listener: Listener, on_disk: bool) -> None:
        self._listener, self._on_disk = listener, on_disk
        self._asked: dict[str, Task] = {}  # without their clips, which may hold audio
        self._heard: dict[str, Heard] = {}

    def measure(self, tasks: Iterable[Task], progress: bool = False, team: Team = _ALONE) -> None:
        """Answer whatever is not known yet, each of the team a part. A clip that several tasks name is decoded once."""
        merged: dict[str, Task] = {}
        for task in tasks:
            known = merged.get(task.content) or self._asked.get(task.content, task)
            text = task.text if known.text is None else known.text
            merged[task.content] = Task(task.clip, text, task.embed or known.embed, task.rate or known.rate)
        asked = {content: replace(task, clip=_NO_CLIP) for content, task in merged.items()}

        def own_part() -> dict[str, Heard]:
            own = team.share(list(merged))
            todo = [merged[content] for content in own if asked[content] != self._asked.get(content)]
            answers = track(self._listener.hear(todo, self._on_disk), len(todo), "Measuring the references", progress)
            for task, heard in zip(todo, answers, strict=True):
                if heard.failure:
                    raise ClipError(heard.failure, f"The reference recording {task.clip.path or 'given as samples'}")
                self._heard[task.content] = heard
            return {content: self._heard[content] for content in own}

        for part in team.gather(own_part):
            self._heard |= part
        self._asked |= asked

    def forget(self, keep: int) -> None:
        """All but the latest."""
        for content in list(self._heard)[:-keep]:
            del self._heard[content]
            self._asked.pop(content, None)

    def facts(self, clip: Clip | None) -> Heard:
        """Nothing is known of a clip that did not have to be measured."""
        return self._heard.get(content_of(clip), Heard()) if clip else Heard()

    def transcript(self, clip: Clip | None) -> str | None:
        return self._heard[content_of(clip)].transcript if clip else None

    def embedding(self, clip: Clip) -> Embedding:
        embedding = self._heard[content_of(clip)].embedding
        assert embedding is not None
        return embedding

    def embeddings(self, clips: Iterable[Clip | None]) -> list[Embedding | None]:
        return [self.embedding(clip) if clip else None for clip in clips]

    def mos(self, clip: Clip | None) -> float | None:
        return self._heard[content_of(clip)].mos if clip else math.nan
