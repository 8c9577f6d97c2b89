"""What is written one way and said another (numbers, money, times, symbols, abbreviations), and its readings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import regex

from msbench.languages import Language
from msbench.normalize import amounts, dates, numbers
from msbench.normalize.characters import strip_punctuation
from msbench.normalize.numbers import Readings, distinct

__all__ = ["Readings", "has_abbreviation", "has_signs", "read_aloud"]

_FIXED_SPACES = "\u00a0\u2009\u202f"
_VULGAR = "¼½¾⅓⅔"
_DATE = re.compile(r"\d{1,4}([-/])\d\d?\1\d{1,4}|\d\d?\.\d\d?\.\d{4}")  # 2.10.14 is rather a version
_NEVER = "(?!)"

Match = regex.Match[str]


def has_signs(folded: str, language: Language) -> bool:
    """With `has_abbreviation`, a quick test that spares most texts the search below."""
    return bool(_trigger(language).search(folded))


def has_abbreviation(words: Iterable[str], language: Language) -> bool:
    return not _last_words(language).isdisjoint(words)


def read_aloud(folded: str, language: Language) -> list[Readings]:
    """The text as a row of parts, each with its right readings, the most usual first."""
    parts: list[Readings] = []
    position = 0
    for match in _pattern(language).finditer(folded):
        parts += _words(folded[position : match.start()], language, before_number=bool(match["digits"]))
        parts += _form(match, language)
        position = match.end()
    return [*parts, *_words(folded[position:], language)]


def _any_of(texts: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or _NEVER})"


@cache
def _trigger(language: Language) -> re.Pattern[str]:
    signs, marks = re.escape("".join(language.symbols) + _VULGAR), re.escape("".join(language.inside_words))
    return re.compile(rf"[\d{signs}{marks}]" + rf"(?:(?<![{marks}])|(?=\w\w))" * bool(marks))


@cache
def _last_words(language: Language) -> frozenset[str]:
    return frozenset(abbreviation.split()[-1] for abbreviation in language.abbreviations)


@cache
def _pattern(language: Language) -> regex.Pattern[str]:
    """`regex` counts vowel signs as letters, where `re` ends a word at one."""
    currencies = _any_of([*(sign for sign in language.units if regex.search(r"\p{Sc}", sign)), *language.leading_units])
    short_months = [short for short, full in language.before_numbers.items() if full[0] in language.months]
    month = _any_of([*language.months, *short_months])
    ending = rf"-?(?:{language.endings})\b" if language.endings else _NEVER
    spaces = _FIXED_SPACES + " " * any(group.isspace() for group, _ in language.marks)
    minutes = r"h[0-5]\d" if "h" in language.units else _NEVER
    return regex.compile(
        rf"""(?P<symbol>{_any_of(language.symbols)})
        | (?<=\w) (?P<inside>{_any_of(language.inside_words)}) (?=\w\w)
        | (?<=\d[^\w\s]?) (?P<dash>\s?–\s?|-) (?=\p{{Sc}}?\d)
        | (?P<vulgar>[{_VULGAR}])
        | (?P<minus>(?<![^\s(])[-−])?
          (?:(?:\b|(?!\w)) (?P<before>{currencies}) (?:(?<=\w)\.)? \s?)?
          (?P<digits>(?:\d{{4}}-\d\d-\d\d | \d\d?-\d\d?-\d{{4}}) (?!\d)
            | (?P<phone>(?:\d{{3}}(?:-|\)\s?))? \d{{3}}-\d{{4}} (?![.,]?\d))
            | (?:\d{{1,3}}(?:[{spaces}]\d{{3}}(?!\d))+ | \d+) (?:[.,:/]\d+ | {minutes})*)
          (?:(?<=\b(?P<month_before>{month})\.?\s\d+))?
          (?:\s(?P<scale>{_any_of(language.scales)}) (?:\b|(?={ending})))?
          (?(before) (?:(?P<short_scale>{_any_of(language.short_scales)})\b)?
          | (?:(?P<ordinal>{language.ordinal or _NEVER})
            | (?P<decade>{language.decade[0] if language.decade else _NEVER})
            | \s?(?P<after>{_any_of(language.units)}) (?:(?<!\w)|(?!\w)|(?={ending}))
            | (?=\s(?:\w\w\s)?(?P<month_after>{month})\b))?)
          (?P<ending>{ending})?""",
        regex.VERBOSE,
    )


def _words(text: str, language: Language, before_number: bool = False) -> Iterator[Readings]:
    words = strip_punctuation(text).split()
    label = words.pop() if before_number and words and words[-1] in language.before_numbers else None
    plain = " ".join(words)
    # The pattern has one group, so every second piece is an abbreviation.
    pieces = _abbreviations(language).split(plain) if has_abbreviation(words, language) else [plain]
    for place, piece in enumerate(pieces):
        if piece := piece.strip():
            yield (*language.abbreviations[piece], piece) if place % 2 else (piece,)
    if label:
        yield (label, *language.before_numbers[label])


@cache
def _abbreviations(language: Language) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)({_any_of(language.abbreviations)})(?!\S)")


def _form(match: Match, language: Language) -> list[Readings]:
    if symbol := match["symbol"]:
        return [(*language.symbols[symbol], "")]
    if mark := match["inside"]:
        return [("", *language.inside_words[mark])]
    if match["dash"]:
        return [("", *language.ranges)]
    if vulgar := match["vulgar"]:
        return [tuple(language.fractions.get(unicodedata.normalize("NFKC", vulgar).replace("⁄", "/"), [vulgar]))]
    *parts, last = _number(match, language)
    if ending := (match["ending"] or "").lstrip("-"):
        last = amounts.fill([f"{{}}{ending}", f"{{}} {ending}"], last)
    return [*([tuple(language.minus)] if match["minus"] and language.minus else []), *parts, last]


def _number(match: Match, language: Language) -> list[Readings]:
    written = re.sub(r"\s", " ", match["digits"])
    runs = re.findall(r"\d+", written)
    if match["phone"]:
        *first, last = (distinct([*numbers.whole(run, language), *numbers.code(run, language)]) for run in runs)
        return [*first, ("", *language.ranges), _with_unit(last, match, language)]
    values = [value for marks in language.marks if (value := _parse(written, *marks))]
    if not values and (foreign := re.fullmatch(r"(\d+)[.,](\d+)", written)):
        values = [(foreign[1], foreign[2])]  # the other convention's decimal mark, where it cannot be grouping
    readings = [reading for value in values for reading in _value(*value, written, match, language)]
    readings += _not_a_quantity(written, runs, match, language)
    if values and " " in written and not values[0][1]:  # "5 200" may be two numbers
        readings += _with_unit((" ".join(numbers.whole(run, language)[0] for run in runs),), match, language)
    if readings:
        return [distinct(readings)]
    parts: list[Readings] = []  # a version, a score or the like: number by number
    for run, mark in re.findall(r"(\d+)(\D*)", written):
        parts += [
            numbers.whole(run, language),
            ("", *language.point * (mark == "."), *language.inside_words.get(mark, ())),
        ]
    return [*parts[:-2], _with_unit(parts[-2], match, language)]


def _not_a_quantity(written: str, runs: Sequence[str], match: Match, language: Language) -> Readings:
    """The readings as a time, a date or a fraction."""
    unit = language.units.get(match["before"] or match["after"])
    named = dates.clock(written, language)
    if named or len(runs) == 1:
        return amounts.fill(unit.get("time", ()), named) if unit else named
    if _DATE.fullmatch(written):
        named = dates.date(runs, language)
    elif re.fullmatch(r"\d/\d", written):
        named = tuple(language.fractions.get("/".join(str(int(run)) for run in runs), ()))
    if not named:
        return ()
    one_by_one = " ".join(numbers.cardinal(int(run), language)[0] for run in runs)
    return _with_unit((*named, one_by_one), match, language)


def _parse(written: str, group: str, point: str) -> tuple[str, str] | None:
    """The digits before and after the decimal mark, if `written` is a number under this convention."""
    if written.isdecimal():
        return written, ""
    mark, point = f"[ {re.escape(group)}]", re.escape(point)
    thousands, lakhs = rf"(?:{mark}\d{{3}})+", rf"(?:{mark}\d{{2}})+{mark}\d{{3}}"
    match = re.fullmatch(rf"(\d+|(?!0)\d{{1,3}}{thousands}|\d{{1,2}}{lakhs})(?:{point}(\d+))?", written)
    return (re.sub(r"\D", "", match[1]), match[2] or "") if match else None


def _value(integer: str, fraction: str, written: str, match: Match, language: Language) -> Readings:
    unit = language.units.get(match["before"] or match["after"], {})
    if fraction:
        is_price = len(fraction) == 2 and "cents" in unit and not (match["scale"] or match["short_scale"])
        prices = amounts.price(integer, fraction, unit, language) if is_price else ()
        return prices + _with_unit(numbers.decimal(integer, fraction, language), match, language)
    if match["ordinal"] and not match["scale"]:
        return numbers.ordinal(integer, language, match["ordinal"])
    readings = numbers.whole(integer, language, grouped=integer != written or bool(unit))
    if match["decade"]:
        readings = readings if len(integer) != 4 else numbers.spell(int(integer), "year", language)
        for pattern, replacement in zip(language.decade[1::2], language.decade[2::2], strict=True):
            readings = tuple(re.sub(pattern, replacement, reading) for reading in readings)
        return readings
    if (match["month_before"] or match["month_after"]) and not unit:
        readings += dates.day(integer, bool(match["month_after"]), language)
    return _with_unit(readings, match, language, is_one=integer == "1")


def _with_unit(readings: Readings, match: Match, language: Language, is_one: bool = False) -> Readings:
    if scale := match["scale"] or language.short_scales.get(match["short_scale"]):
        readings, is_one = amounts.fill([f"{{}} {scale}"], readings), False
    unit = language.units.get(match["before"] or match["after"])
    if unit is None:
        return readings
    counted = amounts.counted(readings, unit, is_one)
    # A recogniser that spells its numbers may still write "five km".
    return counted + amounts.fill([f"{{}} {match['after']}"], readings) if (match["after"] or "").isalpha() else counted
