"""A benchmark as plain files to synthesise from."""

import io
import json
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from msbench.audio import Clip
from msbench.errors import InputError, some_of
from msbench.formats import StrPath, load_benchmark
from msbench.formats.seed_tts import FOLDERS
from msbench.items import Benchmark, Item
from msbench.progress import track as with_progress

logger = logging.getLogger("msbench")

_LISTS = {"jsonl": "items.jsonl", "seed-tts": "meta.lst"}


def export(
    out: StrPath,
    benchmark: StrPath | Benchmark | None = None,
    lang: str | None = None,
    *,
    format: str = "jsonl",
    split: str = "main",
    track: str | None = None,
    prompt_lang: str | None = None,
    prompt_benchmark: StrPath | None = None,
    limit: int | None = None,
    full_rate: bool = False,
    audio_root: StrPath | None = None,
    progress: bool = True,
) -> Path:
    """Write the list and its clips into `out`, and return the list's path. No file with other content is replaced."""
    if format not in _LISTS:
        raise InputError(f"Unknown format {format!r}. Choose from: {', '.join(_LISTS)}.")
    folder = Path(out).expanduser()
    if not isinstance(benchmark, Benchmark):
        benchmark = load_benchmark(
            benchmark,
            lang,
            audio_root,
            split=split,
            track=track,
            prompt_lang=prompt_lang,
            prompt_benchmark=prompt_benchmark,
        )
    items = benchmark.subset(limit)
    if full_rate and not all(item.prompt_audio_orig for item in items if item.prompt_audio):
        raise InputError("This benchmark or track stores no full-rate prompts apart. Leave --full-rate out.")
    if len({_path(item, "prompt_audio") for item in items}) < len(items):
        raise InputError(
            "Two ids differ only by .wav or by their slashes, so their clips would be one file. Rename one."
        )
    lines = _seed_tts_lines(items) if format == "seed-tts" else _json_lines(items)
    # The list comes last, so that an export that was cut off has none.
    files: dict[str, Clip | bytes] = {name: clip for item in items for name, clip in _clips(item, full_rate).items()}
    files[_LISTS[format]] = "".join(f"{line}\n" for line in lines).encode()
    try:
        taken = [name for name in files if (folder / name).exists()]
        if differing := [name for name in taken if (folder / name).read_bytes() != _content(files[name])]:
            raise InputError(f"{folder} holds other files named {some_of(differing, 3)}. Choose another --out.")
        for name, content in with_progress(files.items(), len(files), "Exporting", progress):
            _write(folder / name, _content(content))
    except OSError as error:
        raise InputError(f"Cannot export to {folder}: {error.strerror}.") from error
    return folder / _LISTS[format]


def _path(item: Item, field: str) -> str:
    return f"{FOLDERS[field]}/{item.utt.removesuffix('.wav')}.wav".replace("\\", "/")


def _clips(item: Item, full_rate: bool) -> dict[str, Clip]:
    clips = item.clips | ({"prompt_audio": item.prompt_audio_orig} if full_rate and item.prompt_audio_orig else {})
    return {_path(item, field): clip for field, clip in clips.items()}


def _json_lines(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        names = ("utt", "text", "lang", "prompt_lang", "speaker_id", "prompt_text", "gt_speaker_id", "gt_same_speaker")
        fields = {name: getattr(item, name) for name in names} | {field: _path(item, field) for field in item.clips}
        fields |= {"readings": item.readings or None}
        yield json.dumps({k: v for k, v in {**fields, **item.extra}.items() if v is not None}, ensure_ascii=False)


def _seed_tts_lines(items: Sequence[Item]) -> Iterator[str]:
    if unfit := [item.utt for item in items if "|" in item.utt or not item.prompt_audio]:
        raise InputError(f"In a meta.lst each item has a prompt and an id without |: not {some_of(unfit, 3)}.")
    if barred := [item.utt for item in items if "|" in item.text + (item.prompt_text or "")]:
        logger.warning("A meta.lst cannot hold | in a text, so it is left out of: %s", some_of(barred))
    if any(item.readings for item in items):
        logger.warning("A meta.lst cannot hold the accepted readings. Score against the benchmark, not this list.")
    for item in items:
        prompt_text, text = (" ".join((t or "").replace("|", " ").split()) for t in (item.prompt_text, item.text))
        # Whoever reads a fifth field takes it for the prompt's speaker.
        own = [_path(item, "gt_audio")] if item.own_recording else []
        yield "|".join([item.utt, prompt_text, _path(item, "prompt_audio"), text, *own])


def _content(source: Clip | bytes) -> bytes:
    if isinstance(source, bytes):
        return source
    if source.path and source.path.suffix.lower() == ".wav" and source.path.is_file():
        return source.path.read_bytes()
    wav, (samples, rate) = io.BytesIO(), source.read()
    loudest = max(1, abs(samples).max())  # a decoded MP3 can pass full scale, which 16 bits would clip
    soundfile.write(wav, samples / loudest, rate, format="WAV", subtype="PCM_16")
    return wav.getvalue()


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    partial.write_bytes(content)
    os.replace(partial, file)
