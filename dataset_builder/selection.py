"""Which texts of the pool go into the pack: those that cover its phonemes and diphones, within the length shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from msbench_builder.rules import LENGTH_BINS, MARKED_SHARE
from msbench_builder.texts import Text

Indices = NDArray[np.intp]

_RANDOM_SAMPLES = 20


@dataclass(frozen=True)
class Coverage:
    in_pool: int
    covered: int
    at_random: float  # the mean over samples of the same size
    missing: list[str]


def apportion(size: int, shares: Sequence[float], available: Sequence[int]) -> Indices:
    """Whole numbers in proportion to `shares`, by Webster's method. What a bin cannot fill goes to the others."""
    bins = np.repeat(np.arange(len(shares)), available)
    seats = np.concatenate([np.arange(count) for count in available])
    claims = np.maximum(np.asarray(shares), 1e-12)[bins] / (seats + 0.5)
    return np.bincount(bins[np.argsort(-claims, kind="stable")[:size]], minlength=len(shares))


class Pool:
    """Texts by their place in `texts`. Where two are equally good, the earlier is taken."""

    def __init__(self, texts: Sequence[Text], shares: Sequence[float] | None) -> None:
        self.texts = texts
        self._bins = np.array([text.length_bin for text in texts])
        self.shares = shares or (self._count_bins(np.arange(len(texts))) / len(texts)).tolist()
        self._marked = np.array([text.punct_type != "declarative" for text in texts])
        self._holds, self._names = _incidence(texts)
        self._held_by = self._holds.tocsc()

    def select(self, size: int, kept: Sequence[int] = (), banned: Collection[int] = ()) -> list[int]:
        """`kept` and enough others to make `size`, or all that are not banned."""
        allowed = np.ones(len(self.texts), bool)
        allowed[list(banned)] = False
        quotas = apportion(size, self.shares, self._count_bins(np.flatnonzero(allowed)).tolist())
        # Taking rare sounds first finishes the cover before a bin is full. Where it cannot be finished, taking
        # the most sounds first covers more.
        frequency = self._holds.T @ allowed.astype(np.int64)
        weightings = (10**12 // np.maximum(frequency, 1), np.ones_like(frequency))
        choices = [self._greedy(size, kept, allowed, quotas, weights) for weights in weightings]
        return max(choices, key=lambda chosen: self._covered(chosen).sum())

    def coverage(self, chosen: Sequence[int], banned: Collection[int], seed: int) -> dict[str, Coverage]:
        """The pool is what could have been chosen: no text that is banned, or of a length whose share is zero."""
        eligible = np.asarray(self.shares)[self._bins] > 0
        eligible[list(banned)] = False
        eligible[list(chosen)] = True
        pool, generator = np.flatnonzero(eligible), np.random.default_rng(seed)
        samples = np.array([self._covered(generator.choice(pool, len(chosen), False)) for _ in range(_RANDOM_SAMPLES)])
        exists, covered = self._covered(pool), self._covered(chosen)
        is_pair = np.char.count(self._names, " ") > 0
        return {
            kind: Coverage(
                in_pool=int((exists & own).sum()),
                covered=int((covered & own).sum()),
                at_random=float((samples & own).sum(axis=1).mean()),
                missing=sorted(self._names[exists & ~covered & own].tolist()),
            )
            for kind, own in (("phonemes", ~is_pair), ("diphones", is_pair))
        }

    def _greedy(
        self, size: int, kept: Sequence[int], allowed: NDArray[np.bool_], quotas: Indices, weights: NDArray[np.int64]
    ) -> list[int]:
        chosen = list(kept)
        room = quotas - self._count_bins(chosen)
        worth = np.where(self._covered(chosen), 0, weights)
        gains = self._holds @ worth
        free = allowed & (room > 0)[self._bins]
        free[chosen] = False
        n_marked = int(self._marked[chosen].sum())
        while len(chosen) < size and free.any():
            marked_first = n_marked < int(MARKED_SHARE * size) and (free & self._marked).any()
            best = int(np.where(free & self._marked if marked_first else free, gains, -1).argmax())
            chosen.append(best)
            n_marked += self._marked[best]
            free[best] = False
            room[self._bins[best]] -= 1
            if room[self._bins[best]] == 0:
                free &= self._bins != self._bins[best]
            sounds = self._holds.indices[self._holds.indptr[best] : self._holds.indptr[best + 1]]
            if len(new := sounds[worth[sounds] > 0]):
                gains -= self._held_by[:, new] @ worth[new]
                worth[new] = 0
        return chosen

    def _covered(self, chosen: Sequence[int] | Indices) -> NDArray[np.bool_]:
        return np.bincount(self._holds[np.asarray(chosen, np.intp)].indices, minlength=len(self._names)) > 0

    def _count_bins(self, chosen: Sequence[int] | Indices) -> Indices:
        return np.bincount(self._bins[np.asarray(chosen, np.intp)], minlength=len(LENGTH_BINS.labels))


def _incidence(texts: Sequence[Text]) -> tuple["sparse.csr_array[np.int64]", NDArray[np.str_]]:
    """Which text holds which phoneme or diphone, and their names."""
    numbers: dict[str, int] = {}
    spelt = [[numbers.setdefault(sound, len(numbers)) for sound in text.sounds.split()] for text in texts]
    sounds = np.fromiter(chain.from_iterable(spelt), np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(own) for own in spelt])
    within = owners[1:] == owners[:-1]
    pairs, codes = pd.factorize((sounds[:-1] * len(numbers) + sounds[1:])[within])
    phonemes = list(numbers)
    names = phonemes + [f"{phonemes[code // len(numbers)]} {phonemes[code % len(numbers)]}" for code in codes]
    places = np.concatenate([owners, owners[1:][within]]), np.concatenate([sounds, len(numbers) + pairs])
    counts = sparse.csr_array((np.ones(len(places[0]), np.int64), places), shape=(len(texts), len(names)))
    return counts.sign(), np.array(names, np.str_)
