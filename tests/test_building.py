"""`msbench build`, on the demo's speech."""

import io
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import datasets
import jiwer
import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal as dsp
from speechmos import dnsmos

import corpora
import msbench
from corpora import NO_MODELS, READINGS, VOICES_ONLY, contents, row, rows_of
from corpora import build_unrated as build
from material import CTC, SAMPLE, WHISPER, needs_ffmpeg
from msbench_builder import building, validate
from msbench_builder.msbench_pack import MsbenchPack


def samples(cell):
    return soundfile.read(io.BytesIO(cell["bytes"]), dtype="float32")


def left(built, what):
    return next(count for step, count in built.build["funnel"] if what in step)


def test_the_items_follow_the_recipe(pack):
    rows = rows_of(pack)
    assert [own["utt"] for own in rows] == [f"en-US_{number:04}" for number in range(1, 17)]
    assert len({own["text"] for own in rows}) == 16
    read = {(f"{reading.speaker:_<12}", reading.text) for reading in READINGS}
    for own in rows:
        assert (own["speaker_id"], own["text"]) not in read
        assert {(own["gt_speaker_id"], own["text"]), (own["speaker_id"], own["prompt_text"])} <= read
        assert (own["cv_version"], own["gt_same_speaker"]) == ("17.0", False)
    turns = Counter(own["speaker_id"] for own in rows)
    assert len(turns) >= 10
    assert max(turns.values()) == 2
    assert sum(own["speaker_gender"] == "female" for own in rows) >= 0.4 * 16
    assert validate(pack) == []


def test_the_audio_is_prepared_and_rated_as_recorded(pack):
    own = rows_of(pack)[0]
    recorded, rate = soundfile.read(SAMPLE / "people" / own["prompt_cv_path"], dtype="float32")
    prompt, full_rate = samples(own["prompt_audio"]), samples(own["prompt_audio_orig"])
    assert (prompt[1], full_rate[1], own["prompt_sr_orig"]) == (16000, rate, rate)
    assert prompt[0] == pytest.approx(msbench.audio.prepare(recorded, rate), abs=1e-4)
    assert np.corrcoef(prompt[0], soxr.resample(*full_rate, 16000))[0, 1] > 0.999
    theirs = dnsmos.run(soxr.resample(recorded, rate, 16000), 16000)
    for name in ("ovrl", "sig", "bak"):
        assert own[f"qc_dnsmos_{name}"] == pytest.approx(theirs[f"{name}_mos"], abs=1e-3)
    hertz, power = dsp.periodogram(recorded, rate)
    assert own["qc_hf_energy_db"] == pytest.approx(10 * np.log10(power[hertz > 5000].sum() / power.sum()), abs=0.1)
    assert own["qc_lead_sil"] + own["prompt_dur"] + own["qc_trail_sil"] == pytest.approx(
        len(recorded) / rate + 0.1, abs=0.06
    )


@needs_ffmpeg
def test_load_dataset_opens_every_config(pack, tmp_path):
    def load(config, split, **options):
        return datasets.load_dataset(str(pack), config, split=split, cache_dir=tmp_path / "cache", **options)

    items = load("en-US", "main")
    for first in (items[0], next(iter(load("en-US", "main", streaming=True)))):
        assert first["prompt_audio"]["sampling_rate"] == 16000
        assert len(first["gt_audio"]["array"]) == round(first["gt_dur"] * 16000)
        assert first["prompt_audio_orig"]["sampling_rate"] == 32000
    table, words = items.to_pandas(), load("metrics-wer", "train")
    from_rows = (table.anchor_subs + table.anchor_dels + table.anchor_ins).sum() / table.anchor_n_ref_words.sum()
    assert from_rows == pytest.approx(jiwer.wer(list(words["ref_norm"]), list(words["hyp_norm"])))
    assert f"{from_rows:.1%}" in (pack / "README.md").read_text(encoding="utf-8")
    speakers = table.speaker_id.nunique()
    assert len(load("metrics-sim", "train")) == table.has_sim_ref.sum()
    assert len(load("metrics-sim-floor", "train")) == speakers * (speakers - 1) // 2
    assert len(load("metrics-quality", "train")) == 32 + table.has_sim_ref.sum()


