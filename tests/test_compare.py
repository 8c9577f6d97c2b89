"""`compare` and `gate`. `perf/levels.py` runs the simulations here at full size."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import msbench
from material import needs_data, published_transcripts
from msbench.languages import get_language
from msbench.protocols import DEFAULT, Signature
from msbench.scoring.columns import transcript_columns
from msbench.scoring.summary import Context, summarise
from msbench.stats.contrasts import differing, holm, shared_ranks
from simulated import World, differences, failing, false_alarms, false_passes, worst_losses


@pytest.fixture(scope="module")
def runs():
    world = World(60, 600)
    return world.run("good"), world.run("twin"), world.run("bad", wer=0.06, sim=-0.08)


def resigned(run, **fields):
    signature = replace(Signature.parse(run.summary["signature"]), **fields)
    return msbench.Run(run.summary | {"signature": str(signature)}, run.rows)


def part(run, rows, **fields):
    return resigned(msbench.Run(run.summary, rows), items=f"{len(rows)}@x", **fields)


@needs_data
def test_two_published_recognisers_agree_with_scipy():
    systems = []
    for name in ("b1", "b2"):
        texts, heard, speakers = published_transcripts(name)
        rows = pd.DataFrame(transcript_columns(texts, heard, get_language("en"), DEFAULT))
        rows = rows.assign(utt=rows.index.astype(str), speaker_id=speakers, failed=False, flags=[[]] * len(rows))
        systems.append(
            msbench.Run(summarise(rows, Context(name, Signature("default", "en-US"), "wer_corpus", ["wer"])), rows)
        )
    found = msbench.compare(*systems)["wer_corpus"]

    a, b = (own.rows.groupby("speaker_id")[["subs", "dels", "ins", "n_ref_words"]].sum().to_numpy() for own in systems)
    more_errors, words = (a - b)[:, :3].sum(axis=1), a[:, 3]
    resampled = stats.bootstrap(
        (more_errors, words),
        lambda x, y, axis: x.sum(axis) / y.sum(axis),
        paired=True,
        method="percentile",
        random_state=0,
    )
    pseudo = 33 * more_errors.sum() / words.sum() - 32 * (more_errors.sum() - more_errors) / (words.sum() - words)
    jackknife = stats.t.interval(0.95, words.sum() ** 2 / (words**2).sum(), found.delta, stats.sem(pseudo))
    assert found.delta == pytest.approx(0.096078 - 0.073496, abs=1e-4)
    assert (found.lo, found.hi) == pytest.approx(jackknife)
    # The percentile interval is too narrow for 33 speakers, so scipy's is held against ours by that method.
    ours = msbench.stats.paired_bootstrap(*(own.rows for own in systems), msbench.stats.wer_corpus, percentile=True)
    assert (ours["lo"], ours["hi"]) == pytest.approx(tuple(resampled.confidence_interval), abs=0.0004)
    print(found, ours, resampled.confidence_interval)
    assert (found.better, found.n_shared, found.n_clusters) == ("b2", 2939, 33)


def test_a_better_system_is_named_and_a_twin_is_not(runs):
    good, twin, bad = runs
    result = msbench.compare(bad, good)
    assert {own.measure: own.better for own in result.differences} == dict.fromkeys(
        ["wer_corpus", "cer_corpus", "sim", "sim_norm"], "good"
    ) | {"mos": None}
    for key in result.ranks:
        assert result[key].delta == pytest.approx(bad.summary[key] - good.summary[key])
    paired = msbench.stats.paired_bootstrap(bad.rows, good.rows, msbench.stats.wer_corpus)
    wer = result["wer_corpus"]
    assert (wer.lo, wer.hi, wer.p_a_better) == pytest.approx([paired[key] for key in ("lo", "hi", "p_a_better")])
    assert result["sim"].p_a_better < 0.001
    assert wer.verdict.startswith(f"good is better than bad on WER, by {100 * wer.delta:.2f} points")
    assert "good and twin cannot be told apart on WER" in repr(msbench.compare(good, twin))
    assert msbench.compare(bad, good, twin).ranks["sim"] == {"good": 1, "twin": 1, "bad": 3}


def test_row_order_changes_nothing(runs):
    shuffled = msbench.Run(runs[0].summary, runs[0].rows.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(msbench.compare(shuffled, runs[1]).table, msbench.compare(*runs[:2]).table)


@pytest.mark.parametrize(("speakers", "seeds"), [(8, 1), (8, 3), (200, 1), (200, 3)])
def test_the_simulations_give_what_compare_and_gate_do(speakers, seeds):
    world = World(speakers, 5 * speakers)
    draws = [world.draws(seeds, sim=0.02 * place, spread=0.01) for place in range(3)]
    systems = [[world.bare_run("x", draw) for draw in own] for own in draws]
    table = msbench.compare(*systems).table
    wers, sims = differences(world, draws)
    assert table[["lo", "hi"]].to_numpy() == pytest.approx(np.array([(own.lo, own.hi) for own in wers + sims]))
    assert table["better"].notna().tolist() == differing(wers) + differing(sims)
    checks = msbench.gate(*systems[:2], "wer=0.03,sim=0.03").checks
    assert [check.hi for check in checks[:2]] == pytest.approx(worst_losses(world, *draws[:2]))


@pytest.mark.parametrize(("systems", "speakers", "seeds"), [(2, 8, 1), (2, 8, 3), (6, 8, 1)])
def test_equal_systems_are_seldom_called_different(systems, speakers, seeds):
    assert false_alarms(400, systems, speakers, seeds).mean() <= 0.07


@pytest.mark.parametrize("by_failures", [False, True])
def test_a_system_worse_by_the_margin_seldom_passes(by_failures):
    assert false_passes(400, 8, 1, by_failures).max() <= 0.07


def test_the_detectable_difference_is_found_four_times_in_five():
    def compared(trial, sim):
        world = World(12, 120, trial)
        return msbench.compare(world.seeds(1, "a", sim=sim), world.seeds(1, "b"))["sim"]

    smallest = np.mean([compared(trial, 0).detectable for trial in range(40)])
    assert np.mean([compared(trial, smallest).better == "a" for trial in range(150)]) == pytest.approx(0.8, abs=0.1)


def test_one_lucky_seed_is_not_a_better_system():
    (run,) = World(60, 600).seeds(1, "x")

    def seeds(*shifts):
        return [msbench.Run(run.summary, run.rows.assign(sim=run.rows["sim"] + shift)) for shift in shifts]

    a, b = [0.05, 0.0, 0.01], [0.0, -0.01, 0.02]
    found = msbench.compare({"a": seeds(*a), "b": seeds(*b)})["sim"]
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert (found.lo, found.hi, found.p_value) == pytest.approx((*welch.confidence_interval(), welch.pvalue))
    assert found.better is None
    assert msbench.compare({"a": seeds(*a), "b": seeds(0)})["sim"].hi > found.hi


def test_seeds_that_agree_by_luck_keep_their_few_degrees_of_freedom():
    world = World(60, 600)
    (a,), (b,) = world.seeds(1, "a"), world.seeds(1, "b")
    alone, seeded = msbench.compare(a, b)["sim"], msbench.compare([a, msbench.Run(a.summary, a.rows)], b)["sim"]
    assert (seeded.hi - seeded.lo) / (alone.hi - alone.lo) == pytest.approx(stats.t.ppf(0.975, 1) / 2, rel=0.02)


def test_more_systems_take_more_evidence(runs):
    two, three = (msbench.compare(*runs[:count]).table.query("measure == 'mos'") for count in (2, 3))
    assert three["p_holm"].min() == pytest.approx(min(1, 3 * three["p_value"].min()))
    alone, among_three = (stats.norm.ppf([1 - 0.025 / pairs, 0.8]).sum() for pairs in (1, 3))
    assert three["detectable"].iloc[0] / two["detectable"].iloc[0] == pytest.approx(among_three / alone, rel=0.02)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_follows_its_definition(p_values):
    ordered = sorted(p_values)
    steps = [(p, min(1, (len(ordered) - place) * p)) for place, p in enumerate(ordered)]
    assert holm(p_values) == pytest.approx([max(step for other, step in steps if other <= p) for p in p_values])


@given(st.lists(st.integers(0, 12), min_size=1, max_size=7))
def test_systems_that_cannot_be_told_apart_share_a_rank(values):
    scores = {str(place): value for place, value in enumerate(sorted(values))}
    ranks = shared_ranks(list(scores), lambda a, b: scores[b] - scores[a] > 2)
    assert all(ranks[a] == ranks[b] for a in scores for b in scores if abs(scores[a] - scores[b]) <= 2)
    assert len(set(ranks.values())) == 1 + (np.diff(sorted(values)) > 2).sum()


@pytest.mark.parametrize("field", ["asr", "benchmark", "track", "decoding", "text"])
def test_runs_that_were_measured_differently_are_refused(runs, field):
    other = resigned(runs[1], **{field: "other"})
    for attempt in (
        msbench.compare,
        lambda a, b: msbench.gate(a, b, "sim=0.1"),
        lambda a, b: msbench.compare([a, b], a),
    ):
        with pytest.raises(msbench.InputError, match=f"good and twin do not compare: {field} is .* other"):
            attempt(runs[0], other)


def test_differing_items_are_stated(runs):
    good, twin, _ = runs
    result = msbench.compare(good, part(good, good.rows[:200], precision="float16"))
    assert result.systems == ["good (1)", "good (2)"]
    assert "different items (good (1) 600, good (2) 200)" in result.notes[0]
    assert {(own.delta, own.n_shared, own.better) for own in result.differences} == {(0, 200, None)}
    with pytest.raises(msbench.InputError, match="no item in common"):
        msbench.compare(part(good, good.rows[:200]), part(twin, twin.rows[200:]))


def test_one_item_gives_no_verdict_and_no_pass(runs):
    good, _, bad = (part(run, run.rows[:1]) for run in runs)
    assert {(own.better, own.lo) for own in msbench.compare(good, bad).differences} == {(None, None)}
    assert msbench.gate(bad, good, "wer=0.5,sim=0.5").outcome == "undecided"


def test_the_gate_has_three_outcomes(runs):
    good, twin, bad = runs
    assert msbench.gate(good, twin, {"wer_corpus": 0.04, "sim": 0.03, "sim_norm": 0.06, "catastrophic_rate": 0.05})
    assert msbench.gate(bad, good, "wer=0,sim=0")
    assert msbench.gate(good, twin, "wer=0.1%").outcome == "undecided"
    worse = msbench.gate(good, bad, "wer=0.1%,sim=0.01,mos=0.001")
    assert not worse
    assert [check.outcome for check in worse.checks[:3]] == ["regression", "regression", "undecided"]
    assert worse.checks[1].loss == pytest.approx(good.summary["sim"] - bad.summary["sim"])


def test_agreeing_on_a_few_items_is_no_pass(runs):
    few = part(runs[0], runs[0].rows[::20])
    assert msbench.gate(few, few, "wer=0.01").outcome == "undecided"
    assert msbench.gate(runs[0], runs[0], "wer=0.01").outcome == "pass"


def test_identical_runs_may_still_differ_by_about_four_broken_outputs(runs):
    good, scores = runs[0], runs[0].summary
    checks = msbench.gate(good, good, "wer=1%,sim=1,mos=1,sim_norm=1").checks[:4]
    costs = [1, scores["sim"], scores["mos"] - 1, scores["sim"] / (scores["sim_anchor"] - scores["sim_floor"])]
    assert [check.hi for check in checks] == pytest.approx([4 * cost / 600 for cost in costs], rel=0.03)
    assert checks[0].margin == 0.01


def test_failures_cannot_hide_behind_a_protocol_that_skips_them(runs):
    base = runs[0]
    lost = failing(base, base.rows.index % 10 == 0)
    lost.rows.loc[lost.rows["failed"], ["subs", "wer", "sim"]] = np.nan
    result = msbench.gate(base, lost, "wer=0.05")
    assert {check.measure: check.outcome for check in result.checks} == {
        "wer_corpus": "pass",
        "failure_rate": "regression",
        "catastrophic_rate": "pass",
    }
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("margin", "message"),
    [
        ("", "needs a margin"),
        ("speed=1", "Unknown measure 'speed'"),
        (0.01, "names its measure"),
        ({1: 0.01}, "Unknown measure '1'"),
        ("sim", "must be a number"),
        ("sim=-0.1", "from 0 up"),
        ("sim=nan", "from 0 up"),
        ("wer=3", "A rate is a fraction"),
        ("wer=0.1,wer_corpus=0.2", "two margins"),
        ("sim_gt=0.1", "good has no sim_gt"),
    ],
)
def test_bad_margins_are_named(runs, margin, message):
    with pytest.raises(msbench.InputError, match=message):
        msbench.gate(*runs[:2], margin)


def test_the_commands(runs, cli_here, tmp_path):
    for run, folder in zip(runs, ("lr=1,a", "twin", "bad"), strict=True):
        msbench.Run(run.summary | {"name": f"[red]{run.summary['name']}"}, run.rows).save(tmp_path / folder)

    def command(*arguments, width="200"):
        return cli_here(*arguments, cwd=tmp_path, COLUMNS=width)

    assert json.loads(command("compare", ".", "--json").stdout)["systems"] == ["[red]bad", "[red]good", "[red]twin"]
    assert re.search(r"normalised ↑ .* to \S+ +<0.001", command("compare", "bad", "twin", width="80").stdout)
    assert "[red]good is better than [red]bad on WER" in command("compare", "lr=1,a", "bad").stdout
    seeded = json.loads(command("compare", "both=twin,bad", "lr=1,a", "twin", "--json").stdout)
    assert (
        seeded
        == msbench.compare(
            {"both": [tmp_path / "twin", tmp_path / "bad"]}, tmp_path / "lr=1,a", tmp_path / "twin"
        ).to_dict()
    )
    gates = [
        ("bad", "twin", "wer=0.01"),
        ("twin", "bad", "wer=0.01"),
        ("twin", "twin", "wer=0.0001"),
        ("twin", "nowhere", "wer=0.01"),
    ]
    done = [command("gate", base, new, "--margin", margin) for base, new, margin in gates]
    assert [(own.returncode, own.stdout[:4]) for own in done] == [(0, "PASS"), (1, "REGR"), (3, "UNDE"), (2, "")]
    assert "nowhere is not a run" in done[3].stderr
