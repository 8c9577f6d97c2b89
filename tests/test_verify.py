"""`msbench verify` passes on a pack built here, and fails when a model or an audio step is another."""

import re
from dataclasses import replace

import numpy as np
import pytest

import msbench
import random_checkpoints
from corpora import rewrite, rows_of
from material import CTC, SAMPLE_LIST
from msbench.protocols import DEFAULT


def verdicts(pack, **options):
    return {re.split("[ :@]", check.name)[0]: check.passed for check in msbench.verify(pack, limit=8, **options)}


def test_a_pack_built_here_passes(pack, cli_here):
    done = cli_here("verify", "--benchmark", pack, "--lang", "en-US", "--limit", 6)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"^pass  (\w+)", done.stdout, re.MULTILINE) == ["audio", "whisper", "ge2e"]
    assert "6 of 6 rows" in done.stdout
    assert cli_here("verify", "--benchmark", pack, "--encoder", "ge2e", "--protocol", "nepali").returncode == 1


def test_a_swapped_model_fails(pack, tmp_path):
    swapped = {"asr": ["whisper:openai/whisper-base", CTC], "encoder": f"ecapa:{random_checkpoints.ecapa(tmp_path)}"}
    assert verdicts(pack, **swapped) == {"audio": True, "whisper": False, "ctc": False, "ecapa": False}


def test_a_model_that_cannot_load_fails_and_the_rest_are_checked(pack):
    assert verdicts(pack, asr="whisper:no/such", encoder="ge2e") == {"audio": True, "whisper": False, "ge2e": True}


def test_nothing_comes_from_the_cache_or_the_stored_transcripts(pack):
    rewrite(pack, [row | {"anchor_ins": row["anchor_ins"] + 1, "anchor_sim_ge2e": 0.5} for row in rows_of(pack)])
    assert verdicts(pack) == {"audio": True, "whisper": False, "ge2e": False}


@pytest.mark.parametrize("step", ["trim", "peak", "resampler"])
def test_a_swapped_audio_step_fails(pack, monkeypatch, step):
    def linear(samples, rate, to, quality):
        times = np.arange(len(samples) * to // rate) * rate / to
        return np.interp(times, np.arange(len(samples)), samples).astype(np.float32)

    if step == "resampler":
        monkeypatch.setattr("soxr.resample", linear)
    protocol = DEFAULT if step == "resampler" else replace(DEFAULT, **{step: False})
    assert verdicts(pack, encoder="ge2e", protocol=protocol) == {"audio": False, "ge2e": True}


def test_a_list_stores_nothing_to_verify():
    with pytest.raises(msbench.InputError, match="stores no anchors"):
        msbench.verify(SAMPLE_LIST)
