"""Benchmark lists, recognised by their content. Each layout has a module that turns lines into records."""

from dataclasses import replace
from pathlib import Path

from msbench.errors import InputError
from msbench.formats import jsonl, nepali, seed_tts, table
from msbench.formats.records import to_benchmark
from msbench.items import Benchmark

_LAYOUTS = (nepali, jsonl, table, seed_tts)


def read_list(path: Path, lang: str | None, audio_root: Path | None, track: str | None) -> Benchmark:
    try:
        lines = split_lines(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read the benchmark {path}: {error.strerror}. Give a list file or a pack.") from None
    root = audio_root or path.parent
    if not root.is_dir():
        raise InputError(f"--audio-root {root} is not a folder.")
    for layout in _LAYOUTS:
        if layout.recognises(lines):
            records = list(layout.read(lines, path))
            track = track or getattr(layout, "TRACK", None)
            benchmark = to_benchmark(records, path, root.absolute(), lang, layout.NOTES, track=track)
            protocol = getattr(layout, "PROTOCOL", None)
            return replace(benchmark, default_protocol=protocol or "default", published_under=protocol)
    first = next((line for line in lines if line.strip()), None)
    raise InputError(
        f"{path} is not a benchmark list: {f'it begins {first[:80]!r}' if first else 'it is empty'}. Expected JSON "
        "lines, a CSV or TSV whose header has `utt` and `text`, or seed-tts-eval's fields separated by |."
    )


def split_lines(data: bytes, path: Path) -> list[str]:
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the list as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not UTF-8 text. Save the list as UTF-8.")
    return text.split("\n")
