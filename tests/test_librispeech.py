"""The scale means what it says, on real recordings of 27 people."""

import random

import pytest
import soundfile
import soxr

import msbench
from material import WHISPER, librispeech, needs_data, write_list

pytestmark = needs_data


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    """Two items for each speaker, who also gives their prompt and second clip.

    The roles are drawn at random: neighbouring clips of a book sound more alike than distant ones.
    """
    rng = random.Random(0)
    shuffled = {speaker: rng.sample(clips, len(clips)) for speaker, clips in librispeech().items()}
    entries = [
        {
            "utt": path.stem,
            "text": text,
            "lang": "en",
            "speaker_id": speaker,
            "prompt_audio": clips[0][0],
            "sim_ref_audio": clips[1][0],
            "gt_audio": path,
            "gt_speaker_id": speaker,
        }
        for speaker, clips in shuffled.items()
        for path, text in clips[2:4]
    ]
    return write_list(tmp_path_factory.mktemp("librispeech") / "items.jsonl", entries), entries


def score(folder, benchmark, recordings):
    path, entries = benchmark
    for entry, recording in zip(entries, recordings, strict=True):
        if recording:
            samples = soxr.resample(soundfile.read(recording["gt_audio"])[0], 16000, 24000)
            soundfile.write(folder / f"{entry['utt']}.wav", samples.clip(-1, 1), 24000)
    return msbench.score(folder, benchmark=path, asr=WHISPER, encoder="ge2e", mos=None, fast=True).summary


def test_real_recordings_score_at_the_anchor(tmp_path, benchmark):
    summary = score(tmp_path, benchmark, benchmark[1])
    assert (summary["n"], summary["n_speakers"], summary["n_failed"]) == (54, 27, 0)
    assert 0.02 < summary["anchor_wer"] < 0.2
    assert summary["wer_corpus"] == pytest.approx(summary["anchor_wer"], abs=0.01)
    assert summary["wer_gap_lo"] <= 0 <= summary["wer_gap_hi"]
    assert summary["sim_norm"] == pytest.approx(1, abs=0.1)
    assert summary["sim_norm_lo"] < 1 < summary["sim_norm_hi"]
    assert summary["sim_gt"] > 0.99


def test_strangers_score_at_the_floor(tmp_path, benchmark):
    rng, entries = random.Random(0), benchmark[1]
    strangers = [rng.choice([other for other in entries if other["speaker_id"] != e["speaker_id"]]) for e in entries]
    summary = score(tmp_path, benchmark, strangers)
    assert summary["sim_norm"] == pytest.approx(0, abs=0.15)
    assert summary["sim_norm_lo"] < 0 < summary["sim_norm_hi"]


def test_missing_outputs_count_against_the_system(tmp_path, benchmark):
    summary = score(tmp_path, benchmark, [entry if index % 2 else None for index, entry in enumerate(benchmark[1])])
    assert summary["n_failed"] == 27
    assert summary["wer_corpus"] == pytest.approx(0.5, abs=0.1)
    assert "27 missing" in summary["notes"][0]
