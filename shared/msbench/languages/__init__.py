"""What msbench knows about a language: CLDR's facts, plus its data file if it has one."""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from importlib.resources import files
from typing import Any

import langcodes
from babel import Locale, localedata
from babel.numbers import get_decimal_symbol, get_group_symbol

from msbench.errors import InputError
from msbench.languages.checks import problems

_UNSPACED_SCRIPTS = {"Hans", "Hant", "Jpan", "Khmr", "Kore", "Laoo", "Mymr", "Thai", "Tibt"}


@dataclass(frozen=True, eq=False)
class Language:
    """The fields from `marks` on can be set in a language file; `docs/text.md` explains them."""

    code: str
    tags: tuple[str, ...]  # from narrow to broad, such as pt-BR, pt: for look-ups in other people's tables
    script: str | None
    marks: Sequence[Sequence[str]]  # (grouping, decimal) conventions, the language's own first
    revision: int = 0
    recogniser: str = "whisper"
    published: str | None = None
    alphabet: str = ""
    pack: Mapping[str, Any] = field(default_factory=dict)
    replace: Mapping[str, str] = field(default_factory=dict)
    elisions: Sequence[str] = ()
    apostrophe_after: Sequence[str] = ()
    abbreviations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    symbols: Mapping[str, Sequence[str]] = field(default_factory=dict)
    before_numbers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    inside_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    point: Sequence[str] = ()
    decimals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    fractions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    hundreds: Sequence[str] = ()
    ranges: Sequence[str] = ()
    endings: str = ""
    minus: Sequence[str] = ()
    ordinal: str = ""
    agreement: Mapping[str, str] = field(default_factory=dict)
    years_by_digit: bool = False
    decade: Sequence[str] = ()
    respell: Sequence[Sequence[str]] = ()
    hour: Sequence[str] = ()
    time: Sequence[str] = ()
    time_at: Mapping[str, Sequence[str]] = field(default_factory=dict)
    months: Sequence[str] = ()
    month_first: bool = False
    date: Sequence[str] = ()
    day_before_month: Sequence[str] = ()
    day_after_month: Sequence[str] = ()
    scales: Sequence[str] = ()
    short_scales: Mapping[str, str] = field(default_factory=dict)
    leading_units: Sequence[str] = ()
    cents: Sequence[str] = ()
    units: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    @property
    def base(self) -> str:
        """The language without its region: `pt` for pt-BR."""
        return self.code.split("-")[0]

    @property
    def spaced(self) -> bool:
        """Whether words are written apart. Where they are not, each character counts as a word."""
        return self.script not in _UNSPACED_SCRIPTS

    def pick(self, offered: Sequence[str]) -> str | None:
        """Which of another library's language codes means this language, if any."""
        by_tag = {langcodes.standardize_tag(c, macro=True): c for c in offered if langcodes.tag_is_valid(c)}
        exact = next((tag for tag in self.tags if tag in by_tag), None)
        return by_tag.get(exact or langcodes.closest_supported_match(self.base, list(by_tag), max_distance=1) or "")


@cache
def get_language(code: str) -> Language:
    """The language for a code in any usual spelling: `en`, `en_us`, `EN-US`, `eng`."""
    typed = _parse(code)
    full = typed.maximize()
    relatives = {_parse(name).maximize(): name for name in _files() if name.split("-")[0] == typed.language}
    own = relatives.get(full)
    usual = relatives.get(langcodes.Language.make(typed.language).maximize(), min(relatives.values(), default=None))
    facts = _read(name) if (name := own or usual) else {}
    if own is None:  # how another region is spelt holds here too, but not how it is benchmarked
        facts = {name: value for name, value in facts.items() if name not in ("published", "pack", "month_first")}
    tags = tuple(tag for tag in full.broader_tags() if not tag.startswith("und"))
    if own is None or "marks" not in facts:
        facts["marks"] = _cldr_marks(tags)
    return Language(code=own or str(typed), tags=tags, script=full.script, **facts)


def closest_code(lang: str, listed: Collection[str]) -> str | None:
    """The language's own code, or else its one variant among those listed."""
    wanted = get_language(lang)
    variants = [code for code in listed if get_language(code).base == wanted.base]
    return wanted.code if wanted.code in listed else variants[0] if len(variants) == 1 else None


def is_language(code: str) -> bool:
    try:
        _parse(code)
    except InputError:
        return False
    return True


def _parse(code: str) -> langcodes.Language:
    tag = str(code).strip().replace("_", "-")
    # langcodes takes a private x-anything for a language, and then fails on it.
    if langcodes.tag_is_valid(tag) and ((parsed := langcodes.Language.get(tag)).language or "").isalpha():
        return parsed.prefer_macrolanguage()
    raise InputError(f"Unknown language {code!r}. Give a BCP 47 code, such as {', '.join(_files())}, de or fr.")


@cache
def _files() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in files(__name__).iterdir() if file.name.endswith(".toml"))


def _read(name: str) -> dict[str, Any]:
    file = files(__name__) / f"{name}.toml"
    try:
        facts = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        keys = {own.name for own in fields(Language)} - {"code", "tags", "script"} | {"like"}
        if problem := next(problems(facts, keys), None):
            raise ValueError(problem)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot use the language file {file}: {error}.") from error
    inherited = _read(facts.pop("like")) if "like" in facts else {}
    return inherited | facts | {"revision": inherited.get("revision", 0) + facts.get("revision", 1)}


def _cldr_marks(tags: Sequence[str]) -> list[tuple[str, str]]:
    names = (tag.replace("-", "_") for tag in tags)
    locale = Locale.parse(next(filter(localedata.exists, names), "en"))
    return [(get_group_symbol(locale), get_decimal_symbol(locale))]
