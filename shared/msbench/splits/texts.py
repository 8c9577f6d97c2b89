"""The texts that ship with msbench, a file for each split and language. All are model-written."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from msbench.errors import InputError
from msbench.languages import Language, get_language
from msbench.splits import markup

SPLITS = ("hard", "long")

_LENGTHS = ("30-60 s", "1-2 min", "2-3 min")  # of a passage's first part, its first two, and all three
_NOTE = "Model-written."


@dataclass(frozen=True)
class Text:
    utt: str
    lang: str
    written: str
    readings: tuple[str, ...]
    forms: tuple[tuple[str, str], ...]  # what is not said as it is written, each with its usual reading
    columns: Mapping[str, Any]  # a pack's `category`, `difficulty` and so on


def has_texts(lang: str, split: str) -> bool:
    return _nearest(lang, split) is not None


@cache
def texts_of(lang: str, split: str) -> tuple[Text, ...]:
    """Another region of a language gets the texts of the nearest one."""
    code = _nearest(lang, split)
    if code is None:
        raise InputError(f"There are no {split} texts in {lang}, only in {', '.join(_languages(split))}.")
    read = _hard if split == "hard" else _long
    return tuple(read(_read(split, f"{code}.toml"), get_language(code)))


def _hard(categories: Mapping[str, Mapping[str, list[str]]], language: Language) -> Iterator[Text]:
    kinds = _read("kinds.toml")
    for category, subcategories in categories.items():
        for subcategory, lines in subcategories.items():
            kind = kinds[category][subcategory]
            for number, line in enumerate(lines, 1):
                written, forms = markup.written(line), tuple(markup.forms(line))
                columns = _columns(category, subcategory, kind["difficulty"], kind["tests"]) | _holds(
                    written, forms, category, language
                )
                utt = f"{language.code}_hard_{subcategory}_{number:02}"
                yield Text(utt, language.code, written, markup.readings(line, language), forms, columns)


def _long(passages: Mapping[str, Mapping[str, Any]], language: Language) -> Iterator[Text]:
    """Each passage is asked for at three lengths, so that length is not confounded with content."""
    for name, passage in passages.items():
        for count, length in enumerate(_LENGTHS, 1):
            written = " ".join(" ".join(passage["parts"][:count]).split())
            columns = _columns(length, passage["genre"], count, "keeping the place and the voice")
            yield Text(f"{language.code}_long_{name}_{count}", language.code, written, (), (), columns)


def _columns(category: str, subcategory: str, difficulty: int, tests: str) -> dict[str, Any]:
    return {
        "category": category,
        "subcategory": subcategory,
        "tags": [],
        "difficulty": difficulty,
        "has_digit": False,
        "has_abbrev": False,
        "has_foreign": False,
        "notes": f"{_NOTE} Tests {tests}.",
    }


def _holds(written: str, forms: tuple[tuple[str, str], ...], category: str, language: Language) -> dict[str, Any]:
    latin_elsewhere = language.script != "Latn" and re.search("[A-Za-z]{2}", written)
    # Spelt-out letters, a word cut short by a full stop, or a short word apart from its number, as in 5 kg.
    shortened = any(re.search(r"[A-Z]{2}|[^\W\d]\.(?: |$)|\d [^\W\d]{1,3}\b", form) for form, _ in forms)
    found = {
        "digit": bool(re.search(r"\d", written)),
        "abbrev": category == "abbreviations" or shortened,
        "foreign": category == "foreign_words" or bool(latin_elsewhere),
    }
    marks = {"symbol": re.search(r"[$€£%°&@#/+]", written), "several_forms": len(forms) > 1}
    return {f"has_{name}": value for name, value in found.items()} | {
        "tags": [name for name, value in (found | marks).items() if value]
    }


def _nearest(lang: str, split: str) -> str | None:
    language = get_language(lang)
    related = [code for code in _languages(split) if get_language(code).base == language.base]
    return language.pick(related) or next(iter(related), None)


def _languages(split: str) -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in (files(__package__) / split).iterdir())


def _read(*path: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(*path).read_text(encoding="utf-8"))
