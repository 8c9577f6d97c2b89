"""The command line."""

import json
import re
import shutil

import pytest

import msbench
from material import ENTRIES, PIPER, ROOT, SAMPLE, SAMPLE_LIST, WHISPER, write_list

MODELS = ["--asr", WHISPER, "--encoder", "ge2e", "--mos", "none"]


def test_the_table_and_the_saved_run(cli, tmp_path):
    outputs = shutil.copytree(PIPER, tmp_path / "mi modelo ñ")
    (outputs / "demo_03.ogg").rename(outputs / "typo.ogg")
    done = cli("score", outputs, "--benchmark", SAMPLE_LIST, *MODELS, "--name", "[red]v2", "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    summary = msbench.Run.load(tmp_path / "run").summary
    assert done.stdout.startswith("[red]v2  en-US · 12 items · 12 speakers · 1 failed · default protocol")
    wer = [f"{summary[key]:.1%}" for key in ("wer_corpus", "wer_corpus_lo", "wer_corpus_hi", "anchor_wer")]
    assert re.search(r"WER ↓ +{} +{} to {} +{}".format(*wer), done.stdout)
    assert summary["signature"] in done.stdout
    assert "Scoring the outputs" in done.stderr
    assert "leaked" not in done.stderr
    assert re.search("Warning: .* match no item .*typo.ogg", done.stderr)


def test_a_terminal_without_unicode(cli):
    options = ["--asr", "none", "--encoder", "ge2e", "--mos", "none", "--limit", 3]
    done = cli("score", PIPER, "--benchmark", SAMPLE_LIST, *options, PYTHONIOENCODING="ascii")
    assert done.returncode == 0, done.stderr
    assert "SIM ?" in done.stdout


def test_json_on_a_meta_lst(cli_here, tmp_path):
    lines = [
        "|".join(entry[key] for key in ("utt", "prompt_text", "prompt_audio", "text", "gt_audio")) for entry in ENTRIES
    ]
    (tmp_path / "meta.lst").write_text("\n".join(lines), encoding="utf-8")
    options = ["--lang", "en", "--audio-root", SAMPLE, "--limit", 8, "--cluster", "item", "--no-cache", "--json"]
    done = cli_here(
        "score", PIPER, "--benchmark", tmp_path / "meta.lst", *MODELS, *options, MSBENCH_CACHE=str(tmp_path / "c")
    )
    summary = json.loads(done.stdout)
    assert (summary["n"], summary["interval_method"]) == (8, "jackknife t over items")
    assert summary["sim_norm"] < 0.4
    assert "--protocol seed-tts" in summary["notes"][0]
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "--benchmark", SAMPLE_LIST], "outputs folder nowhere does not exist"),
        ([SAMPLE / "people", "--benchmark", SAMPLE_LIST], "Expected: demo_01.wav.*\nFound: common_voice"),
        ([PIPER], "Pass --benchmark"),
        ([PIPER, "--benchmark", "nothing.csv"], "Cannot read the benchmark nothing.csv"),
        ([PIPER, "--benchmark", "broken.csv"], "broken.csv, line 3: 3 fields"),
        ([PIPER, "--benchmark", SAMPLE_LIST, "--lang", "xx"], "Unknown language 'xx'"),
        ([PIPER, "--benchmark", SAMPLE_LIST, "--audio-root", "."], "item 'demo_01': its .* is missing"),
        ([PIPER, "--benchmark", SAMPLE_LIST, "--limit", 0], "limit must be"),
        ([PIPER, "--benchmark", SAMPLE_LIST, *MODELS, "--asr", "whisper:no/such"], "no/such.*choose from"),
    ],
)
def test_bad_input_exits_2_and_overwrites_nothing(cli_here, tmp_path, arguments, message):
    (tmp_path / "broken.csv").write_text("utt,text\na,x\nb,y,z\n")
    shutil.copytree(ROOT / "tests" / "runs" / "format-1", tmp_path / "run")
    before = {file: file.read_bytes() for file in (tmp_path / "run").iterdir()}
    done = cli_here("score", *arguments, "--out", "run", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(f"Error: .*{message}", done.stderr, re.DOTALL), done.stderr
    assert "Traceback" not in done.stderr
    assert "Scoring" not in done.stderr
    assert {file: file.read_bytes() for file in (tmp_path / "run").iterdir()} == before


def test_the_demo_teaches_the_scores(cli_here, tmp_path):
    done = cli_here("demo", cwd=tmp_path, COLUMNS="200")
    assert done.returncode == 0, done.stderr
    assert "not the benchmark's models" in done.stdout
    piper_wer, replay_wer = map(float, re.findall(r"WER ↓ +([\d.]+)%", done.stdout))
    piper_sim, replay_sim = map(float, re.findall(r"normalised ↑ +(-?[\d.]+)", done.stdout))
    assert piper_wer < 15 < 90 < replay_wer
    assert piper_sim < 0.3 < 1 < replay_sim
    assert sum(file.stat().st_size for file in SAMPLE.rglob("*")) <= 3_000_000


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import sys; sys.argv = ['', '--help']; import msbench.__main__", {"numpy", "torch", "evaluate"}),
        (
            "import msbench as m, msbench.report.terminal; m.normalize.normalize('1', 'en'); m.stats, m.Run",
            {"torch", "evaluate", "transformers"},
        ),
    ],
)
def test_light_jobs_import_nothing_heavy(python, program, unwanted):
    done = python("-c", f"import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); {program}")
    assert done.returncode == 0, done.stderr
    assert "msbench" in done.stderr.split()
    assert not unwanted & set(done.stderr.split())


def test_a_folder_for_each_language(cli_here, tmp_path):
    entries = [entry | {"lang": "es-MX" if number % 2 else "en-US"} for number, entry in enumerate(ENTRIES)]
    for entry in entries[1:]:
        (tmp_path / "mine" / entry["lang"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(PIPER / f"{entry['utt']}.ogg", tmp_path / "mine" / entry["lang"])
    benchmark = write_list(tmp_path / "items.jsonl", entries)
    options = ["--benchmark", benchmark, "--audio-root", SAMPLE, "--asr", "none", "--encoder", "ge2e", "--mos", "none"]
    done = cli_here("score", tmp_path / "mine", *options, "--out", tmp_path / "runs")
    assert done.returncode == 0, done.stderr
    for lang, failed in [("en-US", 1), ("es-MX", 0)]:
        summary = msbench.Run.load(tmp_path / "runs" / lang).summary
        assert (summary["name"], summary["lang"], summary["n"], summary["n_failed"]) == ("mine", lang, 6, failed)
        assert re.search(rf"{lang} +6 +{summary['sim']:.3f}.*\n.*6 speakers.*\n +{failed} failed", done.stdout)
    assert "en-US: 1 of 6 outputs failed (1 missing)" in done.stdout
    assert list(json.loads(cli_here("score", tmp_path / "mine", *options, "--json").stdout)) == ["en-US", "es-MX"]


def test_no_library_sets_up_its_telemetry(python, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    program = "import msbench, numpy; msbench.audio.prepare(numpy.ones(16000), 16000)"
    done = python("-c", program, HOME=str(tmp_path), TMPDIR=str(tmp_path), XDG_CACHE_HOME=str(tmp_path))
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
