"""Clips as addresses that hold them whole, so that a page plays them offline."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import soundfile
import soxr

from msbench.audio.clips import ClipError, as_clip
from msbench.audio.samples import Samples
from msbench.scoring.whereabouts import Audio
from msbench.threads import map_ahead

_RATE = 24_000
_COMPRESSION = 0.7  # about 32 kbit/s
_SECONDS_IN_A_PAGE = 1200


@dataclass(frozen=True)
class Player:
    source: str
    cut_at: float | None  # in seconds, if the clip is longer than the page has room for


def players(clips: Iterable[Audio]) -> dict[Audio, Player]:
    """Those that can be read. Each is encoded anew, so no tag of the file's goes with it."""
    given = list(dict.fromkeys(clip for clip in clips if clip is not None))
    share = _SECONDS_IN_A_PAGE / max(len(given), 1)
    heard = {clip: own for clip, own in zip(given, map_ahead(partial(_read, 8 * share), given), strict=True) if own}
    room = _longest([len(samples) for samples, _ in heard.values()], _SECONDS_IN_A_PAGE * _RATE)
    sources = map_ahead(_encoded, (samples[:room] for samples, _ in heard.values()))
    return {
        clip: Player(source, min(room, len(samples)) / _RATE if cut or len(samples) > room else None)
        for (clip, (samples, cut)), source in zip(heard.items(), sources, strict=True)
    }


def _read(most_seconds: float, audio: Audio) -> tuple[Samples, bool] | None:
    """The samples, and whether there were more."""
    try:
        samples, rate = as_clip(audio).read()
    except ClipError:
        return None
    kept = samples[: int(most_seconds * rate)]
    return soxr.resample(kept / max(1, np.abs(kept).max()), rate, _RATE), len(kept) < len(samples)


def _longest(lengths: list[int], total: int) -> int:
    """The length at which the longest clips must be cut for all to fit."""
    for done, length in enumerate(sorted(lengths)):
        if length > (fair := total // (len(lengths) - done)):
            return fair
        total -= length
    return max(lengths, default=0)


def _encoded(samples: Samples) -> str:
    """MP3 is the one compressed format that every browser plays."""
    file = io.BytesIO()
    soundfile.write(file, samples, _RATE, format="MP3", compression_level=_COMPRESSION, bitrate_mode="VARIABLE")
    return f"data:audio/mpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
