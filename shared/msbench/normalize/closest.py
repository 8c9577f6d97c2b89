"""Of all the readings of a text, the one with the fewest word errors against another text."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from msbench.languages import Language
from msbench.normalize.characters import join, tokens
from msbench.normalize.numbers import Readings

_FEW_ENOUGH_TO_TRY = 64
_SMALL_ENOUGH_TO_ALIGN = 10**7  # parts times words, such as 500 numbers among 10,000 words
_BLOCK, _MARGIN = 100, 10  # parts

type Words = Sequence[str]


def closest_reading(parts: Sequence[Readings], other: str, language: Language) -> str:
    """Ties go to the closer spelling, then to the earlier reading."""
    first = join([readings[0] for readings in parts], language)
    if first == other or all(len(readings) == 1 for readings in parts):
        return first
    if _few_readings(parts):
        return _try_all(parts, other, language)
    words = tokens(other, language)
    choose = _choose if len(parts) * len(words) <= _SMALL_ENOUGH_TO_ALIGN else _choose_block_by_block
    return join(choose(parts, words, language), language)


def _choose(parts: Sequence[Readings], words: Words, language: Language) -> list[str]:
    shares = _shares([[tokens(reading, language) for reading in readings] for readings in parts], words)
    return [_try_all([part], join(words[share], language), language) for part, share in zip(parts, shares, strict=True)]


def _choose_block_by_block(parts: Sequence[Readings], words: Words, language: Language) -> Iterator[str]:
    """The first readings' alignment says roughly where a block lies. Its margins take up what is rough about it."""
    firsts = [tokens(readings[0], language) for readings in parts]
    steps = Levenshtein.opcodes([word for first in firsts for word in first], words)
    starts = [0, *accumulate(map(len, firsts))]
    places = np.interp(starts, [0, *(step.src_end for step in steps)], [0, *(step.dest_end for step in steps)])
    for start in range(0, len(parts), _BLOCK):
        low, high = max(0, start - _MARGIN), min(len(parts), start + _BLOCK + _MARGIN)
        near = words[int(places[low]) if low else 0 : int(places[high])]
        yield from _choose(parts[low:high], near, language)[start - low :][:_BLOCK]


def _try_all(parts: Sequence[Readings], other: str, language: Language) -> str:
    words = tokens(other, language)
    return min(
        (join(choice, language) for choice in product(*parts)),
        key=lambda text: (Levenshtein.distance(tokens(text, language), words), Levenshtein.distance(text, other)),
    )


def _few_readings(parts: Sequence[Readings]) -> bool:
    count = 1
    for readings in parts:
        count *= len(readings)
        if count > _FEW_ENOUGH_TO_TRY:
            return False
    return True


def _shares(parts: Sequence[Sequence[Words]], other: Words) -> Iterator[slice]:
    """Each part's words of `other` in a best alignment. Readings multiply with each number; their cost must not."""
    forward, backward = _Distances(other), _Distances(other[::-1])
    remainders = [backward.starting_at(0)]  # what the parts after each will cost, from every place on
    for readings in parts[:0:-1]:
        remainders.append(backward.after(remainders[-1], [reading[::-1] for reading in readings]))
    start = 0
    for readings in parts[:-1]:
        own = forward.least([forward.advanced(forward.starting_at(start), reading) for reading in readings])
        end = start + int(np.argmin((own + backward.least([remainders.pop()])[::-1])[start:]))
        yield slice(start, end)
        start = end
    yield slice(start, None)


class _Row(NamedTuple):
    """Edit distances to each prefix of a text: the first, and a bit for each place where they rise or fall by one."""

    first: int
    rises: int
    falls: int


class _Distances:
    """Myers' bit-vector algorithm (1999), which takes a word a step however long the text is."""

    def __init__(self, text: Words) -> None:
        self._length, self._all = len(text), (1 << len(text)) - 1
        self._places: dict[str, int] = {}
        for place, word in enumerate(text):
            self._places[word] = self._places.get(word, 0) | 1 << place

    def starting_at(self, place: int) -> _Row:
        before = (1 << place) - 1
        return _Row(place, self._all ^ before, before)

    def advanced(self, row: _Row, words: Words) -> _Row:
        _, rises, falls = row
        for word in words:
            equal = self._places.get(word, 0)
            level = (((equal & rises) + rises) ^ rises) | equal | falls
            up = (falls | (level | rises) ^ self._all) << 1 | 1
            rises, falls = ((level & rises) << 1 | ~(level | up)) & self._all, up & level & self._all
        return _Row(row.first + len(words), rises, falls)

    def after(self, row: _Row, readings: Sequence[Words]) -> _Row:
        """At each place, the best of the readings."""
        rows = [self.advanced(row, reading) for reading in readings]
        if len(rows) == 1:
            return rows[0]
        least = self.least(rows)
        steps = least[1:] - least[:-1]
        bits = (np.packbits(moves, bitorder="little").tobytes() for moves in (steps > 0, steps < 0))
        return _Row(int(least[0]), *(int.from_bytes(own, "little") for own in bits))

    def least(self, rows: Sequence[_Row]) -> NDArray[Any]:
        size = self._length // 8 + 1
        packed = b"".join((bits << 1).to_bytes(size, "little") for row in rows for bits in row[1:])
        moves = (
            np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(np.int8).reshape(len(rows), 2, -1)
        )
        steps = np.subtract(moves[:, 0, : self._length + 1], moves[:, 1, : self._length + 1], dtype=np.int32)
        steps[:, 0] = [row.first for row in rows]
        least: NDArray[Any] = steps.cumsum(axis=1, dtype=np.int32).min(axis=0)
        return least
