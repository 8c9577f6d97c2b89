"""ecapa, wavlm_sv, mms and gigaam on random weights, and what holds for every model."""

import json
import os
import pickle
import re
import shutil
import sys

import huggingface_hub
import numpy as np
import pytest
import soundfile
import torch
import transformers

import msbench
import random_checkpoints
from material import CTC, WHISPER, person, piper
from msbench.audio import prepare
from msbench.languages import get_language
from msbench.models import Choice, own_recogniser

CLIPS, PROMPTS = [person(index) for index in range(3)], [person(0, "prompt_audio")] * 3
ALPHABETS = {"eng": "abc", "npi": "aकखZगघ", "kir": "абвг"}
ADAPTERS = {
    "ne": "npi",
    "nep": "npi",
    "ky": "kir",
    "en-GB": "eng",
    "pt-BR": "por",
    "ar": "ara",
    "sw": "swh",
    "ms": "zlm",
    "no": "nob",
    "fil": "tgl",
    "zh": "cmn-script_simplified",
    "zh-TW": "cmn-script_simplified",
    "yue": "yue-script_traditional",
    "sr": "srp-script_cyrillic",
    "sr-Latn": "srp-script_latin",
    "az": "azj-script_latin",
    "az-Cyrl": "azj-script_cyrillic",
    "ur": "urd-script_arabic",
    "rm-x-sursilv": "roh-dialect_sursilv",
    "rm-x-vallader": "roh-dialect_vallader",
}


def only(lang="en", **model):
    return msbench.Scorer(lang, **{"asr": None, "encoder": None, "mos": None, "device": "cpu"} | model)


def prepared(path):
    return prepare(*soundfile.read(path, dtype="float32"))


def transcripts(scorer):
    return scorer.measure(CLIPS, ["x"] * 3)["hyp_raw"].tolist()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    new = tmp_path_factory.mktemp
    defaults = new("defaults")
    torch.save(random_checkpoints.wavlm_ft(), defaults / "wavlm_large_finetune.pth")
    torch.save(random_checkpoints.utmos(), defaults / "utmos22_strong_step7459_v1.pt")
    torch.save(random_checkpoints.eres2net(), defaults / "pretrained_eres2net.ckpt")
    return {
        "eres2net": defaults,
        "ecapa": random_checkpoints.ecapa(new("ecapa")),
        "wavlm_sv": random_checkpoints.wavlm_sv(new("wavlm_sv")),
        "mms": random_checkpoints.mms(new("mms"), ALPHABETS),
        "gigaam": random_checkpoints.gigaam(new("gigaam")),
        "wavlm_ft": defaults,
        "utmos": defaults,
    }


def test_ecapa_equals_speechbrains_encoder_classifier(folders):
    rows = only(encoder=f"ecapa:{folders['ecapa']}").measure(CLIPS, [""] * 3, PROMPTS)
    # From EncoderClassifier.from_hparams, with the VoxCeleb recipe's settings and these weights.
    assert rows["sim"].tolist() == pytest.approx([0.9936940, 0.9928831, 0.9947745], abs=2e-6)


def test_gigaam_equals_its_makers_code(folders):
    # From the gigaam package's GigaAMASR.transcribe, with these weights.
    assert transcripts(only("ky", asr=f"gigaam:{folders['gigaam']}")) == ["үүаүүаү ваүү", "үгүаү", "аүаүүаүаүаү"]


@pytest.mark.filterwarnings("ignore:Support for mismatched key_padding_mask")
def test_wavlm_sv_equals_transformers(folders):
    features = transformers.AutoFeatureExtractor.from_pretrained(folders["wavlm_sv"])
    network = transformers.WavLMForXVector.from_pretrained(folders["wavlm_sv"])

    def embed(path):
        return network(**features(prepared(path), sampling_rate=16000, return_tensors="pt")).embeddings.detach()

    rows = only(encoder=f"wavlm_sv:{folders['wavlm_sv']}").measure(CLIPS, [""] * 3, PROMPTS)
    expected = [float(torch.cosine_similarity(embed(clip), embed(PROMPTS[0]))) for clip in CLIPS]
    assert rows["sim"].tolist() == pytest.approx(expected, abs=1e-6)


def test_wavlm_sv_has_an_answer_on_both_sides_of_its_shortest_input(folders):
    noise = np.random.default_rng(0).normal(0, 0.1, 5201)
    clips = [noise[:length] for length in (4000, 4880, 5199, 5200, 5201)]
    scorer = only(encoder=f"wavlm_sv:{folders['wavlm_sv']}")
    assert np.isfinite(scorer.measure(clips, [""] * 5, PROMPTS[:1] * 5, sampling_rate=16000)["sim"]).all()


