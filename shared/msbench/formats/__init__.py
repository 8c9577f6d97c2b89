"""Benchmark lists, recognised by their content. Each layout has a module that turns lines into records."""

import os
from pathlib import Path

from msbench.errors import InputError
from msbench.formats import jsonl, seed_tts, table
from msbench.formats.records import to_benchmark
from msbench.items import Benchmark

StrPath = str | os.PathLike[str]

_LAYOUTS = (jsonl, table, seed_tts)


def load_benchmark(source: StrPath | None, lang: str | None = None, audio_root: StrPath | None = None) -> Benchmark:
    """The items of a list file in one language. Audio paths count from the list's folder, or from `audio_root`."""
    if source is None:
        raise InputError("No benchmark given. Pass --benchmark with a list file: JSONL, CSV, TSV or a meta.lst.")
    path = Path(source).expanduser()
    root = Path(audio_root).expanduser() if audio_root else path.parent
    lines = _read_lines(path)
    if not root.is_dir():
        raise InputError(f"--audio-root {root} is not a folder.")
    for layout in _LAYOUTS:
        if layout.recognises(lines):
            return to_benchmark(list(layout.read(lines, path)), path, root.absolute(), lang, layout.NOTES)
    first = next((line for line in lines if line.strip()), None)
    raise InputError(
        f"{path} is not a benchmark list: {f'it begins {first[:80]!r}' if first else 'it is empty'}. Expected JSON "
        "lines, a CSV or TSV whose header has `utt` and `text`, or seed-tts-eval's fields separated by |."
    )


def _read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the benchmark {path}: {error.strerror}. Give the path of a list file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the list as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not UTF-8 text. Save the list as UTF-8.")
    return text.split("\n")
