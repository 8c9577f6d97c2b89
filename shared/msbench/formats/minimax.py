"""MiniMax's multilingual set: a speaker and a text on each line of `text/<language>.txt`, prompts in `speaker/`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from babel import Locale

from msbench.audio.clips import SUFFIXES
from msbench.errors import InputError, some_of
from msbench.formats.records import Record, headerless_rows, line_error, most_lines, read_lines
from msbench.languages import get_language

PUBLISHED_UNDER = "seed-tts"

_SPEAKER = re.compile(r"([a-z]+)_(?:fe)?male")
_PROMPTS, _PROMPT_TEXTS = "speaker", "prompt_text.txt"


def is_root(folder: Path) -> bool:
    return (folder / "text").is_dir() and (folder / _PROMPTS).is_dir()


def list_in(root: Path, lang: str | None) -> Path:
    files = {_codes()[file.stem]: file for file in sorted(root.glob("text/*.txt")) if file.stem in _codes()}
    if lang is None or (code := get_language(lang).base) not in files:
        raise InputError(f"{root} holds several languages. Pass --lang with one of: {some_of(sorted(files), 30)}.")
    return files[code]


def recognises(lines: list[str]) -> bool:
    """seed-tts-eval's shortest layout has two fields too, but an id is never repeated there."""
    speakers = [line.partition("|")[0].strip() for line in lines if "|" in line]
    return len(set(speakers)) < len(speakers) and most_lines(speakers, _SPEAKER.fullmatch)


def read(lines: list[str], path: Path) -> Iterator[Record]:
    """The set has no ids, so each speaker's lines are numbered."""
    counts: Counter[str] = Counter()
    for number, (speaker, text) in headerless_rows(lines, "|", ("speaker", "text"), path):
        if not (found := _SPEAKER.fullmatch(speaker)):
            raise line_error(path, number, f"{speaker[:60]!r} is not a speaker, such as english_female.")
        counts[speaker] += 1
        fields = {"utt": f"{speaker}_{counts[speaker]:03}", "text": text, "speaker_id": speaker}
        yield Record(number, fields | {"lang": _codes().get(found[1], "")})


def with_audio(records: Sequence[Record], root: Path) -> Iterator[Record]:
    folders = (root / _PROMPTS, root.absolute().parent / _PROMPTS, root)
    prompts = next((own.absolute() for own in folders if (own / _PROMPT_TEXTS).is_file()), None)
    if prompts is None:
        raise InputError(f"No {_PROMPTS}/{_PROMPT_TEXTS} in or beside {root}. Pass the set's folder as --audio-root.")
    file = prompts / _PROMPT_TEXTS
    said = {name: text for _, (name, text) in headerless_rows(read_lines(file), "|", ("clip", "text"), file)}

    @cache
    def prompt(speaker: str) -> dict[str, str]:
        folder = prompts / speaker.partition("_")[0] / speaker
        clips = [own for own in folder.glob("[!.]*") if own.suffix.lower() in SUFFIXES]
        if len(clips) != 1:
            raise InputError(f"{folder} holds {len(clips)} clips, where the speaker's one prompt is expected.")
        return {"prompt_audio": str(clips[0]), "prompt_text": said.get(clips[0].name, "")}

    return (Record(record.line, {**record.fields, **prompt(record.fields["speaker_id"])}) for record in records)


@cache
def _codes() -> dict[str, str]:
    """By the language's English name."""
    return {name.lower(): code for code, name in Locale("en").languages.items() if code.isalpha()}
