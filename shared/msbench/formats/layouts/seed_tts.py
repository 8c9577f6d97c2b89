"""seed-tts-eval's `meta.lst`: fields between bars, no header."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msbench.audio.clips import names_audio
from msbench.formats import headerless, jsonl
from msbench.formats.layouts import Layout
from msbench.formats.records import Record, line_error

LIST = "meta.lst"
FOLDERS = {"prompt_audio": "prompt-wavs", "gt_audio": "gt-wavs", "sim_ref_audio": "sim-refs"}

_FIELDS_BY_COUNT = {
    2: ("utt", "text"),
    3: ("utt", "text", "prompt_audio"),
    4: ("utt", "prompt_text", "prompt_audio", "text"),
    5: ("utt", "prompt_text", "prompt_audio", "text", "gt_audio"),
}
_PATHS = {"prompt_audio": "a prompt", "gt_audio": "a real recording"}
_HEADER = re.compile(
    r"(?i)[a-z _]{0,20}(id|name|key|file|path|wav|audio)\|[a-z _]{0,20}(text|sentence|transcript(ion)?)"
)
_ID = re.compile(r"[\w./-]+", re.ASCII)
_OR_A_HEADER = "Or begin the list with a header that names `utt` and `text`."


def _separator(lines: list[str]) -> str | None:
    """Without a prompt's path to go by, only bars tell such a list from any other table."""
    found = headerless.find_separator(lines, lambda cells: any(map(names_audio, cells[2:3])))
    return found or ("|" if headerless.most_lines(lines, lambda line: "|" in line) else None)


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    rows = list(headerless.rows(lines, _separator(lines) or "|"))
    if rows and _HEADER.fullmatch("|".join(rows[0][1])):
        raise line_error(path, rows[0][0], "a header without `utt` and `text`. Give the two columns those names.")
    if rows and all(cells[0].count(" ") > 1 and _ID.fullmatch("|".join(cells[1:])) for _, cells in rows):
        raise line_error(path, rows[0][0], f"the text stands before the id. Swap them. {_OR_A_HEADER}")
    if _are_labels([cells[3] for _, cells in rows if len(cells) == 4]):
        problem = (
            "the fourth field is the text to say, but these look like labels or figures. If they are, remove them."
        )
        raise line_error(path, rows[0][0], f"{problem} {_OR_A_HEADER}")
    for number, cells in rows:
        fields = _fields(cells, len(rows[0][1]), path, number)
        own = fields.get("gt_audio") or _beside(path, "wavs", fields["utt"])
        fields["gt_audio"] = own or _beside(path, FOLDERS["gt_audio"], fields["utt"])  # there, it may be anyone's
        fields["sim_ref_audio"] = _beside(path, FOLDERS["sim_ref_audio"], fields["utt"])
        yield Record(number, fields | {"gt_same_speaker": str(bool(own))})


def _are_labels(texts: list[str]) -> bool:
    """A list of three fields to which someone has added a column has the shape of one of four."""
    few_or_figures = 2 * len(set(texts)) <= len(texts) or not any(map(str.isalpha, "".join(texts)))
    return len(texts) > 2 and all(map(_ID.fullmatch, texts)) and few_or_figures


def _beside(path: Path, folder: str, utt: str) -> str:
    file = (path.parent / folder / f"{utt.removesuffix('.wav')}.wav").absolute()
    return str(file) if os.path.isfile(file) else ""


def _fields(cells: list[str], first_count: int, path: Path, line: int) -> dict[str, str]:
    count = len(cells)
    if count not in _FIELDS_BY_COUNT or (count != first_count and {count, first_count} != {4, 5}):
        expected = first_count if first_count in _FIELDS_BY_COUNT else "2 to 5"
        cure = "A text cannot hold a | or a line break."
        raise line_error(path, line, f"{count} fields, where {expected} are expected. {cure}")
    fields = dict(zip(_FIELDS_BY_COUNT[count], cells, strict=True))
    layout = f"Expected: {' | '.join(fields)}. {_OR_A_HEADER}"
    for name, what in _PATHS.items():
        if name in fields and not names_audio(fields[name]):
            raise line_error(path, line, f"{fields[name][:60]!r} is not the path of {what}. {layout}")
    if names_audio(fields["text"]) and " " not in fields["text"]:
        raise line_error(path, line, f"{fields['text'][:60]!r} is a path, not a text. {layout}")
    return fields


LAYOUT = Layout(
    "seed-tts-eval's fields between bars",
    lambda lines, path: not jsonl.recognises(lines) and _separator(lines) is not None,
    _read,
    priority=-1,  # it takes whatever has bars
    list_for=lambda path, lang: path / LIST,
    published_under=lambda records: "seed-tts",
)
