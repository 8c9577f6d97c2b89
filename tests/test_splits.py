"""The hard and long splits: their texts, their voices, and what scoring them finds."""

import json
import re
import shutil
import subprocess
import threading
from collections import Counter
from dataclasses import dataclass

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import msbench
from corpora import contents, nepali_pack
from hub_stand_in import Hub, Repo
from material import ENTRIES, ROOT, SAMPLE, SAMPLE_LIST, WHISPER, needs_data, person, write_list
from msbench.formats import load_benchmark
from msbench.languages import get_language
from msbench.normalize import normalize, normalize_pair
from msbench.scoring.passages import slips
from msbench.splits import texts_of
from msbench.stats import wer_corpus
from msbench_builder import validate
from passages import FAULTS, joined, passage_list, piper_voice, readers, speak

LANGUAGES = ["en-US", "es-ES", "es-MX", "nl-NL", "pt-BR", "ky", "ne-NP"]
CATEGORIES = {
    *("numbers", "dates_times", "money_units", "abbreviations", "addresses_urls", "foreign_words", "repetitions"),
    *("tongue_twisters", "short_texts"),
}
WORDS_ONLY = {"encoder": None, "mos": None, "progress": False}


@dataclass
class Script:
    """A recogniser that hears what it is told to, clip after clip."""

    transcripts: list
    id = "script"

    def transcribe(self, clips):
        return [self.transcripts.pop(0) for _ in clips]


def heard_as(benchmark, transcripts, **options):
    evaluator = msbench.Evaluator(
        benchmark, cache=False, **{"asr": Script(list(transcripts.values()))} | WORDS_ONLY | options
    )
    for utt in transcripts:
        evaluator.add(utt, person())
    return evaluator.compute()


def without_splits(pack):
    for file in [*pack.glob("*/hard-*"), *pack.glob("*/long-*")]:
        file.unlink()
    return pack


@pytest.mark.parametrize("lang", LANGUAGES)
def test_hard_texts_are_many_varied_and_fully_spelt(lang):
    texts = texts_of(lang, "hard")
    assert len({text.utt for text in texts}) == len({text.written for text in texts}) == len(texts)
    assert len(texts) >= (200 if lang == "en-US" else 100)
    counts = Counter(text.columns["category"] for text in texts)
    assert counts.keys() == CATEGORIES
    assert min(counts.values()) >= 10
    frames = Counter(" ".join(re.sub(r"\d+", "", text.written).split()[:3]) for text in texts)
    assert max(frames.values()) <= 2
    for text in texts:
        assert text.readings
        assert not re.search(r"[\d{}()|=$€£%°&@#/+_]", " ".join(text.readings)), text.utt
        assert not re.search(r"[{}|=]", text.written), text.utt
        assert text.columns["has_digit"] == any(map(str.isdigit, text.written))
        assert "Model-written" in text.columns["notes"]
    assert all(len(text.written.split()) <= 2 for text in texts if text.columns["category"] == "short_texts")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_an_independent_speller_says_the_numbers_as_the_readings_do(lang):
    """The readings are written out in full. The text rules take their number words from CLDR and num2words."""
    kinds = ("cardinal", "large", "ordinal", "decimal", "year", "date", "time", "money", "percent", "unit")
    texts = [text for text in texts_of(lang, "hard") if text.columns["subcategory"] in kinds]
    assert len(texts) >= 40
    for text in texts:
        assert any(len(set(normalize_pair(text.written, reading, lang))) == 1 for reading in text.readings), text.utt


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize("lang", LANGUAGES)
def test_espeak_finds_each_whole_number_nearest_to_its_own_reading(lang):
    """It lacks genders and spells some words its own way, so the phonemes need not be equal."""
    texts = [text for text in texts_of(lang, "hard") if text.columns["subcategory"] in ("cardinal", "large")]
    pairs = {re.sub(r"\D", "", form): said for text in texts for form, said in text.forms}
    if lang == "ne-NP":  # it reads Western digits in English
        pairs = {digits: said for digits, said in pairs.items() if not digits.isascii()}
    command = ["espeak-ng", "-q", "--ipa", "-v", get_language(lang).pack["espeak"]]
    spoken = subprocess.run(command, input="\n\n".join([*pairs, *pairs.values()]), capture_output=True, text=True)
    sounds = [re.sub(r"[\sˈˌː]", "", line) for line in spoken.stdout.splitlines() if line.strip()]
    numbers, readings = sounds[: len(pairs)], sounds[len(pairs) :]
    assert len(readings) == len(pairs) >= 9
    for number, own in zip(numbers, readings, strict=True):
        assert min(readings, key=lambda reading: Levenshtein.normalized_distance(number, reading)) == own


