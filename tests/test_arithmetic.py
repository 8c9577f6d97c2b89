"""From texts and embeddings to rows, and from rows to a summary, without a model."""

from itertools import combinations

import jiwer
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from msbench.hearing.heard import Heard
from msbench.languages import get_language
from msbench.protocols import DEFAULT, Signature
from msbench.scoring.columns import floor_columns, mos_column, sim_column, transcript_columns
from msbench.scoring.summary import Context, summarise

ENGLISH = get_language("en")
SENTENCES = st.lists(st.sampled_from(["red", "bed", "sky", "blue"]), min_size=1, max_size=6).map(" ".join)


def summary_of(group, **columns):
    rows = pd.DataFrame(columns)
    rows = rows.assign(utt=rows.index.astype(str), failed=False, flags=[[]] * len(rows))
    return summarise(rows, Context("x", Signature("default", "en-US"), "wer_corpus", [group]))


def heard_with(errors):
    """Ten words, of which so many are wrong."""
    transcripts = [" ".join(["bed"] * wrong + ["red"] * (10 - wrong)) for wrong in errors]
    return transcript_columns([" ".join(["red"] * 10)] * len(errors), transcripts, ENGLISH, DEFAULT)


@given(SENTENCES, SENTENCES)
def test_a_row_counts_what_jiwer_does(text, transcript):
    row, words = transcript_columns([text], [transcript], ENGLISH, DEFAULT), jiwer.process_words(text, transcript)
    expected = [words.substitutions, words.deletions, words.insertions, words.wer, jiwer.cer(text, transcript)]
    assert [row[name][0] for name in ("subs", "dels", "ins", "wer", "cer")] == pytest.approx(expected)


def test_a_clip_scores_its_cosine_and_a_failure_the_least():
    a, b = np.float32([3, 4, 0]), np.float32([0, 0.5, 0.2])
    heard = [Heard(embedding=a, mos=3.5), Heard(failure="silent")]
    assert sim_column(heard, [b, b], DEFAULT) == pytest.approx([1 - distance.cosine(a, b), 0])
    assert mos_column(heard, DEFAULT) == [3.5, 1]


def test_a_catastrophe_has_more_than_half_its_words_wrong():
    summary = summary_of("wer", speaker_id=list("abcd"), **heard_with([0, 1, 5, 6]))
    assert (summary["exact_match"], summary["catastrophic_rate"]) == (0.25, 0.25)


def test_the_gap_to_people_takes_the_wider_of_two_intervals():
    errors, groups = np.array([1, 1, 4, 5, 8, 9]), {"apart": list("aabbcc"), "mixed": list("abcacb")}
    people = {f"anchor_{name}": values for name, values in heard_with([1] * 6).items()}
    widest = stats.ttest_1samp((errors - 1).reshape(3, 2).mean(axis=1) / 10, 0).confidence_interval()
    for voices, readers in (("apart", "mixed"), ("mixed", "apart")):
        ids = {"speaker_id": groups[voices], "gt_speaker_id": groups[readers]}
        summary = summary_of("wer", **ids, **heard_with(errors), **people)
        assert (summary["wer_gap_lo"], summary["wer_gap_hi"]) == pytest.approx(widest)


def test_the_floor_and_its_interval_follow_from_the_pairs_of_strangers():
    voices = list("aabcdef")
    prompts = np.random.default_rng(0).normal(1, 1, (len(voices), 16)).astype("f4")

    def cosines(kept):
        pairs = combinations(zip(voices, prompts, strict=True), 2)
        return [1 - distance.cosine(x, y) for (a, x), (b, y) in pairs if a != b and {a, b} <= kept]

    columns, floor = floor_columns(voices, list(prompts))
    summary = summary_of("sim", speaker_id=voices, sim=0.8, sim_anchor=0.9, sim_gt=np.nan, **columns)
    every = cosines(set(voices))
    assert (floor.p95, summary["sim_floor"]) == pytest.approx((np.percentile(every, 95), np.mean(every)))
    assert summary["sim_norm"] == pytest.approx((0.8 - np.mean(every)) / (0.9 - np.mean(every)))
    left_out = [np.mean(cosines(set(voices) - {voice})) for voice in set(voices)]
    jackknife = stats.t.interval(0.95, 5, np.mean(every), np.sqrt(5 * np.var(left_out)))
    assert (summary["sim_floor_lo"], summary["sim_floor_hi"]) == pytest.approx(jackknife, rel=1e-5)
