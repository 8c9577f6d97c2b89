"""The QC battery: what a recording is like before it is trimmed, and whether it can be a prompt."""

import io
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import soundfile
from scipy import fft

from msbench.audio import RATE, Clip
from msbench.audio.preparation import prepare_samples
from msbench.audio.samples import Samples
from msbench_builder import rules

_FULL_SCALE = 0.999
_HIGH_HZ = 5000
_NO_ENERGY = 1e-12

PROMPT_RULES = (
    "mono",
    "with speech",
    f"with at most {rules.MOST_CLIPPED:.1%} of samples clipped",
    f"with energy above 5 kHz of {rules.LEAST_HIGH_ENERGY_DB} dB or more",
    f"with speech in {rules.LEAST_SPEECH:.0%} of the trimmed clip",
    "with one stretch of speech",
    "of {}-{} s once trimmed".format(*rules.PROMPT_SECONDS),
)


@dataclass(frozen=True)
class Quality:
    rate: int
    mono: bool
    start: int  # the trimmed part, in samples at 16 kHz
    end: int
    stretches: int  # of speech
    vad_speech_ratio: float
    lead_sil: float
    trail_sil: float
    clip_rate: float
    hf_energy_db: float

    @property
    def seconds(self) -> float:
        """Once trimmed."""
        return (self.end - self.start) / RATE

    @property
    def fault(self) -> str | None:
        """The first of `PROMPT_RULES` that it breaks. Noise is no fault: a cloning system must cope with it."""
        kept = (
            self.mono,
            self.stretches > 0,
            self.clip_rate <= rules.MOST_CLIPPED,
            self.hf_energy_db >= rules.LEAST_HIGH_ENERGY_DB,
            self.vad_speech_ratio >= rules.LEAST_SPEECH,
            self.stretches == 1,
            rules.PROMPT_SECONDS[0] <= self.seconds <= rules.PROMPT_SECONDS[1],
        )
        return next((rule for rule, holds in zip(PROMPT_RULES, kept, strict=True) if not holds), None)


def examine(data: bytes) -> Quality:
    """Raises `ClipError` for a file that cannot be used at all."""
    samples, rate = Clip(data=data).read()
    audio = prepare_samples(samples, rate, trim=True, peak=False)
    speech, length = audio.speech, len(audio.whole)
    gaps = sum(after[0] - before[1] >= rules.LONGEST_GAP_SECONDS * RATE for before, after in pairwise(speech))
    return Quality(
        rate=rate,
        mono=_is_mono(data),
        start=audio.start,
        end=audio.start + len(audio.trimmed),
        stretches=gaps + bool(speech),
        vad_speech_ratio=sum(last - first for first, last in speech) / len(audio.trimmed),
        lead_sil=(audio.start + speech[0][0] if speech else length) / RATE,
        trail_sil=(length - audio.start - speech[-1][1] if speech else length) / RATE,
        clip_rate=float(np.mean(np.abs(samples) >= _FULL_SCALE)),
        hf_energy_db=_high_energy_db(samples, rate),
    )


def _is_mono(data: bytes) -> bool:
    """One microphone saved as two equal channels is mono too."""
    with soundfile.SoundFile(io.BytesIO(data)) as file:
        return bool(file.channels == 1 or not np.ptp(file.read(dtype="float32"), axis=1).any())


def _high_energy_db(samples: Samples, rate: int) -> float:
    size = fft.next_fast_len(len(samples), real=True)
    power = np.square(np.abs(fft.rfft(samples - samples.mean(), size)), dtype=np.float64)
    high = power[int(_HIGH_HZ * size / rate) + 1 :].sum()
    return float(10 * np.log10(max(high / max(power.sum(), _NO_ENERGY), _NO_ENERGY)))