@pytest.mark.parametrize("lang", LANGUAGES)
def test_passages_are_long_plain_and_at_three_lengths(lang, tmp_path):
    one = write_list(tmp_path / "voice.jsonl", [{"utt": "a", "text": "a", "prompt_audio": person()}])
    benchmark = load_benchmark(one, lang, split="long")
    assert benchmark.has_passages
    assert len(benchmark.items) >= 12
    assert {item.extra["category"] for item in benchmark.items} == {"30-60 s", "1-2 min", "2-3 min"}
    assert not any(re.search(r"\d", item.text) for item in benchmark.items)
    assert not load_benchmark(one, lang, split="hard").has_passages


def test_a_list_lends_its_voices_evenly_whatever_its_order(tmp_path):
    hard = load_benchmark(SAMPLE_LIST, split="hard")
    prompts = {entry["speaker_id"]: (entry["prompt_text"], SAMPLE / entry["prompt_audio"]) for entry in ENTRIES}
    assert all(prompts[item.speaker_id] == (item.prompt_text, item.prompt_audio.path) for item in hard.items)
    assert all(item.second_clip and not item.gt_audio for item in hard.items)
    counts = Counter(item.speaker_id for item in hard.items)
    assert (len(counts), max(counts.values()) - min(counts.values())) == (12, 1)
    backwards = write_list(tmp_path / "backwards.jsonl", ENTRIES[::-1])
    assert load_benchmark(backwards, audio_root=SAMPLE, split="hard").fingerprint == hard.fingerprint


def test_another_region_is_told_whose_texts_it_gets_and_another_language_is_refused(tmp_path):
    voices = write_list(tmp_path / "voice.jsonl", [{"utt": "a", "text": "a", "prompt_audio": person()}])
    assert "those of en-US" in load_benchmark(voices, "en-GB", split="hard").notes[-1]
    with pytest.raises(msbench.InputError, match=r"no hard texts in de, only in en-US.*pt-BR"):
        load_benchmark(voices, "de", split="hard")


@pytest.mark.parametrize("split", ["hard", "long"])
def test_a_built_pack_stores_what_it_would_lend(pack, own_targets_pack, split):
    for folder, track in ((pack, None), (own_targets_pack, "clean")):
        (table,) = folder.glob(f"*/{split}-*.parquet")
        stored = load_benchmark(folder, split=split, track=track)
        assert all(item.second_clip for item in stored.items if folder == own_targets_pack)
        table.unlink()
        lent = load_benchmark(folder, split=split, track=track)
        assert stored.fingerprint == lent.fingerprint
        assert all(a.extra.items() >= b.extra.items() for a, b in zip(stored.items, lent.items, strict=True))


def test_datasets_opens_the_hard_split_with_its_columns_filled(pack, tmp_path):
    import datasets

    rows = datasets.load_dataset(str(pack), "en-US", split="hard", cache_dir=tmp_path / "datasets").data.table
    row = next(row for row in rows.drop_columns("prompt_audio_orig").to_pylist() if "$1,250.50" in row["text"])
    assert (row["category"], row["subcategory"], row["difficulty"]) == ("money_units", "money", 3)
    assert (row["has_digit"], row["has_abbrev"], row["has_foreign"], row["has_gt"]) == (True, False, False, False)
    assert "The repair came to twelve hundred fifty dollars and fifty cents." in row["readings"]
    assert "model-written" in (pack / "README.md").read_text(encoding="utf-8")


def test_validation_finds_a_foreign_voice_and_lost_readings(pack):
    (file,) = pack.glob("*/hard-*.parquet")
    table = pq.read_table(file)
    rows = table.slice(0, 3).to_pylist()
    rows[0]["prompt_audio"], rows[2]["readings"] = rows[1]["prompt_audio"], []
    pq.write_table(type(table).from_pylist(rows, table.schema), file)
    found = "\n".join(validate(pack, progress=False))
    assert re.search("hard: .*not that speaker's.*cardinal_01", found)
    assert re.search("hard: .*no `readings`.*cardinal_03", found)


