"""The engine: rounds, anchors, streaming and the cache."""

import collections
import dataclasses
import json
import re
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile
import torch

import msbench
from material import ENTRIES, PIPER, SAMPLE, SAMPLE_LIST, WHISPER, person, piper, write_list
from msbench.formats import load_benchmark
from msbench.models.encoders.ge2e import Ge2e
from msbench.protocols import DEFAULT

SIM_ONLY = {"asr": None, "encoder": "ge2e", "mos": None}
WER_ONLY = {"asr": WHISPER, "encoder": None, "mos": None}


def sample_with(tmp_path, *dropped, count=12, **changed):
    entries = [
        {key: value for key, value in entry.items() if key not in dropped} | changed for entry in ENTRIES[:count]
    ]
    return {"benchmark": write_list(tmp_path / "items.jsonl", entries), "audio_root": SAMPLE}


@pytest.fixture
def embedded(monkeypatch):
    """The length of each clip that reaches the encoder."""
    lengths, embed = [], Ge2e.embed
    monkeypatch.setattr(Ge2e, "embed", lambda self, clips: lengths.extend(map(len, clips)) or embed(self, clips))
    return lengths


def test_tensors_score_as_their_files_do_round_after_round(evaluator):
    from_files = msbench.score(PIPER, SAMPLE_LIST, asr=WHISPER, encoder="ge2e", mos=None)
    for index, item in reversed(list(enumerate(evaluator.items))):
        wave, rate, _ = piper(index)
        tensor = torch.tensor(wave)[None]
        evaluator.add(item.utt, tensor, sampling_rate=rate)
        tensor.zero_()  # the caller's buffer is theirs again
    assert evaluator.compute().scalars() == pytest.approx(from_files.scalars(), abs=1e-5)
    for item in evaluator.items:
        evaluator.add(item.utt, item.prompt_audio.array, sampling_rate=item.prompt_audio.sampling_rate)
    replay = evaluator.compute().summary
    assert replay["sim"] == pytest.approx(1)
    assert replay["wer_corpus"] > 0.9
    assert replay["anchor_wer"] == from_files.summary["anchor_wer"]


def test_the_summary_follows_from_the_rows():
    run = msbench.score(PIPER, SAMPLE_LIST, asr=WHISPER, encoder="ge2e", mos="dnsmos", limit=6)
    rows, summary = run.rows, run.summary
    interval = msbench.stats.cluster_bootstrap(rows, msbench.stats.wer_corpus)
    assert (summary["wer_corpus"], summary["wer_corpus_lo"], summary["wer_corpus_hi"]) == interval
    anchor = rows[["anchor_subs", "anchor_dels", "anchor_ins"]].to_numpy().sum() / rows["anchor_n_ref_words"].sum()
    expected = {
        "cer_corpus": rows["cer_err"].sum() / rows["n_ref_chars"].sum(),
        "wer_macro": rows["wer"].mean(),
        "exact_match": (rows["wer"] == 0).mean(),
        "catastrophic_rate": (rows["wer"] > 0.5).mean(),
        "anchor_wer": anchor,
        "wer_gap": summary["wer_corpus"] - anchor,
        "sim_norm": (summary["sim"] - summary["sim_floor"]) / (summary["sim_anchor"] - summary["sim_floor"]),
        **{name: rows[name].mean() for name in ("sim", "sim_gt", "sim_anchor", "sim_floor", "mos", "anchor_mos")},
    }
    for key, value in expected.items():
        assert summary[key] == pytest.approx(value), key
        assert summary[f"{key}_lo"] <= summary[key] <= summary[f"{key}_hi"], key
    assert (summary["n"], summary["name"], summary["headline"]) == (6, "piper", "wer_corpus")
    assert "|items=6@" in summary["signature"]
    assert "asr=whisper:openai/whisper-tiny@" in summary["signature"]


def test_a_file_may_be_written_again_after_it_is_added(evaluator, tmp_path):
    for index, item in enumerate(evaluator.items[:3]):
        soundfile.write(tmp_path / "out.wav", *piper(index)[:2])
        evaluator.add(item.utt, tmp_path / "out.wav")
    rows = evaluator.compute().rows
    assert rows["wer"][:3].max() < 0.5
    assert rows["failed"].tolist() == [False] * 3 + [True] * 9


