"""As a trainer's guest."""

import gc
import logging
import random
import weakref

import numpy as np
import pytest
import torch
import transformers

import msbench
from material import CTC, SAMPLE_LIST, WHISPER, person, piper
from msbench.training import ScoreCallback, undisturbed

SIM_ONLY = {"asr": None, "encoder": "ge2e", "mos": None}


class Toy(torch.nn.Module):
    """It learns to take noise off the prompt, and draws random numbers in training and in synthesis."""

    def __init__(self):
        super().__init__()
        self.noise = torch.nn.Parameter(torch.tensor(0.2))
        self.dropout = torch.nn.Dropout(0.1)

    def forward(self, prompt):
        speech = prompt + self.dropout(self.noise * torch.randn_like(prompt))
        return {"speech": speech, "loss": (speech - prompt).square().mean()}


def synthesise(model, item):
    return model(torch.tensor(item.prompt_audio.array))["speech"], item.prompt_audio.sampling_rate


def train(make_round=None):
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    model, scores = Toy(), []
    optimiser, score = torch.optim.SGD(model.parameters(), lr=0.1), make_round and make_round()
    for step in range(15):
        if score and step % 5 == 0:
            with undisturbed(model), torch.autocast("cpu"):
                scores.append(score(model))
        optimiser.zero_grad()
        model(torch.randn(50 + np.random.randint(9) + random.randrange(9)))["loss"].backward()
        optimiser.step()
    return model.noise.item(), scores


def through_the_evaluator():
    evaluator = msbench.Evaluator(SAMPLE_LIST, limit=2, asr=CTC, encoder="ge2e", mos=None, cache=False)

    def score(model):
        for item in evaluator.items:
            evaluator.add(item.utt, *synthesise(model, item))
        return evaluator.compute().scalars("eval/")["eval/sim"]

    return score


def through_evaluate():
    import evaluate

    metric, items = (
        evaluate.load("msbench/anchored_sim", encoder="ge2e"),
        msbench.formats.load_benchmark(SAMPLE_LIST).subset(2),
    )

    def score(model):
        for item in items:
            speech, rate = synthesise(model, item)
            metric.add(prediction=speech, prompt=item.prompt_audio.path, sampling_rate=rate)
        return metric.compute()["sim"]

    return score


@pytest.mark.usefixtures("installed_metrics")
@pytest.mark.parametrize("make_round", [through_the_evaluator, through_evaluate])
def test_the_score_rises_and_the_weights_are_as_without_it(make_round):
    def state():
        root = logging.getLogger()
        return torch.get_num_threads(), root.level, list(root.handlers), transformers.logging.get_verbosity()

    before = state()
    weight, scores = train(make_round)
    assert scores[0] < scores[1] < scores[2]
    assert weight == train()[0]
    assert state() == before


def test_the_trainer_logs_scores_beside_its_loss_and_trains_the_same(tmp_path):
    def trained(with_scores):
        arguments = transformers.TrainingArguments(
            tmp_path, max_steps=5, learning_rate=0.05, logging_steps=2, report_to=[], save_strategy="no", use_cpu=True
        )
        trainer = transformers.Trainer(Toy(), arguments, train_dataset=[{"prompt": torch.zeros(50)}] * 8)
        if with_scores:
            evaluator = msbench.Evaluator(SAMPLE_LIST, limit=2, **SIM_ONLY)
            trainer.add_callback(ScoreCallback(trainer, evaluator, synthesise, every=2, release=True))
        trainer.train()
        return trainer

    scored, plain = trained(True), trained(False)
    sims = {entry["step"]: entry["msbench_sim"] for entry in scored.state.log_history if "msbench_sim" in entry}
    assert list(sims) == [2, 4, 5]
    assert sims[2] < sims[5]
    assert [entry["step"] for entry in scored.state.log_history if "loss" in entry] == [2, 4]
    assert scored.model.noise.item() == plain.model.noise.item()


