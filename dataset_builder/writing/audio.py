"""The audio of a pack, prepared as 16-bit WAV files in a scratch folder, with its DNSMOS scores."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import soundfile

from msbench.audio import RATE
from msbench.audio.preparation import level, resample
from msbench.audio.samples import Samples
from msbench.models.devices import inference
from msbench_builder.denoising import denoise
from msbench_builder.recipes.plan import Plan
from msbench_builder.recordings import Recording, Recordings
from msbench_builder.rules import DENOISING_DB


@dataclass(frozen=True)
class Written:
    prepared: Path
    dnsmos: Mapping[str, float]  # of the clip as recorded
    full_rate: Path | None = None
    clean: Path | None = None


def write_audio(plan: Plan, clean_track: bool, folder: Path, recordings: Recordings, dnsmos: Any) -> dict[str, Written]:
    """By path in the corpus."""
    prompts = {pairing.voice.prompt.take.path for pairing in plan.pairings}
    used = {r.take.path: r for p in plan.pairings for r in (p.voice.prompt, p.voice.second, p.real) if r}
    folder.mkdir()

    def write(numbered: tuple[int, Recording]) -> tuple[dict[str, Path], Samples]:
        number, recording = numbered
        samples, rate = recording.clip.read()
        whole, start, end = resample(samples, rate), recording.quality.start, recording.quality.end
        files = {"prepared": _wav(whole[start:end], RATE)}
        if recording.take.path in prompts:
            files["full_rate"] = _wav(samples[round(start * rate / RATE) : round(end * rate / RATE)], rate)
            if clean_track:
                files["clean"] = recordings.remember(
                    f"denoised by {DENOISING_DB} dB",
                    recording.clip.digest,
                    lambda: _wav(denoise(samples, rate)[start:end], RATE),
                )
        paths = {name: folder / f"{number}-{name}.wav" for name in files}
        for name, data in files.items():
            paths[name].write_bytes(data)
        return paths, whole

    written = {}
    done = recordings.each(write, enumerate(used.values()), len(used), "Preparing and rating the audio")
    for (path, recording), (paths, whole) in zip(used.items(), done, strict=True):
        with inference(dnsmos.device):
            scores = recordings.remember(dnsmos.id, recording.clip.digest, partial(dnsmos.model.scores, whole))
        written[path] = Written(dnsmos=scores, **paths)
    return written


def _wav(samples: Samples, rate: int) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, level(samples), rate, "PCM_16", format="WAV")
    return file.getvalue()