def test_mistakes_in_a_round_are_named_and_lose_nothing(evaluator):
    with pytest.raises(msbench.InputError, match="No output has been added"):
        evaluator.compute()
    evaluator.add("demo_01", person())
    with pytest.raises(msbench.InputError, match="added already"):
        evaluator.add("demo_01", person())
    with pytest.raises(msbench.InputError, match="no item 'demo_1'"):
        evaluator.add("demo_1", person())
    assert evaluator.compute().summary["n_failed"] == 11


def test_each_output_is_decoded_once_and_each_prompt_embedded_once(tmp_path, monkeypatch, embedded):
    opened, original = collections.Counter(), soundfile.SoundFile.__init__
    monkeypatch.setattr(soundfile.SoundFile, "__init__", lambda self, f: opened.update([f.name]) or original(self, f))
    one_prompt = sample_with(tmp_path, "gt_audio", "sim_ref_audio", count=3, prompt_audio=str(person()))
    msbench.score(PIPER, asr=WHISPER, encoder="ge2e", mos="dnsmos", cache=False, **one_prompt)
    assert [count for name, count in opened.items() if name.endswith(".ogg")] == [1, 1, 1]
    assert len(embedded) == 3 + 1


def test_audio_is_not_kept(tmp_path):
    wave, rate, _ = piper()
    entries = [{"utt": f"u{n}", "text": "x", "prompt_audio": person()} for n in range(160)]
    evaluator = msbench.Evaluator(write_list(tmp_path / "items.jsonl", entries), "en", **SIM_ONLY)
    tracemalloc.start()
    for item in evaluator.items:
        evaluator.add(item.utt, wave, sampling_rate=rate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert evaluator.compute().summary["n_failed"] == 0
    assert peak < 80 * wave.nbytes


def test_measurements_are_cached_by_content_and_settings(tmp_path, monkeypatch, embedded):
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "cache"))
    sample = shutil.copytree(SAMPLE, tmp_path / "sample")

    def measured(**options):
        embedded.clear()
        run = msbench.score(PIPER, sample / "items.jsonl", **SIM_ONLY, **options)
        return len(embedded), run.summary

    count, first = measured(cache=False)
    assert (count, (tmp_path / "cache").exists()) == (48, False)
    assert [measured(), measured()] == [(48, first), (0, first)]
    assert measured(protocol=dataclasses.replace(DEFAULT, name="untrimmed", trim=False))[0] == 48

    soundfile.write(sample / ENTRIES[0]["prompt_audio"], *piper(0)[:2], format="WAV")
    count, changed = measured()
    assert count == 1
    assert changed["signature"] != first["signature"]

    (tmp_path / "cache" / "measured.sqlite").write_bytes(b"damaged" * 100)
    assert measured()[1]["sim_anchor"] == pytest.approx(changed["sim_anchor"])


@pytest.mark.parametrize(("content", "problem"), [(None, "is missing"), (b"junk", "cannot be decoded")])
def test_a_broken_reference_is_an_error_before_any_model(tmp_path, content, problem):
    if content:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(msbench.InputError, match=f"item 'demo_01': its gt_audio .*bad.wav {problem}"):
        msbench.score(PIPER, asr="no-such-model", **sample_with(tmp_path, gt_audio=str(tmp_path / "bad.wav")))


def test_bare_texts_score_words_only_and_say_why(tmp_path):
    bare = write_list(tmp_path / "items.jsonl", [{"utt": e["utt"], "text": e["text"]} for e in ENTRIES])
    summary = msbench.score(PIPER, bare, "en", asr=WHISPER, mos=None).summary
    assert summary["wer_corpus_lo"] < summary["wer_corpus"] < 0.2
    assert [summary[key] for key in ("anchor_wer", "wer_gap", "sim", "sim_norm_hi", "mos")] == [None] * 5
    for reason in ("each item counts as a speaker", "has no prompts", "No WER anchor", "No MOS"):
        assert reason in " ".join(summary["notes"])
    json.dumps(summary, allow_nan=False)


def test_the_speakers_own_recording_stands_in_for_a_second_clip(tmp_path):
    same = msbench.score(PIPER, **sample_with(tmp_path, "sim_ref_audio"), **SIM_ONLY).summary
    assert same["sim_anchor"] > 0.75
    assert same["headline"] == "sim"
    unknown = msbench.score(PIPER, **sample_with(tmp_path, "sim_ref_audio", "gt_speaker_id"), **SIM_ONLY).summary
    assert [unknown[key] for key in ("sim_anchor", "sim_norm", "sim_gt")] == [None] * 3
    assert unknown["sim_floor"] == pytest.approx(same["sim_floor"])


