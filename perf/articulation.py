"""Trains the network behind `articulation`, and replaces its weights.

    python perf/articulation.py FOLDER ...

The folders hold clips of people who read aloud; docs/diagnosis.md names those behind the shipped weights. Speech is
sped up by taking its frames further apart, so the network never hears the time-stretchers that it is tested on.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.signal import lfilter

from msbench.audio import RATE, Clip
from msbench.audio.articulation import EDGES, HOP, LAYERS, WEIGHTS, WINDOW, course, log_speed
from msbench.audio.bands import band_powers
from msbench.audio.clips import names_audio
from msbench.audio.preparation import prepare_samples
from msbench.progress import track

WIDTH, BATCH, FRAMES = 64, 64, 130
SPEEDS = 0.65, 1.8
PITCHES = 0.75, 1.15  # the highest band must stay under 8 kHz


def speech_in(folders: list[Path]) -> Iterator[np.ndarray]:
    files = sorted(file for folder in folders for file in folder.rglob("*") if names_audio(file.name))
    for file in track(files, len(files), "Reading", True):
        clip = prepare_samples(*Clip(file).read(), trim=True, peak=True)
        if sum(last - first for first, last in clip.speech) > RATE:
            yield np.concatenate([clip.trimmed[first:last] for first, last in clip.speech])


def between(random: np.random.Generator, low: float, high: float) -> float:
    return np.exp(random.uniform(np.log(low), np.log(high)))


def example(speech: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Voice, room and noise change after the speed has, so that none of them gives it away."""
    hop = round(HOP * between(random, *SPEEDS))
    stretch = speech.take(random.integers(len(speech)) + np.arange(WINDOW + (FRAMES - 1) * hop), mode="wrap")
    bands = band_powers(stretch, WINDOW, hop, np.round(EDGES * between(random, *PITCHES)).astype(int))
    bands *= np.exp(random.normal(0, 0.5, bands.shape[1]).cumsum())
    if random.random() < 0.3:
        decay = np.exp(-1 / between(random, 1, 5))
        bands += between(random, 0.02, 0.5) * lfilter([0, 1 - decay], [1, -decay], bands, axis=0)
    if random.random() < 0.3:
        bands += between(random, 3e-4, 0.05) * bands.mean(axis=0) * random.gamma(6, 1 / 6, bands.shape)
    return course(bands), np.log(hop / HOP)


def untrained() -> dict[str, torch.Tensor]:
    weights, width = {}, len(EDGES) - 1
    for name, taps in LAYERS.items():
        weights[name] = torch.randn(len(taps), width, WIDTH) / (len(taps) * width) ** 0.5
        weights[f"{name}_bias"], width = torch.zeros(WIDTH), WIDTH
    weights |= {name: torch.zeros(WIDTH) for name in ("guess", "telling")}
    return {name: own.requires_grad_() for name, own in weights.items()}


def trained(clips: list[np.ndarray], steps: int) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    random, weights = np.random.default_rng(0), untrained()
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for _ in track(range(steps), steps, "Training", True):
        batch = [example(clips[index], random) for index in random.integers(len(clips), size=BATCH)]
        courses, speeds = (torch.tensor(np.array(part), dtype=torch.float32) for part in zip(*batch, strict=True))
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(log_speed(courses, weights, torch.einsum), speeds).backward()
        optimiser.step()
        schedule.step()
    return {name: own.detach().numpy().astype(np.float16) for name, own in weights.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--steps", type=int, default=24_000)
    given = parser.parse_args()
    clips = list(speech_in(given.folders))
    print(f"{len(clips)} clips, {sum(map(len, clips)) / RATE / 3600:.1f} hours of speech")
    np.savez(WEIGHTS, **trained(clips, given.steps))
