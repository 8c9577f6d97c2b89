"""`msbench attribute`: the ladder ends at what the other protocol gives when scored directly."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import msbench
from material import CTC, ENTRIES, PIPER, SAMPLE, WHISPER, write_list
from msbench.protocols import NEPALI, Decoding

MODELS = {"asr": WHISPER, "encoder": "ge2e", "mos": "dnsmos", "progress": False}
EVERYTHING_DIFFERS = replace(NEPALI, name="theirs", missing="skipped", decoding=Decoding(repetition_penalty=3))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four items: one output is missing, the others are quiet, padded with noise and said twice."""
    folder = tmp_path_factory.mktemp("attribution")
    shutil.copytree(SAMPLE / "people", folder / "people")
    entries = [ENTRIES[0] | {"text": f"Mr. {ENTRIES[0]['text']}"}, *ENTRIES[1:4]]
    write_list(folder / "items.jsonl", entries)
    (folder / "outputs").mkdir()
    for entry in entries[:3]:
        speech, rate = soundfile.read(PIPER / f"{entry['utt']}.ogg")
        padded = np.concatenate([np.random.default_rng(0).normal(0, 0.02, 2 * rate), speech, speech]) / 8
        soundfile.write(folder / "outputs" / f"{entry['utt']}.wav", padded, rate)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    return msbench.score(folder / "outputs", folder / "items.jsonl", out=folder / "run", **MODELS)


def numbers(run, sim="sim"):
    return pytest.approx([run.summary[run.summary["headline"]], run.summary[sim], run.summary["mos"]], abs=1e-6)


def test_the_steps_add_up_to_the_whole_difference_both_ways(folder, run):
    audio = {"outputs": folder / "outputs", "benchmark": folder / "items.jsonl"}
    theirs = msbench.score(protocol=EVERYTHING_DIFFERS, **audio, **MODELS)
    ladder = msbench.attribute(run, EVERYTHING_DIFFERS, **audio).set_index("step")
    values, moved = ladder[["error_rate", "sim", "mos"]], ladder.filter(like="_moved")
    assert list(ladder.index[1:]) == [
        "aggregation",
        "text rules",
        "failure rule",
        "audio preparation",
        "decoding options",
    ]
    assert list(values.iloc[0]) == numbers(run)
    assert list(values.iloc[0].to_numpy() + moved.sum().to_numpy()) == numbers(theirs, "sim_gt")
    assert (moved[1:].abs().max(axis=1) > 1e-4).all()
    assert ladder["error_rate"]["aggregation"] == run.summary["cer_corpus"]
    assert list(moved.loc["text rules"][1:]) == [0, 0]
    back = msbench.attribute(theirs, "default", **audio)
    assert list(back[["error_rate", "sim", "mos"]].iloc[-1]) == numbers(run)


def test_another_recogniser_is_a_step_of_its_own(folder, run):
    audio = {"outputs": folder / "outputs", "benchmark": folder / "items.jsonl"}
    ladder = msbench.attribute(run, "msbench-v2", asr=CTC, mos=None, **audio).set_index("step")
    direct = msbench.score(protocol="msbench-v2", **audio, **MODELS | {"asr": CTC, "mos": None})
    assert ladder["error_rate"].iloc[-1] == direct.summary["wer_corpus"]
    assert re.match("whisper:.* → ctc:", ladder["change"]["models"])


def test_without_audio_or_torch(folder, run, cli_here, python):
    direct = msbench.score(folder / "outputs", folder / "items.jsonl", protocol="msbench-v2", **MODELS)
    last = json.loads(cli_here("attribute", folder / "run", "--to", "msbench-v2", "--json").stdout)[-1]
    assert [last["error_rate"], last["sim"], last["mos"]] == numbers(direct)
    shown = cli_here("attribute", folder / "run", "--to", "nepali", COLUMNS="120").stdout
    assert re.search(r"text rules +default → nepali +\+\d(.|\n)*16k\+trim\+peak → 16k +\?(.|\n)*pass --outputs", shown)
    program = (
        f"import msbench, sys; msbench.attribute({str(folder / 'run')!r}, 'nepali'); print('torch' in sys.modules)"
    )
    assert python("-c", program).stdout == "False\n"


def test_other_clips_or_another_benchmark_are_refused(folder, run):
    with pytest.raises(msbench.InputError, match="not scored on"):
        msbench.attribute(run, "nepali", outputs=folder / "outputs", benchmark=SAMPLE / "items.jsonl")
    with pytest.raises(msbench.InputError, match="not those of the run"):
        msbench.attribute(run, "nepali", outputs=PIPER, benchmark=folder / "items.jsonl")
    with pytest.raises(msbench.InputError, match="pass --outputs"):
        msbench.attribute(run, "nepali", asr=CTC)
