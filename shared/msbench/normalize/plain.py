"""A short cut for most texts: those of Latin-1 letters and punctuation, which are said as they are written."""

import re
from functools import cache

from msbench.languages import Language
from msbench.normalize.characters import fold, strip_punctuation
from msbench.normalize.written_forms import has_abbreviation, has_signs

_LOOK_CLOSER = 0
_FULL_STOP_IN_A_WORD = re.compile(rb"\.[^\s\"]")


def plain_words(text: str, language: Language) -> str | None:
    """`text` normalised in one pass over its bytes, or None if it needs the full rules."""
    try:
        raw = text.replace("’", "'").encode("latin-1")
    except UnicodeEncodeError:
        return None
    letters = raw.translate(_table(language))
    if _LOOK_CLOSER in letters or (b"." in raw and _FULL_STOP_IN_A_WORD.search(raw)):
        return None
    words = letters.decode("latin-1").split()
    plain = " ".join(words)
    if "'" in plain and (" '" in plain or "' " in plain or "''" in plain or "'" in (plain[0], plain[-1])):
        return None  # perhaps a quotation mark
    return None if has_abbreviation(words, language) else plain


@cache
def _table(language: Language) -> bytes:
    """What the full rules make of each character inside a word, where that is one character too."""

    def entry(char: str) -> int:
        folded = fold(f"a{char}aa", language)
        inner = strip_punctuation(folded)[1:-2]
        special = char != "." and has_signs(folded, language)
        if special or not language.spaced or len(inner) != 1 or char in "".join(language.replace):
            return _LOOK_CLOSER
        return ord(inner) if ord(inner) < 256 else _LOOK_CLOSER

    return bytes(entry(chr(code)) for code in range(256))
