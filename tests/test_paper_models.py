"""The resamplers and models that the papers' protocols bring, each against its makers' own code."""

import io
import subprocess
import sys
from dataclasses import replace

import librosa
import numpy as np
import pytest
import soundfile
import torch
import transformers

import msbench
import random_checkpoints
from material import CTC, ENTRIES, PIPER, SAMPLE, WHISPER, needs_ffmpeg, person, piper, write_list
from msbench.audio import prepare
from msbench.audio.resamplers import RESAMPLERS
from msbench.protocols import NEPALI, Decoding

RATES = [8_000, 16_000, 22_050, 24_000, 44_100]
SPEECH = piper()[0][:30_011]
CLIPS = [prepare(*soundfile.read(person(index)), trim=False, peak=False) for index in range(2)]


@pytest.mark.parametrize("rate", RATES)
def test_resamplers_equal_the_libraries(rate):
    import torchaudio

    theirs = torchaudio.transforms.Resample(rate, 16_000)(torch.tensor(SPEECH)).numpy()
    np.testing.assert_allclose(RESAMPLERS["torchaudio"](SPEECH, rate), theirs, atol=2e-5)
    theirs = librosa.resample(SPEECH, orig_sr=rate, target_sr=16_000)
    np.testing.assert_array_equal(RESAMPLERS["librosa"](SPEECH, rate), theirs)


@needs_ffmpeg
@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
@pytest.mark.parametrize("rate", RATES)
def test_ffmpegs_resampler_equals_the_program(rate, subtype):
    soundfile.write(file := io.BytesIO(), SPEECH, rate, subtype, format="WAV")
    command = ["ffmpeg", "-i", "-", "-f", "s16le", "-ar", "16000", "-"]
    theirs = np.frombuffer(subprocess.run(command, input=file.getvalue(), capture_output=True).stdout, np.int16)
    ours = RESAMPLERS["ffmpeg"](soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0], rate)
    np.testing.assert_allclose(
        ours * 2**15, theirs, atol=3 if subtype == "PCM_16" else 1
    )  # FFmpeg 5 filters in 16 bits


def transcripts(asr, lang="en"):
    protocol = replace(NEPALI, text_rules="default", decoding=Decoding(max_tokens=12))
    scorer = msbench.Scorer(lang, protocol=protocol, asr=asr, encoder=None, mos=None)
    return list(scorer.measure(CLIPS, ["a", "b"], sampling_rate=16_000)["hyp_raw"])


def test_omnilingual_equals_transformers(tmp_path):
    folder = random_checkpoints.omnilingual(tmp_path)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    network = transformers.OmniASRForCTC.from_pretrained(folder)
    tokens = (network.generate(**processor(clip, sampling_rate=16_000, return_tensors="pt"))[0] for clip in CLIPS)
    theirs = [" ".join(processor.decode(own, skip_special_tokens=True).split()) for own in tokens]
    assert transcripts(f"omnilingual:{folder}", "ne") == theirs
    assert len(set(theirs)) == 2


def test_qwen3_asr_equals_transformers_with_the_language_forced(tmp_path):
    folder = random_checkpoints.qwen3_asr(tmp_path)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    network = transformers.Qwen3ASRForConditionalGeneration.from_pretrained(folder)

    def theirs(language):
        for inputs in (processor.apply_transcription_request(clip, language=language) for clip in CLIPS):
            tokens = network.generate(**inputs, max_new_tokens=12)[0, inputs["input_ids"].shape[1] :]
            yield processor.decode(tokens, skip_special_tokens=True).strip()

    english, chinese = (transcripts(f"qwen3-asr:{folder}", lang) for lang in ("en-GB", "zh"))
    assert (english, chinese) == (list(theirs("English")), list(theirs("Chinese")))
    assert english != chinese


def test_eres2net_has_an_answer_for_the_shortest_clip_and_refuses_other_weights(tmp_path):
    torch.save(random_checkpoints.eres2net(), tmp_path / "own")
    scorer = msbench.Scorer("en", protocol="cv3", asr=None, encoder=f"eres2net:{tmp_path / 'own'}", mos=None)
    rows = scorer.measure([CLIPS[0][20_000:21_601]], ["a"], [CLIPS[1]], sampling_rate=16_000)
    assert -1 < rows["sim"][0] < 1
    torch.save(random_checkpoints.utmos(), tmp_path / "other")
    with pytest.raises(msbench.ModelError, match="Cannot load eres2net"):
        msbench.Scorer("en", asr=None, encoder=f"eres2net:{tmp_path / 'other'}", mos=None)


@pytest.mark.parametrize(
    ("protocol", "lang", "kind", "package", "extra"),
    [
        ("seed-tts", "zh", "asr", "funasr", "paraformer"),
        ("f5-tts", "en", "asr", "faster_whisper", "faster-whisper"),
        ("cv3", "ko", "asr", "whisper", "openai-whisper"),
        ("cv3", "zh", "encoder", "modelscope", "eres2net"),
    ],
)
def test_a_protocol_without_its_model_refuses(monkeypatch, protocol, lang, kind, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(msbench.ModelError, match=f'{extra} extra. Run `pip install "'):
        msbench.Scorer(lang, protocol=protocol, **{"asr": None, "encoder": None, "mos": None, kind: "default"})


def test_a_language_that_a_protocol_or_its_model_lacks_is_refused():
    with pytest.raises(msbench.InputError, match="zipvoice protocol is for en alone"):
        msbench.Scorer("zh", protocol="zipvoice")
    with pytest.raises(msbench.ModelError, match="paraformer is for Mandarin"):
        msbench.Scorer("ja", asr="paraformer", encoder=None, mos=None)


def test_zipvoice_holds_transcripts_against_librispeechs_wording(tmp_path):
    entry = ENTRIES[4] | {"text": "As it was printed.", "transcript": ENTRIES[4]["text"].upper()}
    listed = write_list(tmp_path / "items.jsonl", [entry])
    options = {"audio_root": SAMPLE, "asr": CTC, "encoder": None, "mos": None, "progress": False}
    ours, theirs = (msbench.score(PIPER, listed, protocol=name, **options) for name in ("default", "zipvoice"))
    assert (theirs.rows["text"][0], theirs.rows["ref_norm"][0].split()[:2]) == (entry["text"], ["the", "primary"])
    assert theirs.summary["anchor_wer"] < 0.5 < ours.summary["anchor_wer"]
    ladder = msbench.attribute(ours, "zipvoice").set_index("step")
    assert ladder["error_rate_moved"]["reference text"] < -0.5


def test_attribution_ends_at_the_protocols_own_numbers(tmp_path):
    entries = [{name: entry[name] for name in ("utt", "text", "lang", "prompt_audio")} for entry in ENTRIES[:2]]
    listed = write_list(tmp_path / "items.jsonl", entries)
    audio = {"outputs": PIPER, "benchmark": listed, "audio_root": SAMPLE, "progress": False}
    models = {"asr": WHISPER, "encoder": "ge2e", "mos": None}
    ours, theirs = (msbench.score(protocol=name, **audio, **models) for name in ("default", "seed-tts"))
    for run, target, to in ((ours, theirs, "seed-tts"), (theirs, ours, "default")):
        ladder = msbench.attribute(run, to, **audio).set_index("step")
        expected = [target.summary[target.summary["headline"]], target.summary["sim"]]
        assert list(ladder[["error_rate", "sim"]].iloc[-1]) == pytest.approx(expected, abs=1e-6)
        assert ladder["change"]["resampling"]
