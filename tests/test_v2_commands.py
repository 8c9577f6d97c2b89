"""The Multilingual Speech Benchmark's own commands, with their flags and files."""

import json
import shutil

import jiwer
import pandas as pd
import pytest

import msbench
from corpora import rewrite, rows_of
from material import CTC, WHISPER
from shell import run_script


@pytest.fixture
def command(pack, tmp_path, monkeypatch):
    """Runs an installed command in a workspace that holds the pack under its usual name. Gives the exit status."""
    pack.rename(tmp_path / "tts-bench-v1")
    monkeypatch.setenv("MSBENCH_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    return lambda line: run_script(*line.split())


def result(tmp_path, name):
    file = tmp_path / "tts-bench-v1" / "reports" / "v2" / f"{name}.parquet"
    return pd.read_parquet(file), json.loads(file.with_suffix(".json").read_text(encoding="utf-8"))


def test_measuring_and_reporting(command, tmp_path):
    pack = tmp_path / "tts-bench-v1"
    stored = pd.DataFrame(rows_of(pack))
    msbench.export("export", pack)
    (tmp_path / "export" / "gt-wavs" / "en-US_0002.wav").unlink()
    synth = "--synth-dir export/gt-wavs --model-name my_tts"
    for line in [
        f"msbench-wer --lang en-US --audio gt --asr {WHISPER} --limit 5 --batch 8",
        f"msbench-wer --lang en-US --asr {CTC} --limit 4 --no-ci --tag second",
        f"msbench-wer --lang en-US --audio synth --asr {WHISPER} {synth} --limit 4 "
        "--repetition-penalty 1.1 --chunk-length-s 30",
        "msbench-sim --lang en-US --encoder ge2e",
        "msbench-sim --lang en-US --mode floor --encoder ge2e --pairs 20 --seed 1",
        f"msbench-sim --lang en-US --mode synth --encoder ge2e {synth} --no-preprocess",
        "msbench-report --all",
    ]:
        assert command(line) == 0, line

    rows, summary = result(tmp_path, "wer_en-US_gt_whisper_tiny")
    assert list(rows["utt"]) == list(stored["utt"][:5])
    assert list(rows["subs"]) == list(stored["anchor_subs"][:5])
    assert {"hyp_raw", "missing", "asr", "lang", "audio", "gt_speaker_id", "len_bin", "prompt_dur", "has_gt"} <= set(
        rows
    )
    theirs = jiwer.process_words(list(rows["ref_norm"]), list(rows["hyp_norm"]))
    assert (summary["wer_corpus"], summary["hits"], summary["cluster_col"]) == (
        theirs.wer,
        theirs.hits,
        "gt_speaker_id",
    )
    assert summary["wer_corpus_ci"][0] <= summary["wer_corpus"] <= summary["wer_corpus_ci"][1]
    assert "wer_corpus_ci" not in result(tmp_path, "wer_en-US_gt_ctc_wav2vec2_base_960h_second")[1]
    rows, summary = result(tmp_path, "wer_en-US_synth_my_tts_whisper_tiny")
    assert (len(rows), summary["n_scored"], summary["n_missing"], summary["config"]["repetition_penalty"]) == (
        3,
        3,
        1,
        1.1,
    )

    rows, anchor = result(tmp_path, "sim_en-US_anchor_ge2e")
    assert list(rows["sim"]) == pytest.approx(list(stored["anchor_sim_ge2e"].dropna()), abs=1e-5)
    rows, floor = result(tmp_path, "sim_en-US_floor_ge2e")
    assert (len(rows), floor["floor_p95"]) == (20, rows["sim_floor"].quantile(0.95))
    rows, system = result(tmp_path, "sim_en-US_synth_my_tts_ge2e")
    run = msbench.score("export/gt-wavs", pack, protocol="msbench-v2", asr=None, encoder="ge2e")
    assert (len(rows), system["n_failed"]) == (15, 1)
    assert system["mean"] == pytest.approx(run.summary["sim"], abs=0.005)

    folder = pack / "reports" / "v2"
    (agreement,) = pd.read_csv(folder / "agreement.csv").to_dict("records")
    assert (agreement["A"], agreement["n shared"]) == ("ctc_wav2vec2_base_960h_second", 4)
    assert agreement["delta (A−B)"] == pytest.approx(agreement["WER A"] - agreement["WER B"], abs=2e-4)
    (own,) = pd.read_csv(folder / "systems_sim.csv").to_dict("records")
    expected = (system["mean"] - floor["floor_mean"]) / (anchor["mean"] - floor["floor_mean"])
    assert (own["system"], own["sim_norm"]) == ("my_tts", pytest.approx(expected, abs=1e-4))
    assert pd.read_csv(folder / "wer_breakdown.csv").query("cut == 'gender'")["n"].sum() == 5 + 4
    assert f"| {anchor['mean']:.3f}"[:6] in (folder / "results_v2.md").read_text(encoding="utf-8")
    assert command("msbench-validate") == 0


def test_a_seed_changes_nothing_else(command, tmp_path):
    assert command(f"msbench-wer --lang en-US --asr {WHISPER} --limit 2 --seed 1") == 0
    rows, summary = result(tmp_path, "wer_en-US_gt_whisper_tiny")
    assert list(rows["dels"]) == [row["anchor_dels"] for row in rows_of(tmp_path / "tts-bench-v1")[:2]]
    assert "|decoding=seed:1|" in summary["signature"]


def test_validate_holds_the_new_version_against_the_old(command, tmp_path, capsys):
    new = shutil.copytree(tmp_path / "tts-bench-v1", tmp_path / "tts-bench-v2")
    assert command("msbench-validate --langs en-US") == 0
    rewrite(new, rows_of(new)[::-1])
    assert command("msbench-validate") == 1
    assert "another order" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("msbench-wer --lang en-US --audio synth", "--synth-dir and --audio synth"),
        ("msbench-sim --lang en-US --synth-dir .", "--synth-dir and --mode synth"),
        ("msbench-wer --lang en-US --pack nowhere", "Run msbench-fetch"),
        ("msbench-wer --lang ky", "no items in ky"),
        ("msbench-wer --lang en-US --tag ../../x", "without slashes"),
        ("msbench-wer --lang en-US --repetition-penalty 0", "above 0"),
        ("msbench-report --all", "holds no results"),
    ],
)
def test_bad_input(command, capsys, line, message):
    assert command(line) == 2
    assert message in capsys.readouterr().err
