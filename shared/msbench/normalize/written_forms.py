"""What is written one way and said another (numbers, money, times, symbols, abbreviations), and its readings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

from msbench.languages import Language
from msbench.normalize import numbers
from msbench.normalize.characters import strip_punctuation
from msbench.normalize.numbers import Readings, distinct

__all__ = ["Readings", "has_written_forms", "read_aloud"]

_CLOCK = re.compile(r"([01]?\d|2[0-4])[:.]([0-5]\d)")
_FIXED_SPACES = "\u00a0\u2009\u202f"
_NEVER = "(?!)"


def has_written_forms(folded: str, plain: str, language: Language) -> bool:
    """A quick test that spares most texts the search below."""
    return bool(_trigger(language).search(folded)) or not language.abbreviations.keys().isdisjoint(plain.split())


def read_aloud(folded: str, language: Language) -> list[Readings]:
    """The text as a row of parts, each with its right readings, the most usual first."""
    parts: list[Readings] = []
    position = 0
    for match in _pattern(language).finditer(folded):
        parts += _words(folded[position : match.start()], language)
        if symbol := match["symbol"]:
            parts.append((*language.symbols[symbol], ""))
        else:
            parts += _number(match, language)
        position = match.end()
    return [*parts, *_words(folded[position:], language)]


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or _NEVER


@cache
def _trigger(language: Language) -> re.Pattern[str]:
    return re.compile(rf"[\d{re.escape(''.join(language.symbols))}]")


@cache
def _pattern(language: Language) -> re.Pattern[str]:
    signs = [unit for unit in language.units if not unit.isalpha()]
    currencies = [unit for unit in signs if unit not in "%°"]
    spaces = _FIXED_SPACES + " " * any(group.isspace() for group, _ in language.marks)
    return re.compile(
        rf"""(?P<symbol>{_any_of(language.symbols)})
        | (?P<minus>(?<![^\s(])[-−])?
          (?:(?P<before>{_any_of(currencies)})\s?)?
          (?P<digits>(?:\d{{1,3}}(?:[{spaces}]\d{{3}}(?!\d))+|\d+)(?:[.,:]\d+)*)
          (?(before)(?:\s(?P<scale>{_any_of(language.scales)})\b)?
          | (?:(?P<ordinal>{language.ordinal or _NEVER})
             | (?P<decade>{language.decade[0] if language.decade else _NEVER})
             | \s?(?P<after>{_any_of(signs)}|(?:{_any_of(language.units.keys() - signs)})\b))?)""",
        re.VERBOSE,
    )


def _words(text: str, language: Language) -> Iterator[Readings]:
    run: list[str] = []
    for word in strip_punctuation(text).split():
        if word in language.abbreviations:
            yield from [(" ".join(run),), (*language.abbreviations[word], word)]
            run = []
        else:
            run.append(word)
    yield (" ".join(run),)


def _number(match: re.Match[str], language: Language) -> list[Readings]:
    written = re.sub(r"\s", " ", match["digits"])
    sign: list[Readings] = [tuple(language.minus)] if match["minus"] and language.minus else []
    values = [value for marks in language.marks if (value := _parse(written, *marks))]
    if not values and (foreign := re.fullmatch(r"(\d+)[.,](\d+)", written)):
        values = [(foreign[1], foreign[2])]  # the other convention's decimal mark, where it cannot be grouping
    clock = () if match["before"] or match["after"] else _clock(written, language)
    if not values:
        pieces = [clock] if clock else [numbers.whole(run, language) for run in re.findall(r"\d+", written)]
        return [*sign, *pieces[:-1], _with_unit(pieces[-1], ("", ""), match, language)]
    readings = [reading for value in values for reading in _value(value, written, match, language)]
    if " " in match["digits"] and not values[0][1]:  # "5 200" may be two numbers
        readings.append(" ".join(numbers.whole(run, language)[0] for run in written.split()))
    return [*sign, distinct([*readings, *clock])]


def _parse(written: str, group: str, point: str) -> tuple[str, str] | None:
    """The digits before and after the decimal mark, if `written` is a number under this convention."""
    mark, point = f"[ {re.escape(group)}]", re.escape(point)
    thousands, lakhs = rf"(?:{mark}\d{{3}})+", rf"(?:{mark}\d{{2}})+{mark}\d{{3}}"
    match = re.fullmatch(rf"(\d+|(?!0)\d{{1,3}}{thousands}|\d{{1,2}}{lakhs})(?:{point}(\d+))?", written)
    return (re.sub(r"\D", "", match[1]), match[2] or "") if match else None


def _value(value: tuple[str, str], written: str, match: re.Match[str], language: Language) -> Readings:
    integer, fraction = value
    if fraction:
        return _with_unit(numbers.decimal(integer, fraction, language), value, match, language)
    if match["ordinal"]:
        return numbers.ordinal(integer, language)
    readings = numbers.whole(integer, language, grouped=integer != written)
    if match["decade"]:
        return tuple(re.sub(language.decade[1], language.decade[2], reading) for reading in reversed(readings))
    return _with_unit(readings, value, match, language)


def _with_unit(amounts: Readings, value: tuple[str, str], match: re.Match[str], language: Language) -> Readings:
    unit = language.units.get(match["before"] or match["after"])
    if unit is None:
        return amounts
    integer, fraction = value
    one, many = unit.get("one", ()), unit["many"]
    if match["scale"]:
        return _fill([*many, *one], [f"{amount} {match['scale']}" for amount in amounts])
    names = [*one, *many] if integer == "1" else [*many, *one]  # the singular also serves in "a $5 bill"
    if len(fraction) != 2 or "cents" not in unit:
        return _fill(names, amounts)
    units = numbers.whole(integer, language, grouped=True)
    if not int(fraction):
        return _fill(names, [*units, *amounts])
    cents = _fill(unit["cents"], numbers.spell(int(fraction), "cardinal", language))
    # "Five fifty" is a price, but "twenty five" and "one hundred fifty" are other numbers.
    mains = [*_fill(names, units), *(units if len(integer) <= 2 and int(fraction) >= 10 else ())]
    prices = [pattern.format(main=main, cents=cent) for pattern in language.cents for main in mains for cent in cents]
    return distinct([*(cents if not integer.strip("0") else ()), *prices, *_fill(names, amounts)])


def _fill(patterns: Sequence[str], amounts: Sequence[str]) -> Readings:
    return distinct(pattern.format(amount) for pattern in patterns for amount in amounts)


def _clock(written: str, language: Language) -> Readings:
    match = _CLOCK.fullmatch(written)
    if not match:
        return ()
    hours, minutes = (numbers.spell(int(part), "cardinal", language) for part in match.groups())
    patterns = language.time if int(match[2]) else language.hour
    choices = product(patterns, hours, minutes, numbers.with_leading_zeros(match[2], language))
    return distinct(pattern.format(h=h, m=m, mm=mm) for pattern, h, m, mm in choices)
