"""A clip is audio that is read when it is needed, and not kept."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from msbench.audio.samples import Samples, average, to_mono, to_numpy
from msbench.errors import InputError
from msbench.files import user_path

SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus")
MIN_SECONDS = 0.1
MAX_SECONDS = 30 * 60

FAILURES = {
    "missing": "is missing",
    "unreadable": "cannot be decoded as WAV, FLAC, MP3, Ogg Vorbis or Opus",
    "not_finite": "holds NaN or infinite samples",
    "silent": "is all zeros",
    "too_short": f"lasts {MIN_SECONDS} s or less",
    "too_long": f"lasts over {MAX_SECONDS // 60} minutes",
}

_RATES = range(1000, 384_001)  # below, someone has given kilohertz
_OVERFLOWING = 1e12  # far past unscaled 32-bit PCM; resampling and spectra would make such samples infinite
_UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile says it
_BLOCK_SAMPLES = 2**26
_LARGE_FILE = 2**24  # bytes
_UNSET_WAV_LENGTH = re.compile(rb"\A(RIFF.{4}WAVE.{0,4096}?data)\0{4}", re.DOTALL)


class ClipError(InputError):
    """A clip cannot be scored. In an output that is a failure; in a benchmark, an error."""

    def __init__(self, reason: str, name: str) -> None:
        super().__init__(reason, name)
        self.reason = reason
        self.name = name

    def __str__(self) -> str:
        return f"{self.name} {FAILURES[self.reason]}"


@dataclass(frozen=True, eq=False)
class Clip:
    """A file, its bytes or a way to get them, or samples with their rate. With none of them, a missing clip."""

    path: Path | None = None
    data: bytes | Callable[[], bytes] | None = field(default=None, repr=False)
    decoded: tuple[Samples, int] | None = field(default=None, repr=False)
    prepared: bool = False  # as a pack stores it: never trimmed or levelled again
    failure: str | None = None  # why a snapshot holds nothing

    @property
    def array(self) -> Samples:
        """Mono float32 samples at the clip's own rate."""
        return self.read()[0]

    @cached_property
    def sampling_rate(self) -> int:
        return self.read()[1]

    @cached_property
    def digest(self) -> str:
        """Names the content, wherever it lies."""
        if self.decoded:
            return hashlib.sha256(self.decoded[0].tobytes() + b"@%d" % self.decoded[1]).hexdigest()
        with self._open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def read(self) -> tuple[Samples, int]:
        """The samples and their rate, or a `ClipError` with the reason why they cannot be scored."""
        samples, rate = self.decoded or self._decode()
        if len(samples) <= MIN_SECONDS * rate:
            raise self._error("too_short")
        if len(samples) > MAX_SECONDS * rate:
            raise self._error("too_long")
        if not -_OVERFLOWING < samples.min() <= samples.max() < _OVERFLOWING:  # NaN fails too
            raise self._error("not_finite")
        if not samples.any():
            raise self._error("silent")
        return samples, rate

    def first_channel(self) -> tuple[Samples, int]:
        """As `read`, of a clip that can be read, with a file's other channels left out."""
        return self.decoded or self._decode(channels=1)

    def snapshot(self) -> Clip:
        """The clip as it is now, for a caller who may write the next one to the same file."""
        if self.path is None or self.data is not None:
            return self
        try:
            with self._open() as stream:
                if os.path.getsize(self.path) > _LARGE_FILE:
                    self._sound_file(stream).close()  # so that hours of audio are refused unread
                    stream.seek(0)
                return Clip(self.path, stream.read(), prepared=self.prepared)
        except ClipError as error:
            return Clip(self.path, failure=error.reason)

    def _decode(self, channels: int | None = None) -> tuple[Samples, int]:
        try:
            with self._open() as stream:
                samples, rate = self._samples(stream, channels)
                if len(samples):
                    return samples, rate
                # A streaming writer leaves the length at zero. libsndfile reads to the end only if it is all ones.
                stream.seek(0)
                mended = _UNSET_WAV_LENGTH.sub(b"\\1\xff\xff\xff\xff", stream.read())
                return self._samples(io.BytesIO(mended), channels)
        except (soundfile.SoundFileError, OSError) as error:
            raise self._error("unreadable") from error

    def _samples(self, stream: io.BufferedIOBase, channels: int | None) -> tuple[Samples, int]:
        """In blocks, since a header may promise far more than the file holds."""
        with self._sound_file(stream) as file:
            blocks: list[Samples] = []
            size = _BLOCK_SAMPLES // file.channels
            while not blocks or len(blocks[-1]) == size:
                frames = file.read(min(size, file.frames), dtype="float32", always_2d=True)
                blocks.append(average(frames.T[:channels]))
            return np.concatenate(blocks) if blocks[1:] else blocks[0], file.samplerate

    def _sound_file(self, stream: io.BufferedIOBase) -> soundfile.SoundFile:
        try:
            file = soundfile.SoundFile(stream)
        except soundfile.SoundFileError as error:
            raise self._error("unreadable") from error
        if file.frames == _UNKNOWN_LENGTH or file.samplerate not in _RATES:
            raise self._error("unreadable")
        if file.frames > MAX_SECONDS * file.samplerate:
            raise self._error("too_long")
        return file

    def _open(self) -> io.BufferedIOBase:
        if self.failure:
            raise self._error(self.failure)
        if self.data is not None:
            return io.BytesIO(self.data() if callable(self.data) else self.data)
        if self.path is None or not os.path.isfile(self.path):
            raise self._error("missing")
        try:
            return self.path.open("rb")
        except OSError as error:
            raise self._error("unreadable") from error

    def _error(self, reason: str) -> ClipError:
        return ClipError(reason, str(self.path or "the audio"))


def names_audio(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def as_clip(audio: Any, sampling_rate: int | None = None) -> Clip:
    """A clip from a path, a `datasets` audio value, or an array or tensor with its rate. Samples are copied."""
    if isinstance(audio, Clip):
        return audio
    if audio is None:
        return Clip()
    if isinstance(audio, str | os.PathLike):
        return Clip(path=user_path(audio))
    if isinstance(audio, bytes):
        return Clip(data=audio)
    if hasattr(audio, "get_all_samples"):  # what `datasets` 4 and later decode to
        decoded = audio.get_all_samples()
        return as_clip(decoded.data, decoded.sample_rate)
    if isinstance(audio, Mapping):
        if "array" in audio:
            return as_clip(audio["array"], audio.get("sampling_rate", sampling_rate))
        if "bytes" in audio or "path" in audio:
            return as_clip(audio.get("bytes") or audio.get("path"))
        raise InputError(f"An audio dict needs `array` and `sampling_rate`, `bytes` or `path`; got {list(audio)}.")
    return Clip(decoded=(to_mono(audio), checked_rate(sampling_rate)))


def unpadded(batch: Iterable[Any], lengths: Iterable[Any] | None) -> list[Any]:
    """The rows of a padded batch, each cut to its length in samples."""
    if lengths is None:
        return list(batch)
    clips = []
    for row, length in zip(batch, lengths, strict=True):
        samples, count = to_mono(row), to_numpy(length)
        if count.dtype.kind == "f" or not 0 <= count <= len(samples):
            raise InputError(f"A length is a whole number of samples, from 0 to {len(samples):,} here; got {count}.")
        clips.append(samples[: int(count)])
    return clips


def checked_rate(sampling_rate: int | None) -> int:
    if sampling_rate is None or not _RATES.start <= sampling_rate < _RATES.stop:
        raise InputError(f"An array needs its rate in Hz, such as sampling_rate=24000; got {sampling_rate}.")
    return int(sampling_rate)