def test_a_padded_batch_scores_as_its_clips_do():
    clips, rate = [torch.tensor(piper(index)[0]).half() for index in range(3)], piper()[1]
    lengths = torch.tensor([len(clip) for clip in clips])
    batch = torch.nn.utils.rnn.pad_sequence(clips, batch_first=True, padding_value=0.5)[:, None].requires_grad_()
    scorer, evaluator = msbench.Scorer("en", **SIM_ONLY), msbench.Evaluator(SAMPLE_LIST, **SIM_ONLY)
    prompts = [item.prompt_audio.path for item in evaluator.items[:3]]
    expected = scorer.measure(clips, [""] * 3, prompts, sampling_rate=rate)
    assert scorer.measure(batch, [""] * 3, prompts, sampling_rate=rate, lengths=lengths).equals(expected)
    evaluator.add_batch([item.utt for item in evaluator.items[:3]], batch, rate, lengths)
    assert list(evaluator.compute().rows["sim"][:3]) == pytest.approx(list(expected["sim"]), abs=1e-6)
    metric = msbench.load_metric("anchored_sim", encoder="ge2e", sampling_rate=rate)
    assert metric.compute(predictions=batch, prompts=prompts, lengths=lengths)["sim"] == pytest.approx(
        expected["sim"].mean()
    )
    assert metric.compute(predictions=clips, prompts=batch, prompt_lengths=lengths)["sim"] == pytest.approx(1)
    with pytest.raises(msbench.InputError, match="whole number of samples"):
        scorer.measure(batch, [""] * 3, sampling_rate=rate, lengths=lengths / lengths.max())


def test_the_callers_default_type_changes_nothing():
    expected = msbench.Scorer("en", **SIM_ONLY).measure([person()], [""], [person(1)])
    torch.set_default_dtype(torch.bfloat16)
    try:
        assert msbench.Scorer("en", **SIM_ONLY).measure([person()], [""], [person(1)]).equals(expected)
        assert torch.get_default_dtype() == torch.bfloat16
    finally:
        torch.set_default_dtype(torch.float32)


def test_the_callers_default_device_changes_nothing():
    models = {"asr": WHISPER, "encoder": "ge2e", "mos": "dnsmos"}
    expected = msbench.Scorer("en", **models).measure([person()], ["a"], [person(1)])
    with torch.device("meta"):
        assert msbench.Scorer("en", **models).measure([person()], ["a"], [person(1)]).equals(expected)
        assert torch.empty(0).is_meta


SWITCHES = """
import torch, msbench, sys
from msbench.models.mos.dnsmos import Dnsmos
def show(*_):
    b = torch.backends
    print(*(own.fp32_precision for own in (b.cuda.matmul, b.cudnn.conv, b.cudnn.rnn)), b.cudnn.benchmark)
    return [3]
torch.backends.cudnn.benchmark = True
{setting}
Dnsmos.predict = show
for scores in (False, True):
    if scores:
        msbench.Scorer("en", asr=None, encoder=None, mos="dnsmos").measure([sys.argv[1]], [""])
    show()
    was, torch.backends.fp32_precision = torch.backends.fp32_precision, "ieee"
    show()
    torch.backends.fp32_precision = was
"""


@pytest.mark.parametrize(
    "setting", ["torch.set_float32_matmul_precision('high')", "torch.backends.fp32_precision = 'tf32'"]
)
def test_the_callers_tf32_is_off_while_scoring_and_then_as_it_was(python, setting):
    shown = python("-c", SWITCHES.format(setting=setting), person()).stdout.splitlines()
    assert shown[0] == "tf32 tf32 tf32 True"
    assert shown[2:] == ["ieee ieee ieee False", *shown[:2]]


def test_release_frees_the_weights_and_keeps_the_anchors(tmp_path, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "cache"))
    evaluator = msbench.Evaluator(SAMPLE_LIST, limit=2, cache=False, **SIM_ONLY)

    def round_():
        evaluator.add(evaluator.items[0].utt, person())
        return evaluator.compute().summary

    first, model = round_(), weakref.ref(evaluator.scorer.listener.encoder.model)
    evaluator.release()
    gc.collect()
    assert model() is None
    assert round_() == first
    assert not (tmp_path / "cache").exists()


class Cramped:
    id = "1"

    def __init__(self, room):
        self.room, self.batches = room, []

    def predict(self, clips):
        self.batches.append(len(clips))
        if len(clips) > self.room:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [1 + len(clip) / 1e5 for clip in clips]


def test_running_out_of_memory_shrinks_the_batch():
    def measure(model):
        clips = [np.ones(2000 + index) for index in range(20)]
        return list(
            msbench.Scorer("en", asr=None, encoder=None, mos=model).measure(clips, [""] * 20, sampling_rate=16000)[
                "mos"
            ]
        )

    cramped = Cramped(room=5)
    assert measure(cramped) == measure(Cramped(room=99))
    assert cramped.batches == [16, 8, 4, 4, 4, 4, 4]
    with pytest.raises(msbench.ModelError, match="even one clip"):
        measure(Cramped(room=0))
