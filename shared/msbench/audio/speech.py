"""Where the speech is, by Silero's voice activity detector at its default settings."""

from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import Any
from unittest.mock import patch

from msbench.audio.samples import Samples

type Span = tuple[int, int]

_loading = Lock()


def find_speech(samples: Samples) -> list[Span]:
    """The first and the last sample of each stretch of speech in 16 kHz audio."""
    with _loading:
        detect = _detector()
    return [(span["start"], span["end"]) for span in detect(samples)]


@cache
def _detector() -> Callable[[Samples], list[dict[str, Any]]]:
    import torch

    # The import sets torch's threads to 1, which cannot be undone for the other threads from this one.
    with patch.object(torch, "set_num_threads"):
        import silero_vad

    return partial(silero_vad.get_speech_timestamps_sequence, model=silero_vad.load_silero_vad(sequence=True))
