"""Audio in the form that is scored: float32, mono, 16 kHz."""

from msbench.audio.clips import Clip, ClipError
from msbench.audio.preparation import RATE, prepare

__all__ = ["RATE", "Clip", "ClipError", "prepare"]
