"""The words that most often go wrong."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from msbench.error_rates import alignment
from msbench.languages import get_language
from msbench.normalize import tokens


@dataclass(frozen=True)
class WrongWords:
    substituted: Counter[tuple[str, str]]  # the word, and what was heard in its place
    dropped: Counter[str]


def wrong_words(rows: pd.DataFrame, lang: str) -> WrongWords:
    """Failed outputs are left out: they drop every word, and would only show which are common."""
    language, found = get_language(lang), WrongWords(Counter(), Counter())
    if "wer" not in rows:
        return found
    wrong = rows[~rows["failed"] & (rows["subs"] + rows["dels"] > 0)].dropna(subset=["ref_norm", "hyp_norm"])
    for reference, transcript in zip(wrong["ref_norm"].tolist(), wrong["hyp_norm"].tolist(), strict=True):
        for written, heard in alignment(tokens(reference, language), tokens(transcript, language)):
            if not heard:
                found.dropped.update(written)
            elif written and written != heard:
                found.substituted.update(zip(written, heard, strict=True))
    return found
