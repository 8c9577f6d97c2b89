"""Statistics and intervals, against scipy and against simulation."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import msbench
from msbench.stats import cer_corpus, cluster_bootstrap, macro, paired_bootstrap, rate_above, wer_corpus

WORDS = 12
TRUE_WER = 0.1  # the mean of Beta(2, 18)
SIZES = {
    "even": lambda rng, n: np.full(n, 8),
    "uneven": lambda rng, n: rng.integers(1, 31, n),
    "skewed": lambda rng, n: np.ceil(rng.lognormal(1.5, 1, n)).astype(int),
}


def simulate(rng, sizes, rates=None):
    speakers = np.repeat(np.arange(len(sizes)), sizes)
    errors = rng.binomial(WORDS, (rng.beta(2, 18, len(sizes)) if rates is None else rates)[speakers])
    counts = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": WORDS, "wer": errors / WORDS}
    return pd.DataFrame({"utt": np.arange(len(speakers)), "speaker_id": speakers, **counts})


@pytest.mark.parametrize("shape", SIZES)
@pytest.mark.parametrize("n_speakers", [4, 10, 40, 200])
def test_coverage(n_speakers, shape):
    rng = np.random.default_rng(n_speakers)
    trials = [cluster_bootstrap(simulate(rng, SIZES[shape](rng, n_speakers)), wer_corpus) for _ in range(2000)]
    coverage = np.mean([lo <= TRUE_WER <= hi for _, lo, hi in trials])
    print(f"covered: {coverage:.1%}")
    assert 0.92 <= coverage <= 0.985


@pytest.mark.parametrize("n_speakers", [4, 10, 40, 200])
def test_paired_coverage(n_speakers):
    rng = np.random.default_rng(n_speakers)
    hits = []
    for _ in range(1000):
        sizes, rates = SIZES["uneven"](rng, n_speakers), rng.beta(2, 18, n_speakers)
        worse = rates * rng.uniform(1, 1.4, n_speakers)
        result = paired_bootstrap(simulate(rng, sizes, rates), simulate(rng, sizes, worse.clip(0, 1)), wer_corpus)
        hits.append(result["lo"] <= -0.2 * TRUE_WER <= result["hi"])
    print(f"covered: {np.mean(hits):.1%}")
    assert 0.92 <= np.mean(hits) <= 0.985


@pytest.mark.parametrize("n_speakers", [4, 40, 200])
def test_coverage_of_a_rare_share(n_speakers):
    rng = np.random.default_rng(n_speakers)
    truth = scipy.stats.betabinom.sf(WORDS // 2, WORDS, 2, 18)
    tables = (simulate(rng, SIZES["uneven"](rng, n_speakers)) for _ in range(1000))
    trials = [cluster_bootstrap(rows, rate_above("wer", 0.5)) for rows in tables]
    assert np.mean([lo <= truth <= hi for _, lo, hi in trials]) >= 0.92


def test_many_speakers_get_the_percentile_interval_that_scipy_gives():
    rows = simulate(np.random.default_rng(0), np.full(300, 4))
    sums = rows.groupby("speaker_id")[["subs", "n_ref_words"]].sum().to_numpy().T
    expected = scipy.stats.bootstrap(
        sums, lambda e, n, axis: e.sum(axis) / n.sum(axis), paired=True, method="percentile", n_resamples=20_000, rng=1
    ).confidence_interval
    assert cluster_bootstrap(rows, wer_corpus, n_boot=20_000)[1:] == pytest.approx(expected, abs=3e-4)


def test_a_mean_of_few_equal_clusters_gets_students_interval():
    values = np.random.default_rng(0).normal(0.5, 0.1, 8)
    rows = pd.DataFrame({"utt": range(8), "speaker_id": range(8), "sim": values})
    assert cluster_bootstrap(rows, macro("sim"))[1:] == pytest.approx(
        scipy.stats.ttest_1samp(values, 0).confidence_interval()
    )
    other = rows.assign(sim=values[::-1] - 0.05)
    result = paired_bootstrap(rows, other, macro("sim"), lower_is_better=False)
    expected = scipy.stats.ttest_rel(rows["sim"], other["sim"])
    assert (result["lo"], result["hi"]) == pytest.approx(expected.confidence_interval())
    assert result["p_a_better"] == pytest.approx(1 - expected.pvalue / 2)


@pytest.mark.parametrize("n_speakers", [4, 400])
def test_zero_errors_are_not_certainty(n_speakers):
    rows = simulate(np.random.default_rng(0), np.full(n_speakers, 5), np.zeros(n_speakers))
    estimate, lo, hi = cluster_bootstrap(rows, wer_corpus)
    assert estimate == lo == 0
    assert hi >= scipy.stats.binomtest(0, len(rows) * WORDS).proportion_ci().high


def test_speakers_who_agree_by_luck_do_not_close_the_interval():
    rows = pd.DataFrame({"speaker_id": list("abcd"), "cer_err": 1, "n_ref_chars": 10})
    _, lo, hi = cluster_bootstrap(rows, cer_corpus)
    assert lo < 0.05 < 0.2 < hi


ROWS = st.lists(
    st.tuples(st.sampled_from("abcde"), st.integers(0, 20), st.integers(1, 20), st.floats(-1, 1)), min_size=2
)


@given(ROWS, st.randoms())
def test_intervals_hold_the_estimate_stay_in_range_and_ignore_row_order(data, random):
    def table(rows):
        frame = pd.DataFrame(rows, columns=["speaker_id", "cer_err", "n_ref_chars", "sim"])
        return frame.assign(cer=frame["cer_err"] / frame["n_ref_chars"])

    data = [*data, ("z", 1, 5, 0.5)]
    for statistic, least, most in [(cer_corpus, 0, np.inf), (macro("sim"), -1, 1), (rate_above("cer", 0.5), 0, 1)]:
        estimate, lo, hi = cluster_bootstrap(table(data), statistic)
        assert least <= lo <= estimate <= hi <= most
        assert np.isfinite(hi)
        assert estimate == pytest.approx(statistic(table(data)))
        assert cluster_bootstrap(table(random.sample(data, len(data))), statistic) == (estimate, lo, hi)


def test_the_seed_fixes_the_resample_whatever_the_row_order():
    rows = simulate(np.random.default_rng(0), np.full(200, 3))
    first = cluster_bootstrap(rows, macro("wer"))
    assert cluster_bootstrap(rows.sample(frac=1, random_state=0), macro("wer")) == first
    assert cluster_bootstrap(rows, macro("wer"), seed=1) != first
    assert cluster_bootstrap(rows, macro("wer"), alpha=0.5)[1] > first[1]


@pytest.mark.parametrize("n_speakers", [6, 160])
def test_any_function_of_the_rows_is_a_statistic(n_speakers):
    rows = simulate(np.random.default_rng(0), np.full(n_speakers, 3)).eval("sim = wer - 0.1")
    expected = cluster_bootstrap(rows, macro("sim"), n_boot=200)
    assert cluster_bootstrap(rows, lambda table: table["sim"].mean(), n_boot=200) == pytest.approx(expected)


@pytest.mark.parametrize("n_speakers", [12, 300])
def test_pairing(n_speakers):
    rng = np.random.default_rng(0)
    a = simulate(rng, np.full(n_speakers, 5))
    b = a.assign(ins=rng.binomial(1, 0.4, len(a))).sample(frac=0.9, random_state=0)
    result = paired_bootstrap(a, b, wer_corpus)
    assert result["delta"] == pytest.approx(-b["ins"].sum() / b["n_ref_words"].sum())
    assert result["hi"] < 0
    assert result["p_a_better"] > 0.99
    assert (result["n_shared"], result["n_clusters"]) == (len(b), b["speaker_id"].nunique())
    assert paired_bootstrap(a, b, wer_corpus, lower_is_better=False)["p_a_better"] < 0.01
    same = paired_bootstrap(a, a, wer_corpus)
    assert (same["delta"], same["lo"], same["hi"], same["p_a_better"]) == (0, 0, 0, 0.5)


def test_a_row_that_one_side_did_not_measure_is_not_shared():
    a = pd.DataFrame({"utt": list("wxyz"), "speaker_id": list("aabc"), "sim": [0.9, 0.1, 0.2, 0.3]})
    result = paired_bootstrap(a, a.assign(sim=[np.nan, 0.1, 0.2, 0.3]), macro("sim"))
    assert (result["delta"], result["n_shared"]) == (0, 3)


def test_one_cluster_has_no_interval():
    estimate, lo, hi = cluster_bootstrap(pd.DataFrame({"speaker_id": "a", "sim": [0.2, 0.4]}), macro("sim"))
    assert estimate == pytest.approx(0.3)
    assert np.isnan([lo, hi]).all()


def test_mistakes_are_named():
    rows = simulate(np.random.default_rng(0), [2, 2])
    for call, message in [
        (lambda: cluster_bootstrap(rows, macro("mos")), "no column 'mos'"),
        (lambda: cluster_bootstrap(rows.assign(speaker_id=None), wer_corpus), "no 'speaker_id'"),
        (lambda: cluster_bootstrap(rows, wer_corpus, alpha=95), "alpha"),
        (lambda: paired_bootstrap(rows, rows.assign(utt=1), wer_corpus), "repeats"),
        (lambda: paired_bootstrap(rows, rows.eval("utt = utt + 9"), wer_corpus), "in common"),
    ]:
        with pytest.raises(msbench.InputError, match=message):
            call()
