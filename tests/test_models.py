"""Each model against its makers' own code, and what happens when one cannot be had."""

import json
import sys
import types

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
import transformers

import msbench
from material import CTC, ENTRIES, person
from msbench.audio import prepare


def only(lang="en", **model):
    return msbench.Scorer(lang, **{"asr": None, "encoder": None, "mos": None} | model)


def prepared(path, **options):
    return prepare(*soundfile.read(path, dtype="float32"), **options)


def test_ctc_equals_the_transformers_pipeline():
    clips = [person(index) for index in range(4)]
    pipeline = transformers.pipeline("automatic-speech-recognition", CTC.removeprefix("ctc:"), device="cpu")
    rows = only(asr=CTC).measure(clips, [entry["text"] for entry in ENTRIES[:4]])
    assert rows["hyp_raw"].tolist() == [" ".join(pipeline(prepared(clip))["text"].split()) for clip in clips]
    assert "ll" in " ".join(rows["hyp_norm"])


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Environment variable TORCH")
def test_ge2e_equals_resemblyzer(monkeypatch):
    monkeypatch.setitem(sys.modules, "webrtcvad", types.ModuleType("webrtcvad"))  # unused here, and cannot be imported
    import resemblyzer

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # the only way in which it can read its own file
    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def embed(wave):
        return encoder.embed_utterance(resemblyzer.normalize_volume(prepare(wave, 16000), -30))

    speech = prepared(person(1))
    clips = [speech[:1800], speech[:25_000], speech[:31_500], speech[:31_600], speech, np.tile(speech, 12)]
    prompt = prepared(person(1, "prompt_audio"))
    rows = only(encoder="ge2e").measure(clips, [""] * len(clips), [prompt] * len(clips), sampling_rate=16000)
    np.testing.assert_allclose(rows["sim"], [embed(clip) @ embed(prompt) for clip in clips], atol=1e-5)


def test_dnsmos_equals_speechmos_on_the_untrimmed_clip():
    from speechmos import dnsmos

    speech = prepared(person(1), trim=False)
    noisy = prepare(speech + np.random.default_rng(0).normal(0, 0.1, len(speech)), 16000, trim=False)
    clips = [speech, noisy, speech[16_000:19_200], np.resize(speech, 16000 * 4), np.resize(speech, 200_123)]
    rows = only(mos="dnsmos").measure(clips, [""] * len(clips), sampling_rate=16000)
    expected = [dnsmos.run(prepare(clip, 16000, trim=False), 16000)["ovrl_mos"] for clip in clips]
    np.testing.assert_allclose(rows["mos"], np.clip(expected, 1, 5), atol=1e-4)
    assert rows["mos"][1] < rows["mos"][0] - 0.5


def tiny_wav2vec2(folder, vocabulary, model_class=transformers.Wav2Vec2ForCTC, lang=None, **config):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    model = model_class(transformers.Wav2Vec2Config(vocab_size=6, conv_dim=[8] * 7, **sizes, **config))
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", target_lang=lang).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return model


def vocabulary_of(letters):
    return {token: index for index, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *letters])}


def test_a_ctc_model_with_adapters_uses_the_languages_own(tmp_path):
    vocabularies = {"eng": vocabulary_of("e"), "npi": vocabulary_of("कख")}
    model = tiny_wav2vec2(tmp_path, vocabularies, lang="eng", adapter_attn_dim=4, do_stable_layer_norm=True)
    adapter = {name: tensor.clone() for name, tensor in model.state_dict().items() if "adapter" in name}
    head = {"lm_head.weight": torch.zeros(7, 16), "lm_head.bias": torch.eye(7)[6]}
    safetensors.torch.save_file(adapter | head, tmp_path / "adapter.npi.safetensors")
    assert only("ne", asr=f"ctc:{tmp_path}").measure([person()], ["ख"])["hyp_raw"][0] == "ख"
    with pytest.raises(msbench.ModelError, match="no adapter for de"):
        only("de", asr=f"ctc:{tmp_path}")


def test_a_checkpoint_without_a_trained_head_is_refused(tmp_path):
    tiny_wav2vec2(tmp_path, vocabulary_of("e"), transformers.Wav2Vec2Model)
    with pytest.raises(msbench.ModelError, match="no weights for lm_head"):
        only(asr=f"ctc:{tmp_path}")


def test_a_local_checkpoint_is_named_by_its_content(tmp_path):
    model = tiny_wav2vec2(tmp_path, vocabulary_of("e"))
    before = str(only(asr=f"ctc:{tmp_path}").signature)
    model.lm_head.bias.data += 1
    model.save_pretrained(tmp_path)
    assert str(only(asr=f"ctc:{tmp_path}").signature) != before
    assert str(tmp_path.parent) not in before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"asr": "wisper"}, "no asr model called 'wisper'.*faster-whisper, gigaam.* whisper, or none"),
        ({"asr": "ctc"}, "needs a checkpoint"),
        ({"asr": "whisper:facebook/wav2vec2-base-960h"}, "wav2vec2 model, not Whisper"),
        ({"asr": "ctc:openai/whisper-tiny"}, "no CTC head"),
        ({"asr": "whisper:/no/such/folder"}, "is not a folder, and cannot be downloaded"),
        ({"asr": "whisper:openai/whisper-tiny", "lang": "ky"}, "does not know ky"),
        ({"asr": "whisper:openai/whisper-tiny", "lang": "yue"}, "does not know yue"),
        ({"encoder": "ge2e:/no/such.pt"}, "no weights file"),
        ({"encoder": f"ge2e:{__file__}"}, "Cannot load GE2E"),
        ({"mos": f"dnsmos:{__file__}"}, "Cannot load DNSMOS"),
        ({"encoder": "ge2e", "device": "tpu"}, "'tpu' is not available"),
        ({"encoder": "ge2e", "protocol": "other"}, "Unknown protocol"),
        ({}, "Nothing to measure"),
    ],
)
def test_a_model_that_cannot_be_had_is_an_error(options, message):
    with pytest.raises(msbench.MsbenchError, match=message):
        only(**options)


@pytest.mark.parametrize(
    ("package", "options"),
    [("resemblyzer", {"encoder": "ge2e"}), ("speechmos", {"mos": "dnsmos"}), ("onnx", {"mos": "dnsmos"})],
)
def test_a_missing_extra_is_named_before_any_weights_load(monkeypatch, package, options):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delattr(transformers.PreTrainedModel, "from_pretrained")
    with pytest.raises(
        msbench.ModelError, match=rf'(?i){next(iter(options.values()))} extra.*pip install.* "{package}>'
    ):
        only(asr="whisper:openai/whisper-tiny", **options)


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr("msbench.models.mos.dnsmos.Dnsmos.load", lambda self: None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert only(mos="dnsmos").listener.mos.device == expected
