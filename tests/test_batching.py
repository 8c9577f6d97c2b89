"""A GPU's batches must change no score. Here the CPU takes them."""

import numpy as np
import pytest
import torch

import msbench
import random_checkpoints
from material import ENTRIES, WHISPER, person, piper
from msbench.models.devices import BATCHING

NOTHING = {"asr": None, "encoder": None, "mos": None, "device": "cpu"}


@pytest.fixture
def alone_and_together(monkeypatch):
    def measure(clips, **options):
        scorer = msbench.Scorer("en", **NOTHING | options)
        given = clips, [entry["text"] for entry in ENTRIES[: len(clips)]], [person(5)] * len(clips)
        alone = scorer.measure(*given, sampling_rate=piper()[1])
        monkeypatch.setattr("msbench.models.devices.BATCHING", {*BATCHING, "cpu"})
        return alone, scorer.measure(*given, sampling_rate=piper()[1])

    return measure


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("kind", "name", "column"), [("encoder", "wavlm_ft", "sim"), ("mos", "utmos", "mos")])
def test_padding_reaches_no_score(alone_and_together, tmp_path, kind, name, column):
    torch.save(getattr(random_checkpoints, name)(), tmp_path / "weights")
    wave, rate, _ = piper()
    clips = [person(0), wave[: rate // 5], np.resize(wave, 61 * rate), person(1), wave]
    alone, together = alone_and_together(clips, **{kind: f"{name}:{tmp_path / 'weights'}"})
    assert np.diff(np.sort(alone[column])).min() > 2e-5
    np.testing.assert_allclose(together[column], alone[column], atol=2e-6, rtol=0)


@pytest.mark.parametrize("fast", [False, True])
def test_padding_reaches_no_transcript(alone_and_together, fast):
    wave, rate, _ = piper()
    alone, together = alone_and_together([person(0), wave[:rate], person(2), person(1)], asr=WHISPER, fast=fast)
    assert together["hyp_raw"].tolist() == alone["hyp_raw"].tolist()
    assert alone["hyp_raw"].nunique() == 4
