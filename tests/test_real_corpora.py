"""From real corpora to scores, through the commands that a user would run."""

import json
import shutil
import subprocess
import wave
from functools import cache

import datasets
import pytest
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice
from sklearn.metrics import adjusted_rand_score

import msbench
from corpora import build_unrated as build
from material import DATA, WHISPER, librispeech, needs_data, needs_ffmpeg
from msbench.audio import Clip
from msbench.hearing.heard import Task
from msbench_builder import validate
from msbench_builder.clustering import CUTS, cluster

pytestmark = needs_data

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def speak(lang, text, file):
    if lang != "en":
        subprocess.run(["espeak-ng", "-v", lang, "-s", "150", "-w", file, "--stdin"], input=text.encode(), check=True)
        return
    with wave.open(str(file), "wb") as wav:
        piper().synthesize_wav(text, wav)


@cache
def piper():
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")))


@needs_ffmpeg
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs the espeak-ng program")
@pytest.mark.parametrize(
    ("corpus", "lang", "asr"),
    [
        ("common-voice-13", "en", WHISPER),
        ("librispeech", "en", WHISPER),
        ("common-voice-6.1", "es", WHISPER),
        ("common-voice-6.1", "nl", WHISPER),
        ("common-voice-6.1", "pt", WHISPER),
        ("common-voice-6.1", "ky", None),
    ],
)
def test_a_synthesiser_is_scored_on_a_new_pack(tmp_path, corpus, lang, asr):
    pack, outputs = tmp_path / "pack", tmp_path / "outputs"
    built = build(DATA / corpus, lang, pack, examples=4, asr=asr, encoder="ge2e")
    assert validate(pack, corpus=DATA / corpus) == []
    items = datasets.load_dataset(str(pack), lang, split="main", cache_dir=tmp_path / "cache")
    assert len(items[3]["prompt_audio"]["array"]) == round(items[3]["prompt_dur"] * 16000)
    outputs.mkdir()
    for item in map(json.loads, msbench.export(tmp_path / "export", pack).read_text(encoding="utf-8").splitlines()):
        speak(lang, item["text"], outputs / f"{item['utt']}.wav")
    summary = msbench.score(outputs, pack, asr=asr, encoder="ge2e", mos=None).summary
    assert (summary["n"], summary["n_speakers"], summary["n_failed"]) == (4, 4, 0)
    assert summary["sim"] < summary["sim_anchor"] == pytest.approx(built.rows["anchor_sim_ge2e"].mean(), abs=1e-6)
    if asr:
        errors = built.rows[["anchor_subs", "anchor_dels", "anchor_ins"]].to_numpy().sum()
        assert summary["anchor_wer"] == pytest.approx(errors / built.rows["anchor_n_ref_words"].sum())
    if lang == "en":
        assert summary["wer_corpus"] < 0.3


def test_clustering_recovers_librispeechs_speakers(scorer):
    speakers, paths = zip(*((speaker, path) for speaker, own in librispeech().items() for path, _ in own), strict=True)
    references, clips = scorer.references, [Clip(path) for path in paths]
    references.measure(Task(clip, embed=True) for clip in clips)
    embeddings = references.embeddings(clips)
    index = adjusted_rand_score(speakers, cluster(embeddings, ["unknown"] * len(clips), CUTS["ge2e"]))
    print(f"adjusted Rand index {index:.3f}")
    assert index > 0.9


def test_nepali_from_openslr(tmp_path):
    built = build(DATA / "openslr54-nepali", "ne-NP", tmp_path / "pack", examples=3, asr=None, encoder=None)
    assert (len(built.rows), built.build["espeak"]) == (3, "ne")
    assert validate(tmp_path / "pack") == []
