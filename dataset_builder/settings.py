"""What is asked of a build: the language file's `[pack]` table, under the user's options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msbench import InputError
from msbench.files import user_path
from msbench.formats import StrPath
from msbench.languages import Language, get_language
from msbench.stats.intervals import SEED

DECOUPLED, SAME_SPEAKER = "decoupled", "same-speaker"


@dataclass(frozen=True)
class Settings:
    config: str  # the name in the pack
    language: Language
    seed: int = SEED
    examples: int = 1500
    accents: Sequence[str] = ()  # none: the whole locale
    espeak: str | None = None  # None: the closest voice, if there is one
    ipa: Mapping[str, str] = field(default_factory=dict)
    cap: int | None = None  # None: as low as the size allows
    length_shares: Sequence[float] | None = None  # None: those of the corpus
    female_share: float = 0

    @classmethod
    def of(cls, lang: str, **chosen: Any) -> Settings:
        """A bare code such as `pt` means the whole locale, even where its text rules are those of pt-BR."""
        language = get_language(lang)
        bare = not re.search("[-_]", lang) and language.code != language.base
        given = {name: value for name, value in chosen.items() if value is not None}
        settings = cls(
            language.base if bare else language.code, language, **{**({} if bare else language.pack), **given}
        )
        if settings.examples < 1 or settings.seed < 0:
            raise InputError("--examples must be 1 or more, and --seed 0 or more.")
        return settings


def pack_folder(given: StrPath) -> Path:
    folder = user_path(given)
    try:
        str(folder.resolve()).encode()
    except UnicodeError:
        raise InputError(f"The path {str(folder.resolve())!a} is not UTF-8, which Parquet needs. Rename it.") from None
    return folder
