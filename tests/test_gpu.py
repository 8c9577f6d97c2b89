"""What only a GPU can show. The CPU is the oracle."""

import numpy as np
import pytest
import torch

import msbench
import random_checkpoints
from material import CTC, ENTRIES, PIPER, SAMPLE_LIST, WHISPER, person, piper
from msbench.training import undisturbed

pytestmark = pytest.mark.skipif(
    not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU"
)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

CLIPS = [person(index) for index in range(6)]
TEXTS = [entry["text"] for entry in ENTRIES[:6]]


def only(lang="en", **model):
    return msbench.Scorer(lang, **{"asr": None, "encoder": None, "mos": None} | model)


def checkpoint(name, folder):
    if name in ("ge2e", "dnsmos"):
        return name
    if name in ("wavlm_ft", "utmos", "eres2net"):
        torch.save(getattr(random_checkpoints, name)(), folder / name)
        return f"{name}:{folder / name}"
    return f"{name}:{getattr(random_checkpoints, name)(folder, *[{'eng': 'abcdef'}] * (name == 'mms'))}"


@pytest.fixture
def hasty():
    """What training scripts commonly switch on."""
    torch.set_float32_matmul_precision("high")
    yield
    torch.set_float32_matmul_precision("highest")


@pytest.mark.usefixtures("hasty")
@pytest.mark.parametrize("name", ["ge2e", "wavlm_ft", "wavlm_sv", "ecapa", "eres2net", "utmos", "dnsmos"])
def test_scores_are_the_cpus(name, tmp_path):
    kind, column = ("mos", "mos") if name.endswith("mos") else ("encoder", "sim")
    model = {kind: checkpoint(name, tmp_path)}
    on_cpu, on_gpu = (only(**model, device=own).measure(CLIPS, TEXTS, CLIPS[::-1])[column] for own in ("cpu", None))
    assert np.ptp(on_cpu) > 1e-4
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("name", "lang"), [("ctc", "en"), ("mms", "en"), ("gigaam", "ky")])
def test_transcripts_in_float32_are_the_cpus(name, lang, tmp_path):
    asr = CTC if name == "ctc" else checkpoint(name, tmp_path)
    on_cpu, on_gpu = (only(lang, asr=asr, device=own).measure(CLIPS, TEXTS)["hyp_raw"] for own in ("cpu", None))
    assert on_cpu.nunique() > 1
    assert on_gpu.tolist() == on_cpu.tolist()


@pytest.mark.parametrize("fast", [False, True])
def test_whisper_in_float16_hears_clean_speech_as_the_cpu_does_whatever_the_text(fast):
    waves, rates, texts = zip(*(piper(index) for index in range(4)), strict=True)
    on_cpu, on_gpu = (only(asr=WHISPER, device=own, fast=fast) for own in ("cpu", None))
    expected = on_cpu.measure(waves, texts, sampling_rate=rates[0])["hyp_norm"].tolist()
    assert "precision=float16" in str(on_gpu.signature)
    for drafts in (texts, texts[::-1], [""] * 4):
        assert on_gpu.measure(waves, drafts, sampling_rate=rates[0])["hyp_norm"].tolist() == expected


@needs_cuda
def test_a_round_leaves_a_training_as_it_was_and_its_memory_is_given_back():
    model = torch.nn.Linear(2, 2, device="cuda")
    evaluator = msbench.Evaluator(SAMPLE_LIST, limit=2, asr=WHISPER, encoder="ge2e", mos="dnsmos", cache=False)
    state = torch.cuda.get_rng_state()
    with undisturbed(model), torch.autocast("cuda"), torch.device("cuda"):
        for index, item in enumerate(evaluator.items):
            wave, rate, _ = piper(index)
            evaluator.add(item.utt, torch.tensor(wave) + 1e-4 * torch.randn(len(wave)), rate)
        assert evaluator.compute().summary["n_failed"] == 0
    assert torch.equal(torch.cuda.get_rng_state(), state)
    loaded = torch.cuda.memory_allocated()
    evaluator.release()
    assert loaded - torch.cuda.memory_allocated() > 70e6  # whisper-tiny's weights


@needs_cuda
def test_too_little_memory_shrinks_the_batch():
    scorer, (wave, rate, text) = only(asr=WHISPER), piper()
    expected = scorer.measure([wave], [text], sampling_rate=rate)["hyp_norm"][0]
    torch.cuda.empty_cache()
    shortages = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 200e6) / torch.cuda.mem_get_info()[1])
    try:
        rows = scorer.measure([wave] * 64, [text] * 64, sampling_rate=rate)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > shortages
    assert rows["hyp_norm"].tolist() == [expected] * 64


def test_the_command_takes_the_gpu_and_its_run_compares_with_the_cpus(cli_here, tmp_path):
    for name, device in [("gpu", []), ("cpu", ["--device", "cpu"])]:
        models = ["--asr", WHISPER, "--encoder", "ge2e", "--mos", "dnsmos"]
        done = cli_here("score", PIPER, "--benchmark", SAMPLE_LIST, "--out", tmp_path / name, *models, *device)
        assert done.returncode == 0, done.stderr
    runs = [msbench.Run.load(tmp_path / name) for name in ("gpu", "cpu")]
    assert "precision=float16" in runs[0].summary["signature"]
    assert abs(msbench.compare(*runs).table["delta"]).max() < 0.01
