"""The GPU's rows, on random weights of full size. `gpu_on_cpu` runs them small, to show that they work."""

import re
import tempfile
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import ctranslate2
import numpy as np
import peers
import soundfile
import soxr
import torch
import transformers
from timing import Timed, report, timed

import material
import msbench
import random_checkpoints

CLIPS = [material.person(index, field) for field in ("gt_audio", "prompt_audio") for index in range(12)]
TOKENS = 16  # random weights never stop, so all sides stop at the length of a usual transcript

LARGE_V3 = {"d_model": 1280, "layers": 32, "attention_heads": 20, "ffn_dim": 5120}
TOY = {"d_model": 64, "layers": 1, "attention_heads": 2, "ffn_dim": 64}
FULL_SIZE = {
    "wavlm_ft": {"hidden": 1024, "inner": 4096, "channels": 512, "layers": 24, "heads": 16},
    "utmos": {"hidden": 768, "inner": 3072, "channels": 512, "layers": 12, "lstm": 512, "head": 2048},
}


def gpu(clips: int | None, device: str = "cuda") -> None:
    if device == "cuda" and not torch.cuda.is_available():
        for work in ("whisper-large-v3", *FULL_SIZE):
            print(f"| {work}, GPU | not measured: there is no GPU |" + " |" * 6)
        return
    with tempfile.TemporaryDirectory() as folder, patch("msbench.models.devices.BATCHING", {device}):
        paths = _outputs(clips or 256, Path(folder))
        _whisper(paths, device, Path(folder))
        _batching("encoder", "wavlm_ft", "sim", paths, device, Path(folder))
        _batching("mos", "utmos", "mos", paths, device, Path(folder))


def gpu_on_cpu(clips: int | None) -> None:
    gpu(clips or 3, "cpu")


def _outputs(count: int, folder: Path) -> list[Path]:
    """Each at a speed of its own. A GPU plans its work anew for each length, which repeated clips would hide."""
    paths = [folder / f"{index}.wav" for index in range(count)]
    for path, clip, speed in zip(paths, cycle(CLIPS), np.linspace(0.8, 1.2, count)):
        wave, rate = soundfile.read(clip)
        soundfile.write(path, soxr.resample(wave, rate * speed, 24_000), 24_000)
    return paths


def _whisper(paths: list[Path], device: str, folder: Path) -> None:
    checkpoint = _random_whisper(folder / "whisper", TOY if device == "cpu" else LARGE_V3, device)
    generate = peers.Generate(checkpoint, device, TOKENS)
    precision = "float32" if device == "cpu" else "float16"
    engine = ctranslate2.models.Whisper(peers.converted(checkpoint, folder), device, compute_type=precision)
    prefix = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    # It decodes half of `max_length` at most.
    greedy = {
        "beam_size": 1,
        "max_length": 2 * TOKENS,
        "suppress_tokens": generate.model.generation_config.suppress_tokens,
    }

    def batched(paths: list[Path], lang: str, batch: int) -> list[str]:
        features = (
            ctranslate2.StorageView.from_array(generate.features(own).numpy()) for own in peers.in_batches(paths, batch)
        )
        results = (result for own in features for result in engine.generate(own, [prefix] * own.shape[0], **greedy))
        return generate.texts([result.sequences_ids[0] for result in results])

    theirs = {}
    for name, peer in [("transformers", generate), ("CTranslate2", batched)]:
        for batch in (2,) if device == "cpu" else (16, 32, 64):
            peer(paths[:batch], "en", batch)
            theirs[f"{name}, batch {batch}"] = timed(partial(peer, paths, "en", batch), device=device)
    protocol = replace(msbench.protocols.DEFAULT, decoding=msbench.protocols.Decoding(max_tokens=TOKENS))
    scorer = msbench.Scorer("en", protocol=protocol, asr=f"whisper:{checkpoint}", encoder=None, mos=None, device=device)
    right = scorer.measure(paths, [""] * len(paths))["hyp_raw"].tolist()
    flawed = [" ".join("the" if n % 5 == 4 else word for n, word in enumerate(text.split())) for text in right]
    for drafts, texts in [("texts as heard", right), ("every fifth word wrong", flawed)]:
        ours = timed(partial(scorer.measure, paths, texts), device=device)
        agreeing = (
            f"{sum(ours.result['hyp_raw'] == theirs[name].result)} as {name}" for name in (min(theirs), max(theirs))
        )
        report(f"Whisper on {device}, {len(paths)} clips, {drafts}", theirs, ours, 2, "; ".join(agreeing))


def _random_whisper(folder: Path, sizes: dict[str, int], device: str) -> str:
    """It may write whole words alone, so that its transcripts tokenise back to themselves."""
    processor = transformers.WhisperProcessor.from_pretrained("openai/whisper-tiny", feature_size=128)
    config = transformers.WhisperConfig.from_pretrained("openai/whisper-tiny", num_mel_bins=128)
    config.update({f"{side}_{name}": size for name, size in sizes.items() for side in ("encoder", "decoder")})
    config.update({"d_model": sizes["d_model"], "init_std": 2 * sizes["d_model"] ** -0.5})
    torch.manual_seed(0)
    with torch.device(device):
        model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig.from_pretrained("openai/whisper-tiny")
    vocabulary = processor.tokenizer.get_vocab()
    words = {token for text, token in vocabulary.items() if re.fullmatch("Ġ[a-z]{3,}", text)}
    model.generation_config.suppress_tokens = sorted(set(range(config.vocab_size)) - words)
    model.half().save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def _batching(kind: str, name: str, column: str, paths: list[Path], device: str, folder: Path) -> None:
    torch.save(getattr(random_checkpoints, name)(**{} if device == "cpu" else FULL_SIZE[name]), folder / name)
    models = {"asr": None, "encoder": None, "mos": None, kind: f"{name}:{folder / name}"}
    scorer = msbench.Scorer("en", device=device, **models)

    def warmed_and_timed() -> Timed:
        others = CLIPS[: len(paths)]
        scorer.measure(others, [""] * len(others), paths[:1] * len(others))
        return timed(partial(scorer.measure, paths, [""] * len(paths), paths[:1] * len(paths)), device=device)

    ours = warmed_and_timed()
    with patch("msbench.models.devices.BATCHING", set()):
        alone = warmed_and_timed()
    moved = (ours.result[column] - alone.result[column]).abs().max()
    report(f"{name} on {device}, {len(paths)} clips", {"one clip a pass": alone}, ours, 3, f"within {moved:.0e}")
