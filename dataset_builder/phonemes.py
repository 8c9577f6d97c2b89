"""Texts as the sounds that selection covers: espeak-ng's phonemes, or letters where it cannot read the language."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from msbench.errors import InputError, ModelError, first_line
from msbench_builder.settings import Settings

_SWITCH = re.compile(r"\([\w-]+\)")  # espeak-ng marks a word that it reads in another language: (en)…(ky)
_NOT_A_SOUND = str.maketrans("_", " ", "ˈˌ")


class Phonemiser:
    def __init__(self, settings: Settings, sample: Sequence[str]) -> None:
        """`sample` shows whether the voice can read the corpus: the Japanese one, say, knows no kanji."""
        self._ipa = settings.ipa
        self._espeak = espeak()
        self.version = ".".join(map(str, self._espeak.version))  # releases differ in their phonemes
        voices = [voice.language for voice in self._espeak.available_voices()]
        self.voice = settings.espeak or settings.language.pick(voices)
        if self.voice:
            if self.voice not in voices:
                raise InputError(f"espeak-ng has no voice {self.voice!r}.")
            self._espeak.set_voice(self.voice)
            if 2 * sum(self(text, text)[1] for text in sample) > len(sample):
                self.voice = None

    def __call__(self, text: str, normalised: str) -> tuple[str, bool]:
        """The sounds, between spaces, and whether the voice switched to another language."""
        if self.voice is None:
            return " ".join(normalised.replace(" ", "")), False
        # In capitals, short words would be spelt out.
        sounds, switches = _SWITCH.subn(" ", self._espeak.text_to_phonemes(text.lower() if text.isupper() else text))
        for old, new in self._ipa.items():
            sounds = sounds.replace(old, new)
        return " ".join(sounds.translate(_NOT_A_SOUND).split()), switches > 0


@cache
def espeak() -> Any:
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    try:
        return EspeakWrapper()
    except RuntimeError as error:
        raise ModelError(
            f"Building needs espeak-ng ({first_line(error)}). Run: apt install espeak-ng, or brew install espeak-ng. "
            "For a copy elsewhere, set PHONEMIZER_ESPEAK_LIBRARY."
        ) from error
