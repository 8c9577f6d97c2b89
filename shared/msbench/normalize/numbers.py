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

type Readings = tuple[str, ...]
type Form = Literal["cardinal", "ordinal", "year"]

_LONGEST_SPELT = 15  # digits; longer numbers are read digit by digit
_MAY_BE_A_CODE = 7  # from this many ungrouped digits on, it may as well be a telephone number


def distinct(readings: Iterable[str]) -> Readings:
    return tuple(dict.fromkeys(readings))


def cardinal(value: int, language: Language) -> Readings:
    return respelt(spell(value, "cardinal", language), language)


def code(digits: str, language: Language) -> Readings:
    return respelt((_digit_by_digit(digits, language),), language)


@lru_cache(maxsize=4096)
def whole(digits: str, language: Language, grouped: bool = False) -> Readings:
    """A run of digits as a quantity, and as a year or a code where it can be one."""
    if len(digits) > _LONGEST_SPELT:
        return (_digit_by_digit(digits, language),)
    value = int(digits)
    readings = spell(value, "cardinal", language)
    if 1000 < value < 10_000 and (not grouped or value % 100 == 0):  # 1,500 too is "fifteen hundred"
        readings += (_digit_by_digit(digits, language),) if language.years_by_digit else spell(value, "year", language)
    if 1100 < value < 10_000 and value % 100 and value // 100 % 10:
        halves = [spell(half, "cardinal", language)[0] for half in divmod(value, 100)] if language.hundreds else []
        readings += tuple(pattern.format(*halves) for pattern in language.hundreds)
    if len(digits) > len(str(value)):
        readings = (_digit_by_digit(digits, language), *readings)
    elif len(digits) >= _MAY_BE_A_CODE and not grouped:
        readings += (_digit_by_digit(digits, language),)
    return respelt(distinct(readings), language)


def ordinal(digits: str, language: Language, ending: str = "") -> Readings:
    """Where the written ending shows a gender, as in 1.ª, the reading must have it."""
    spelt = spell(int(digits), "ordinal", language) if len(digits) <= _LONGEST_SPELT else ()
    agreeing = tuple(reading for reading in spelt if re.search(language.agreement.get(ending[-1:], ""), reading))
    return respelt(agreeing or spelt, language) or whole(digits, language)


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
    patterns = [own for digits, some in language.decimals.items() if re.fullmatch(digits, fraction) for own in some]
    rest = spell(int(fraction), "cardinal", language)[0] if patterns else ""
    spelt += tuple(pattern.format(whole=head, fraction=rest) for pattern in patterns for head in heads)
    return respelt(distinct(map(strip_punctuation, spelt)), language)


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
    """With the other spellings and wordings that the language's file allows."""
    for pattern, replacement in _respellings(language):
        if others := [pattern.sub(replacement, reading) for reading in readings if pattern.search(reading)]:
            readings = distinct([*readings, *others])
    return readings


@cache
def _respellings(language: Language) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in language.respell]
