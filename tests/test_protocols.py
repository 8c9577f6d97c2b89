"""The published benchmarks' protocols, several models in one run, and the Nepali leaderboard's files."""

import csv
import json
import re
from contextlib import suppress

import jiwer
import numpy as np
import pytest
import scipy.stats
import torch
from hypothesis import given
from hypothesis import strategies as st

import msbench
import random_checkpoints
from corpora import nepali_pack
from material import CTC, DATA, PIPER, SAMPLE_LIST, WHISPER, needs_data, write_list
from msbench.normalize import normalize


@pytest.mark.parametrize(
    ("rules", "lang", "text", "expected"),
    [
        ("msbench-v2", "en", "I don’t, don't KNOW…", "i don t don't know"),
        ("msbench-v2", "en", "He said 'stop' for $5", "he said 'stop' for five"),
        (
            "msbench-v2",
            "en",
            "1,000 or 3.5 in 1984",
            "one or three point five in one thousand nine hundred and eighty four",
        ),
        ("msbench-v2", "en", "Mr. 3rd", "mr threerd"),
        ("msbench-v2", "pt-BR", "¿16 — anos?", "dezesseis anos"),
        ("msbench-v2", "nl", "1 van", "één van"),
        ("msbench-v2", "ky", "Ал 25 жашта", "ал 25 жашта"),
        ("nepali", "ne", "FBIलाई (CEP)।  छ - छ", "FBIलाई CEP छ छ"),
        ("nepali", "ne", "सन् १९६७मा 10 र १,२५,०००", "सन् एक हजार नौ सय सतसट्ठी मा दश र एक लाख पच्चिस हजार"),
        ("nepali", "ne", "३.०५ ‘छ’", "तीन दशमलव शून्य पाँच ‘छ’"),
    ],
)
def test_text_rules(rules, lang, text, expected):
    assert normalize(text, lang, rules) == expected


