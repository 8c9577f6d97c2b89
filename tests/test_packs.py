"""Packs as benchmarks: scoring, stored anchors, tracks and export."""

import json
import resource
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import soundfile

import msbench
from corpora import contents, nepali_pack, rewrite, rows_of, table_of
from material import CTC, ENTRIES, ROOT, SAMPLE, SAMPLE_LIST, WHISPER, write_list
from msbench.formats import load_benchmark
from msbench_builder import validate

WORDS_ONLY = {"encoder": None, "mos": None, "progress": False}
VOICE_ONLY = {"asr": None, "encoder": "ge2e", "mos": None, "progress": False}
WER_TABLE = "reports/per_utterance/wer_en-US_gt_whisper.parquet"


def replay(benchmark, field="gt_audio", **options):
    evaluator = msbench.Evaluator(benchmark, **options)
    for item in evaluator.items:
        evaluator.add(item.utt, getattr(item, field))
    return evaluator.compute()


def plant_transcripts(pack):
    pd.read_parquet(pack / WER_TABLE).assign(hyp_raw="Planted, 2 words").to_parquet(pack / WER_TABLE)


def test_the_real_recordings_score_the_stored_anchors(pack):
    run = replay(pack, encoder="ge2e", mos="dnsmos", limit=5, cache=False)
    stored = pd.DataFrame(rows_of(pack)).set_index("utt").loc[run.rows["utt"]]
    assert f"asr={WHISPER}@" in run.summary["signature"]
    assert f"The recogniser is the pack's own, {WHISPER}." in run.summary["notes"]
    assert "|split=main|" in run.summary["signature"]
    assert list(run.rows["hyp_norm"]) == list(run.rows["anchor_hyp"]) == list(stored["anchor_hyp"])
    assert (run.rows["trimmed_s"] == 0).all()
    assert list(run.rows["mos"]) == pytest.approx(list(stored["anchor_mos_dnsmos"]), abs=1e-5)
    assert list(run.rows["len_bin"]) == list(stored["len_bin"])
    shutil.rmtree(pack / "reports")
    afresh = replay(pack, limit=5, **VOICE_ONLY)
    assert list(afresh.rows["sim_anchor"]) == pytest.approx(list(run.rows["sim_anchor"]), abs=1e-5, nan_ok=True)
    assert list(afresh.rows["anchor_speech_s"]) == list(run.rows["anchor_speech_s"])  # the flags rest on it
    assert afresh.summary["sim_floor"] == pytest.approx(run.summary["sim_floor"], abs=1e-5)


def test_stored_transcripts_count_only_for_the_same_model_and_audio(pack):
    plant_transcripts(pack)
    assert set(replay(pack, limit=1, **WORDS_ONLY).rows["anchor_hyp"]) == {"planted two words"}
    assert "planted" not in replay(pack, limit=1, asr=CTC, **WORDS_ONLY).rows["anchor_hyp"][0]
    rows = rows_of(pack)
    rewrite(pack, [rows[0] | {"gt_audio": rows[1]["gt_audio"]}, *rows[1:]])
    assert "planted" not in replay(pack, limit=1, **WORDS_ONLY).rows["anchor_hyp"][0]


@pytest.mark.parametrize(("penalty", "used"), [(None, True), (1.1, False)])
def test_the_published_packs_older_layout_and_settings(pack, penalty, used):
    """It has a misnamed column, no record of its build, and no revision for its models."""
    plant_transcripts(pack)
    table = pq.read_table(table_of(pack))
    (pack / "data" / "en-US").mkdir(parents=True)
    pq.write_table(
        table.append_column("qc_bandwidth_hz", table["qc_hf_energy_db"]), pack / "data" / "en-US" / "main.parquet"
    )
    shutil.rmtree(pack / "en-US")
    for file in pack.glob("reports/**/*.json"):
        file.unlink()
    decoding = {"model": "openai/whisper-tiny", "num_beams": 1, "max_new_tokens": 200, "repetition_penalty": penalty}
    (pack / WER_TABLE).with_suffix(".json").write_text(
        json.dumps({"asr": "whisper", "audio": "gt", "config": decoding})
    )
    assert ("planted" in replay(pack, limit=1, asr=WHISPER, **WORDS_ONLY).rows["anchor_hyp"][0]) == used


