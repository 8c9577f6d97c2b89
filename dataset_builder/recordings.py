"""A corpus's audio, read only for the clips that a recipe asks about. What is measured is kept for a resumed build."""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import soundfile

from msbench import Scorer, __version__
from msbench.audio import Clip, ClipError
from msbench.cache import Cache
from msbench.hearing.heard import Task
from msbench.progress import track
from msbench.similarity import Embedding
from msbench.threads import CORES, map_ahead
from msbench_builder.quality import Quality, examine


class Take(NamedTuple):
    """A row of the corpus's table."""

    path: str
    text: str
    speaker: str
    gender: str
    age: str
    accent: str
    variant: str
    split: str
    duration: float


@dataclass(frozen=True, eq=False)
class Recording:
    take: Take
    clip: Clip
    quality: Quality


def takes(clips: pd.DataFrame) -> list[Take]:
    return [Take(*row) for row in zip(*(clips[name].tolist() for name in Take._fields), strict=True)]


class Recordings:
    def __init__(self, read: Callable[[str], bytes], cache: bool, progress: bool) -> None:
        self._read, self._on_disk, self.progress = read, cache, progress
        self.unreadable: set[str] = set()

    def each[A, B](
        self, work: Callable[[A], B], inputs: Iterable[A], total: int | None, what: str, unit: str = "clip"
    ) -> Iterator[B]:
        """`map`, on all cores."""
        return iter(track(map_ahead(work, inputs, CORES), total, what, self.progress, unit))

    def open(self, take: Take, seconds: tuple[float, float]) -> Recording | None:
        """None if the clip cannot be read, or does not last `seconds`. Such a clip is not decoded."""
        if take.duration < seconds[0] or take.duration > seconds[1]:
            return None
        try:
            data = self._read(take.path)
            if not seconds[0] <= soundfile.info(io.BytesIO(data)).duration <= seconds[1]:
                return None
            measured = self.remember("quality", hashlib.sha256(data).hexdigest(), lambda: asdict(examine(data)))
        except OSError, ClipError, soundfile.SoundFileError:
            self.unreadable.add(take.path)
            return None
        return Recording(take, Clip(data=partial(self._read, take.path)), Quality(**measured))

    def embed(self, recordings: Iterable[Recording], scorer: Scorer) -> list[Embedding]:
        clips = [recording.clip for recording in recordings]
        scorer.references.measure((Task(clip, embed=True) for clip in clips), self.progress)
        return [scorer.references.embedding(clip) for clip in clips]

    def remember(self, kind: str, digest: str, measure: Callable[[], Any]) -> Any:
        """What `measure` gives, now or in an earlier build, for the audio with this digest."""
        key, cache = f"{__version__}|{kind}|{digest}", Cache(self._on_disk)
        cache.recall([key])
        if key not in cache.values:
            value = measure()
            cache.store({key: value if isinstance(value, bytes) else json.dumps(value)})
        stored = cache.values[key]
        return stored if isinstance(stored, bytes) else json.loads(str(stored))
