"""Whether the audio steps on this machine bring a pack's prompts back from what a system might deliver."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from msbench.audio import RATE, Clip, prepare
from msbench.audio.preparation import resample
from msbench.items import Item
from msbench.protocols import Protocol

_DELIVERY_RATE, _TONE_HZ = 44_100, 15_000
_CUT_TOLERANCE_SECONDS, _PEAK_TOLERANCE_DB, _LEAST_CORRELATION = 0.25, 0.25, 0.98


def check_audio_steps(items: Sequence[Item], protocol: Protocol) -> tuple[bool, str]:
    """Stored clips are not prepared again, so the models' checks say nothing of these steps."""
    gaps = np.median(
        [_round_trip(clip, protocol) for clip in dict.fromkeys(item.prompt_audio for item in items) if clip], axis=0
    )
    seconds, decibels, correlation = gaps
    passed = seconds <= _CUT_TOLERANCE_SECONDS and decibels <= _PEAK_TOLERANCE_DB and correlation >= _LEAST_CORRELATION
    detail = (
        f"Prompts made quieter, padded and given a {_TONE_HZ // 1000} kHz tone come back within {seconds:.2f} s and "
        f"{decibels:.2f} dB, with a correlation of {correlation:.3f} (medians)."
    )
    return bool(passed), detail


def _round_trip(prompt: Clip, protocol: Protocol) -> tuple[float, float, float]:
    stored = prompt.array
    delivered = np.pad(resample(stored, RATE, _DELIVERY_RATE), _DELIVERY_RATE) / 2
    delivered += stored.std() / 2 * np.sin(2 * np.pi * _TONE_HZ / _DELIVERY_RATE * np.arange(len(delivered)))
    back = prepare(delivered, _DELIVERY_RATE, protocol.trim, protocol.peak)
    correlation = signal.correlate(back, stored).max() / np.linalg.norm(back) / np.linalg.norm(stored)
    return (
        abs(len(back) - len(stored)) / RATE,
        abs(20 * np.log10(np.abs(back).max() / np.abs(stored).max())),
        float(correlation),
    )
