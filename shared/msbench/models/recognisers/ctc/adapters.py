"""MMS's adapter for a language. They are named as `eng`, `srp-script_latin` or `roh-dialect_vallader`."""

from collections.abc import Sequence

from msbench.errors import ModelError
from msbench.languages import Language

_SCRIPTS = {
    "arabic": {"Arab"},
    "cyrillic": {"Cyrl"},
    "devanagari": {"Deva"},
    "ethiopic": {"Ethi"},
    "khmer": {"Khmr"},
    "latin": {"Latn"},
    "simplified": {"Hans", "Hant"},  # the text rules make the two equal
    "syllabics": {"Cans"},
    "telugu": {"Telu"},
    "tifinagh": {"Tfng"},
    "traditional": {"Hans", "Hant"},
}
_FILED_UNDER = {"ms": "zlm"}  # CLDR takes Malay to be zsm
_LONGEST_SUBTAG = 8  # in BCP 47


def pick_adapter(language: Language, adapters: Sequence[str], source: str) -> str:
    code = language.pick([name.partition("-")[0] for name in adapters]) or _FILED_UNDER.get(language.base)
    relatives = [name for name in adapters if name.partition("-")[0] == code]
    fitting = [name for name in relatives if _fits(name, language)]
    if len(fitting) == 1:
        return fitting[0]
    if not relatives:
        raise ModelError(f"{source} has no adapter for {language.code}.")
    raise ModelError(
        f"{source} has {', '.join(relatives)}, and {language.code} picks none out. Name the script in --lang, "
        f"as in sr-Latn, or the first {_LONGEST_SUBTAG} letters of the dialect, as in rm-x-vallader."
    )


def _fits(adapter: str, language: Language) -> bool:
    kind, _, variety = adapter.partition("-")[2].partition("_")
    if kind == "script":
        return language.script in _SCRIPTS.get(variety, ())
    return kind != "dialect" or variety.startswith(language.code.partition("-x-")[2])