@pytest.mark.parametrize("spec", ["scribe", "elevenlabs", "whisper:/etc"])
def test_a_pack_cannot_choose_a_recogniser_that_sends_audio_away(pack, spec):
    assert load_benchmark(pack).recogniser == WHISPER
    file = (pack / WER_TABLE).with_suffix(".json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"spec": spec}))
    assert load_benchmark(pack).recogniser is None


def test_items_have_files_whatever_became_of_the_cache(pack, tmp_path, monkeypatch):
    expected = rows_of(pack)[0]

    def check(**options):
        item = load_benchmark(pack, "en", **options).items[0]
        assert item.prompt_audio.path.read_bytes() == expected["prompt_audio"]["bytes"]
        assert (item.prompt_audio_orig.sampling_rate, item.prompt_text) == (32000, expected["prompt_text"])
        return item.prompt_audio.path

    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "cache"))
    check(cache=False)
    assert not (tmp_path / "cache").exists()
    check().write_bytes(b"cut")
    check().with_name("index.json").write_text("[")
    check().unlink()
    check()
    monkeypatch.setenv("MSBENCH_CACHE", str(pack / "README.md"))
    check()


def test_tracks(own_targets_pack):
    raw, clean = (replay(own_targets_pack, track=track, **VOICE_ONLY) for track in (None, "clean"))
    assert ("|track=raw|" in raw.summary["signature"], "|track=clean|" in clean.summary["signature"]) == (True, True)
    for run in (raw, clean):  # the outputs are the real recordings, which also give the anchor
        assert run.summary["sim"] == pytest.approx(run.summary["sim_anchor"], abs=1e-5)
    assert raw.summary["sim"] != pytest.approx(clean.summary["sim"], abs=1e-4)


def test_the_nepali_layout_is_clean_by_default(tmp_path):
    benchmark = load_benchmark(nepali_pack(tmp_path))
    item = benchmark.items[1]
    assert (benchmark.lang, benchmark.track, item.utt, item.speaker_id) == ("ne-NP", "clean", "001", "0_1")
    assert item.prompt_audio.path == tmp_path / ENTRIES[1]["sim_ref_audio"]
    assert item.own_recording.path == tmp_path / ENTRIES[1]["gt_audio"]
    assert load_benchmark(tmp_path, track="raw").items[1].prompt_audio.path == tmp_path / ENTRIES[1]["prompt_audio"]
    assert validate(tmp_path) == []
    (tmp_path / ENTRIES[1]["prompt_audio"]).unlink()
    assert "item '001': its prompt_audio" in validate(tmp_path)[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "en-GB"}, "no items in en-GB.*en-US"),
        ({"split": "dev"}, "no split 'dev'.*hard.*main"),
        ({"track": "clean"}, "no clean track"),
        ({"track": "loud"}, "Unknown track"),
        ({"source": None, "lang": "de"}, "No pack is published for de"),
        ({"source": SAMPLE / "people"}, "is not a pack"),
        ({"source": SAMPLE_LIST, "split": "dev"}, "no split.*hard or long"),
    ],
)
def test_what_a_pack_lacks_is_named(pack, options, message):
    with pytest.raises(msbench.InputError, match=message):
        load_benchmark(**{"source": pack} | options)


def test_a_pack_from_a_newer_release_asks_for_an_upgrade(pack):
    (pack / WER_TABLE).with_suffix(".json").write_text('{"format_version": 99}')
    with pytest.raises(msbench.InputError, match="Upgrade msbench"):
        load_benchmark(pack)


@pytest.mark.parametrize("folder", sorted((ROOT / "tests" / "packs").iterdir()), ids=lambda folder: folder.name)
def test_a_pack_of_each_format_version_opens_whole(folder):
    assert validate(folder) == []
    benchmark, rows = load_benchmark(folder), rows_of(folder)
    assert [(item.utt, item.text) for item in benchmark.items] == [(row["utt"], row["text"]) for row in rows]
    assert [item.gt_audio.path.read_bytes() for item in benchmark.items] == [row["gt_audio"]["bytes"] for row in rows]
    assert len(benchmark.stored_by("whisper:openai/whisper-tiny@169d4a4341", "gt")) == len(rows)


