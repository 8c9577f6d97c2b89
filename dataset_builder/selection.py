"""Which texts of the pool go into the pack: those that cover its phonemes and diphones, within the length shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from msbench_builder.rules import LENGTH_BINS, MARKED_SHARE
from msbench_builder.texts import Text

type Indices = NDArray[np.intp]

_RANDOM_SAMPLES = 20
_NEARLY = 0.9
_RARE = 10  # texts that hold a sound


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
        """`size` texts, or all that are not banned. Those of `kept` stay, unless others complete the cover."""
        allowed = np.ones(len(self.texts), bool)
        allowed[list(banned)] = False
        quotas = apportion(size, self.shares, self._count_bins(np.flatnonzero(allowed)).tolist())
        chosen = self._greedy(size, kept, allowed, quotas)
        cover = self._exact_cover(chosen, allowed & (quotas > 0)[self._bins], quotas)
        return chosen if cover is None else self._greedy(size, cover, allowed, quotas)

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

    def _greedy(self, size: int, kept: Sequence[int], allowed: NDArray[np.bool_], quotas: Indices) -> list[int]:
        """Questions and exclamations first; always the text that adds the most sounds."""
        chosen = list(kept)
        room = quotas - self._count_bins(chosen)
        worth = (~self._covered(chosen)).astype(np.int64)
        gains = np.asarray(self._holds @ worth)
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
                gains -= np.asarray(self._held_by[:, new] @ worth[new])
                worth[new] = 0
        return chosen

    def _exact_cover(self, chosen: list[int], allowed: NDArray[np.bool_], quotas: Indices) -> list[int] | None:
        """Where greed falls just short, an integer programme may still fit every sound into the quotas."""
        frequency = self._holds.T @ allowed.astype(np.int64)
        wanted = frequency > 0
        if not _NEARLY * wanted.sum() <= self._covered(chosen).sum() < wanted.sum():
            return None
        rare = wanted & ((frequency <= _RARE) | ~self._covered(chosen))
        was_chosen = np.isin(np.arange(len(self.texts)), chosen)
        candidates = np.flatnonzero(allowed & (was_chosen | (self._holds @ rare.astype(np.int64) > 0)))
        n_marked = min(int(MARKED_SHARE * len(chosen)), self._marked[chosen].sum())
        rules = [
            LinearConstraint(self._holds[candidates].T[wanted], lb=1),
            LinearConstraint(np.eye(len(quotas))[self._bins[candidates]].T, ub=quotas),
            LinearConstraint(self._marked[candidates].astype(float), lb=n_marked),
        ]
        # Any solution will do, so the search stops at the first. A limit on time would make the pack depend on it.
        costs = (~was_chosen[candidates]).astype(float)
        solved = milp(
            costs,
            constraints=rules,
            integrality=np.ones(len(costs), int),
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 1, "node_limit": 100},
        )
        return None if solved.x is None else candidates[solved.x > 0.5].tolist()

    def _covered(self, chosen: Sequence[int] | Indices) -> NDArray[np.bool_]:
        return np.bincount(self._holds[np.asarray(chosen, np.intp)].indices, minlength=len(self._names)) > 0

    def _count_bins(self, chosen: Sequence[int] | Indices) -> Indices:
        return np.bincount(self._bins[np.asarray(chosen, np.intp)], minlength=len(LENGTH_BINS.labels))


def _incidence(texts: Sequence[Text]) -> tuple[sparse.csr_array[np.int64], NDArray[np.str_]]:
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