def test_one_voice_is_resampled_by_item(tmp_path):
    one_voice = sample_with(tmp_path, "speaker_id", prompt_audio=str(person()))
    summary = msbench.score(PIPER, **one_voice, **SIM_ONLY).summary
    assert (summary["n_speakers"], summary["interval_method"]) == (1, "jackknife t over items")
    assert summary["sim_lo"] < summary["sim"] < summary["sim_hi"]
    assert summary["sim_floor"] is None
    assert msbench.score(PIPER, cluster="speaker", **one_voice, **SIM_ONLY).summary["sim_lo"] is None


def test_the_wer_anchor_is_resampled_by_reader(tmp_path):
    entries = [entry | {"gt_speaker_id": f"reader{index % 3}"} for index, entry in enumerate(ENTRIES)]
    run = msbench.score(PIPER, write_list(tmp_path / "items.jsonl", entries), audio_root=SAMPLE, **WER_ONLY)
    statistic = msbench.stats.ratio(["anchor_subs", "anchor_dels", "anchor_ins"], "anchor_n_ref_words")
    expected = msbench.stats.cluster_bootstrap(run.rows, statistic, cluster_col="gt_speaker_id")
    assert (run.summary["anchor_wer"], run.summary["anchor_wer_lo"], run.summary["anchor_wer_hi"]) == expected


def test_a_protocol_is_data(tmp_path):
    lenient = dataclasses.replace(DEFAULT, name="mine", missing="skipped", headline="wer_macro", asr=WHISPER)
    shutil.copy(PIPER / "demo_01.ogg", tmp_path)
    (tmp_path / "demo_02.wav").write_bytes(b"junk")
    run = msbench.score(tmp_path, SAMPLE_LIST, protocol=lenient, encoder="ge2e", mos=None)
    assert (run.summary["n_failed"], run.summary["headline"]) == (11, "wer_macro")
    assert run.summary["wer_macro"] == pytest.approx((run.rows["wer"][0] + 1) / 2)
    assert run.summary["sim"] == pytest.approx(run.rows["sim"][0] / 2)
    assert run.summary["signature"].startswith("protocol=mine|")


def test_the_lists_own_columns_reach_the_rows(tmp_path):
    rows = msbench.score(PIPER, **sample_with(tmp_path, count=2, accent="scots", sim="mine"), **SIM_ONLY).rows
    assert rows[["accent", "list_sim"]].to_numpy().tolist() == [["scots", "mine"]] * 2


def test_a_folder_made_under_a_limit_is_not_taken_for_a_failing_system(tmp_path):
    for item in load_benchmark(SAMPLE_LIST).subset(4):
        shutil.copy(PIPER / f"{item.utt}.ogg", tmp_path)
    with pytest.raises(msbench.InputError, match=r"just the items of --limit 4.*--limit 12 to count the other 8"):
        msbench.score(tmp_path, SAMPLE_LIST, **SIM_ONLY)
    assert [msbench.score(tmp_path, SAMPLE_LIST, limit=n, **SIM_ONLY).summary["n_failed"] for n in (4, 12)] == [0, 8]


def test_small_changes_only_the_models_that_are_not_named():
    signature = msbench.Evaluator(SAMPLE_LIST, small=True, asr=WHISPER, limit=1).scorer.signature
    names = [re.split("[:@]", model)[0] for model in (signature.encoder, signature.mos)]
    assert (signature.asr.partition("@")[0], names) == (WHISPER, ["ge2e", "dnsmos"])
    signature = msbench.Scorer("en", small=True, protocol="msbench-v2", encoder=None).signature
    assert (signature.asr.partition("@")[0], signature.mos) == ("whisper:openai/whisper-base", None)


def test_the_callers_torch_state_is_left_alone(python):
    program = f"""
import msbench, torch
torch.set_num_threads(3)
state = torch.get_rng_state()
scorer = msbench.Scorer("en", asr="ctc:facebook/wav2vec2-base-960h", encoder="ge2e", mos=None)
clips = [{str(person())!r}]
with torch.autocast("cpu"):
    sim = scorer.measure(clips, ["x"], [{str(person(1))!r}])["sim"][0]
print(torch.get_num_threads(), torch.equal(state, torch.get_rng_state()), torch.is_grad_enabled(), sim)
"""
    *state, sim = python("-c", program).stdout.split()
    assert state == ["3", "True", "True"]
    assert np.isclose(float(sim), msbench.Scorer("en", **SIM_ONLY).measure([person()], ["x"], [person(1)])["sim"][0])
