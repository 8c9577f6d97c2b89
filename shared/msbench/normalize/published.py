"""Other benchmarks' text rules, quirks included, so that their numbers can be matched."""

import re
import string
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from num2words import num2words

from msbench.errors import ModelError
from msbench.languages import Language
from msbench.normalize import numbers


@dataclass(frozen=True)
class SpellingRules:
    """Numbers become words, and punctuation spaces."""

    lower: bool
    number: str  # the pattern of one
    spell: Callable[[str, Language], str]
    punctuation: str  # each mark becomes a space

    def apply(self, text: str, language: Language, heard: bool = False) -> str:
        text = unicodedata.normalize("NFC", text)
        text = re.sub(self.number, lambda found: self.spell(found[0], language), text.lower() if self.lower else text)
        return " ".join(re.sub(f"[{re.escape(self.punctuation)}]", " ", text).split())


@dataclass(frozen=True)
class DeletingRules:
    """Punctuation is deleted, so that "well-known" is one word. Text that is counted by character keeps its case."""

    punctuation: str

    def apply(self, text: str, language: Language, heard: bool = False) -> str:
        if heard and language.script == "Hans":
            text = _by_zhconv(text)
        text = text.translate(dict.fromkeys(map(ord, self.punctuation)))
        if not language.spaced:
            return "".join(text.split())
        # jiwer does not split words at a lone space of another kind, such as the one in French 10 000.
        return " ".join(re.sub(r"(?<=\S)[^\S ](?=\S)", "␣", text).lower().split())


@dataclass(frozen=True)
class AsciiRules:
    """All but a to z, digits and apostrophes becomes a space."""

    def apply(self, text: str, language: Language, heard: bool = False) -> str:
        return " ".join(re.findall(r"[a-z0-9']+", re.sub("[‘’]", "'", text).lower()))


def _by_zhconv(text: str) -> str:
    """Unlike OpenCC's folding, it also swaps words for those of the mainland."""
    try:
        from zhconv import convert
    except ImportError:
        raise ModelError("This protocol simplifies Chinese with zhconv. Run: pip install zhconv.") from None
    return str(convert(text, "zh-cn"))


def _by_num2words(written: str, language: Language) -> str:
    """Either mark is the decimal point. What num2words cannot say stays in digits."""
    if converter := numbers.num2words_code(language):
        with suppress(Exception):  # each of its languages fails in its own way
            return str(
                num2words(int(written) if written.isdigit() else float(written.replace(",", ".")), lang=converter)
            )
    return written


def _as_the_nepali_benchmark(written: str, language: Language) -> str:
    integer, _, fraction = written.replace(",", "").partition(".")
    spoken = numbers.decimal(integer, fraction, language) if fraction else numbers.whole(integer, language)
    return f" {' '.join(_NEPALI_SPELLINGS.get(word, word) for word in spoken[0].split())} "


# Where that benchmark's number words are not CLDR's.
_NEPALI_SPELLINGS = {
    "शुन्य": "शून्य",
    "तिन": "तीन",
    "दस": "दश",
    "बिस": "बीस",
    "अट्ठाइस": "अठ्ठाइस",
    "तिस": "तीस",
    "उनन्साठी": "उनान्साठी",
    "चौसट्ठी": "चौंसट्ठी",
    "पैँसट्ठी": "पैंसट्ठी",
    "त्रियासी": "त्र्यासी",
    "उनान्नब्बे": "उनानब्बे",
    "त्रियानब्बे": "त्र्यानब्बे",
}

# ASCII's punctuation and that of Chinese, as the zhon package lists it.
_MARKS = string.punctuation + (
    "＂＃＄％＆＇（）＊＋，－．／：；＜＝＞？＠［＼］＾＿｀｛｜｝～｟｠｡｢｣､！"
    "\u3000、。〃〈〉《》「」『』【】〔〕〖〗〘〙〚〛〜〝〞〟〰〾〿–—‘’‛“”„‟…‧﹏﹑﹔·"
)

RULES: dict[str, SpellingRules | DeletingRules | AsciiRules] = {
    "seed-tts": DeletingRules(_MARKS.replace("'", "")),
    "f5-tts": DeletingRules(_MARKS),
    "zipvoice": AsciiRules(),
    "msbench-v2": SpellingRules(
        lower=True,
        number=r"\d+(?:[.,]\d+)?",
        spell=_by_num2words,
        punctuation=string.punctuation.replace("'", "") + "«»„“”‘’…–—¿¡",
    ),
    "nepali": SpellingRules(
        lower=False, number=r"\d+(?:,\d+)*(?:\.\d+)?", spell=_as_the_nepali_benchmark, punctuation="।॥.,?!;:\"'()-–—"
    ),
}
