"""wavlm_ft and UTMOS on random weights. The expected values are what the models' own code gives on the same weights:
UniSpeech's WavLM and ECAPA-TDNN, and SpeechMOS v1.2.0.
"""

import hashlib
import os
import pickle
import tarfile
import zipfile

import pytest
import torch

import msbench
import random_checkpoints
from material import PIPER, SAMPLE_LIST, person
from msbench.models.encoders import wavlm_ft

CLIPS, PROMPTS = [person(index) for index in range(3)], [person(0, "prompt_audio")] * 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch") / "hub" / "checkpoints"
    folder.mkdir(parents=True)
    torch.save(random_checkpoints.wavlm_ft(), folder / "wavlm_large_finetune.pth")
    torch.save(random_checkpoints.utmos(), folder / "utmos22_strong_step7459_v1.pt")
    return folder


@pytest.fixture(scope="module")
def both(folder):
    return msbench.Scorer("en", asr=None, encoder=f"wavlm_ft:{folder}", mos=f"utmos:{folder}", device="cpu")


def test_scores_equal_the_reference_implementations(both):
    rows = both.measure(CLIPS, [""] * 3, PROMPTS)
    assert rows["sim"].tolist() == pytest.approx([0.9977989, 0.9984655, 0.9979376], abs=2e-6)
    assert rows["mos"].tolist() == pytest.approx([2.9325397, 2.9306076, 2.9192317], abs=1e-5)


def test_the_defaults_are_fetched_and_the_mirror_is_not_trusted(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path))
    file = folder / "wavlm_large_finetune.pth"
    monkeypatch.setenv("TORCH_HOME", str(folder.parents[1]))
    monkeypatch.setattr(wavlm_ft, "download", lambda repository, name: folder / name)
    with pytest.raises(msbench.ModelError, match="is not Microsoft's"):
        msbench.score(PIPER, SAMPLE_LIST, asr=None)
    monkeypatch.setattr(wavlm_ft, "_SHA256", digest := hashlib.sha256(file.read_bytes()).hexdigest())
    summary = msbench.score(PIPER, SAMPLE_LIST, asr=None, limit=2).summary
    assert f"encoder=wavlm_ft@{digest[:10]}|mos=utmos@" in summary["signature"]
    assert 1 < summary["anchor_mos"] < 5


def test_a_failed_download_names_the_alternatives(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr("msbench.models.mos.utmos._URL", (tmp_path / "gone.pt").as_uri())
    with pytest.raises(msbench.ModelError, match=r"UTMOS cannot be downloaded.*dnsmos, dnsmos_p808, utmos, or none"):
        msbench.Scorer("en", asr=None, encoder=None)


@pytest.mark.parametrize("form", ["pickle", "zip", "old", "old header", "tar", "torchscript"])
def test_a_checkpoint_cannot_run_code(tmp_path, form):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "pickle").write_bytes(payload := pickle.dumps(Payload(), protocol=2))
    torch.save({"model": Payload()}, tmp_path / "zip")
    torch.save({"model": Payload()}, tmp_path / "old", _use_new_zipfile_serialization=False)
    (tmp_path / "old header").write_bytes(pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2) + payload)
    with tarfile.open(tmp_path / "tar", "w") as archive:
        archive.add(tmp_path / "pickle", "storages")
    with zipfile.ZipFile(tmp_path / "torchscript", "w") as archive:
        archive.writestr("model/version", "3")
        archive.writestr("model/constants.pkl", payload)
    for kind, name in [("encoder", "wavlm_ft"), ("encoder", "ge2e"), ("mos", "utmos")]:
        with pytest.raises(msbench.ModelError, match=r"Cannot load.*not a file of plain weights"):
            msbench.Scorer("en", **{"asr": None, "encoder": None, "mos": None, kind: f"{name}:{tmp_path / form}"})
    assert not (tmp_path / "ran").exists()


def test_weights_in_the_format_from_before_torch_1_6_give_the_same_scores(tmp_path):
    def mos(name):
        scorer = msbench.Scorer("en", asr=None, encoder=None, mos=f"utmos:{tmp_path / name}")
        return scorer.measure(CLIPS, [""] * 3)["mos"].tolist()

    weights = random_checkpoints.utmos()
    torch.save(weights, tmp_path / "new")
    # As checkpoints have them: parameters, and views into one storage at an offset and with other strides.
    names, shared = list(weights), torch.cat([own.flatten() for own in weights.values()])
    for name, part in zip(names, shared.split([own.numel() for own in weights.values()]), strict=True):
        view = part.view(weights[name].shape)
        weights[name] = view.mT.contiguous().mT if view.ndim == 2 else torch.nn.Parameter(view)
    torch.save(weights, tmp_path / "old", _use_new_zipfile_serialization=False)
    assert mos("old") == pytest.approx(mos("new"), abs=1e-6)

    os.truncate(tmp_path / "old", (tmp_path / "old").stat().st_size - 1)
    with pytest.raises(msbench.ModelError, match="breaks off"):
        mos("old")
