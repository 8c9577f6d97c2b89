"""How fast an output speaks, over what its benchmark, its prompt and its human recording lead one to expect."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

import pandas as pd
from anyascii import anyascii

type Row = Mapping[Any, Any]

_RUN_UP = 7  # letters' worth of time that any utterance takes, however short
_BREAK = 3  # letters' worth by which people draw out the word before a comma
_PRESUMED = 10  # prompts that weigh as much as what is usual everywhere
_NO_SOUND = re.compile("[^a-z0-9 ]")
_OPTIONAL_VOWEL = re.compile("[\u05b0-\u05c7\u064b-\u065f\u0670]")  # Hebrew and Arabic are written with or without
_HAN = re.compile("[\u3400-\u9fff]")  # a syllable each, however long its Pinyin
_INNER_MARK = re.compile(r"\b(?=\W*[,;:.?!])\W+\b")


@dataclass(frozen=True)
class Usual:
    """The defaults are the means of people who read aloud, in some 40 languages."""

    pace: float = 17.2  # letters and spaces in a second of speech
    articulation: float = 0.8


ANYWHERE = Usual()


def usual_in(rows: pd.DataFrame, lang: str | None) -> Usual:
    """Languages, spellings and ways of reading differ. The prompts show these, and are the same for every system."""
    if "prompt_lang" in rows:
        rows = rows[rows["prompt_lang"] == lang]
    prompts = rows.filter(["prompt_text", "prompt_speech_s", "prompt_articulation"]).drop_duplicates()
    own = prompts.to_dict("records")
    return Usual(
        _mean(ANYWHERE.pace, map(_prompts_pace, own), _PRESUMED),
        _mean(ANYWHERE.articulation, (number(row, "prompt_articulation") for row in own), _PRESUMED),
    )


def relative_pace(row: Row, spoken: str, usual: Usual) -> float:
    """The prompt shows the speaker's habit, and the human recording what this text takes."""
    length = _length(spoken, row["text"])
    people = [_prompts_pace(row), _pace(length, number(row, "anchor_speech_s"))]
    return _pace(length, number(row, "speech_s")) / _mean(usual.pace, people)


def relative_articulation(row: Row, usual: Usual) -> float:
    return number(row, "articulation") / _mean(usual.articulation, [number(row, "prompt_articulation")])


def spelt(text: object) -> str:
    """In Latin letters, digits and spaces. That puts all scripts on about one scale."""
    return _NO_SOUND.sub("", anyascii(_OPTIONAL_VOWEL.sub("", text)).lower()) if isinstance(text, str) else ""


def number(row: Row, column: str) -> float:
    """NaN, with which every comparison fails, where it is not known."""
    value = row.get(column)
    return value if isinstance(value, int | float) else math.nan


def _length(spoken: object, written: object) -> float:
    """Digits do not show how long they take to say. Spaces and marks count as written, since text rules move them."""
    letters = spelt(_HAN.sub("han", spoken)).replace(" ", "") if isinstance(spoken, str) else ""
    if not letters.isalpha():
        return math.nan
    spaces, marks = len(spelt(written).split()[1:]), len(_INNER_MARK.findall(anyascii(str(written))))
    return len(letters) + spaces + _BREAK * marks + _RUN_UP


def _pace(length: float, seconds: float) -> float:
    return length / seconds if seconds > 0 else math.nan


def _prompts_pace(row: Row) -> float:
    text = row.get("prompt_text")
    return _pace(_length(text, text), number(row, "prompt_speech_s"))


def _mean(usual: float, people: Iterable[float], weight: int = 1) -> float:
    """A figure that no person reaches comes of a wrong text or a broken clip."""
    return geometric_mean([usual] * weight + [own for own in people if 0.4 < own / usual < 2.5])
