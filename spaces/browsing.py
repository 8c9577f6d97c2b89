"""Finding items."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msbench import Item

_MOST_VALUES = 16  # a column with more is no use as a filter


def traits(item: Item) -> dict[str, str]:
    """Its speaker, and the benchmark's further columns."""
    columns = {"speaker": item.speaker_id, **item.extra}
    return {name.removesuffix("_bin").replace("_", " "): value for name, value in columns.items() if value}


def filters(items: Iterable[Item]) -> list[str]:
    """Each is `column: value`. The speakers come last, being many."""
    values = defaultdict(set)
    for item in items:
        for name, value in traits(item).items():
            values[name].add(value)
    speakers = values.pop("speaker", set())
    useful = {name: own for name, own in values.items() if 1 < len(own) <= _MOST_VALUES} | {"speaker": speakers}
    return [f"{name}: {value}" for name, own in useful.items() for value in sorted(own, key=lambda v: (len(v), v))]


def matching(items: Iterable[Item], search: str, chosen: Collection[str]) -> Sequence[Item]:
    """Those that hold every word, and of each filtered column one of the chosen values."""
    words, wanted = search.casefold().split(), defaultdict(set)
    for name, _, value in (own.partition(": ") for own in chosen):
        wanted[name].add(value)
    return [
        item
        for item in items
        if all(word in f"{item.utt} {item.text}".casefold() for word in words)
        and all(traits(item).get(name) in values for name, values in wanted.items())
    ]
