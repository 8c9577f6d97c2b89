"""What is asked about a clip, and what the models answer."""

import math
from dataclasses import dataclass

from msbench.audio import Clip
from msbench.similarity import Embedding

# The fields of `Heard` that take no model.
FACTS = ("has_speech", "duration", "trimmed_s", "speech_s", "articulation")
SIGNS = ("clipped", "recurrence", "ending")


@dataclass(frozen=True)
class Task:
    clip: Clip
    text: str | None = None  # what the clip should say; None asks for no transcript
    embed: bool = False
    rate: bool = False
    windows: bool = False  # also embed each stretch of the speech
    signs: bool = False  # also look for the signs of damage that flags need

    @property
    def content(self) -> str:
        return content_of(self.clip)


def content_of(clip: Clip) -> str:
    """The same bytes are heard differently as a pack's clip, which is not prepared again."""
    return clip.digest + "|prepared" * clip.prepared


@dataclass(frozen=True, slots=True)
class Heard:
    failure: str | None = None  # one of `audio.clips.FAILURES`
    has_speech: bool = True
    duration: float = math.nan
    trimmed_s: float = math.nan
    speech_s: float = math.nan  # without the pauses
    articulation: float = math.nan  # how fast one sound gives way to the next
    clipped: float = math.nan  # the share of the samples, as they came, that lie flat at the peak
    recurrence: float = math.nan  # how alike its two most alike stretches are
    ending: float = math.nan  # the power of its last 20 ms, over that of the whole
    transcript: str | None = None
    embedding: Embedding | None = None
    window_embeddings: Embedding | None = None  # a row for each stretch, in order
    mos: float | None = None

    @property
    def flags(self) -> list[str]:
        return [self.failure] if self.failure else [] if self.has_speech else ["no_speech"]
