"""MiniMax's multilingual set: a speaker and a text on each line of `text/<language>.txt`, prompts in `speaker/`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from babel import Locale

from msbench.audio.clips import names_audio
from msbench.errors import InputError, some_of
from msbench.formats import headerless
from msbench.formats.layouts import Layout
from msbench.formats.records import Record, line_error, read_lines
from msbench.languages import get_language

_SPEAKER = re.compile(r"([a-z]+)_(?:fe)?male", re.IGNORECASE)
_PROMPTS, _PROMPT_TEXTS = "speaker", "prompt_text.txt"


def _list_for(root: Path, lang: str | None) -> Path | None:
    if not ((root / "text").is_dir() and (root / _PROMPTS).is_dir()):
        return None
    files = {_codes()[file.stem]: file for file in sorted(root.glob("text/*.txt")) if file.stem in _codes()}
    if lang is None or (code := get_language(lang).base) not in files:
        raise InputError(f"{root} holds several languages. Pass --lang with one of: {some_of(sorted(files), 30)}.")
    return files[code]


def _separator(lines: list[str]) -> str | None:
    return headerless.find_separator(lines, lambda cells: _SPEAKER.fullmatch(cells[0]))


def _recognises(lines: list[str], path: Path) -> bool:
    """seed-tts-eval's shortest layout has two fields too, but an id is never repeated there."""
    if not (separator := _separator(lines)):
        return False
    speakers = [cells[0] for _, cells in headerless.rows(lines, separator)]
    return len(set(speakers)) < len(speakers) or path.absolute().parent.name == "text"


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    """The set has no ids, so each speaker's lines are numbered."""
    counts: Counter[str] = Counter()
    for number, (written, text) in headerless.rows_of(lines, _separator(lines) or "|", ("speaker", "text"), path):
        speaker = written.lower()
        if not (found := _SPEAKER.fullmatch(speaker)):
            raise line_error(path, number, f"{written[:60]!r} is not a speaker, such as english_female.")
        counts[speaker] += 1
        fields = {"utt": f"{speaker}_{counts[speaker]:03}", "text": text, "speaker_id": speaker}
        yield Record(number, fields | {"lang": _codes().get(found[1], "")})


def _with_audio(records: Sequence[Record], root: Path) -> Iterator[Record]:
    folders = (root / _PROMPTS, root.absolute().parent / _PROMPTS, root)
    prompts = next((own.absolute() for own in folders if (own / _PROMPT_TEXTS).is_file()), None)
    if prompts is None:
        raise InputError(f"No {_PROMPTS}/{_PROMPT_TEXTS} in or beside {root}. Pass the set's folder as --audio-root.")
    file = prompts / _PROMPT_TEXTS
    lines = read_lines(file)
    separator = headerless.find_separator(lines, lambda cells: names_audio(cells[0])) or "|"
    said = {name.lower(): text for _, (name, text) in headerless.rows_of(lines, separator, ("clip", "text"), file)}

    @cache
    def prompt(speaker: str) -> dict[str, str]:
        folder = prompts / speaker.partition("_")[0] / speaker
        clips = [own for own in folder.glob("[!.]*") if names_audio(own.name)]
        if len(clips) != 1:
            raise InputError(f"{folder} holds {len(clips)} clips, where the speaker's one prompt is expected.")
        return {"prompt_audio": str(clips[0]), "prompt_text": said.get(clips[0].name.lower(), "")}

    return (Record(record.line, {**record.fields, **prompt(record.fields["speaker_id"])}) for record in records)


@cache
def _codes() -> dict[str, str]:
    """By the language's English name."""
    return {name.lower(): code for code, name in Locale("en").languages.items() if code.isalpha()}


LAYOUT = Layout(
    "MiniMax's speaker and text between bars",
    _recognises,
    _read,
    list_for=_list_for,
    with_audio=_with_audio,
    published_under=lambda records: "seed-tts",
)
