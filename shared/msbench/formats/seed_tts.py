"""seed-tts-eval's `meta.lst`: fields between bars, no header."""

import os
from collections.abc import Iterator
from pathlib import Path

from msbench.audio.clips import SUFFIXES
from msbench.formats.records import Record, line_error, most_lines

PUBLISHED_UNDER = "seed-tts"

FOLDERS = {"prompt_audio": "prompt-wavs", "gt_audio": "gt-wavs", "sim_ref_audio": "sim-refs"}

_FIELDS_BY_COUNT = {
    2: ("utt", "text"),
    3: ("utt", "text", "prompt_audio"),
    4: ("utt", "prompt_text", "prompt_audio", "text"),
    5: ("utt", "prompt_text", "prompt_audio", "text", "gt_audio"),
}
_PATHS = {"prompt_audio": "a prompt", "gt_audio": "a real recording"}


def recognises(lines: list[str]) -> bool:
    return most_lines(lines, lambda line: "|" in line)


def read(lines: list[str], path: Path) -> Iterator[Record]:
    rows = [(number, line.strip().rstrip("|").split("|")) for number, line in enumerate(lines, 1) if line.strip("| \t")]
    while rows and len(rows[0][1]) == 1 and "|" not in lines[rows[0][0] - 1]:  # a title
        rows.pop(0)
    for number, cells in rows:
        _check_fields(cells, len(rows[0][1]), path, number)
        fields = dict(zip(_FIELDS_BY_COUNT[len(cells)], map(str.strip, cells), strict=True))
        own = fields.get("gt_audio") or _beside(path, "wavs", fields["utt"])
        fields["gt_audio"] = own or _beside(path, FOLDERS["gt_audio"], fields["utt"])  # there, it may be anyone's
        fields["sim_ref_audio"] = _beside(path, FOLDERS["sim_ref_audio"], fields["utt"])
        yield Record(number, fields | {"gt_same_speaker": str(bool(own))})


def _beside(path: Path, folder: str, utt: str) -> str:
    file = (path.parent / folder / f"{utt.removesuffix('.wav')}.wav").absolute()
    return str(file) if os.path.isfile(file) else ""


def _check_fields(cells: list[str], first_count: int, path: Path, line: int) -> None:
    count = len(cells)
    if count not in _FIELDS_BY_COUNT or (count != first_count and {count, first_count} != {4, 5}):
        expected = first_count if first_count in _FIELDS_BY_COUNT else "2 to 5"
        raise line_error(path, line, f"{count} fields, where {expected} are expected. A text cannot hold a |.")
    for name, cell in zip(_FIELDS_BY_COUNT[count], map(str.strip, cells), strict=True):
        if name in _PATHS and not cell.lower().endswith(SUFFIXES):
            layout = " | ".join(_FIELDS_BY_COUNT[count])
            raise line_error(path, line, f"{cell[:60]!r} is not the path of {_PATHS[name]}. Expected: {layout}.")
