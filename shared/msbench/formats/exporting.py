"""A benchmark as plain files to synthesise from."""

import io
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import soundfile

from msbench.audio import Clip
from msbench.errors import InputError, some_of
from msbench.files import user_path, write_files
from msbench.formats import Selection, StrPath, load_benchmark, pack_layout
from msbench.formats.layouts import seed_tts
from msbench.items import Benchmark, Item
from msbench.progress import track as with_progress

logger = logging.getLogger("msbench")

_LISTS = {"jsonl": pack_layout.LIST, "seed-tts": seed_tts.LIST}


def export(
    out: StrPath,
    benchmark: StrPath | Benchmark | None = None,
    lang: str | None = None,
    *,
    format: str = "jsonl",
    limit: int | None = None,
    full_rate: bool = False,
    progress: bool = True,
    **selection: Unpack[Selection],
) -> Path:
    """Write the list and its clips into `out`, and return the list's path. No file with other content is replaced."""
    if format not in _LISTS:
        raise InputError(f"Unknown format {format!r}. Choose from: {', '.join(_LISTS)}.")
    folder = user_path(out)
    items = load_benchmark(benchmark, lang, **selection).subset(limit)
    if full_rate and not all(item.prompt_audio_orig for item in items if item.prompt_audio):
        raise InputError("This benchmark or track stores no full-rate prompts apart. Leave --full-rate out.")
    lines = _seed_tts_lines(items) if format == "seed-tts" else _json_lines(items)
    listing = "".join(f"{line}\n" for line in lines).encode()
    clips = [pair for item in items for pair in _clips(item, full_rate).items()]
    files: list[tuple[str, Clip | bytes]] = [*clips, (_LISTS[format], listing)]
    try:
        taken = ((folder / name, source) for name, source in files if (folder / name).exists())
        if differing := [file.relative_to(folder) for file, source in taken if file.read_bytes() != _content(source)]:
            raise InputError(f"{folder} holds other files named {some_of(differing, 3)}. Choose another --out.")
        for name, clip in with_progress(clips, len(clips), "Exporting", progress):
            _write(folder / name, _content(clip))
        _write(folder / _LISTS[format], listing)  # last, so that an export that was cut off has no list
    except OSError as error:
        raise InputError(f"Cannot export to {folder}: {error.strerror}.") from error
    return folder / _LISTS[format]


def _path(item: Item, field: str) -> str:
    return f"{seed_tts.FOLDERS[field]}/{item.utt.removesuffix('.wav')}.wav".replace("\\", "/")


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
    loudest = abs(samples).max(initial=1)  # a decoded MP3 can pass full scale, which 16 bits would clip
    soundfile.write(wav, samples / loudest, rate, format="WAV", subtype="PCM_16")
    return wav.getvalue()


def _write(file: Path, content: bytes) -> None:
    if not file.exists():
        write_files(file.parent, {file.name: content})
    elif file.read_bytes() != content:  # only the disk knows which names are one file: it may ignore case
        raise InputError(f"Two items would share {file}: their ids differ only by .wav, slashes or case.")
