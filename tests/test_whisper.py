"""Drafts must never change a transcript. The oracle is transformers' own greedy decoding."""

import os
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import msbench
from material import ENTRIES, PIPER, SAMPLE_LIST, common_voice, needs_data, person, piper
from msbench.models.recognisers import whisper

CHECKPOINT = os.environ.get("MSBENCH_TEST_WHISPER", "openai/whisper-tiny")
STRIDE = 1 if "MSBENCH_TEST_WHISPER" in os.environ else 6  # all 383 clips take as long as the rest of the suite


def greedy(clips, checkpoint=CHECKPOINT, **options):
    processor = WhisperProcessor.from_pretrained(checkpoint)
    model = WhisperForConditionalGeneration.from_pretrained(checkpoint, dtype=torch.float32)
    transcripts = []
    for start in range(0, len(clips), 4):
        waves = [msbench.audio.prepare(*soundfile.read(path, dtype="float32")) for path in clips[start : start + 4]]
        features = processor(waves, sampling_rate=16000, return_tensors="pt").input_features
        tokens = model.generate(features, **{"max_new_tokens": 200} | options)
        transcripts += [text.strip() for text in processor.batch_decode(tokens, skip_special_tokens=True)]
    return transcripts


def ours(clips, texts, lang="en", checkpoint=CHECKPOINT):
    scorer = msbench.Scorer(lang, asr=f"whisper:{checkpoint}", encoder=None, mos=None, device="cpu")
    return scorer.measure(clips, texts)["hyp_raw"].tolist()


@pytest.fixture
def each_clip_encoded_once(monkeypatch):
    """It takes most of the time, and no draft reaches the encoder."""
    encode, encoded = whisper.encode, {}

    def once(encoder, features, clips, thin):
        if (key := tuple(clip.tobytes() for clip in clips)) not in encoded:
            encoded[key] = encode(encoder, features, clips, thin)
        return encoded[key]

    monkeypatch.setattr(whisper, "encode", once)


@needs_data
@pytest.mark.parametrize(
    ("folder", "lang"),
    [
        ("common-voice-13/en", "en"),
        ("common-voice-recent/en", "en"),
        ("common-voice-6.1/es", "es"),
        ("common-voice-6.1/nl", "nl"),
        ("common-voice-6.1/pt", "pt"),
        ("common-voice-6.1/zh-CN", "zh"),
    ],
)
@pytest.mark.usefixtures("each_clip_encoded_once")
def test_common_voice_with_the_right_text_and_a_wrong_one(folder, lang):
    clips, texts = zip(*common_voice(folder)[::STRIDE], strict=True)
    expected = greedy(clips, language=lang, task="transcribe")
    assert ours(clips * 2, texts + texts[1:] + texts[:1], lang) == expected * 2


def test_a_repetition_penalty_is_transformers(tmp_path):
    (wave, rate, text), looping = piper(), tmp_path / "looping.wav"
    soundfile.write(looping, np.tile(wave, 3), rate)
    clips, texts = [person(0), looping], [ENTRIES[0]["text"], f"{text} " * 3]
    protocol = replace(msbench.protocols.DEFAULT, decoding=msbench.protocols.Decoding(repetition_penalty=3))
    scorer = msbench.Scorer("en", protocol=protocol, asr=f"whisper:{CHECKPOINT}", encoder=None, mos=None, device="cpu")
    penalised = scorer.measure(clips, texts)["hyp_raw"].tolist()
    assert penalised == greedy(clips, language="en", task="transcribe", repetition_penalty=3.0) != ours(clips, texts)
    assert "|decoding=repetition_penalty:3|" in str(scorer.signature)


@pytest.mark.usefixtures("each_clip_encoded_once")
def test_no_draft_changes_the_transcript():
    text = ENTRIES[0]["text"]
    drafts = [
        text,
        "",
        text.upper(),
        text[:12],
        f"{text} " * 80,
        "<|endoftext|><|es|> hola",
        "完全不同",
        ENTRIES[1]["text"],
    ]
    assert ours([person()] * len(drafts), drafts) == greedy([person()], language="en") * len(drafts)


def test_a_right_draft_takes_one_decoder_pass():
    scorer = msbench.Scorer("en", asr="whisper:openai/whisper-tiny", encoder=None, mos=None)
    wave, rate, _ = piper()
    passes = []

    def count(module, inputs, output):
        if getattr(module, "out_features", 0) > 50_000:  # the vocabulary head
            passes.append(1)

    with torch.nn.modules.module.register_module_forward_hook(count):
        (heard,) = scorer.measure([wave], [""], sampling_rate=rate)["hyp_raw"]
        assert len(passes) > len(heard.split())
        passes.clear()
        scorer.measure([wave], [heard], sampling_rate=rate)
    assert len(passes) == 1


