"""A clip as each kind of model hears it, under a protocol that does not give them all the same samples."""

from dataclasses import replace

from msbench.audio import RATE, Clip
from msbench.audio.preparation import Prepared, level
from msbench.audio.resamplers import RESAMPLERS
from msbench.audio.samples import Samples
from msbench.protocols import Protocol


def heard_by(kind: str, audio: Prepared, clip: Clip, decoded: tuple[Samples, int], protocol: Protocol) -> Prepared:
    """`audio` is the clip prepared in the usual way, from `decoded`. Where its speech lies is not looked for again."""
    resampler = getattr(protocol.conversion, kind)
    first_channel = kind == "encoder" and protocol.conversion.first_channel
    if resampler != "soxr" or first_channel:
        whole = RESAMPLERS[resampler](*(clip.first_channel() if first_channel else decoded))
        is_cut = len(audio.trimmed) < len(audio.whole)
        trimmed = whole[audio.start : audio.start + len(audio.trimmed)] if is_cut else whole
        if protocol.peak and not clip.prepared:
            whole, trimmed = level(whole), level(trimmed)
        audio = replace(audio, whole=whole, trimmed=trimmed)
    if kind == "asr" and (seconds := protocol.decoding.first_seconds):
        audio = replace(audio, trimmed=audio.trimmed[: seconds * RATE], speech=[])
    return audio