@pytest.mark.parametrize("format", ["jsonl", "seed-tts"])
@pytest.mark.parametrize("which", ["pack", "own_targets_pack"])
def test_an_export_holds_the_same_items(request, which, format, tmp_path):
    source = request.getfixturevalue(which)
    exported = load_benchmark(msbench.export(tmp_path / "out", source, format=format), "en")
    for theirs, ours in zip(load_benchmark(source).items, exported.items, strict=True):
        for name in ("utt", "text", "prompt_text", "gt_same_speaker"):
            assert getattr(ours, name) == getattr(theirs, name)
        assert {k: clip.digest for k, clip in ours.clips.items()} == {
            k: clip.digest for k, clip in theirs.clips.items()
        }


def test_export_from_the_command_line(pack, tmp_path, cli_here):
    arguments = ["export", "--out", tmp_path / "out", "--benchmark", pack, "--format", "seed-tts", "--limit", 2]
    done = cli_here(*arguments, "--full-rate")
    assert f"msbench score OUTPUTS --benchmark {pack} --limit 2" in done.stdout, done.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "gt-wavs",
        "meta.lst",
        "prompt-wavs",
        "sim-refs",
    ]
    utt, _, prompt, _ = (tmp_path / "out" / "meta.lst").read_text(encoding="utf-8").splitlines()[0].split("|")
    assert (prompt, soundfile.info(tmp_path / "out" / prompt).samplerate) == (f"prompt-wavs/{utt}.wav", 32000)
    before = contents(tmp_path / "out")
    assert cli_here(*arguments, "--full-rate").returncode == 0
    assert "holds other files" in cli_here(*arguments).stderr
    assert contents(tmp_path / "out") == before


def test_a_list_is_exported_as_wav_files_and_without_bars(tmp_path, caplog):
    source = write_list(tmp_path / "list.jsonl", [ENTRIES[0] | {"text": "One | two\nthree"}])
    (item,) = load_benchmark(msbench.export(tmp_path / "out", source, format="seed-tts", audio_root=SAMPLE), "en").items
    assert (item.text, soundfile.info(item.prompt_audio.path).format) == ("One two three", "WAV")
    decoded = soundfile.read(SAMPLE / ENTRIES[0]["prompt_audio"])[0]
    assert np.abs(item.prompt_audio.array - decoded / np.abs(decoded).max()).max() < 1e-4  # it passes full scale
    assert "cannot hold |" in caplog.text


def test_an_export_that_fills_the_disk_leaves_no_list_and_can_be_finished(tmp_path):
    out, limits = tmp_path / "para decir ñ", resource.getrlimit(resource.RLIMIT_FSIZE)
    whole = contents(msbench.export(tmp_path / "whole", SAMPLE_LIST, limit=2, progress=False).parent)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max(map(len, whole.values())) - 1, limits[1]))
    try:
        with pytest.raises(msbench.InputError, match="File too large"):
            msbench.export(out, SAMPLE_LIST, limit=2, progress=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out).items() < whole.items()
    assert "items.jsonl" not in contents(out)
    assert contents(msbench.export(out, SAMPLE_LIST, limit=2, progress=False).parent) == whole


@pytest.mark.parametrize("utts", [("a", "a.wav"), ("s/a", "s\\a"), ("s/a", "s//a")])
def test_two_items_never_share_an_exported_clip(utts, tmp_path):
    source = write_list(tmp_path / "list", [entry | {"utt": utt} for entry, utt in zip(ENTRIES, utts, strict=False)])
    with pytest.raises(msbench.InputError, match="Two items would share"):
        msbench.export(tmp_path / "out", source, audio_root=SAMPLE, progress=False)
    assert not (tmp_path / "out" / "items.jsonl").exists()


def test_a_clip_that_a_table_only_names_is_not_taken_for_none(pack):
    rows = rows_of(pack)
    rewrite(pack, [rows[0] | {"gt_audio": {"bytes": None, "path": "elsewhere.wav"}}, *rows[1:]])
    with pytest.raises(msbench.InputError, match=r"names the clip elsewhere\.wav"):
        load_benchmark(pack)
