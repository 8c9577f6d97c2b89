"""Runs on disk."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import msbench
from material import person

STORED = Path(__file__).parent / "runs"


@pytest.fixture
def run(evaluator):
    evaluator.add("demo_01", person())
    return evaluator.compute("système")


def renamed(run, name):
    return msbench.Run(run.summary | {"name": name}, run.rows.assign(text=name))


def test_a_run_comes_back_as_it_was_saved(run, tmp_path):
    loaded = msbench.Run.load(run.save(tmp_path / "new" / "folder"))
    assert loaded.summary == run.summary == json.loads((tmp_path / "new/folder/summary.json").read_bytes())
    pd.testing.assert_frame_equal(loaded.rows, run.rows)
    assert loaded.rows["flags"].tolist()[:2] == [[], ["missing"]]
    assert sorted(os.listdir(tmp_path / "new" / "folder")) == ["rows.parquet", "summary.json"]


def test_scalars_are_plain_numbers(run):
    scalars = run.scalars()
    assert {type(value) for value in scalars.values()} == {int, float}
    assert scalars["wer_corpus"] == run.summary["wer_corpus"]


@pytest.mark.parametrize(("renames_before_the_kill", "survivor"), [(0, "old"), (1, "new")])
def test_a_killed_save_leaves_a_whole_run(run, tmp_path, monkeypatch, renames_before_the_kill, survivor):
    renamed(run, "old").save(tmp_path)
    allowed = [os.replace] * renames_before_the_kill
    monkeypatch.setattr(os, "replace", lambda *paths: allowed.pop()(*paths))
    with pytest.raises(IndexError):
        renamed(run, "new").save(tmp_path)
    loaded = msbench.Run.load(tmp_path)
    assert loaded.summary["name"] == loaded.rows["text"][0] == survivor


def test_saving_replaces_a_run_and_nothing_else(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    renamed(run, "old").save(tmp_path)
    assert msbench.Run.load(renamed(run, "new").save(tmp_path)).summary["name"] == "new"
    assert (tmp_path / "notes.txt").read_text() == "mine"
    with pytest.raises(msbench.InputError, match="is a file"):
        run.save(tmp_path / "notes.txt" / "run")
    (tmp_path / "summary.json").write_text('{"loss": 1}')
    with pytest.raises(msbench.InputError, match="would overwrite"):
        run.save(tmp_path)
    assert (tmp_path / "summary.json").read_text() == '{"loss": 1}'


def test_what_is_not_a_run_is_named(run, tmp_path):
    with pytest.raises(msbench.InputError, match="not a run"):
        msbench.Run.load(tmp_path)
    msbench.Run(run.summary | {"format_version": 99}, run.rows).save(tmp_path)
    with pytest.raises(msbench.InputError, match="Upgrade msbench"):
        msbench.Run.load(tmp_path)
    (tmp_path / "rows.parquet").write_bytes(b"cut off")
    with pytest.raises(msbench.InputError, match="not a whole run"):
        msbench.Run.load(tmp_path)


def test_a_run_of_format_1_opens_whole():
    run = msbench.Run.load(STORED / "format-1")
    assert run.summary == json.loads((STORED / "format-1" / "summary.json").read_bytes())
    assert len(run.rows) == run.summary["n"] == 12
    assert msbench.stats.wer_corpus(run.rows) == run.summary["wer_corpus"]


@pytest.mark.parametrize(
    ("summary", "rows", "cause"),
    [
        ({"sim": "high"}, lambda rows: rows, "its sim is 'high'"),
        ({"signature": None}, lambda rows: rows, "its signature is None"),
        ({}, lambda rows: rows.drop(columns="subs"), "subs"),
        ({}, lambda rows: rows.assign(sim="high"), "its column sim holds"),
        ({"sim_hi": None}, lambda rows: rows, "half an interval"),
        ({"sim_floor": None}, lambda rows: rows, "sim_norm lacks"),
        ({}, lambda rows: rows.assign(failed=0), "its column failed holds"),
        ({}, lambda rows: rows.assign(flags=0), "flags are not lists"),
        ({}, lambda rows: rows.assign(utt="same"), "an id of its own"),
    ],
)
def test_a_run_that_was_edited_out_of_shape_is_refused(tmp_path, summary, rows, cause):
    run = msbench.Run.load(STORED / "format-1")
    msbench.Run(run.summary | summary, rows(run.rows)).save(tmp_path)
    with pytest.raises(msbench.InputError, match=f"not a whole run.*{cause}"):
        msbench.Run.load(tmp_path)
