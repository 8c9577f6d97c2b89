"""Items with several accepted readings, and recognisers that must spell what they hear."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from msbench.items import Item
from msbench.normalize import closest_text
from msbench.protocols import Protocol


def counted_texts(items: Sequence[Item], transcripts: Sequence[str | None], protocol: Protocol) -> list[str]:
    """What each transcript is held against: the closest of its item's readings, or else the text."""
    return [
        closest_text(item.readings, transcript or "", item.lang, protocol.text_rules)
        if item.readings
        else item.reference(protocol.reference)
        for item, transcript in zip(items, transcripts, strict=True)
    ]


def unspelt_notes(rows: pd.DataFrame, protocol: Protocol) -> Iterator[str]:
    """A user's own recogniser cannot be made to spell."""
    transcripts = rows["hyp_raw"].dropna().tolist() if protocol.decoding.spelt and "hyp_raw" in rows else []
    if count := sum(bool(re.search(r"\d", transcript)) for transcript in transcripts):
        yield (
            f"The recogniser did not spell: {count} transcripts hold digits, which hide how a number was said. "
            "Their WER is too low. Use Whisper or a CTC model."
        )
