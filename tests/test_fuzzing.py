"""Whatever is done to a valid input, each parser gives a result or a clear error. perf/fuzz.py goes on for longer."""

import random

import pytest

from fuzzing import NEXT, TARGETS

PIECES = [
    NEXT,
    b"\xff",
    b"\0\0\0\0",
    b"null",
    b"1e999",
    b"../",
    b"x" * 300,
    *(c.encode() for c in '\n\t ",;|{}[]:-.09é'),
]


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        start, other = (chance.randrange(min(len(data), 200) + 1) for _ in range(2))
        piece = chance.choice([b"", chance.choice(PIECES), chance.choice(PIECES), data[other : other + 8]])
        data = data[:start] + piece + data[start + chance.choice([0, 1, len(piece), 6]) :]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_inputs(name, tmp_path):
    target, chance = TARGETS[name], random.Random(name)
    seeds = chance.sample(target.seeds, min(len(target.seeds), 25))
    assert all(target.accepts(seed, tmp_path) for seed in seeds)
    for _ in range(150):
        seed = chance.choice(seeds)
        target.accepts(seed[:1] + damaged(seed[1:], chance), tmp_path)