def test_the_builder_class_gives_the_same_and_is_never_stale(pack, own_targets_pack, tmp_path):
    def load(folder, config, split):
        builder = MsbenchPack(config_name=config, data_dir=str(folder), cache_dir=tmp_path / "cache")
        builder.download_and_prepare()
        return builder.as_dataset(split)

    for folder, config, split in [
        (pack, "en-US", "main"),
        (pack, "metrics-wer", "train"),
        (own_targets_pack, "en", "main"),
    ]:
        plain = datasets.load_dataset(str(folder), config, split=split, cache_dir=tmp_path / "cache")
        scripted = load(folder, config, split)
        assert scripted.features.type == plain.features.type
        assert scripted.features.get("gt_audio") == plain.features.get("gt_audio")
        assert scripted.to_pandas().equals(plain.to_pandas())
    corpora.rewrite(pack, rows_of(pack)[:3])
    assert len(load(pack, "en-US", "main")) == 3
    with pytest.raises(msbench.InputError, match="no items in nl-NL"):
        load(pack, "nl-NL", "main")


def test_the_same_corpus_and_seed_give_the_same_pack_from_an_archive_in_any_order(corpus, tmp_path):
    reordered = corpora.common_voice(tmp_path / "src" / corpus.name, [row(reading) for reading in reversed(READINGS)])
    archive = shutil.make_archive(tmp_path / "en", "gztar", reordered.parent)
    build(corpus, "en", tmp_path / "a", examples=2, cache=False, **VOICES_ONLY)  # other batches differ in the last bit
    build(archive, "en", tmp_path / "b", examples=2, cache=False, **VOICES_ONLY)
    build(corpus, "en", tmp_path / "c", examples=2, seed=1, **VOICES_ONLY)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert [own["speaker_id"] for own in rows_of(tmp_path / "a", "en")] != [
        own["speaker_id"] for own in rows_of(tmp_path / "c", "en")
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c", "en.tar.gz", "src"]


def test_another_language_leaves_the_first_and_the_users_files_untouched(pack, corpus, tmp_path, caplog):
    (pack / "NOTES.txt").write_text("mine")
    with (pack / "README.md").open("a") as card:
        card.write("## Citation\n")
    before = contents(pack)
    build(corpus, "en", pack, examples=3, credit="<b>A|B</b>", **VOICES_ONLY)
    after = contents(pack)
    own = [name for name in before if "en-US" in name or name == "NOTES.txt"]
    assert len(own) > 10
    assert all(after[name] == before[name] for name in own)
    assert after["README.md"].endswith(b"## Citation\n")
    assert rb"\<b\>A\|B\</b\>" in after["README.md"]
    assert validate(pack) == []
    assert set(
        datasets.load_dataset(str(pack), "metrics-sim-floor", split="train", cache_dir=tmp_path / "c")["lang"]
    ) == {"en", "en-US"}

    build(corpus, "en", pack, examples=2, **NO_MODELS)
    assert "other items under these ids" in caplog.text
    assert not list(pack.glob("reports/per_utterance/sim_en_*"))
    assert validate(pack) == []


def test_the_recogniser_with_the_lowest_anchor_is_the_packs_own(corpus, tmp_path):
    built = build(corpus, "en-US", tmp_path / "pack", examples=6, asr=[CTC, WHISPER], encoder=None, progress=False)
    rates = {facts["asr"]: facts["wer"]["value"] for facts in built.recognisers}
    best, other = sorted(rates, key=rates.get)
    assert rates[best] < rates[other]
    assert set(built.rows["anchor_asr"]) == {best}
    errors = built.rows[[f"anchor_{name}_{other}" for name in ("subs", "dels", "ins")]].to_numpy().sum()
    assert errors / built.rows[f"anchor_n_ref_words_{other}"].sum() == pytest.approx(rates[other])
    assert not any("second recogniser" in fault for fault in built.faults)
    assert validate(tmp_path / "pack") == []
    assert msbench.Evaluator(tmp_path / "pack", encoder=None, mos=None).scorer.signature.asr.startswith(best)


def test_the_card_says_why_a_pack_is_unfit(pack, tmp_path):
    """Each clip here passes for another speaker's, so that the anchor is no better than the floor."""
    mixed = [
        row(reading._replace(speaker=READINGS[(n + 1) % 24].speaker), sentence=f"{reading.text} Or not.")
        for n, reading in enumerate(READINGS)
    ]
    build(corpora.common_voice(tmp_path / "cv", mixed), "en", pack, examples=5, asr=WHISPER, encoder="ge2e")
    verdicts = re.split(
        r"\*\*en(?:-US)?: no\.\*\*", (pack / "README.md").read_text(encoding="utf-8").split("## Use")[0]
    )
    assert re.search(
        "Too few speakers: 5.*over 10%, and no second recogniser.*reaches the anchor", verdicts[1], re.DOTALL
    )
    assert "reaches the anchor" not in verdicts[2]
    assert "flatters" in verdicts[2]


def test_each_filter_removes_what_it_is_for(tmp_path):
    speech, rate = soundfile.read(READINGS[0].file)
    cut = soxr.resample(msbench.audio.prepare(speech, rate), 16000, rate)
    faulty = {
        "mono": np.stack([speech, np.roll(speech, 9)], axis=1),
        "with speech": 0.3 * np.sin(np.arange(4 * rate) / 9),
        "clipped": np.clip(speech * 40, -1, 1),
        "above 5 kHz": soxr.resample(soxr.resample(speech, rate, 8000), 8000, rate),
        "75%": np.concatenate([cut[:rate], np.zeros(3 * rate), cut[:rate]]),
        "one stretch": np.concatenate([cut, np.zeros(rate * 6 // 10), cut[: 2 * rate]]),
        "once trimmed": np.concatenate([cut[: rate * 3 // 2], np.zeros(2 * rate)]),
    }
    texts = {
        "distinct": READINGS[0].text.upper(),
        "digits": "It was 9 then.",
        "3 or more": "Not so.",
        "foreign": "It is très café.",
    }
    rows = [row(reading) for reading in READINGS[:6]]
    rows += [row(READINGS[0], client_id=name, path=f"{name}.wav") for name in faulty]
    rows += [row(READINGS[0], client_id="twice", path="equal channels.wav")]
    rows += [row(READINGS[0], client_id="gone", path=f"{name}.mp3", sentence=text) for name, text in texts.items()]
    rows += [
        row(READINGS[8], up_votes=1),
        row(READINGS[9], down_votes=1),
        row(READINGS[10], accents="Scottish English"),
    ]
    rows += [row(READINGS[12], path="broken.mp3"), rows[0]]
    folder = corpora.common_voice(tmp_path / "cv", rows)
    for name, wave in (faulty | {"equal channels": np.stack([speech, speech], axis=1)}).items():
        soundfile.write(folder / "en" / "clips" / f"{name}.wav", wave, rate)
    (folder / "en" / "clips" / "broken.mp3").write_bytes(b"ID3 and no more")
    built = build(folder, "en-US", tmp_path / "pack", **NO_MODELS)
    steps = built.build["funnel"]
    removed = {what: before - after for (_, before), (what, after) in pairwise(steps)}
    for rule, count in {"up-votes": 2, "labelled": 1, **dict.fromkeys([*faulty, *texts], 1)}.items():
        assert next(n for what, n in removed.items() if rule in what) == count, rule
    assert left(built, "clips listed") == len(rows) - 1
    assert built.build["unreadable_clips"] == 5
    assert READINGS[12].text not in set(built.rows["text"])
    assert not faulty.keys() & set(built.rows["speaker_id"])
    assert validate(tmp_path / "pack") == []


def test_a_strangers_clip_among_a_speakers_fails_the_centroid_check(tmp_path):
    rows = [row(reading) for reading in READINGS[:-2]]
    rows += [row(READINGS[-1]._replace(speaker=READINGS[0].speaker))]
    built = build(corpora.common_voice(tmp_path / "cv", rows), "en-US", tmp_path / "pack", **NO_MODELS)
    assert left(built, "once trimmed") - left(built, "like the speaker's") == 1
    assert READINGS[-1].file.name not in set(built.rows["prompt_cv_path"])
    assert READINGS[-1].text not in set(built.rows["sim_ref_text"])


def test_a_text_counts_as_read_even_in_a_clip_that_was_rejected(tmp_path):
    folder = corpora.common_voice(tmp_path / "cv", [row(reading) for reading in READINGS[:6]])
    rejected = [row(READINGS[0], path=f"{n}.mp3", sentence=READINGS[n].text.lower(), down_votes=2) for n in (2, 3, 4)]
    corpora.write_table(folder / "en" / "invalidated.tsv", [corpora.HEADER, *rejected])
    built = build(folder, "en-US", tmp_path / "pack", **NO_MODELS)
    assert list(built.rows.query("speaker_id.str.startswith('speaker_01')")["text"]) == [READINGS[5].text]
    assert "5 items, not 1,500: the speakers with room" in built.remarks[0]
    assert validate(tmp_path / "pack", corpus=folder) == []
    corpora.write_table(
        folder / "en" / "other.tsv", [corpora.HEADER, row(READINGS[0], path="x", sentence=READINGS[5].text)]
    )
    assert "has read their text" in validate(tmp_path / "pack", corpus=folder)[0]


def test_letters_serve_a_language_that_espeak_lacks(tmp_path):
    built = build(corpora.common_voice(tmp_path / "cv", locale="lg"), "lg", tmp_path / "pack", examples=2, **NO_MODELS)
    assert "phones" not in built.rows
    assert built.build["coverage"]["phonemes"]["in_pool"] == len(
        set(re.findall("[a-z']", "".join(r.text for r in READINGS).lower()))
    )
    assert any("letters stand for phonemes" in remark for remark in built.remarks)


def test_same_speaker_targets_from_a_corpus_without_speakers(own_targets_pack):
    who = {reading.text: reading.speaker for reading in READINGS}
    for own in rows_of(own_targets_pack, "en"):
        assert who[own["text"]] == who[own["prompt_text"]]
        assert own["text"] != own["prompt_text"]
        assert 4 <= own["prompt_dur"] <= 12
        assert own["gt_same_speaker"]
        assert own["sim_ref_audio"] is None  # the column is there for the hard and long splits
        assert own["anchor_sim_ge2e"] > 0.75
    assert "model-labelled" in (own_targets_pack / "README.md").read_text(encoding="utf-8")
    assert validate(own_targets_pack) == []


def test_the_clean_track_has_18_db_less_noise_and_is_aligned(tmp_path):
    """One speaker has read every text, which makes the recipe same-speaker."""
    speech = msbench.audio.prepare(*soundfile.read(READINGS[0].file))
    paused = np.concatenate([speech, np.zeros(32000), speech])
    soundfile.write(tmp_path / "noisy.wav", 0.5 * paused + np.random.default_rng(0).normal(0, 0.01, len(paused)), 16000)
    soundfile.write(tmp_path / "short.wav", speech[:40000], 16000)
    table = [["audio", "text", "speaker"], ["noisy.wav", "Said twice over.", "a"], ["short.wav", "And it is to", "a"]]
    build(corpora.write_table(tmp_path / "clips.csv", table, ","), "en", tmp_path / "pack", **NO_MODELS)
    (own,) = rows_of(tmp_path / "pack", "en")
    raw, clean = samples(own["prompt_audio"])[0], samples(own["prompt_audio_clean"])[0]
    assert len(raw) == len(clean)
    assert dsp.correlation_lags(len(raw), len(clean))[dsp.correlate(raw, clean).argmax()] == 0
    pause, gain = slice(len(raw) // 2 - 8000, len(raw) // 2 + 8000), clean @ raw / (clean @ clean)
    lowered = 20 * np.log10(raw[pause].std() / (gain * clean[pause]).std())
    print(f"noise lowered by {lowered:.1f} dB")
    assert lowered == pytest.approx(18, abs=1)


def test_a_killed_build_leaves_the_pack_and_resumes(pack, corpus, tmp_path, cli_here):
    cache = tmp_path / "cache"

    def rated():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{cache}/measured.sqlite?mode=ro", uri=True)) as db,
        ):
            return dict(db.execute("SELECT key, rowid FROM measured WHERE key LIKE '%dnsmos%'"))
        return {}

    before = contents(pack)
    arguments = [
        "build",
        corpus,
        "--lang",
        "en-US",
        "--out",
        pack,
        "--examples",
        4,
        "--asr",
        "none",
        "--encoder",
        "ge2e",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "msbench", *map(str, arguments)], env=os.environ | {"MSBENCH_CACHE": str(cache)}
    ) as job:
        while len(rated()) < 3 and job.poll() is None:
            time.sleep(0.02)
        with pytest.raises(msbench.InputError, match="Another build of en-US"):
            build(corpus, "en-US", pack, **NO_MODELS)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert contents(pack) == before
    done_before = rated()
    done = cli_here(*arguments, MSBENCH_CACHE=str(cache))
    assert done.stdout.startswith("en-US: 4 items, 4 speakers, decoupled recipe"), done.stderr
    assert done_before.items() < rated().items()  # a value that was stored again would have another rowid
    build(corpus, "en-US", tmp_path / "unbroken", examples=4, **VOICES_ONLY)
    assert validate(pack, against=tmp_path / "unbroken") == []
    assert not list(tmp_path.glob(".pack*"))


@pytest.mark.parametrize("failing_rename", [1, 2])
def test_a_failure_while_the_folders_change_places_leaves_the_old_pack(pack, corpus, monkeypatch, failing_rename):
    before, rename, calls = contents(pack), Path.rename, []

    def failing(source, target):
        calls.append(source)
        if len(calls) == failing_rename:
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(msbench.InputError, match="No space left"):
        build(corpus, "en-US", pack, examples=2, **NO_MODELS)
    assert contents(pack) == before


@pytest.mark.parametrize("stage", ["make_rows", "write_card"])
def test_ctrl_c_leaves_the_pack_and_nothing_else(pack, corpus, monkeypatch, stage):
    before = contents(pack.parent)
    monkeypatch.setattr(building, stage, Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        build(corpus, "en-US", pack, examples=1, **NO_MODELS)
    assert contents(pack.parent) == before


def test_a_read_only_pack_is_refused_before_any_work(pack, monkeypatch):
    monkeypatch.setattr(os, "access", lambda folder, _: not folder.endswith("reports"))  # root may write anywhere
    with pytest.raises(msbench.InputError, match="reports is read-only"):
        build("no corpus is read", "en-US", pack, **NO_MODELS)


def test_a_card_that_the_user_rewrote_is_kept(pack, corpus):
    (pack / "README.md").write_text("---\nlicense: mit\n---\n\n# All mine\n")
    build(corpus, "en", pack, examples=1, **NO_MODELS)
    assert (pack / "README.md").read_text(encoding="utf-8").endswith("below it. -->\n\n# All mine\n")


def test_a_pack_that_a_kill_left_aside_is_put_back(pack, corpus, tmp_path):
    (tmp_path / ".pack.building").mkdir()
    pack.rename(tmp_path / ".pack.building" / "retired")
    build(corpus, "en", pack, examples=2, **NO_MODELS)
    assert (len(rows_of(pack)), len(rows_of(pack, "en"))) == (16, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpus": "nowhere"}, "corpus nowhere does not exist"),
        ({"corpus": SAMPLE / "people"}, "not a corpus that msbench knows"),
        ({"lang": "de"}, "is in en, not de"),
        ({"lang": "xx"}, "Unknown language"),
        ({"accent": "Welsh English"}, r"24  clips listed\n.*\n +0  … labelled as en-US\n.*'United States English'"),
        ({"recipe": "other"}, "Unknown recipe"),
        ({"examples": 0}, "1 or more"),
        ({"encoder": "other"}, "no encoder model called"),
        ({"out": SAMPLE}, "neither empty nor a pack"),
        ({"out": "a\udcf1o"}, "not UTF-8"),
        ({"out": "."}, "current folder"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(pack, corpus, options, message):
    before = contents(pack.parent)
    with pytest.raises(msbench.MsbenchError, match=message):
        build(**{"corpus": corpus, "lang": "en-US", "out": pack, **NO_MODELS} | options)
    assert contents(pack.parent) == before


def test_a_corpus_without_its_audio_says_so(tmp_path, cli_here):
    folder = corpora.common_voice(tmp_path / "cv")
    shutil.rmtree(folder / "en" / "clips")
    done = cli_here("build", folder, "--lang", "en", "--out", tmp_path / "pack", "--asr", "none", "--encoder", "none")
    assert done.returncode == 2
    assert re.search(r"12  speakers\n +0  readable clips .*\n24 clips are missing or broken", done.stderr)
    assert [path.name for path in tmp_path.iterdir()] == ["cv"]
