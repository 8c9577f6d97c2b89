"""The ways to say a time of day, and a date."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from string import Formatter

from msbench.languages import Language
from msbench.normalize import numbers
from msbench.normalize.numbers import Readings, distinct

_CLOCK = re.compile(r"(\d\d?)[:.h](\d\d)")


def clock(written: str, language: Language) -> Readings:
    """15:30 may be said on the twelve-hour clock too."""
    match = _CLOCK.fullmatch(written)
    if not match or (hour := int(match[1])) > 24 or (minute := int(match[2])) > 59:
        return ()

    def spelt(*values: int) -> Readings:
        return distinct(reading for value in values for reading in numbers.cardinal(value, language))

    words = {
        "h": spelt(hour, hour % 12 or 12),
        "next": spelt(hour % 12 + 1, *[hour + 1] * (hour > 12)),
        "m": spelt(minute),
        "mm": numbers.with_leading_zeros(match[2], language),
    }
    patterns = [*(language.time if minute else language.hour), *language.time_at.get(f"{minute:02}", ())]
    return distinct(_filled(patterns, words))


def day(digits: str, month_follows: bool, language: Language) -> Readings:
    """A number beside the name of a month."""
    if len(digits) > 2 or not 1 <= int(digits) <= 31:
        return ()
    patterns = language.day_before_month if month_follows else language.day_after_month
    return distinct(_filled(patterns, _day_words(int(digits), language)))


def date(runs: Sequence[str], language: Language) -> Readings:
    """Three numbers, with the year first or last. The month's place is the language's, unless only one order fits."""
    if len(runs[0]) == 4:
        year, orders = runs[0], [runs[1:]]
    else:
        year, orders = runs[2], [runs[:2], runs[1::-1]][:: 1 if language.month_first else -1]
    for month, its_day in ((int(month), int(its_day)) for month, its_day in orders):
        if len(year) in (2, 4) and 1 <= month <= len(language.months) and 1 <= its_day <= 31:
            words = {"month": [language.months[month - 1]], "year": numbers.whole(year, language)}
            return distinct(_filled(language.date, words | _day_words(its_day, language)))
    return ()


def _day_words(value: int, language: Language) -> dict[str, Sequence[str]]:
    return {"d": numbers.cardinal(value, language), "dth": numbers.ordinal(str(value), language)}


def _filled(patterns: Sequence[str], words: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for pattern in patterns:
        names = [name for _, name, _, _ in Formatter().parse(pattern) if name]
        for chosen in product(*(words[name] for name in names)):
            yield pattern.format_map(dict(zip(names, chosen, strict=True)))
