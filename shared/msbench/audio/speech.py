"""Where the speech is, by Silero's voice activity detector at its default settings."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from msbench.audio.samples import Samples

Span = tuple[int, int]


def find_speech(samples: Samples) -> list[Span]:
    """The first and the last sample of each stretch of speech in 16 kHz audio."""
    return [(span["start"], span["end"]) for span in load_detector()(samples)]


@cache
def load_detector() -> Callable[[Samples], list[dict[str, Any]]]:
    import torch

    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # the import sets it to 1 for the whole process
    return partial(silero_vad.get_speech_timestamps_sequence, model=silero_vad.load_silero_vad(sequence=True))