@pytest.fixture
def published_nepali():
    with (DATA / "nepali-cer-results" / "real_recordings.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


@needs_data
def test_the_published_nepali_counts(published_nepali):
    metric = msbench.load_metric("corpus_wer", lang="ne", protocol="nepali")
    assert len(published_nepali) == 14
    for row in published_nepali:
        result = metric.compute(predictions=[row["hyp"]], references=[row["ref"]])
        assert (result["headline"], result["cer_corpus"]) == ("cer_corpus", int(row["errors"]) / int(row["chars"]))


@needs_data
def test_a_published_entry_is_read_with_intervals(published_nepali, tmp_path, cli_here):
    """Its similarities and ratings are not among the test data, so they are made up."""
    items = [{"id": row["id"], "speaker": row["speaker"], "target_text": row["ref"]} for row in published_nepali]
    rows = [
        {
            "id": row["id"],
            "errors": int(row["errors"]),
            "chars": int(row["chars"]),
            "hyp": row["hyp"],
            "sim": 0.7,
            "utmos": 2,
        }
        for row in published_nepali
    ]
    benchmark, file = write_list(tmp_path / "items.jsonl", items), tmp_path / "entry.json"
    file.write_text(json.dumps({"name": "real", "track": "raw", "rows": rows}))
    done = cli_here("leaderboard", "read", file, "--benchmark", benchmark, "--out", tmp_path / "run")
    assert re.search("nepali protocol(.|\n)*voice match ↑ +0.700", done.stdout), done.stderr
    summary = msbench.Run.load(tmp_path / "run").summary
    assert summary["cer_corpus"] == sum(row["errors"] for row in rows) / sum(row["chars"] for row in rows)
    assert summary["cer_corpus_lo"] < summary["cer_corpus"] < summary["cer_corpus_hi"]
    file.write_text(json.dumps({"name": "real", "track": "raw", "rows": [rows[0] | {"errors": 0}]}))
    with pytest.raises(msbench.InputError, match="do not follow from the texts"):
        msbench.leaderboard.read(file, benchmark)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
_ROW = {"id": "a", "errors": 0, "chars": 1, "hyp": "क", "sim": 0.5, "utmos": 3}


@given(key=st.sampled_from(["name", "track", "rows", *_ROW]), value=_JSON)
def test_any_entry_gives_a_run_or_a_message(tmp_path_factory, key, value):
    folder = tmp_path_factory.mktemp("entry")
    benchmark = write_list(folder / "items.jsonl", [{"id": "a", "target_text": "क"}])
    entry = {"name": "x", "track": "raw", "rows": [_ROW | {key: value}], key: value}
    (folder / "entry.json").write_text(json.dumps(entry))
    with suppress(msbench.InputError):
        assert msbench.leaderboard.read(folder / "entry.json", benchmark).summary["n"] == 1


def test_the_nepali_pack_takes_its_protocol_and_gives_an_entry(tmp_path, cli_here):
    pack, weights = nepali_pack(tmp_path / "pack"), tmp_path / "weights"
    for name in ("mms", "ecapa"):
        (weights / name).mkdir(parents=True)
    torch.save(random_checkpoints.utmos(), weights / "utmos.pt")
    evaluator = msbench.Evaluator(
        pack,
        name="mine",
        asr=f"mms:{random_checkpoints.mms(weights / 'mms', {'eng': 'abc', 'npi': 'aकखZगघ'})}",
        encoder=f"ecapa:{random_checkpoints.ecapa(weights / 'ecapa')}",
        mos=f"utmos:{weights / 'utmos.pt'}",
    )
    evaluator.add_files({"000": PIPER / "demo_01.ogg", "001": evaluator.items[1].gt_audio})
    run = evaluator.compute()
    assert re.fullmatch(
        r"protocol=nepali\|.*track=clean.*audio=16k\|text=nepali.2\|missing=wrong", run.summary["signature"]
    )
    assert list(run.rows["trimmed_s"][:2]) == [0, 0]
    assert cli_here("leaderboard", "write", run.save(tmp_path / "run"), "--out", tmp_path / "mine.json").returncode == 0
    entry = json.loads((tmp_path / "mine.json").read_text(encoding="utf-8"))
    rows = entry.pop("rows")
    assert rows[2] == {"id": "002", "errors": 14, "chars": 14, "hyp": "", "sim": 0, "utmos": 1}
    assert rows[1]["sim"] == pytest.approx(1)
    assert entry == {
        "name": "mine",
        "track": "clean",
        "n": 3,
        "cer": round(100 * jiwer.cer(["नेपाल राम्रो छ"] * 3, [row["hyp"] for row in rows]), 2),
        "voice_match": round(np.mean([row["sim"] for row in rows]), 3),
        "utmos": round(np.mean([row["utmos"] for row in rows]), 2),
    }
    back = msbench.leaderboard.read(tmp_path / "mine.json", pack).summary
    for key in ("n_failed", "cer_corpus", "cer_corpus_hi", "sim_gt", "mos_lo"):
        assert back[key] == run.summary[key]
    with pytest.raises(msbench.InputError, match="is not a leaderboard entry"):
        msbench.leaderboard.write(run, pack / "items.jsonl")

    other = msbench.Evaluator(pack, protocol="default", asr=None, encoder="ge2e", mos=None)
    other.add("000", PIPER / "demo_01.ogg")
    run = other.compute()
    assert "published numbers are those of --protocol nepali" in " ".join(run.summary["notes"])
    with pytest.raises(msbench.InputError, match="needs protocol=nepali"):
        msbench.leaderboard.write(run, tmp_path / "other.json")


def test_v2_leaves_missing_files_out_and_keeps_the_percentile():
    evaluator = msbench.Evaluator(SAMPLE_LIST, protocol="msbench-v2", asr=WHISPER, encoder="ge2e")
    evaluator.add_files({item.utt: PIPER / f"{item.utt}.ogg" for item in evaluator.items[2:]})
    evaluator.add("demo_02", np.zeros(16000), 16000)
    run = evaluator.compute()
    summary, rows = run.summary, run.rows[1:]
    assert (summary["n_failed"], summary["mos"], rows["wer"][1]) == (2, None, 1)
    assert summary["wer_corpus"] == jiwer.wer(list(rows["ref_norm"]), list(rows["hyp_norm"]))
    assert summary["sim"] == pytest.approx(rows["sim"].sum() / 11)
    assert summary["interval_method"].startswith("percentile bootstrap")
    assert "too narrow" in " ".join(summary["notes"])
    counts = (rows["wer"] * rows["n_ref_words"], rows["n_ref_words"])
    theirs = scipy.stats.bootstrap(
        counts, lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", random_state=0
    )
    assert (summary["wer_corpus_lo"], summary["wer_corpus_hi"]) == pytest.approx(theirs.confidence_interval, abs=0.02)


class Half:
    """A second encoder that can tell people apart: half of another's dimensions."""

    id = "1"

    def __init__(self, encoder):
        self.embed = lambda clips: [vector[:128] for vector in encoder.embed(clips)]


def test_several_models_score_as_each_does_alone_and_are_paired(scorer, monkeypatch, tmp_path):
    def score(asr, encoder):
        return msbench.score(PIPER, SAMPLE_LIST, asr=asr, encoder=encoder, mos=None, limit=6, cache=False)

    first, second = score(WHISPER, "ge2e"), score(CTC, Half(scorer.listener.encoder.model))
    read, decoded = msbench.audio.Clip.read, []
    monkeypatch.setattr(msbench.audio.Clip, "read", lambda clip: decoded.append(clip.path) or read(clip))
    both = msbench.Run.load(score([WHISPER, CTC], ["ge2e", Half(scorer.listener.encoder.model)]).save(tmp_path))
    assert len([path for path in decoded if path.parent == PIPER]) == 6
    assert both.summary.items() >= first.summary.items()
    for key, label in [("wer_corpus", "ctc"), ("anchor_wer", "ctc"), ("sim", "half"), ("sim_floor", "half")]:
        assert (both.summary[f"{key}_{label}"], both.summary[f"{key}_{label}_hi"]) == (
            second.summary[key],
            second.summary[f"{key}_hi"],
        )
    assert list(both.rows["hyp_raw_ctc"]) == list(second.rows["hyp_raw"])
    words, voices = both.summary["agreement"]
    paired = msbench.stats.paired_bootstrap(first.rows, second.rows, msbench.stats.wer_corpus)
    assert (words["a"], words["b"], words["delta"], words["delta_lo"]) == (
        "whisper",
        "ctc",
        paired["delta"],
        paired["lo"],
    )
    assert words["identical"] == np.mean(first.rows["hyp_norm"] == second.rows["hyp_norm"])
    assert voices["delta_lo"] < voices["delta"] == pytest.approx(first.summary["sim_norm"] - second.summary["sim_norm"])
    assert voices["rank_correlation"] == pytest.approx(scipy.stats.spearmanr(first.rows["sim"], second.rows["sim"])[0])


def test_the_agreement_table(cli_here):
    models = ["--asr", WHISPER, "--asr", CTC, "--encoder", "none", "--mos", "none"]
    done = cli_here("score", PIPER, "--benchmark", SAMPLE_LIST, *models, "--limit", 3)
    assert re.search(r"WER +whisper +ctc +-?[\d.]+% .* to .* \d+% same", done.stdout), done.stderr
