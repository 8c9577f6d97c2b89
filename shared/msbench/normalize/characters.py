"""The rules that look at characters: case, Unicode forms, apostrophes and punctuation."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msbench.languages import Language

_APOSTROPHES = "’‘ʼ´`"
_EDGE_APOSTROPHE = re.compile(r"'(?:(?<!\w')(\w*)|(?!\w))")


class _Table(dict[int, str]):
    """A `str.translate` table that fills as characters are met: walking all of Unicode would slow start-up."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def _visible(char: str) -> str:
    if char in _APOSTROPHES:
        return "'"
    return "" if unicodedata.category(char) == "Cf" or "\ufe00" <= char <= "\ufe0f" else char


def _spoken(char: str) -> str:
    return char if char == "'" or unicodedata.category(char)[0] in "LMN" else " "


_VISIBLE, _SPOKEN = _Table(_visible), _Table(_spoken)


def fold(text: str, language: Language) -> str:
    """One spelling for what looks and sounds the same. Punctuation stays, since numbers need it."""
    text = unicodedata.normalize("NFC", text.translate(_VISIBLE))
    for old, new in language.replace.items():
        text = text.replace(old, new)
    text = text.lower()
    if language.script in ("Hans", "Hant"):
        text = _to_simplified()(text)
    if "'" in text:
        text = _drop_quotation_marks(text, language) if language.spaced else text.replace("'", " ")
    return text


def strip_punctuation(text: str) -> str:
    """Punctuation and symbols become single spaces."""
    return " ".join(text.translate(_SPOKEN).split())


def join(parts: Iterable[str], language: Language) -> str:
    """Stripped parts as one normalised text. A script that is written without spaces gets none."""
    text = " ".join(filter(None, parts))
    return text if language.spaced else text.replace(" ", "")


def tokens(normalised: str, language: Language) -> Sequence[str]:
    """The units that WER counts."""
    return normalised.split() if language.spaced else normalised.replace(" ", "")


def _drop_quotation_marks(text: str, language: Language) -> str:
    """Remove each ' that opens or closes a quotation, and keep those of 'tis and the boys' toys."""
    quotes: list[int] = []
    closing: list[int] | None = None  # where the open quotation may end; the last candidate wins
    for match in _EDGE_APOSTROPHE.finditer(text):
        next_word = match[1]
        if next_word is None:
            if closing is not None:
                closing = [match.start()]
        elif next_word not in language.elisions:
            quotes.append(match.start())
            if next_word or match.start() == 0:
                quotes += closing or []
                closing = []
            elif closing is None and text[match.start() - 1].isspace():
                closing = []
            else:
                closing = None  # closed after a comma or full stop
    if not quotes:
        return text
    chars = list(text)
    for position in quotes + (closing or []):
        chars[position] = " "
    return "".join(chars)


@cache
def _to_simplified() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert
