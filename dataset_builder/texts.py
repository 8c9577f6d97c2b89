"""A corpus's sentences as targets: what is known of each, and which are fit for the pool."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import regex

from msbench.analysis.cuts import sentence_kind
from msbench.languages import Language
from msbench.normalize import normalize, tokens
from msbench.progress import track
from msbench_builder.funnel import Funnel
from msbench_builder.phonemes import Phonemiser
from msbench_builder.rules import FEWEST_WORDS, FOREIGN_SHARE, LENGTH_BINS, TARGET_SECONDS
from msbench_builder.settings import Settings
from msbench_builder.slicing import shuffled

_LARGEST_POOL = 100_000  # more texts would add time, and only sounds too rare to matter
_POOL_PER_ITEM = 20
_SCRIPTS = {"Hans": "Han", "Hant": "Han", "Jpan": "Han Hiragana Katakana", "Kore": "Han Hangul"}
_LETTER, _DIGIT = regex.compile(r"\p{L}"), regex.compile(r"\p{N}")

_DISTINCT, _NO_DIGITS, _LONG_ENOUGH, _IN_ALPHABET, _ONE_LANGUAGE = _RULES = (
    "distinct once normalised",
    "without digits",
    f"of {FEWEST_WORDS} or more words",
    f"with under {FOREIGN_SHARE:.0%} of foreign letters",
    "read by espeak-ng in one language",
)


@dataclass(frozen=True, slots=True)
class Text:
    written: str  # as in the corpus
    normalised: str
    n_words: int
    sounds: str  # between spaces

    @property
    def length_bin(self) -> int:
        return LENGTH_BINS.index(self.n_words)

    @property
    def punct_type(self) -> str:
        return sentence_kind(self.written)


def describe(written: str, language: Language, phonemiser: Phonemiser) -> Text:
    normalised = normalize(written, language.code)
    return Text(written, normalised, len(tokens(normalised, language)), phonemiser(written, normalised)[0])


def has_digit(text: str) -> bool:
    return bool(_DIGIT.search(text))


def foreign_share(text: str, language: Language) -> float:
    """Of its letters, those outside the language's alphabet, or outside its script where no alphabet is known."""
    foreign = _foreign_letter(language).findall(text.lower())
    return len(foreign) / len(_LETTER.findall(text)) if foreign else 0.0


def gather_pool(
    clips: pd.DataFrame, settings: Settings, phonemiser: Phonemiser, funnel: Funnel, progress: bool
) -> list[Text]:
    """The texts to select from, in the seed's order. Of a large corpus, a random sample."""
    written = clips["text"][clips["duration"].fillna(TARGET_SECONDS[0]).between(*TARGET_SECONDS)].drop_duplicates()
    funnel.note("texts, less those whose clips are known not to last {}-{} s".format(*TARGET_SECONDS), len(written))
    largest = max(_LARGEST_POOL, _POOL_PER_ITEM * settings.examples)
    drawn = written.iloc[np.argsort(shuffled(written, settings.seed))[:largest]].tolist()
    sifted = list(track(_sift(drawn, settings.language, phonemiser), len(drawn), "Phonemising", progress, "text"))
    faults = (entry if isinstance(entry, str) else None for entry in sifted)
    funnel.sift("… looked at", faults, _RULES, f"Is the corpus in {settings.language.code}?")
    return [entry for entry in sifted if isinstance(entry, Text)]


def _sift(texts: list[str], language: Language, phonemiser: Phonemiser) -> Iterator[Text | str]:
    """Each text, or the first rule that it breaks."""
    seen = set()
    for written in texts:
        normalised = normalize(written, language.code)
        n_words = len(tokens(normalised, language))
        if normalised in seen:
            yield _DISTINCT
        elif has_digit(written):
            yield _NO_DIGITS
        elif n_words < FEWEST_WORDS:
            yield _LONG_ENOUGH
        elif foreign_share(normalised, language) >= FOREIGN_SHARE:
            yield _IN_ALPHABET
        else:
            seen.add(normalised)
            sounds, switched = phonemiser(written, normalised)
            yield _ONE_LANGUAGE if switched else Text(written, normalised, n_words, sounds)


@cache
def _foreign_letter(language: Language) -> regex.Pattern[str]:
    if language.alphabet:
        return regex.compile(rf"[^\P{{L}}{regex.escape(language.alphabet)}]")
    scripts = _SCRIPTS.get(language.script or "", language.script or "").split()
    try:
        return regex.compile(r"[^\P{L}\p{Common}" + "".join(rf"\p{{{name}}}" for name in scripts or ["L"]) + "]")
    except regex.error:  # a script that Unicode does not have
        return regex.compile(r"(?!)")
