"""Text in the form that is scored: lower case, numbers spelt out, no punctuation."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from msbench.errors import InputError
from msbench.languages import Language, get_language
from msbench.normalize.characters import fold, join, strip_punctuation, tokens
from msbench.normalize.closest import closest_reading
from msbench.normalize.plain import plain_words
from msbench.normalize.published import RULES
from msbench.normalize.written_forms import Readings, has_abbreviation, has_signs, read_aloud

__all__ = ["VERSION", "closest_text", "normalize", "normalize_pair", "rules_of", "tokens", "version"]

VERSION = 2  # in every signature: raise it with any change here that can move a count


def normalize(text: str, lang: str, rules: str = "default") -> str:
    """`text` as it is scored, with the first reading of each number and abbreviation. `rules` are a protocol's."""
    language = get_language(lang)
    if rules == "default":
        return _first(_readings(text, language), language)
    if rules not in RULES:
        raise InputError(f"Unknown text rules {rules!r}. Choose from: default, {', '.join(RULES)}.")
    return RULES[rules].apply(text, language)


def version(rules: str, lang: str) -> str:
    """As a signature names the rules, with the revision of the language's file."""
    own = f"{VERSION}+{revision}" if (revision := get_language(lang).revision) else str(VERSION)
    return own if rules == "default" else f"{rules}.{own}"


def rules_of(named: str) -> str:
    return named.rpartition(".")[0] or "default"


def normalize_pair(reference: str, transcript: str, lang: str, rules: str = "default") -> tuple[str, str]:
    """Both texts as they are scored. By default, each number is read in the right way that is closest to the other."""
    if rules != "default":
        return normalize(reference, lang, rules), RULES[rules].apply(transcript, get_language(lang), heard=True)
    language = get_language(lang)
    written = _readings(reference, language)
    first = _first(written, language)
    if transcript == reference:
        return first, first
    heard = _readings(transcript, language)
    heard = heard if isinstance(heard, str) else closest_reading(heard, first, language)
    return first if isinstance(written, str) else closest_reading(written, heard, language), heard


def closest_text(texts: Sequence[str], transcript: str, lang: str, rules: str = "default") -> str:
    """Of an item's accepted readings, the one with the fewest word errors, then character errors, then the first."""
    language = get_language(lang)

    def errors(text: str) -> tuple[int, int]:
        ref, hyp = normalize_pair(text, transcript, lang, rules)
        return Levenshtein.distance(tokens(ref, language), tokens(hyp, language)), Levenshtein.distance(ref, hyp)

    return min(texts, key=errors)


def _readings(text: str, language: Language) -> str | list[Readings]:
    """The normalised text, or its parts where it can be said in several ways."""
    if (plain := plain_words(text, language)) is not None:
        return plain
    folded = fold(text, language)
    plain = strip_punctuation(folded)
    if has_signs(folded, language) or has_abbreviation(plain.split(), language):
        return read_aloud(folded, language)
    return join([plain], language)


def _first(parts: str | list[Readings], language: Language) -> str:
    return parts if isinstance(parts, str) else join([readings[0] for readings in parts], language)
