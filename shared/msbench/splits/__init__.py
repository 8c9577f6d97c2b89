"""The `hard` and `long` splits: texts that ship with msbench, said in the voices of any benchmark."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice

from msbench.items import Benchmark, Item, short_digest
from msbench.splits.texts import SPLITS, Text, has_texts, texts_of

__all__ = ["SPLITS", "Text", "borrow_voices", "has_texts", "take_turns", "texts_of"]

OF_THE_VOICE = ("speaker_", "prompt_", "sim_ref_")  # how the columns begin that describe a voice, and not its text


def borrow_voices(benchmark: Benchmark, split: str) -> Benchmark:
    """The split's texts with the benchmark's prompts. No person has recorded them."""
    texts = texts_of(benchmark.lang, split)
    lenders = {item.utt: item for item in benchmark.items}
    if exported := [text for text in texts if text.utt in lenders]:  # of this very split: its voices are settled
        items = [_in_the_voice(text, lenders[text.utt]) for text in exported]
    else:
        voices = _by_voice(benchmark.items)
        turns = take_turns(voices, len(texts))
        items = [_in_the_voice(text, voices[name]) for text, name in zip(texts, turns, strict=True)]
    notes = [*benchmark.notes]
    if texts[0].lang != benchmark.lang:
        notes.append(f"The texts and their readings are those of {texts[0].lang}.")
    return replace(
        benchmark, items=items, notes=notes, split=split, stored=(), default_protocol="default", published_under=None
    )


def take_turns(voices: Iterable[str], count: int) -> list[str]:
    """A voice for each text. The order follows from the names alone, so that every copy of a pack gives the same."""
    return list(islice(cycle(sorted(set(voices), key=lambda name: short_digest([name]))), count))


def _by_voice(items: Sequence[Item]) -> dict[str, Item]:
    """The first item of each speaker, or else of each prompt."""
    first: dict[object, Item] = {}
    for item in sorted([item for item in items if item.prompt_audio] or items, key=lambda item: item.utt):
        first.setdefault(item.speaker_id or item.prompt_audio, item)
    return {item.speaker_id or item.utt: item for item in first.values()}


def _in_the_voice(text: Text, lender: Item) -> Item:
    still_true = tuple(start for start in OF_THE_VOICE if lender.sim_ref_audio or start != "sim_ref_")
    kept = {name: value for name, value in lender.extra.items() if name.startswith(still_true)}
    described = {name: str(text.columns[name]) for name in ("category", "subcategory", "difficulty")}
    return replace(
        lender,
        utt=text.utt,
        text=text.written,
        readings=text.readings,
        gt_audio=None,
        gt_speaker_id=None,
        gt_same_speaker=False,
        sim_ref_audio=lender.second_clip,
        extra=kept | described,
    )
