"""The user's own clock, beside the scores."""

import numpy as np
import pytest
import soundfile

import msbench
from material import ENTRIES, PIPER, SAMPLE_LIST
from msbench import InputError
from msbench.formats import load_benchmark
from msbench.formats.timings import read_timings

VOICES_ONLY = {"asr": None, "encoder": "ge2e", "mos": None, "progress": False}
UTTS = [entry["utt"] for entry in ENTRIES]
SECONDS = np.array([soundfile.info(PIPER / f"{utt}.ogg").duration for utt in UTTS])
SYNTH, FIRST = np.arange(1, 13) / 4, np.arange(1, 13) ** 2 / 100
ROWS = list(zip(UTTS, SYNTH, FIRST, strict=True))
CSV = "utt,synth_s,first_audio_s\n" + "".join(f"{utt},{whole},{first}\n" for utt, whole, first in ROWS)


def score(tmp_path, content):
    (tmp_path / "timings").write_bytes(content.encode())
    return msbench.score(PIPER, SAMPLE_LIST, timings=tmp_path / "timings", **VOICES_ONLY)


@pytest.mark.parametrize(
    "content",
    [
        CSV + "warm-up,NA,n/a\n",
        "\ufeffMy GPU\r\nUtt;Synth s;First-Audio-S\r\n" + CSV.partition("\n")[2].replace(",", ";").replace(".", ","),
        "".join(f'{{"utt": "{u}", "synth_s": {s}, "first_audio_s": {f}, "lang": "en"}}\n' for u, s, f in ROWS[::-1])
        + '{"utt": "demo_01", "synth_s": 99, "lang": "es"}\n{"utt": "warm-up", "synth_s": 99}\n',
    ],
    ids=["csv", "spreadsheet", "jsonl"],
)
def test_every_way_to_save_them(tmp_path, content):
    (tmp_path / "timings").write_bytes(content.encode())
    assert read_timings(tmp_path / "timings", load_benchmark(SAMPLE_LIST)) == {row[0]: row[1:] for row in ROWS}


def test_real_time_factor_and_latency(tmp_path):
    run = score(tmp_path, CSV)
    summary = msbench.Run.load(run.save(tmp_path / "run")).summary
    assert summary["rtf"] == pytest.approx(SYNTH.sum() / SECONDS.sum(), rel=1e-4)
    assert summary["rtf_lo"] < summary["rtf"] < summary["rtf_hi"]
    latencies = [summary[f"latency{which}_s"] for which in ("", "_p50", "_p95")]
    assert latencies == pytest.approx([FIRST.mean(), *np.percentile(FIRST, [50, 95])])
    assert list(run.rows["rtf"]) == pytest.approx(SYNTH / SECONDS, rel=1e-4)


def test_untimed_and_failed_outputs_are_left_out_and_a_round_forgets_its_times():
    evaluator = msbench.Evaluator(SAMPLE_LIST, **VOICES_ONLY)
    evaluator.add(UTTS[0], PIPER / f"{UTTS[0]}.ogg", synth_s=np.float32(2))
    evaluator.add(UTTS[1], PIPER / f"{UTTS[1]}.ogg")
    evaluator.add(UTTS[2], None, synth_s=50)
    summary = evaluator.compute().summary
    assert summary["rtf"] == pytest.approx(2 / SECONDS[0], rel=1e-4)
    assert "latency_s" not in summary
    assert "1 of 12 outputs lack a time, and are left out of it." in summary["notes"]
    evaluator.add(UTTS[0], PIPER / f"{UTTS[0]}.ogg")
    assert "rtf" not in evaluator.compute().summary


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("utt,synth_s\ndemo_01,fast\n", "line 2: `synth_s` must be a number of seconds"),
        ('{"utt": "demo_01", "synth_s": Infinity}', "line 1: `synth_s` must be"),
        ("utt,synth_s\ndemo_01,-1\n", "line 2: `synth_s` must be"),
        ("utt,synth_s,first_audio_s\ndemo_01,1.5,230\n", "line 2: `first_audio_s` is 230, after `synth_s`"),
        ("utt,synth_s\ndemo_01,1\ndemo_01,2\n", "line 3: the id 'demo_01' comes twice"),
        ("utt,synth_s\nother,1\n", "for any item. Expected ids such as demo_01"),
        ("utt,seconds\ndemo_01,1\n", "no header with `utt` and `synth_s`"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        score(tmp_path, content)
