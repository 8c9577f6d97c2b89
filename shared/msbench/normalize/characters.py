"""The rules that look at characters: case, Unicode forms, apostrophes and punctuation."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msbench.languages import Language

_APOSTROPHES = "’‘ʼ´`"
_EDGE_APOSTROPHE = re.compile(r"'(?:(?<!\w')(\w*)|(?!\w))")
# Full-width letters, digits and signs, and half-width kana. The full-width comma never groups digits, so it stays.
_OTHER_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ％＄￥￦．：℃\uff66-\uff9f]+")


class LazyTable(dict[int, str]):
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


_VISIBLE, _SPOKEN = LazyTable(_visible), LazyTable(_spoken)


def fold(text: str, language: Language) -> str:
    """One spelling for what looks and sounds the same. Punctuation stays, since numbers need it."""
    text = unicodedata.normalize("NFC", text.translate(_VISIBLE))
    if not language.spaced:
        text = _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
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
    chars = list(text)
    in_quotation = False
    doubtful: int | None = None  # a ' that may end its word; it closes the quotation unless a later one does
    for match in _EDGE_APOSTROPHE.finditer(text):
        at, next_word = match.start(), match[1]
        if (next_word is None and not in_quotation) or next_word in language.elisions:
            continue
        chars[at] = " "
        opens = bool(next_word) or not (in_quotation or text[at - 1 : at].strip())  # as before ¿ or ...
        if doubtful is not None and not opens:
            chars[doubtful] = "'"
        doubtful = at if text.endswith(tuple(language.apostrophe_after), 0, at) else None
        in_quotation = opens or doubtful is not None
    return "".join(chars)


@cache
def _to_simplified() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert
