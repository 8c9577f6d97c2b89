"""Statistics and intervals, against scipy and against simulation."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import msbench
from msbench.stats import cer_corpus, cluster_bootstrap, macro, paired_bootstrap, rate_above, wer_corpus
from msbench.stats.estimates import difference, of_sums
from msbench.stats.intervals import intervals
from msbench.stats.statistics import RATE, SHARE

WORDS = 12
TRUE_WER = 0.1  # the mean of Beta(2, 18)
SIZES = {
    "even": lambda rng, n: np.full(n, 8),
    "uneven": lambda rng, n: rng.integers(1, 31, n),
    "skewed": lambda rng, n: np.ceil(rng.lognormal(1.5, 1, n)).astype(int),
}


def errors_of(rng, sizes, rates=None):
    """Each item's speaker and word errors."""
    speakers = np.repeat(np.arange(len(sizes)), sizes)
    return speakers, rng.binomial(WORDS, (rng.beta(2, 18, len(sizes)) if rates is None else rates)[speakers])


def simulate(rng, sizes, rates=None):
    speakers, errors = errors_of(rng, sizes, rates)
    counts = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": WORDS, "wer": errors / WORDS}
    return pd.DataFrame({"utt": np.arange(len(speakers)), "speaker_id": speakers, **counts})


def wer_of(speakers, errors):
    """What the rows would add up to, without the time that tables take."""
    return of_sums(np.bincount(speakers, errors), WORDS * np.bincount(speakers).astype(float), RATE, counted=True)


def catastrophes_of(speakers, errors):
    return of_sums(np.bincount(speakers, errors > WORDS / 2), np.bincount(speakers).astype(float), SHARE, counted=True)


def covered(truth, estimates):
    """A hundred trials share one resample, as a run's scores do."""
    every = [dict(enumerate(estimates[start : start + 100])) for start in range(0, len(estimates), 100)]
    coverage = np.mean([found.lo <= truth <= found.hi for own in every for found in intervals(own).values()])
    print(f"covered: {coverage:.1%}")
    return coverage


@pytest.mark.parametrize("n_speakers", [10, 300])
def test_the_simulations_give_what_the_public_calls_do(n_speakers):
    sizes = np.random.default_rng(0).integers(4, 12, n_speakers)
    a, b = (errors_of(np.random.default_rng(seed), sizes) for seed in (1, 2))
    rows_a, rows_b = (simulate(np.random.default_rng(seed), sizes).astype({"speaker_id": str}) for seed in (1, 2))
    rows_a, rows_b = (rows.assign(speaker_id=rows["speaker_id"].str.zfill(3)) for rows in (rows_a, rows_b))
    paired = paired_bootstrap(rows_a, rows_b, wer_corpus)
    expected = [cluster_bootstrap(rows_a, own)[1:] for own in (wer_corpus, rate_above("wer", 0.5))]
    found = intervals(dict(enumerate([wer_of(*a), catastrophes_of(*a), difference(wer_of(*a), wer_of(*b))])))
    assert [(own.lo, own.hi) for own in found.values()] == [*expected, (paired["lo"], paired["hi"])]


@pytest.mark.parametrize("shape", SIZES)
@pytest.mark.parametrize("n_speakers", [4, 10, 40, 200])
def test_coverage(n_speakers, shape):
    rng = np.random.default_rng(n_speakers)
    trials = [wer_of(*errors_of(rng, SIZES[shape](rng, n_speakers))) for _ in range(2000)]
    assert 0.92 <= covered(TRUE_WER, trials) <= 0.985


@pytest.mark.parametrize("n_speakers", [4, 10, 40, 200])
def test_paired_coverage(n_speakers):
    rng, trials = np.random.default_rng(n_speakers), []
    for _ in range(1000):
        sizes, rates = SIZES["uneven"](rng, n_speakers), rng.beta(2, 18, n_speakers)
        worse = rates * rng.uniform(1, 1.4, n_speakers)
        trials.append(difference(*(wer_of(*errors_of(rng, sizes, own)) for own in (rates, worse.clip(0, 1)))))
    assert 0.92 <= covered(-0.2 * TRUE_WER, trials) <= 0.985


@pytest.mark.parametrize("n_speakers", [4, 40, 200])
def test_coverage_of_a_rare_share(n_speakers):
    rng = np.random.default_rng(n_speakers)
    trials = [catastrophes_of(*errors_of(rng, SIZES["uneven"](rng, n_speakers))) for _ in range(1000)]
    assert covered(scipy.stats.betabinom.sf(WORDS // 2, WORDS, 2, 18), trials) >= 0.92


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


def test_uneven_speakers_have_fewer_degrees_of_freedom():
    sizes, means = np.array([30, 2, 2, 2, 2]), np.array([0.5, 0.3, 0.4, 0.6, 0.7])
    rows = pd.DataFrame({"speaker_id": np.repeat(range(5), sizes), "sim": np.repeat(means, sizes)})
    left_out = [rows["sim"][rows["speaker_id"] != speaker].mean() for speaker in range(5)]
    expected = scipy.stats.t.interval(0.95, 38**2 / 916, 0.5, np.sqrt(4 * np.var(left_out)))  # Kish's count
    assert cluster_bootstrap(rows, macro("sim"))[1:] == pytest.approx(expected)


def test_a_share_of_many_independent_items_gets_clopper_and_pearsons_interval():
    rows = pd.DataFrame({"speaker_id": range(2000), "wer": np.arange(2000) < 5})
    expected = scipy.stats.binomtest(5, 2000).proportion_ci()
    assert cluster_bootstrap(rows, rate_above("wer", 0.5))[1:] == pytest.approx(expected, rel=0.005)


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
