"""Text in the form that is scored: lower case, numbers spelt out, no punctuation."""

from msbench.languages import Language, get_language
from msbench.normalize.characters import fold, join, strip_punctuation, tokens
from msbench.normalize.closest import closest_reading
from msbench.normalize.written_forms import Readings, has_written_forms, read_aloud

__all__ = ["VERSION", "normalize", "normalize_pair", "tokens"]

VERSION = 1  # in every signature: raise it with any change here, or in a language file, that can move a count


def normalize(text: str, lang: str) -> str:
    """`text` as it is scored, with the first reading of each number and abbreviation."""
    language = get_language(lang)
    return _first(_readings(text, language), language)


def normalize_pair(reference: str, transcript: str, lang: str) -> tuple[str, str]:
    """Both texts as they are scored, each number read in the right way that is closest to the other text."""
    language = get_language(lang)
    written = _readings(reference, language)
    first = _first(written, language)
    if transcript == reference:
        return first, first
    heard = closest_reading(_readings(transcript, language), first, language)
    return closest_reading(written, heard, language), heard


def _readings(text: str, language: Language) -> list[Readings]:
    folded = fold(text, language)
    plain = strip_punctuation(folded)
    return read_aloud(folded, language) if has_written_forms(folded, plain, language) else [(plain,)]


def _first(parts: list[Readings], language: Language) -> str:
    return join([readings[0] for readings in parts], language)
