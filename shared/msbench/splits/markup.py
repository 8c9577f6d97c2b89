"""A text and its readings in one line: `It costs {$1.50 = (a/one) dollar fifty (cents) | one fifty}.`"""

import re
from collections.abc import Iterator
from itertools import product

from msbench.languages import Language
from msbench.normalize.numbers import Readings, distinct, respelt

_FORM = re.compile(r"\{(.+?) = (.+?)\}")
_CHOICE = re.compile(r"\((.*?)\)")
_LETTERS = re.compile(r"\b[A-Z](?: [A-Z]\b)+")


def written(line: str) -> str:
    return _FORM.sub(r"\1", line)


def forms(line: str) -> list[tuple[str, str]]:
    """Each written form, with its usual reading."""
    return [(form, next(_choices(said))) for form, said in _FORM.findall(line)]


def readings(line: str, language: Language) -> Readings:
    """Every right way to say the line, the usual one first."""
    pieces = _FORM.split(line)  # plain, written, said, plain, ...
    choices: list[Readings] = [(pieces[0],)]
    for said, plain in zip(pieces[2::3], pieces[3::3], strict=True):
        # A case ending stands apart after digits, and joins the word that they are said as.
        joins = language.endings and re.match(rf" (?:{language.endings})\s", plain)
        choices += [_spellings(said, language), (plain, plain.lstrip()) if joins else (plain,)]
    return distinct("".join(chosen) for chosen in product(*choices))


def _spellings(said: str, language: Language) -> Readings:
    """Recognisers write the same speech in several ways: F B I or FBI, and a number's words joined or apart."""
    apart = list(_choices(said))
    joined = [_LETTERS.sub(lambda letters: letters[0].replace(" ", ""), reading) for reading in apart]
    return respelt(distinct([*apart, *joined]), language)


def _choices(said: str) -> Iterator[str]:
    """`(a/b)` is either, and `(a)` may be left out."""
    for reading in said.split(" | "):
        pieces = _CHOICE.split(reading)
        options = [
            [piece] if place % 2 == 0 else piece.split("/") if "/" in piece else [piece, ""]
            for place, piece in enumerate(pieces)
        ]
        yield from (" ".join("".join(chosen).split()) for chosen in product(*options))
