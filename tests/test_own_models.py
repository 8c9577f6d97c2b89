"""A user's own model, passed as an object or registered by name."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

import msbench
from material import PIPER, SAMPLE_LIST, person, piper

CLIPS, PROMPTS = [person(0), person(1)], [person(0, "prompt_audio")] * 2


def only(**options):
    return msbench.Scorer("en", **{"asr": None, "encoder": None, "mos": None} | options)


def measure(**options):
    return only(**options).measure(CLIPS, ["hello there", "hello"], PROMPTS)


def answering(answer, **attributes):
    def method(clips):
        return answer(clips) if callable(answer) else [answer] * len(clips)

    return SimpleNamespace(**{"id": "v1", "transcribe": method, "embed": method, "predict": method} | attributes)


class Spectrum:
    def __init__(self, bands=8):
        self.id, self.bands, self.n_heard = f"{bands}-bands", bands, 0

    def embed(self, clips):
        self.n_heard += len(clips)
        return np.stack([self.of(clip) for clip in clips])

    def of(self, clip):
        return [part.mean() for part in np.array_split(np.abs(np.fft.rfft(clip.astype(float))), self.bands)]


def test_an_id_and_one_method_make_a_model():
    summary = msbench.score(PIPER, SAMPLE_LIST, asr=answering(""), encoder=Spectrum(), mos=answering(3.5)).summary
    assert (summary["wer_corpus"], summary["mos"], summary["anchor_mos"]) == (1, 3.5, 3.5)
    assert 0 < summary["sim"] < 1
    assert "encoder=spectrum:8-bands" in summary["signature"]


@pytest.mark.parametrize(
    "convert", [np.array, list, lambda v: torch.tensor(v, requires_grad=True), lambda v: torch.tensor([[v]]).bfloat16()]
)
def test_an_embedding_may_be_any_kind_of_vector(convert):
    model, wave = Spectrum(), msbench.audio.prepare(*piper()[:2])
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    scorer = only(encoder=answering(lambda clips: [convert(model.of(clip)) for clip in clips]))
    a, b = (np.array(model.of(msbench.audio.prepare(clip, 16000))) for clip in (wave, noise))
    sim = scorer.measure([wave], [""], [noise], sampling_rate=16000)["sim"][0]
    assert sim == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=5e-3)


def test_the_cache_follows_the_id(tmp_path, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path))
    models = [Spectrum(8), Spectrum(8), Spectrum(4)]
    for model in models:
        measure(encoder=model, cache=True)
    assert [model.n_heard for model in models] == [3, 2, 3]


def test_the_cache_follows_torch_weights_under_one_id(tmp_path, monkeypatch):
    class Projected(Spectrum):
        def __init__(self, seed):
            super().__init__()
            torch.manual_seed(seed)
            self.layer = torch.nn.Linear(self.bands, 4)

        def of(self, clip):
            return self.layer(torch.tensor(super().of(clip)).float())

    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path))
    models = [Projected(0), Projected(0), Projected(1)]
    sims = [measure(encoder=model, cache=True)["sim"].tolist() for model in models]
    assert [model.n_heard for model in models] == [3, 2, 3]
    assert sims[2] == measure(encoder=Projected(1), cache=False)["sim"].tolist() != sims[0]


def test_a_model_with_the_whole_interface_is_loaded_and_given_drafts():
    class Parrot:
        precision = "int8"

        def load(self):
            self.id = "loaded"

        def transcribe(self, clips, drafts):
            return drafts

    assert measure(asr=Parrot())["wer"].tolist() == [0, 0]
    assert "asr=parrot:loaded|precision=int8" in str(only(asr=Parrot()).signature)


def test_an_objects_other_arguments_and_its_own_kind_of_load_are_left_alone():
    model = SimpleNamespace(
        id="v1", transcribe=lambda clips, word="hello": [word] * len(clips), load=lambda path: 1 / 0
    )
    assert measure(asr=model)["hyp_raw"].tolist() == ["hello", "hello"]


def test_a_network_in_training_mode_is_heard_without_dropout_and_left_as_it_was():
    network = torch.nn.Sequential(torch.nn.Dropout(0.9), torch.nn.Identity().eval())
    model = answering(lambda clips: 2 * network(torch.ones(len(clips))), network=network)
    assert measure(mos=model)["mos"].tolist() == [2, 2]
    assert [part.training for part in network.modules()] == [True, True, False]


def test_a_recogniser_sets_its_own_window():
    wave, rate, text = piper()
    scorer = only(asr=answering(lambda clips: [str(len(clip)) for clip in clips], window_seconds=5))
    lengths = scorer.measure([np.resize(wave, 20 * rate)], [text], sampling_rate=rate)["hyp_raw"][0].split()
    assert len(lengths) >= 4
    assert max(map(int, lengths)) <= 5 * 16000


def test_a_model_that_writes_into_its_clips_does_not_change_what_the_others_hear():
    def erase(clips):
        for clip in clips:
            clip[::2] = 0
        return [""] * len(clips)

    assert measure(asr=answering(erase), encoder=Spectrum())["sim"].equals(measure(encoder=Spectrum())["sim"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": Spectrum}, "Spectrum is a class"),
        ({"asr": Spectrum()}, r"no method transcribe\(clips\).*whisper"),
        ({"mos": False}, "not a model's name"),
        ({"asr": SimpleNamespace(transcribe=list)}, "needs an `id`"),
        ({"asr": answering("", id="a|b")}, "needs an `id`"),
        ({"asr": answering("", window_seconds=0.5)}, "window_seconds"),
        ({"asr": answering(lambda clips: "hi")}, "each of 2 clips, not a str"),
        ({"asr": answering(lambda clips: ["hi"])}, "each of 2 clips, not 1"),
        ({"asr": answering({"text": "hi"})}, "a string for each clip, not a dict"),
        ({"encoder": answering(np.ones((5, 4)))}, r"one vector.*\(5, 4\)"),
        ({"encoder": answering(lambda clips: clips)}, "always as long"),
        ({"encoder": answering([0, 0])}, "not all zeros"),
        ({"encoder": answering([1, np.nan])}, "finite"),
        ({"mos": answering(87)}, "from 1 to 5, not 87"),
        ({"mos": answering("good")}, "numbers, not a str"),
    ],
)
def test_a_model_that_breaks_the_contract_is_an_error(options, message):
    with pytest.raises(msbench.ModelError, match=message):
        measure(**options)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "echo_plugin.py").write_text(
        "class Echo:\n"
        "    def __init__(self, request):\n"
        "        self.id = f'{request.checkpoint}-{request.language.code}-{request.device}'\n"
        "    def transcribe(self, clips):\n"
        "        return ['hello'] * len(clips)\n"
    )
    installed = tmp_path / "echo_plugin-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: echo-plugin\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(
        "[msbench.asr]\nEcho = echo_plugin:Echo\nctc = echo_plugin:Echo\nbroken = echo_plugin_gone:Echo\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_a_package_registers_a_model_by_name(plugin):
    assert measure(asr="echo")["wer"].tolist() == [0.5, 0]
    assert only(asr="echo:big", device="cpu").signature.asr == "echo:big-en-US-cpu"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"asr": "eco"}, "choose from: ctc.*whisper, broken, echo, or none"),
        ({"asr": "broken"}, "echo_plugin_gone:Echo, which fails to import"),
        ({"asr": "ctc"}, "ctc needs a checkpoint"),
        ({"encoder": "echo"}, "no encoder model called 'echo'"),
    ],
)
def test_registered_names_are_listed_and_cannot_replace_ours(plugin, options, message):
    with pytest.raises(msbench.ModelError, match=message):
        only(**options)
