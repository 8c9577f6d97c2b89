"""A number with what it counts: money, percentages and units of measure."""

from collections.abc import Iterable, Mapping, Sequence

from msbench.languages import Language
from msbench.normalize import numbers
from msbench.normalize.numbers import Readings, distinct

type Unit = Mapping[str, Sequence[str]]


def fill(patterns: Iterable[str], amounts: Sequence[str]) -> Readings:
    return distinct(pattern.format(amount) for pattern in patterns for amount in amounts)


def counted(amounts: Readings, unit: Unit, is_one: bool = False) -> Readings:
    one, many = unit.get("one", ()), unit["many"]
    return fill([*one, *many] if is_one else [*many, *one], amounts)  # the singular also serves in "a $5 bill"


def price(integer: str, fraction: str, unit: Unit, language: Language) -> Readings:
    """An amount with two decimals, in a currency's large and small units."""
    whole = numbers.whole(integer, language, grouped=True)
    named = counted(whole, unit, integer == "1")
    if not int(fraction):
        return named
    cents = fill(unit["cents"], numbers.spell(int(fraction), "cardinal", language))
    # "Five fifty" is a price, but "twenty five" and "one hundred fifty" are other numbers.
    mains = [*named, *(whole if len(integer) <= 2 and int(fraction) >= 10 else ())]
    prices = [pattern.format(main=main, cents=cent) for pattern in language.cents for main in mains for cent in cents]
    alone = [cent for cent in cents if cent not in numbers.spell(int(fraction), "cardinal", language)]
    return distinct([*(alone if not integer.strip("0") else ()), *prices])
