"""Other tools' ways to 16 kHz. Each filters a little differently, which is enough to change a transcript."""

import math
from collections.abc import Callable

import numpy as np

from msbench.audio.preparation import RATE, resample
from msbench.audio.samples import Samples
from msbench.errors import ModelError

_FULL_SCALE = 2**15
_ZERO_CROSSINGS, _ROLLOFF = 6, 0.99  # torchaudio's defaults


def _as_librosa(samples: Samples, rate: int) -> Samples:
    """soxr, with the length rounded up."""
    length = math.ceil(len(samples) * (RATE / rate))
    resampled = resample(samples, rate)[:length]
    return np.pad(resampled, (0, length - len(resampled)))


def _as_sox(samples: Samples, rate: int) -> Samples:
    """SoX has soxr's filter, but works in integers, so it clips."""
    return samples if rate == RATE else resample(samples.clip(-1, 1), rate).clip(-1, 1)


def _as_scipy(samples: Samples, rate: int) -> Samples:
    """One Fourier transform of the whole clip."""
    from scipy import signal

    if rate == RATE:
        return samples
    return np.asarray(signal.resample(samples.astype(np.float64), len(samples) * RATE // rate), np.float32)


def _as_torchaudio(samples: Samples, rate: int) -> Samples:
    """A short sinc under a Hann window. torchaudio itself does not load beside every torch."""
    from scipy import signal

    if rate == RATE:
        return samples
    common_rate = math.lcm(rate, RATE)
    bandwidth = _ROLLOFF * min(rate, RATE) / common_rate
    reach = int(_ZERO_CROSSINGS / bandwidth)
    crossings = np.arange(-reach, reach + 1) * bandwidth
    taps = bandwidth * np.sinc(crossings) * np.cos(np.pi / 2 * crossings / _ZERO_CROSSINGS) ** 2
    resampled = signal.resample_poly(samples.astype(np.float64), RATE, rate, window=taps)
    return np.asarray(resampled, np.float32)


def _as_ffmpeg(samples: Samples, rate: int) -> Samples:
    """FFmpeg's resampler, to 16 bits: how the Whisper packages read a file."""
    try:
        import av
    except ImportError:
        raise ModelError("This protocol resamples with FFmpeg, which needs PyAV. Run: pip install av.") from None
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), format="flt", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler(format="s16", layout="mono", rate=RATE)
    parts = [part.to_ndarray()[0] for part in (*resampler.resample(frame), *resampler.resample(None))]
    return np.asarray(np.concatenate(parts) / _FULL_SCALE, np.float32)


RESAMPLERS: dict[str, Callable[[Samples, int], Samples]] = {
    "soxr": resample,
    "librosa": _as_librosa,
    "sox": _as_sox,
    "scipy": _as_scipy,
    "torchaudio": _as_torchaudio,
    "ffmpeg": _as_ffmpeg,
}
