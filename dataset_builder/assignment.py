"""Which voice says which text. No speaker gets a text that they have read."""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence

from msbench_builder.rules import CAPS

type HasRead = Callable[[str, int], bool]


def lowest_cap(size: int, n_speakers: int) -> int:
    return next((cap for cap in CAPS if cap * n_speakers >= size), CAPS[-1])


def turns(speakers: Sequence[str], female: Collection[str], size: int, cap: int, female_share: float) -> list[str]:
    """Each speaker `cap` times, in the order in which they get texts: women up to their share, then all in rounds."""
    rounds = [(turn, speaker) for turn in range(cap) for speaker in speakers]
    reserved = dict.fromkeys([entry for entry in rounds if entry[1] in female][: women_needed(size, female_share)])
    return [speaker for _, speaker in (*reserved, *(entry for entry in rounds if entry not in reserved))]


def women_needed(size: int, share: float) -> int:
    return math.ceil(round(share * size, 6))


def assign(texts: Sequence[int], order: Sequence[str], has_read: HasRead) -> tuple[dict[int, str], set[str]]:
    """A speaker for as many texts as can have one, using the earliest turns that allow it: a maximum matching.

    If texts are left over, also the speakers who could still take one, had they not read them all.
    """
    said_by: dict[int, str] = {}
    free = dict.fromkeys(texts)
    stuck: set[str] = set()
    for speaker in order:
        if free and speaker not in stuck:
            stuck |= _give_a_text(speaker, free, said_by, has_read)
    return said_by, stuck if free else set()


def _give_a_text(speaker: str, free: dict[int, None], said_by: dict[int, str], has_read: HasRead) -> set[str]:
    """Who has read every free text takes another's, who takes a free one or a third's. On failure, all who tried."""
    taken_by: dict[str, tuple[str, int] | None] = {speaker: None}
    queue = deque([speaker])
    while queue:
        taker = queue.popleft()
        text = next((text for text in free if not has_read(taker, text)), None)
        if text is not None:
            del free[text]
            step: tuple[str, int] | None = (taker, text)
            while step:
                said_by[step[1]] = step[0]
                step = taken_by[step[0]]
            return set()
        for held, holder in said_by.items():
            if holder not in taken_by and not has_read(taker, held):
                taken_by[holder] = (taker, held)
                queue.append(holder)
    return set(taken_by)