def test_older_and_plain_file_packs_lend_their_voices(tmp_path):
    assert len(load_benchmark(ROOT / "tests" / "packs" / "format-1", split="long").items) == 24
    nepali = load_benchmark(nepali_pack(tmp_path), split="hard")
    assert (nepali.lang, nepali.track, nepali.protocol().name) == ("ne-NP", "clean", "default")
    assert all(item.second_clip and not item.gt_audio for item in nepali.items)


def test_a_published_pack_without_the_split_is_downloaded_for_its_voices(pack, cli, tmp_path):
    card = pack / "README.md"
    card.write_text(re.sub(r"  - split: (hard|long)\n.*\n", "", card.read_text(encoding="utf-8")), encoding="utf-8")
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        hub.repos["dataset", get_language("en").published] = Repo(contents(without_splits(pack)))
        settings = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        done = cli("export", "--lang", "en", "--split", "hard", "--limit", 5, "--out", tmp_path / "say", **settings)
        hub.shutdown()
    assert "--split hard" in done.stdout, done.stderr
    lines = (tmp_path / "say" / "items.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["utt"][:11] for line in lines] == ["en-US_hard_"] * 5


@pytest.mark.parametrize("format", ["jsonl", "seed-tts"])
def test_an_export_keeps_its_voices_and_readings(format, tmp_path):
    def described(items):
        return [(item.utt, item.text, item.readings, item.prompt_text) for item in items]

    exported = msbench.export(tmp_path, SAMPLE_LIST, split="hard", limit=20, format=format, progress=False)
    expected = described(load_benchmark(SAMPLE_LIST, split="hard").subset(20))
    again = load_benchmark(exported, "en", split="hard" if format == "seed-tts" else "main")
    assert described(again.items) == expected
    assert again.protocol().decoding.spelt


def test_the_closest_reading_counts_and_nothing_else_does(tmp_path):
    item = {"text": "Dr. Lee, 1984 Elm Dr.", "readings": ["Doctor Lee, nineteen eighty-four Elm Drive", "Doctor Lee"]}
    said = {
        "long": "doctor lee nineteen eighty four elm drive",
        "short": "Doctor Lea.",
        "wrong": "drive lee nineteen eighty four elm doctor",
        "unspelt": "Doctor Lee, 1984 Elm Drive",
    }
    run = heard_as(write_list(tmp_path / "own.jsonl", [{"utt": utt, "lang": "en", **item} for utt in said]), said)
    assert list(run.rows["wer"]) == [0, 1 / 2, 2 / 7, 0]
    assert list(run.rows["reading"]) == [item["readings"][place] for place in (0, 1, 0, 0)]
    assert any("did not spell: 1 transcripts" in note for note in run.summary["notes"])


def test_a_recogniser_that_cannot_spell_is_refused(monkeypatch):
    monkeypatch.setenv("ELEVENLABS_API_KEY", "unused")
    with pytest.raises(msbench.ModelError, match="Scribe cannot be kept from writing digits"):
        msbench.Evaluator(SAMPLE_LIST, split="hard", asr="scribe", **WORDS_ONLY)


MISREAD = {
    "en-US_hard_cardinal_01": "The ferry can carry four eight cars when the sea is calm.",
    "en-US_hard_large_06": "A day lasts eight six four zero zero seconds.",
    "en-US_hard_year_01": "The bridge was completed in one nine three seven.",
    "en-US_hard_money_02": "A small coffee costs thirty seven dollars and five cents here.",
    "en-US_hard_percent_04": "Turnout climbed from eighty five percent to seventeen percent.",
}


def test_piper_scores_far_better_with_the_right_reading():
    voice, evaluator = piper_voice(), msbench.Evaluator(SAMPLE_LIST, split="hard", asr=WHISPER, **WORDS_ONLY)
    right = {item.utt: item.readings[0] for item in evaluator.items if item.utt in MISREAD}
    rates = []
    for texts in (right, MISREAD):
        for utt, text in texts.items():
            evaluator.add(utt, *speak(voice, text))
        run = evaluator.compute()
        rows = run.rows[~run.rows["failed"]]
        assert not rows["hyp_raw"].str.contains(r"[\d$%]").any()
        rates.append(wer_corpus(rows))
    assert rates[0] + 0.15 < rates[1]
    assert re.search(r"\|split=hard\|.*\|decoding=spelt:true\|", run.summary["signature"])
    assert run.summary["anchor_wer"] is None
    assert "No WER anchor: there are no human recordings of these texts." in run.summary["notes"]
    assert set(run.rows["category"]) == CATEGORIES


PASSAGE = normalize(texts_of("en", "long")[2].written, "en").split()
PLACES = st.integers(0, len(PASSAGE) - 40)


@given(PLACES, st.integers(8, 40), st.integers(1, 3))
def test_a_stretch_that_is_left_out_or_said_again_is_counted(start, length, times):
    end = start + length
    assert slips(PASSAGE, PASSAGE[:start] + PASSAGE[end:]) == (length, 0)
    skipped, repeated = slips(PASSAGE, PASSAGE[:end] + PASSAGE[start:end] * times + PASSAGE[end:])
    assert (skipped, repeated) == (0, pytest.approx(length * times, abs=3))


def test_a_sentence_said_again_in_place_of_the_next_is_both():
    skipped, repeated = slips(PASSAGE, PASSAGE[:60] + PASSAGE[40:60] + PASSAGE[80:])
    assert (skipped, repeated) == (pytest.approx(20, abs=3), pytest.approx(20, abs=3))


@given(st.sets(st.integers(0, len(PASSAGE) - 1), max_size=100))
def test_wrong_words_are_neither_skipped_nor_repeated(wrong):
    assert slips(PASSAGE, [f"x{place}" if place in wrong else word for place, word in enumerate(PASSAGE)]) == (0, 0)


def test_the_long_split_gives_shares_and_a_missing_clip_is_all_skipped():
    first = texts_of("en", "long")[0]
    words = normalize(first.written, "en").split()
    run = heard_as(SAMPLE_LIST, {first.utt: " ".join(words[:30] + words[20:-10])}, split="long")
    rows, total = run.rows, run.summary["n_ref_words"]
    assert list(rows.loc[0, ["skipped_words", "repeated_words"]]) == [10, 10]
    assert run.summary["skipped_share"] == pytest.approx((total - len(words) + 10) / total)
    assert run.summary["repeated_share_lo"] <= run.summary["repeated_share"] == pytest.approx(10 / total)
    assert run.summary["sim_drift"] is None
    assert "|decoding=window_seconds:15|" in run.summary["signature"]
    assert "skipped_share" not in heard_as(SAMPLE_LIST, {"demo_01": "a"}, asr=Script(["a"] * 13)).summary


@needs_data
def test_a_dropped_sentence_a_repeated_one_and_another_speaker_are_each_found(tmp_path):
    (prompt, *own), (_, *other) = [clips for clips in readers() if sum(len(text) for _, text in clips[1:]) > 330][:2]
    listed = passage_list(tmp_path / "long.jsonl", dict.fromkeys(FAULTS, own), dict.fromkeys(FAULTS, prompt[0]))
    evaluator = msbench.Evaluator(listed, "en", asr=WHISPER, encoder="ge2e", mos=None, progress=False)
    for fault, damage in FAULTS.items():
        evaluator.add(fault, *joined(damage(own, other)))
    run = evaluator.compute()
    run.save(tmp_path / "run")
    rows, sentence = msbench.Run.load(tmp_path / "run").rows.set_index("utt"), len(own[len(own) // 2][1].split())
    found = rows[["skipped_words", "repeated_words"]]
    assert list(found.loc["intact"]) == [0, 0]
    assert list(found.loc["dropped"]) == [pytest.approx(sentence, abs=3), 0]
    assert list(found.loc["repeated"]) == [0, pytest.approx(sentence, abs=3)]
    assert rows["sim_drift"].drop("changed").abs().max() < 0.1 < rows["sim_drift"]["changed"]
    assert rows["sim_windows"]["changed"][-1] == rows["sim_last"]["changed"]
    assert run.summary["sim_drift"] == pytest.approx(rows["sim_drift"].mean())
