"""A short cut for most texts: those of letters and punctuation alone, which are said as they are written."""

import re
import unicodedata
from functools import cache, partial

from msbench.languages import Language
from msbench.normalize.characters import LazyTable, fold, strip_punctuation
from msbench.normalize.written_forms import has_abbreviation, has_signs

_LOOK_CLOSER = "\0"
_FULL_STOP_IN_A_WORD = re.compile(r"\.\w")


def plain_words(text: str, language: Language) -> str | None:
    """`text` normalised in one pass, or None if it needs the full rules."""
    if not language.spaced or ("." in text and _FULL_STOP_IN_A_WORD.search(text)):
        return None
    of_characters, of_bytes = _tables(language)
    straight = text.replace("’", "'")
    if straight.isascii() or len(straight.encode("latin-1", "ignore")) == len(straight):  # bytes are far quicker
        letters = straight.encode("latin-1").translate(of_bytes).decode("latin-1")
    elif unicodedata.is_normalized("NFC", text):
        letters = text.translate(of_characters)
    else:
        return None
    if _LOOK_CLOSER in letters:
        return None
    words = letters.split()
    plain = " ".join(words)
    if "'" in plain and (" '" in plain or "' " in plain or "''" in plain or "'" in (plain[0], plain[-1])):
        return None  # perhaps a quotation mark
    return None if has_abbreviation(words, language) else plain


@cache
def _tables(language: Language) -> tuple[LazyTable, bytes]:
    table = LazyTable(partial(_inside_a_word, language=language))
    latin = (table[code] if table[code] <= "\xff" else _LOOK_CLOSER for code in range(256))
    return table, "".join(latin).encode("latin-1")


def _inside_a_word(char: str, language: Language) -> str:
    """What the full rules make of a character, where that is one character and does not depend on its neighbours."""
    folded = fold(f"a{char}aa", language)
    inner = strip_punctuation(folded)[1:-2]
    depends = char == "Σ" or char in "".join(language.replace) or (char != "." and has_signs(folded, language))
    return _LOOK_CLOSER if depends or len(inner) != 1 else inner
