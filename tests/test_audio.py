"""Audio preparation, and clips at the edges of what can be scored."""

import numpy as np
import pytest
import soundfile
import soxr
import torch

import msbench
from awkward import RATE, TEXT, WAVE, encoded
from material import librispeech, needs_data, person
from msbench.audio import Clip, clips, prepare


def tone(hertz, rate, seconds=2):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)


@pytest.mark.parametrize("index", range(6))
def test_cuts_are_sileros_with_50_ms_to_spare(index):
    samples, rate = soundfile.read(person(index), dtype="float32")
    prepared = prepare(samples, rate)
    import silero_vad  # after ours, which undoes what this import does to the thread count

    resampled = soxr.resample(samples, rate, 16000, "HQ")
    spans = silero_vad.get_speech_timestamps(torch.from_numpy(resampled), silero_vad.load_silero_vad(onnx=True))
    expected = resampled[max(0, spans[0]["start"] - 800) : spans[-1]["end"] + 800]
    assert prepared.dtype == np.float32
    assert len(prepared) < len(resampled)
    np.testing.assert_allclose(prepared, expected * 10 ** (-1 / 20) / np.abs(expected).max(), atol=1e-6)


def test_a_tone_above_8_khz_does_not_alias():
    assert np.abs(prepare(tone(15_000, 44_100), 44_100)[2000:-2000]).max() < 1e-4
    faded = tone(15_000, 44_100) * np.hanning(88_200)
    assert np.abs(prepare(faded, 44_100)).max() < 1e-4


def test_trimming_and_levelling_can_be_left_out():
    np.testing.assert_array_equal(prepare(WAVE, 16000, trim=False, peak=False), WAVE)
    assert np.abs(prepare(WAVE / 10, RATE, trim=False)).max() == pytest.approx(0.891, abs=1e-3)
    assert np.abs(prepare(WAVE / 10, RATE, peak=False)).max() < 0.1


@pytest.mark.parametrize(
    "variant",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.tolist(),
        lambda x: (x * 32768).astype(np.int16),
        lambda x: (x.astype(np.float64) * 2**31).astype(np.int32),
        lambda x: (x * 128 + 128.5).astype(np.uint8),
        lambda x: np.stack([1.5 * x, 0.5 * x]),
        lambda x: np.stack([1.5 * x, 0.5 * x], axis=1),
        lambda x: torch.tensor(x)[None, None],
        lambda x: torch.tensor(x).bfloat16(),
        lambda x: torch.tensor(x, requires_grad=True) * 1,
    ],
)
def test_arrays_and_tensors_of_any_type_and_shape(variant):
    np.testing.assert_allclose(prepare(variant(WAVE), 16000, trim=False, peak=False), WAVE, atol=0.005)


def test_a_batch_or_a_missing_rate_is_refused(scorer):
    with pytest.raises(msbench.InputError, match="not one clip"):
        prepare(np.zeros((32, 16000)), 16000)
    with pytest.raises(msbench.InputError, match="sampling_rate"):
        scorer.measure([WAVE], [TEXT])


def test_samples_fail_as_files_do(scorer):
    given = {"missing": None, "not_finite": np.append(WAVE, np.inf), "silent": np.zeros(RATE), "too_short": np.zeros(0)}
    rows = scorer.measure(list(given.values()), [TEXT] * len(given), sampling_rate=RATE)
    assert rows["flags"].tolist() == [[reason] for reason in given]


def test_a_file_is_read_in_blocks_and_a_large_one_is_judged_by_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_BLOCK_SAMPLES", 1000)
    for length in (5000, 5001):
        stereo = np.stack([WAVE[:length]] * 2, axis=1)
        np.testing.assert_array_equal(Clip(data=encoded(stereo, subtype="FLOAT")).array, WAVE[:length])
    with (tmp_path / "hours.wav").open("wb") as file:
        file.write(encoded(WAVE)[:40] + b"\xff" * 4)
        file.truncate(2**29)
    kept = Clip(tmp_path / "hours.wav").snapshot()
    assert kept.data is None
    with pytest.raises(msbench.InputError, match=r"hours\.wav lasts over 30 minutes"):
        kept.read()


def test_a_clip_without_speech_stays_whole_and_is_flagged(scorer):
    (row,) = scorer.measure([tone(440, 16000)], [TEXT], sampling_rate=16000).itertuples()
    assert (row.failed, row.flags, row.duration, row.trimmed_s) == (False, ["no_speech"], 2, 0)


def test_a_minute_of_silence_inside_a_clip_adds_no_words(scorer):
    gapped = np.concatenate([WAVE, np.zeros(70 * RATE, dtype=np.float32), WAVE])
    rows = scorer.measure([WAVE, gapped], [TEXT, f"{TEXT} {TEXT}"], sampling_rate=RATE)
    assert rows["hyp_norm"][1] == f"{rows['hyp_norm'][0]} {rows['hyp_norm'][0]}"


@needs_data
def test_a_long_recording_of_people(scorer):
    pairs = [pair for own in list(librispeech().values())[-3:] for pair in own]
    count = np.searchsorted(np.cumsum([soundfile.info(path).duration for path, _ in pairs]), 45) + 1
    paths, texts = zip(*pairs[:count], strict=True)
    joined = np.concatenate([soundfile.read(path)[0] for path in paths])
    (whole,) = scorer.measure([joined], [" ".join(texts)], sampling_rate=16000).itertuples()
    assert whole.duration > 45
    assert whole.wer < msbench.stats.wer_corpus(scorer.measure(paths, texts)) + 0.03
