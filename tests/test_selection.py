"""Selecting texts and giving them voices, against scipy's solvers."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse

from material import DATA, needs_data
from msbench.errors import ModelError
from msbench_builder.assignment import assign, turns
from msbench_builder.corpora import load_corpus
from msbench_builder.funnel import Funnel
from msbench_builder.phonemes import Phonemiser, espeak
from msbench_builder.selection import Pool, apportion
from msbench_builder.settings import Settings
from msbench_builder.slicing import slice_corpus
from msbench_builder.texts import gather_pool


@given(st.integers(0, 200), st.lists(st.tuples(st.integers(0, 9), st.integers(0, 80)), min_size=5, max_size=5))
def test_quotas_fill_the_size_in_proportion(size, bins):
    weights, available = np.array(bins).T
    quotas = apportion(size, weights / max(1, weights.sum()), available)
    assert quotas.sum() == min(size, available.sum())
    assert (quotas <= available).all()
    if weights.any() and ((available >= size) | (weights == 0)).all():
        assert quotas == pytest.approx(size * weights / weights.sum(), abs=1.5)


@given(
    st.integers(1, 5), st.integers(1, 9), st.integers(1, 3), st.sets(st.tuples(st.integers(0, 4), st.integers(0, 8)))
)
def test_as_many_texts_get_a_voice_as_can(n_speakers, n_texts, cap, read):
    order = turns([str(n) for n in range(n_speakers)], (), n_texts, cap, 0)
    said_by, _ = assign(range(n_texts), order, lambda speaker, text: (int(speaker), text) in read)
    allowed = sparse.csr_array([[(int(speaker), text) not in read for text in range(n_texts)] for speaker in order])
    assert len(said_by) == (sparse.csgraph.maximum_bipartite_matching(allowed) >= 0).sum()
    assert not {(int(speaker), text) for text, speaker in said_by.items()} & read
    assert max(Counter(said_by.values()).values(), default=0) <= cap


def test_women_get_their_share_and_then_new_speakers_come_first():
    first = turns(list("abcdefghXY"), set("XY"), 10, 2, 0.4)[:10]
    assert Counter(first) == Counter("XXYYabcdef")


@pytest.mark.parametrize(
    ("lang", "text", "sounds"),
    [
        ("es-ES", "cinco", "θ i n k o"),
        ("es-MX", "cinco", "s i n k o"),
        ("ky", "жаңы төш", "dʒ ɑ ŋ ɯ t̪ ø ʃ"),
        ("en", "IT IS", "ɪ ɾ ɪ z"),
        ("fr", "bonjour", "b ɔ̃ ʒ u ʁ"),
        ("ja", "今日は", "今 日 は"),
    ],
)
def test_phonemes(lang, text, sounds):
    assert Phonemiser(Settings.of(lang), [text])(text, text) == (sounds, False)


def test_without_espeak_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PHONEMIZER_ESPEAK_LIBRARY", "nowhere")
    with pytest.raises(ModelError, match="apt install espeak-ng"):
        espeak.__wrapped__()


def test_a_switch_of_language_is_seen():
    assert Phonemiser(Settings.of("ne-NP"), [])("नेपाल hello", "")[1]


@pytest.fixture(scope="module")
def pool():
    settings, funnel = Settings.of("en-US"), Funnel()
    clips = slice_corpus(load_corpus(DATA / "common-voice-text" / "13.0-delta", settings.language), settings, funnel)
    return Pool(gather_pool(clips, settings, Phonemiser(settings, []), funnel, False), settings.length_shares)


def units(text):
    sounds = text.sounds.split()
    return {*sounds, *pairwise(sounds)}


@needs_data
@pytest.mark.parametrize("size", [100, 300, 500, 510, 700, 1500])
def test_selection_covers_all_where_that_is_possible_and_beats_chance(pool, size):
    held = [units(text) for text in pool.texts]
    everything = set().union(*held)
    chosen = pool.select(size)
    covered = len(set().union(*(held[index] for index in chosen)))
    generator = np.random.default_rng(0)
    chance = [len(set().union(*(held[i] for i in generator.choice(len(held), size, False)))) for _ in range(20)]
    print(f"{size} texts: {covered / len(everything):.1%}; at random {np.mean(chance) / len(everything):.1%}")
    assert len(set(chosen)) == size
    assert covered > max(chance)
    assert sum(found.covered for found in pool.coverage(chosen, (), 0).values()) == covered

    bins = np.array([text.length_bin for text in pool.texts])
    marked = np.array([text.written.count("?") + text.written.count("!") > 0 for text in pool.texts])
    quotas = apportion(size, pool.shares, np.bincount(bins))
    assert (np.bincount(bins[chosen], minlength=5) == quotas).all()
    assert marked[chosen].sum() >= min(size // 10, marked.sum())
    rules = [
        optimize.LinearConstraint(sparse.csr_array([[unit in own for own in held] for unit in everything]), lb=1),
        optimize.LinearConstraint(np.eye(5)[bins].T, quotas, quotas),
        optimize.LinearConstraint(marked * 1.0, lb=min(size // 10, marked.sum())),
    ]
    possible = optimize.milp(np.zeros(len(held)), constraints=rules, integrality=1, bounds=(0, 1)).success
    assert (covered == len(everything)) == possible
