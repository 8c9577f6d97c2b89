"""Text in the form that is scored: lower case, numbers spelt out, no punctuation."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from msbench.errors import InputError
from msbench.languages import Language, get_language
from msbench.normalize.characters import fold, join, strip_punctuation, tokens
from msbench.normalize.closest import closest_reading
from msbench.normalize.published import RULES
from msbench.normalize.written_forms import Readings, has_written_forms, read_aloud

__all__ = ["VERSION", "closest_text", "normalize", "normalize_pair", "rules_of", "tokens", "version"]

VERSION = 1  # in every signature: raise it with any change here, or in a language file, that can move a count


def normalize(text: str, lang: str, rules: str = "default") -> str:
    """`text` as it is scored, with the first reading of each number and abbreviation. `rules` are a protocol's."""
    language = get_language(lang)
    if rules == "default":
        return _first(_readings(text, language), language)
    if rules not in RULES:
        raise InputError(f"Unknown text rules {rules!r}. Choose from: default, {', '.join(RULES)}.")
    return RULES[rules].apply(text, language)


def version(rules: str) -> str:
    """As a signature names them."""
    return str(VERSION) if rules == "default" else f"{rules}.{VERSION}"


def rules_of(named: str) -> str:
    return named.rpartition(".")[0] or "default"


def normalize_pair(reference: str, transcript: str, lang: str, rules: str = "default") -> tuple[str, str]:
    """Both texts as they are scored. By default, each number is read in the right way that is closest to the other."""
    if rules != "default":
        return normalize(reference, lang, rules), normalize(transcript, lang, rules)
    language = get_language(lang)
    written = _readings(reference, language)
    first = _first(written, language)
    if transcript == reference:
        return first, first
    heard = closest_reading(_readings(transcript, language), first, language)
    return closest_reading(written, heard, language), heard


def closest_text(texts: Sequence[str], transcript: str, lang: str, rules: str = "default") -> str:
    """Of an item's accepted readings, the one with the fewest word errors, then character errors, then the first."""
    language = get_language(lang)

    def errors(text: str) -> tuple[int, int]:
        ref, hyp = normalize_pair(text, transcript, lang, rules)
        return Levenshtein.distance(tokens(ref, language), tokens(hyp, language)), Levenshtein.distance(ref, hyp)

    return min(texts, key=errors)


def _readings(text: str, language: Language) -> list[Readings]:
    folded = fold(text, language)
    plain = strip_punctuation(folded)
    return read_aloud(folded, language) if has_written_forms(folded, plain, language) else [(plain,)]


def _first(parts: list[Readings], language: Language) -> str:
    return join([readings[0] for readings in parts], language)