@pytest.fixture(scope="module")
def english_only(tmp_path_factory):
    """Random weights in the shape of an English-only checkpoint with large-v3's 128 mel bands. It never stops."""
    folder = tmp_path_factory.mktemp("whisper")
    real = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    config = real.config
    sizes = {"d_model": 48, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64}
    config.update(sizes | {"vocab_size": 51864, "num_mel_bins": 128, "init_std": 0.3, "forced_decoder_ids": None})
    torch.manual_seed(0)
    model = WhisperForConditionalGeneration(config)
    model.generation_config = real.generation_config
    settings = model.generation_config
    settings.is_multilingual, settings.forced_decoder_ids = False, None
    settings.suppress_tokens = list(range(50257, 51864))
    del settings.lang_to_id, settings.task_to_id
    model.save_pretrained(folder)
    WhisperProcessor.from_pretrained("openai/whisper-tiny", feature_size=128).save_pretrained(folder)
    return folder


def test_a_local_english_only_checkpoint_stops_at_200_tokens(english_only):
    clips = [person(0), person(1)]
    expected = greedy(clips, english_only)
    assert expected != greedy(clips, english_only, max_new_tokens=199)
    assert ours(clips, [expected[0], "something else"], checkpoint=english_only) == expected


def test_an_english_only_checkpoint_refuses_other_languages(english_only):
    with pytest.raises(msbench.ModelError, match="does not know es-ES"):
        msbench.Scorer("es", asr=f"whisper:{english_only}", encoder=None, mos=None)


def test_a_clip_that_fills_the_window():
    """There the padding that is skipped shrinks to nothing, and the fast path has nothing to thin."""
    wave = np.concatenate([msbench.audio.prepare(*piper(index)[:2]) for index in range(12)])
    protocol = replace(msbench.protocols.DEFAULT, trim=False, decoding=msbench.protocols.Decoding(max_tokens=30))
    clips = [wave[:480_000], wave[:479_000]]
    processor = WhisperProcessor.from_pretrained(CHECKPOINT)
    features = processor(
        [msbench.audio.prepare(c, 16000, trim=False) for c in clips], sampling_rate=16000, return_tensors="pt"
    )
    tokens = WhisperForConditionalGeneration.from_pretrained(CHECKPOINT).generate(
        features.input_features, language="en", max_new_tokens=30
    )
    expected = [text.strip() for text in processor.batch_decode(tokens, skip_special_tokens=True)]
    for fast in (False, True):
        scorer = msbench.Scorer("en", protocol=protocol, asr=f"whisper:{CHECKPOINT}", encoder=None, mos=None, fast=fast)
        assert scorer.measure(clips, ["", ""], sampling_rate=16000)["hyp_raw"].tolist() == expected


@pytest.fixture(scope="module")
def fast():
    return msbench.Scorer("en", asr=f"whisper:{CHECKPOINT}", encoder=None, mos=None, fast=True)


def test_no_draft_changes_a_fast_transcript(fast):
    drafts = [ENTRIES[0]["text"], "", ENTRIES[1]["text"]]
    assert fast.measure([person()] * 3, drafts)["hyp_raw"].nunique() == 1


def test_the_fast_path_finds_the_same_faults(fast, scorer):
    (wave, rate, text), other = piper(), piper(1)[0]
    clips = [wave, np.tile(wave, 2), wave[: len(wave) // 2], other, wave]
    texts = [text] * 4 + [" ".join(["elephant", *text.split()[1:]])]
    found, expected = (each.measure(clips, texts, sampling_rate=rate)["wer"] for each in (fast, scorer))
    assert found.tolist() == expected.tolist()
    assert (found > 0).tolist() == [False, True, True, True, True]


def test_a_fast_run_says_so_and_measures_its_own_anchors(pack):
    options = {"asr": "whisper:openai/whisper-tiny", "encoder": None, "mos": None, "limit": 3, "cache": False}
    encoded = []

    def count(module, inputs, output):
        if isinstance(module, torch.nn.Conv1d) and module.stride == (2,):
            encoded.append(len(output))

    for fast, clips in [(False, 3), (True, 6)]:
        evaluator = msbench.Evaluator(pack, "en-US", fast=fast, **options)
        with torch.nn.modules.module.register_module_forward_hook(count):
            evaluator.add_files({item.utt: item.prompt_audio for item in evaluator.items})
            summary = evaluator.compute().summary
        assert sum(encoded) == clips
        assert ("|decoding=fast:true|" in summary["signature"]) == fast
        encoded.clear()


def test_fast_without_whisper_is_noted_and_not_signed():
    run = msbench.score(PIPER, SAMPLE_LIST, asr=None, encoder="ge2e", mos=None, fast=True, limit=2)
    assert "fast" not in run.summary["signature"]
    assert "--fast changed nothing: only Whisper has a fast path." in run.summary["notes"]


def test_a_loop_that_spelling_forces_is_not_charged_to_the_clip(english_only):
    """The random model never stops, and so writes more words than anyone could say."""
    penalty = {"repetition_penalty": 1.5}

    def heard(**decoding):
        protocol = replace(msbench.protocols.DEFAULT, decoding=msbench.protocols.Decoding(max_tokens=100, **decoding))
        scorer = msbench.Scorer("en", protocol=protocol, asr=f"whisper:{english_only}", encoder=None, mos=None)
        return scorer.measure([person()], [""])["hyp_raw"][0]

    assert heard(spelt=True) == heard(spelt=True, **penalty)
    assert heard() != heard(**penalty)
