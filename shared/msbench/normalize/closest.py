"""Of all the readings of a text, the one with the fewest word errors against another text."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from msbench.languages import Language
from msbench.normalize.characters import join, tokens
from msbench.normalize.numbers import Readings

_FEW_ENOUGH_TO_TRY = 64


def closest_reading(parts: Sequence[Readings], other: str, language: Language) -> str:
    """Ties go to the closer spelling, then to the earlier reading."""
    first = join([readings[0] for readings in parts], language)
    if first == other or all(len(readings) == 1 for readings in parts):
        return first
    return _search(parts, tokens(other, language), language)


def _search(parts: Sequence[Readings], other: Sequence[str], language: Language) -> str:
    """Hirschberg's halving: the readings multiply with every number, and their cost must not."""
    if len(parts) == 1 or _few_readings(parts):
        spelt = join(other, language)
        return min(
            (join(choice, language) for choice in product(*parts)),
            key=lambda text: (Levenshtein.distance(tokens(text, language), other), Levenshtein.distance(text, spelt)),
        )
    half = len(parts) // 2
    words = [[tokens(reading, language) for reading in readings] for readings in parts]
    forward = _distances_to_prefixes(words[:half], other)
    backward = _distances_to_prefixes([[w[::-1] for w in part] for part in words[: half - 1 : -1]], other[::-1])
    cut = int(np.argmin(forward + backward[::-1]))
    return join([_search(parts[:half], other[:cut], language), _search(parts[half:], other[cut:], language)], language)


def _few_readings(parts: Sequence[Readings]) -> bool:
    count = 1
    for readings in parts:
        count *= len(readings)
        if count > _FEW_ENOUGH_TO_TRY:
            return False
    return True


def _distances_to_prefixes(parts: Sequence[Sequence[Sequence[str]]], other: Sequence[str]) -> NDArray[Any]:
    """The least edit distance between any reading of `parts` and each prefix of `other`."""
    ids = {word: index for index, word in enumerate(other)}
    other_ids = np.array([ids[word] for word in other], dtype=np.int32)
    # Rows hold the distance minus the prefix's length, which turns insertions into a running minimum.
    row = np.zeros(len(other) + 1, dtype=np.int32)
    for readings in parts:
        ends = []
        for reading in readings:
            end = row
            for word in reading:
                diagonal = end[:-1] - (other_ids == ids[word]) if word in ids else end[:-1]
                end = end + 1
                np.minimum(end[1:], diagonal, out=end[1:])
                np.minimum.accumulate(end, out=end)
            ends.append(end)
        row = np.minimum.reduce(ends)
    return row + np.arange(len(row), dtype=np.int32)
