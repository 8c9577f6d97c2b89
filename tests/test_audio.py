"""Audio preparation, and what becomes of awkward outputs."""

import io

import numpy as np
import pytest
import soundfile
import soxr
import torch

import msbench
from material import ENTRIES, librispeech, needs_data, person, piper
from msbench.audio import prepare

WAVE, RATE, TEXT = piper()


def tone(hertz, rate, seconds=2):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)


def wav_bytes(samples, rate=RATE, **options):
    stream = io.BytesIO()
    soundfile.write(stream, samples, rate, **{"format": "WAV"} | options)
    return stream.getvalue()


@pytest.mark.parametrize("index", range(6))
def test_cuts_are_sileros_with_50_ms_to_spare(index):
    samples, rate = soundfile.read(person(index), dtype="float32")
    prepared = prepare(samples, rate)
    import silero_vad  # after ours, which undoes what this import does to the thread count

    resampled = soxr.resample(samples, rate, 16000, "HQ")
    spans = silero_vad.get_speech_timestamps(torch.from_numpy(resampled), silero_vad.load_silero_vad())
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


def test_every_container_rate_and_depth_scores_alike(scorer, tmp_path):
    plain = wav_bytes(WAVE)
    files = {
        "plain.wav": plain,
        "stereo96.WAV": wav_bytes(np.stack([soxr.resample(WAVE, RATE, 96000)] * 2, axis=1), 96000, subtype="PCM_24"),
        "loud.wav": wav_bytes(WAVE * 30, subtype="FLOAT"),
        "unset.wav": plain[:4] + bytes(4) + plain[8:40] + bytes(4) + plain[44:],
        "ones.wav": plain[:4] + b"\xff" * 4 + plain[8:40] + b"\xff" * 4 + plain[44:],
        "a.flac": wav_bytes(WAVE, format="FLAC"),
        "mp3.wav": wav_bytes(WAVE, format="MP3"),
        "a.opus": wav_bytes(soxr.resample(WAVE, RATE, 48000), 48000, format="OGG", subtype="OPUS"),
        "bytes.wav": wav_bytes(WAVE, subtype="PCM_U8"),
        "phone.wav": wav_bytes(soxr.resample(WAVE, RATE, 8000), 8000),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    rows = scorer.measure([tmp_path / name for name in files], [TEXT] * len(files), [plain] * len(files))
    assert rows["hyp_norm"].tolist() == [rows["hyp_norm"][0]] * len(files)
    assert rows["wer"][0] < 0.2
    assert rows["sim"][:6].min() > 0.99
    assert rows["sim"].min() > 0.85


def test_failures_are_fully_wrong_and_say_why(tmp_path):
    outputs = [
        ("missing", tmp_path / "nowhere.wav"),
        ("missing", None),
        ("unreadable", b""),
        ("unreadable", wav_bytes(WAVE)[:30]),
        ("unreadable", b"<html>404</html>"),
        ("not_finite", wav_bytes(np.append(WAVE, np.nan), subtype="FLOAT")),
        ("not_finite", np.append(WAVE, np.inf)),
        ("silent", np.zeros(RATE)),
        ("too_short", WAVE[: RATE // 10]),
        ("too_short", np.zeros(0)),
        ("too_short", wav_bytes(np.zeros(0))),
        ("too_long", wav_bytes(np.full(1801 * 1000, 0.1), 1000)),
    ]
    scorer = msbench.Scorer("en", asr="whisper:openai/whisper-tiny", encoder="ge2e", mos="dnsmos")
    count = len(outputs)
    rows = scorer.measure([audio for _, audio in outputs], [TEXT] * count, [person()] * count, sampling_rate=RATE)
    assert rows["flags"].tolist() == [[reason] for reason, _ in outputs]
    fully_wrong = rows[["failed", "hyp_raw", "wer", "sim", "mos"]].drop_duplicates()
    assert fully_wrong.to_numpy().tolist() == [[True, "", 1, 0, 1]]


def test_a_clip_without_speech_stays_whole_and_is_flagged(scorer):
    (row,) = scorer.measure([tone(440, 16000)], [TEXT], sampling_rate=16000).itertuples()
    assert (row.failed, row.flags, row.duration, row.trimmed_s) == (False, ["no_speech"], 2, 0)


def test_a_clip_scores_the_same_alone_and_among_longer_ones(scorer):
    clips = [WAVE[: RATE // 5], WAVE, np.tile(piper(1)[0], 3)]
    texts, prompts = ["and", TEXT, "x"], [person()] * 3
    together = scorer.measure(clips, texts, prompts, sampling_rate=RATE)
    for index in range(3):
        (alone,) = scorer.measure([clips[index]], [texts[index]], prompts[:1], sampling_rate=RATE).itertuples()
        assert alone.hyp_raw == together["hyp_raw"][index]
        assert alone.sim == pytest.approx(together["sim"][index], abs=1e-6)


def test_every_word_of_a_long_clip_counts(scorer):
    waves, texts = [piper(i)[0] for i in range(12)], [entry["text"] for entry in ENTRIES]
    pause = np.zeros(RATE // 2, dtype=np.float32)
    joined = np.concatenate([part for wave in waves for part in (wave, pause)])
    one_by_one = msbench.stats.wer_corpus(scorer.measure(waves, texts, sampling_rate=RATE))
    (whole,) = scorer.measure([joined], [" ".join(texts)], sampling_rate=RATE).itertuples()
    assert whole.duration > 45
    assert whole.wer < one_by_one + 0.05


def test_a_minute_of_silence_inside_a_clip_adds_no_words(scorer):
    gapped = np.concatenate([WAVE, np.zeros(70 * RATE, dtype=np.float32), WAVE])
    rows = scorer.measure([WAVE, gapped], [TEXT, f"{TEXT} {TEXT}"], sampling_rate=RATE)
    assert rows["hyp_norm"][1] == f"{rows['hyp_norm'][0]} {rows['hyp_norm'][0]}"


@needs_data
def test_a_long_recording_of_people(scorer):
    clips = [pair for pairs in list(librispeech().values())[-3:] for pair in pairs]
    paths, texts = zip(*clips, strict=True)
    joined = np.concatenate([soundfile.read(path)[0] for path in paths])
    (whole,) = scorer.measure([joined], [" ".join(texts)], sampling_rate=16000).itertuples()
    assert whole.duration > 60
    assert whole.wer < msbench.stats.wer_corpus(scorer.measure(paths, texts)) + 0.03
