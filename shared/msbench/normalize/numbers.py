"""The ways to say one number in one language."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal

from num2words import CONVERTER_CLASSES, num2words
from unicode_rbnf import FormatPurpose, RbnfEngine

from msbench.languages import Language
from msbench.normalize.characters import fold, strip_punctuation

Readings = tuple[str, ...]
Form = Literal["cardinal", "ordinal", "year"]

_LONGEST_SPELT = 15  # digits; longer numbers are read digit by digit
_MAY_BE_A_CODE = 7  # from this many ungrouped digits on, it may as well be a telephone number


def distinct(readings: Iterable[str]) -> Readings:
    return tuple(dict.fromkeys(readings))


def whole(digits: str, language: Language, grouped: bool = False) -> Readings:
    """A run of digits as a quantity, and as a year or a code where it can be one."""
    if len(digits) > _LONGEST_SPELT:
        return (_digit_by_digit(digits, language),)
    value = int(digits)
    readings = spell(value, "cardinal", language)
    if 1100 <= value < 10_000 and (not grouped or value % 100 == 0):  # 1,500 too is "fifteen hundred"
        readings += (_digit_by_digit(digits, language),) if language.years_by_digit else spell(value, "year", language)
    if len(digits) > len(str(value)):
        readings = (_digit_by_digit(digits, language), *readings)
    elif len(digits) >= _MAY_BE_A_CODE and not grouped:
        readings += (_digit_by_digit(digits, language),)
    return respelt(readings, language)


def ordinal(digits: str, language: Language) -> Readings:
    spelt = spell(int(digits), "ordinal", language) if len(digits) <= _LONGEST_SPELT else ()
    return respelt(spelt, language) or whole(digits, language)


def decimal(integer: str, fraction: str, language: Language) -> Readings:
    """The fraction is read digit by digit, or as a number after its leading zeros."""
    if not language.point and len(integer + fraction) <= _LONGEST_SPELT:
        spelt = _from_libraries(Decimal(f"{integer}.{fraction}"), "cardinal", language)
        if spelt:
            return spelt
    tails = [_digit_by_digit(fraction, language)]
    if len(fraction) <= 3:
        tails += with_leading_zeros(fraction, language)
    heads = whole(integer, language, grouped=True)
    spelt = distinct(f"{head} {point} {tail}" for point in language.point or [""] for head in heads for tail in tails)
    return respelt(tuple(map(strip_punctuation, spelt)), language)


def with_leading_zeros(digits: str, language: Language) -> Readings:
    """05 as "zero five", where leaving the zero out would say another number."""
    zeros = _digit_by_digit(digits[: -len(str(int(digits)))], language)
    return respelt(tuple(f"{zeros} {rest}".strip() for rest in spell(int(digits), "cardinal", language)), language)


@lru_cache(maxsize=4096)
def spell(value: int, form: Form, language: Language) -> Readings:
    """Every gender and case that CLDR or num2words knows. A cardinal that neither knows stays in digits."""
    return _from_libraries(value, form, language) or ((str(value),) if form == "cardinal" else ())


def _from_libraries(value: int | Decimal, form: Form, language: Language) -> Readings:
    rules, converter = _spellers(language)
    found: list[str] = []
    # Each library fails in its own ways for a form or a size that it lacks in some language.
    if rules:
        with suppress(Exception):
            result = rules.format_number(value, FormatPurpose[form.upper()])
            found += [result.text, *result.text_by_ruleset.values()]
    if converter:
        with suppress(Exception):
            found.append(num2words(value, lang=converter, to=form))
    return distinct(strip_punctuation(fold(text, language)) for text in found if text)


@cache
def num2words_code(language: Language) -> str | None:
    return language.pick([code for code in CONVERTER_CLASSES if code != "am"])  # its Amharic never returns from 1234567


@cache
def _spellers(language: Language) -> tuple[RbnfEngine | None, str | None]:
    rules = language.pick(RbnfEngine.get_supported_languages())
    return RbnfEngine.for_language(rules) if rules else None, num2words_code(language)


def _digit_by_digit(digits: str, language: Language) -> str:
    return " ".join(spell(int(digit), "cardinal", language)[0] for digit in digits)


def respelt(readings: Readings, language: Language) -> Readings:
    for pattern, replacement in language.respell:
        readings = distinct([*readings, *(re.sub(pattern, replacement, reading) for reading in readings)])
    return readings