@pytest.mark.parametrize(("lang", "adapter", "masked"), [("ky", "kir", []), ("en", "eng", []), ("ne", "npi", [5, 8])])
def test_mms_equals_transformers_with_the_languages_adapter(folders, lang, adapter, masked):
    processor = transformers.AutoProcessor.from_pretrained(folders["mms"])
    network = transformers.Wav2Vec2ForCTC.from_pretrained(folders["mms"])
    processor.tokenizer.set_target_lang(adapter)
    network.load_adapter(adapter)

    def transcribe(path):
        logits = network(**processor(prepared(path), sampling_rate=16000, return_tensors="pt")).logits[0].detach()
        logits[:, masked] = -torch.inf
        return " ".join(re.sub("<.*?>", "", processor.decode(logits.argmax(dim=1))).split())

    heard = transcripts(only(lang, asr=f"mms:{folders['mms']}"))
    assert heard == [transcribe(clip) for clip in CLIPS]
    assert set("".join(heard)) & set(ALPHABETS[adapter])


def test_latin_is_masked_for_nepali_by_mms_alone(folders):
    masked, free = (only("ne", asr=f"{name}:{folders['mms']}") for name in ("mms", "ctc"))
    assert re.search("[aZ]", "".join(transcripts(free)))
    assert not re.search("[aZ]", "".join(transcripts(masked)))
    assert masked.signature.asr != free.signature.asr


def test_a_language_code_finds_its_adapter(tmp_path):
    random_checkpoints.mms(tmp_path, dict.fromkeys([*ADAPTERS.values(), "urd-script_latin", "nno", "azb"], "a"))
    choice = Choice.parse("asr", f"mms:{tmp_path}")
    assert {lang: choice.create(get_language(lang), "cpu").adapter for lang in ADAPTERS} == ADAPTERS
    for lang, message in [
        ("de", "no adapter for de"),
        ("rm", "roh-dialect_sursilv, roh-dialect_vallader, and rm picks none out"),
        ("ur-Deva", "Name the script"),
    ]:
        with pytest.raises(msbench.ModelError, match=message):
            choice.create(get_language(lang), "cpu")


def test_an_mms_model_tuned_to_one_language_runs_as_ctc(folders, tmp_path):
    shutil.copytree(folders["mms"], tmp_path, dirs_exist_ok=True)
    (tmp_path / "vocab.json").write_text(json.dumps(json.loads((tmp_path / "vocab.json").read_text())["eng"]))
    (tmp_path / "tokenizer_config.json").unlink()
    assert set("".join(transcripts(only(asr=f"ctc:{tmp_path}")))) & set("abc")


def test_each_language_has_its_own_recogniser():
    expected = {"en": "whisper", "pt-BR": "whisper", "jv": "whisper", "ky": "gigaam", "ne": "mms", "ug": "mms"}
    assert {lang: own_recogniser(get_language(lang)) for lang in expected} == expected


