"""Whatever is done to a valid input, each parser gives a result or a clear error. perf/fuzz.py goes on for longer."""

import random

import pytest

from fuzzing import TARGETS, damaged


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_inputs(name, tmp_path):
    target, chance = TARGETS[name], random.Random(name)
    seeds = chance.sample(target.seeds, min(len(target.seeds), 25))
    assert all(target.accepts(seed, tmp_path) for seed in seeds)
    for _ in range(80):
        seed = chance.choice(seeds)
        target.accepts(seed[:1] + damaged(seed[1:], chance), tmp_path)