@pytest.mark.parametrize(
    ("kind", "name", "repository", "commit", "pinned"),
    [
        ("encoder", "ecapa", "speechbrain/spkrec-ecapa-voxceleb", "0f99f2d0ebe89ac095bcc5903c4dd8f72b367286", True),
        ("asr", "gigaam", "ai-sage/GigaAM-Multilingual", "2f8a57144e6ec3adfd32fe0484d9ea9913305bc8", True),
        ("encoder", "wavlm_sv", "microsoft/wavlm-base-plus-sv", "a" * 40, False),
        ("asr", "mms", "facebook/mms-1b-all", "b" * 40, False),
    ],
)
def test_a_bare_name_loads_from_the_hub(folders, tmp_path, monkeypatch, kind, name, repository, commit, pinned):
    cached = tmp_path / f"models--{repository.replace('/', '--')}"
    shutil.copytree(folders[name], cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("c" * 40 if pinned else commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    from_hub, local = only("ky", **{kind: name}), only("ky", **{kind: f"{name}:{folders[name]}"})
    assert from_hub.measure(CLIPS, ["x"] * 3, PROMPTS).equals(local.measure(CLIPS, ["x"] * 3, PROMPTS))
    expected = local.signature.encoder if name == "ecapa" else f"{name}:{repository}@{commit[:10]}"
    assert getattr(from_hub.signature, kind) == expected


def test_code_in_a_checkpoint_is_never_run(folders, tmp_path):
    ran = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(ran),)

    for kind, name, weights in [
        ("encoder", "ecapa", "embedding_model.ckpt"),
        ("encoder", "wavlm_sv", "pytorch_model.bin"),
        ("asr", "gigaam", "pytorch_model.bin"),
    ]:
        folder = shutil.copytree(folders[name], tmp_path / name)
        (folder / "hyperparams.yaml").write_text(f"made: !apply:os.mkdir [{ran}]\n")
        for module in ("custom.py", "modeling_gigaam.py"):
            (folder / module).write_text(f"import os\nos.mkdir({str(ran)!r})\n")
        only("ky", **{kind: f"{name}:{folder}"})
        (folder / weights).write_bytes(pickle.dumps(Payload(), protocol=2))
        with pytest.raises(msbench.ModelError, match="Cannot load"):
            only("ky", **{kind: f"{name}:{folder}"})
    assert not ran.exists()


@pytest.mark.parametrize(
    ("kind", "spec", "message"),
    [
        ("asr", "gigaam", "GigaAM does not know de.*mms"),
        ("asr", "gigaam:{mms}", "config.json of a GigaAM recogniser"),
        ("asr", "mms:facebook/wav2vec2-base-960h", "no language adapters.*ctc:facebook"),
        ("encoder", "ecapa:{mms}", "no weights file at .*embedding_model.ckpt"),
        ("encoder", "ecapa:{gigaam}/pytorch_model.bin", "Cannot load ECAPA-TDNN"),
        ("encoder", "ecapa:/no/such/folder", "is not a folder, and cannot be downloaded"),
        ("encoder", "wavlm_sv:{mms}", "no weights for .*not trained for this task"),
        ("encoder", "wavlm_sv:openai/whisper-tiny", "whisper model, not an x-vector"),
    ],
)
def test_the_wrong_checkpoint_is_an_error(folders, kind, spec, message):
    with pytest.raises(msbench.ModelError, match=message):
        only("de", **{kind: spec.format(**folders)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"model_class": "ctc"', '"model_class": "rnnt"', "another kind of GigaAM"),
        ('"rotary"', '"rel_pos"', "another kind of GigaAM"),
        ('"n_layers": 2', '"n_layers": 3', "Cannot load GigaAM.*layers.2"),
        ('"vocabulary": [', '"vocabulary": ["z", ', "does not fit the vocabulary"),
    ],
)
def test_gigaam_refuses_what_it_would_run_wrongly(tmp_path, old, new, message):
    config = random_checkpoints.gigaam(tmp_path) / "config.json"
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(msbench.ModelError, match=message):
        only("ky", asr=f"gigaam:{tmp_path}")


def test_ecapa_says_why_speechbrain_does_not_import(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "speechbrain", None)
    with pytest.raises(msbench.ModelError, match=r'ecapa extra.*pip install "speechbrain>'):
        only(encoder="ecapa")
    del sys.modules["speechbrain"]
    (tmp_path / "speechbrain.py").write_text("raise OSError('libcudart.so: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(msbench.ModelError, match=r"libcudart.*torchaudio that was built for your torch"):
        only(encoder="ecapa")


def test_ecapa_leaves_the_process_as_it_was(folders, python):
    script = f"""
import os, sys, torch
from msbench.languages import get_language
from msbench.models import Choice
Choice.parse("encoder", {f"ecapa:{folders['ecapa']}"!r}).create(get_language("en"), "cpu").load()
assert torch.utils.data.dataloader._BaseDataLoaderIter._reset.__module__.startswith("torch")
files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
print(torch.get_float32_matmul_precision(), "SB_DISABLE_QUIRKS" in os.environ)
"""
    result = python("-c", script)
    assert result.stdout.split() == ["highest", "False"], result.stderr


@pytest.mark.parametrize(
    ("kind", "spec", "column"),
    [
        ("asr", WHISPER, "hyp_raw"),
        ("asr", CTC, "hyp_raw"),
        ("asr", "mms:{mms}", "hyp_raw"),
        ("asr", "gigaam:{gigaam}", "hyp_raw"),
        ("encoder", "wavlm_ft:{wavlm_ft}", "sim"),
        ("encoder", "wavlm_sv:{wavlm_sv}", "sim"),
        ("encoder", "ecapa:{ecapa}", "sim"),
        ("encoder", "eres2net:{eres2net}", "sim"),
        ("encoder", "ge2e", "sim"),
        ("mos", "utmos:{utmos}", "mos"),
        ("mos", "dnsmos", "mos"),
    ],
)
def test_short_and_long_clips_score_the_same_alone_or_together(folders, kind, spec, column):
    wave, rate, text = piper()
    # The long clip goes through once: it is there to be scored, and to be what the others would be padded to.
    longest = 32 if kind == "asr" or spec == "dnsmos" else 60  # these hear one window at a time
    clips = [wave[rate : rate * 111 // 100], wave[: 2 * rate], wave, np.resize(wave, longest * rate)]
    scorer = only(**{kind: spec.format(**folders)})

    def measure(some):
        return scorer.measure(some, [text] * len(some), PROMPTS[:1] * len(some), sampling_rate=rate)

    together, alone = measure(clips), [measure([clip])[column][0] for clip in clips[:3]]
    assert not together["failed"].any()
    if kind == "asr":
        assert together[column].tolist()[:3] == alone
        assert len(together[column][3]) > 3 * len(together[column][2]) > 0
    else:
        assert together[column].tolist()[:3] == pytest.approx(alone, abs=1e-6)
        assert np.isfinite(together[column]).all()
