"""The modules, through the literal `evaluate.load("msbench/<name>")`."""

import itertools
import pickle
import random
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import evaluate
import jiwer
import numpy as np
import pandas as pd
import pytest
import scipy.spatial.distance
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st

import msbench
from material import ENTRIES, PIPER, SAMPLE_LIST, WHISPER, needs_data, person, piper, published_transcripts
from msbench.languages import get_language
from msbench.protocols import get_protocol
from msbench.scoring.columns import transcript_columns
from msbench_metrics.corpus_wer.corpus_wer import CorpusWer

TEXTS = [entry["text"] for entry in ENTRIES]
SPEAKERS = [entry["speaker_id"] for entry in ENTRIES]
OUTPUTS = [str(PIPER / f"{entry['utt']}.ogg") for entry in ENTRIES]
PROMPTS, SECOND_CLIPS = ([person(i, field) for i in range(12)] for field in ("prompt_audio", "sim_ref_audio"))


pytestmark = pytest.mark.usefixtures("installed_metrics")


def test_loading_online_when_the_hub_has_no_such_space(python, installed_metrics, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    program = (
        "import evaluate; evaluate.config.HF_UPDATE_DOWNLOAD_COUNTS = False; m = evaluate.load('msbench/corpus_wer');"
        "print(isinstance(m, evaluate.Metric), m.compute(predictions=['a b'], references=['a c'])['wer_corpus'])"
    )
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{hub.server_port}"
        done = python("-c", program, cwd=tmp_path, HF_MODULES_CACHE=str(installed_metrics), HF_ENDPOINT=endpoint)
        hub.shutdown()
    assert done.stdout == "True 0.5\n", done.stderr
    assert "msbench/corpus_wer" in asked[0]


@pytest.mark.parametrize("name", ["corpus_wer", "anchored_sim", "cluster_bootstrap", "predicted_mos"])
def test_the_installed_code_is_what_runs_and_the_script_loads_too(name):
    installed = msbench.load_metric(name)
    assert type(evaluate.load(f"msbench/{name}")) is type(installed)
    assert evaluate.load(sys.modules[type(installed).__module__].__file__).name == name


@needs_data
@pytest.mark.parametrize(("system", "n_errors"), [("b1", 5029), ("b2", 3846)])
def test_published_error_counts(system, n_errors):
    references, predictions, speakers = published_transcripts(system)
    metric = evaluate.load("msbench/corpus_wer")
    for start in range(0, len(references), 64):
        batch = slice(start, start + 64)
        metric.add_batch(predictions=predictions[batch], references=references[batch], speakers=speakers[batch])
    result = metric.compute()
    assert (result["subs"] + result["dels"] + result["ins"], result["n_ref_words"]) == (n_errors, 52_343)
    assert (result["n"], result["n_speakers"]) == (2939, 33)
    assert result["cer_corpus"] == pytest.approx(jiwer.cer(references, predictions))
    rows = pd.DataFrame(transcript_columns(references, predictions, get_language("en"), get_protocol("default")))
    for row, *pair in zip(rows.assign(cer_corpus=rows["cer"]).to_dict("records"), references, predictions, strict=True):
        assert_counts_are_jiwers(row, *pair)


def assert_counts_are_jiwers(ours, reference, prediction):
    words = jiwer.process_words(reference, prediction)
    assert (ours["subs"], ours["dels"], ours["ins"]) == (words.substitutions, words.deletions, words.insertions)
    assert ours["cer_corpus"] == pytest.approx(jiwer.cer(reference, prediction))


WORDS = st.sampled_from(["a", "b", "ab", "año", "it's"])


@given(st.lists(WORDS, min_size=1, max_size=80).map(" ".join), st.lists(WORDS, max_size=80).map(" ".join))
def test_counts_equal_jiwers(reference, prediction):
    ours = CorpusWer().compute(predictions=[prediction], references=[reference])
    assert_counts_are_jiwers(ours, reference, prediction)


def test_add_add_batch_and_compute_agree_in_any_order():
    rng = random.Random(0)
    pairs = [(" ".join(rng.choices("abc", k=5)), " ".join(rng.choices("abc", k=6))) for _ in range(300)]
    metric = evaluate.load("msbench/corpus_wer")
    at_once = metric.compute(predictions=[p for p, _ in pairs], references=[r for _, r in pairs])
    rng.shuffle(pairs)
    for prediction, reference in pairs[:100]:
        metric.add(prediction=prediction, reference=reference)
    metric.add_batch(**pd.DataFrame(pairs[100:], columns=["predictions", "references"], index=range(5, 205)))
    assert len(metric) == 300
    assert metric.compute() == at_once
    assert len(metric) == 0
    assert at_once["interval_method"].startswith("percentile bootstrap")
    assert "without a speaker label" in at_once["notes"][0]


def test_options_go_to_load_or_compute():
    example = {"predictions": ["16 anos"], "references": ["dezesseis anos"]}
    assert evaluate.load("msbench/corpus_wer", lang="pt").compute(**example)["wer_corpus"] == 0
    metric = evaluate.load("msbench/corpus_wer")
    metric.add_batch(**example)
    assert metric.compute(lang="pt")["wer_corpus"] == 0
    assert metric.compute(**example)["wer_corpus"] == 0.5


def test_mistakes_are_named_and_lose_nothing():
    metric = evaluate.load("msbench/corpus_wer")
    metric.add(prediction=None, reference="a b", speaker=torch.tensor(3))
    for keywords, message in [
        ({"predictions": ["a"], "references": ["a", "b"]}, "1 predictions, 2 references"),
        ({"predictions": "a b", "references": "a c"}, "must be a list"),
        ({"predictions": ["a"]}, "needs `references`"),
        ({"predictions": [float("nan")], "references": ["a"]}, "got nan"),
        ({"predictions": ["a"], "references": ["a" * 50_001]}, "limit is 50,000"),
        ({"predictions": ["a"], "references": ["a"], "lang": "xx"}, "Unknown language"),
        ({"predictions": ["a"], "references": ["a"], "cluster": "word"}, "Unknown cluster"),
        ({"language": "en"}, "does not take `language`"),
    ]:
        with pytest.raises(msbench.InputError, match=message):
            metric.compute(**keywords)
    result = metric.compute()
    assert (result["n"], result["n_failed"], result["wer_corpus"]) == (1, 1, 1)
    with pytest.raises(msbench.InputError, match="Nothing to compute"):
        metric.compute()


def test_audio_through_combine_scores_as_the_command_line_does():
    both = evaluate.combine(["msbench/corpus_wer", "msbench/anchored_sim"])
    columns = {"references": TEXTS, "prompts": PROMPTS, "second_clips": SECOND_CLIPS, "speakers": SPEAKERS}
    result = both.compute(predictions=OUTPUTS, **columns, asr=WHISPER, encoder="ge2e")
    expected = msbench.score(PIPER, SAMPLE_LIST, asr=WHISPER, encoder="ge2e", mos=None).summary
    for score, suffix in itertools.product(
        ["wer_corpus", "sim", "sim_anchor", "sim_floor", "sim_norm"], ["", "_lo", "_hi"]
    ):
        assert result[score + suffix] == pytest.approx(expected[score + suffix], abs=1e-5)
    assert result["corpus_wer_n"] == result["anchored_sim_n"] == 12


def test_audio_is_measured_as_it_is_added_in_any_form():
    wave, rate, text = piper()
    forms = [OUTPUTS[4], {"bytes": (PIPER / "demo_05.ogg").read_bytes(), "path": "x.ogg"}, torch.tensor(wave)]
    forms += [{"array": wave, "sampling_rate": rate}, {"bytes": None, "path": OUTPUTS[4]}]
    metric = evaluate.load("msbench/corpus_wer", asr=WHISPER)
    metric.add_batch(predictions=forms, references=[text] * 5, sampling_rate=rate)
    metric.add(prediction="gone/missing file.wav", reference=text)
    assert len(pickle.dumps(metric._rows)) < wave.nbytes / 10
    with pytest.raises(msbench.InputError, match="contradicts"):
        metric.compute(asr="whisper:openai/whisper-base")
    result = metric.compute(lang="en_us")
    assert (result["n_failed"], result["exact_match"]) == (1, pytest.approx(5 / 6))


def voices(rng, n_speakers, rows_each=3, size=24):
    """Embeddings that share a direction, as real ones do. Outputs are drawn halfway to the speaker."""
    common, own = np.eye(size)[0] * 3, rng.normal(size=(n_speakers, size))
    speakers = np.repeat(np.arange(n_speakers), rows_each)
    prompts, seconds = ((common + own + rng.normal(0, 0.5, own.shape))[speakers] for _ in range(2))
    outputs = common + 0.5 * own[speakers] + rng.normal(0, 1, prompts.shape)
    return {"predictions": outputs, "prompts": prompts, "second_clips": seconds, "speakers": speakers}


def test_similarity_of_embeddings_against_scipy():
    given = voices(np.random.default_rng(0), 20)
    result = evaluate.load("msbench/anchored_sim").compute(**given)

    def mean_cosine(column):
        return np.diag(1 - scipy.spatial.distance.cdist(given[column], given["prompts"], "cosine")).mean()

    strangers = 1 - scipy.spatial.distance.pdist(given["prompts"][::3], "cosine")
    sim, anchor, floor = mean_cosine("predictions"), mean_cosine("second_clips"), strangers.mean()
    expected = [sim, anchor, floor, np.percentile(strangers, 95), (sim - floor) / (anchor - floor)]
    keys = ["sim", "sim_anchor", "sim_floor", "sim_floor_p95", "sim_norm"]
    assert [result[key] for key in keys] == pytest.approx(expected, abs=1e-6)
    unlabelled = evaluate.load("msbench/anchored_sim").compute(**given | {"speakers": None})
    assert (unlabelled["n_speakers"], unlabelled["sim_norm_lo"]) == (20, pytest.approx(result["sim_norm_lo"]))


def test_the_floor_never_pairs_a_speaker_with_themselves_and_ignores_row_order():
    rng = np.random.default_rng(0)
    speakers = rng.permutation(np.repeat(np.arange(30), 6))  # 15,660 pairs, of which 5,000 are drawn
    prompts = np.hstack([np.eye(30)[speakers], rng.uniform(0, 0.01, (180, 1))])
    metric = evaluate.load("msbench/anchored_sim")
    result = metric.compute(predictions=prompts, prompts=prompts, speakers=speakers)
    assert 0 < result["sim_floor"] < 1e-4
    assert metric.compute(predictions=prompts[::-1], prompts=prompts[::-1], speakers=speakers[::-1]) == result


@pytest.mark.parametrize("n_speakers", [4, 10, 40, 200])
def test_the_interval_of_sim_norm_holds_its_level(n_speakers):
    rng, metric = np.random.default_rng(n_speakers), evaluate.load("msbench/anchored_sim")
    everyone = voices(rng, 200_000, 1)
    unit = {name: v / np.linalg.norm(v, axis=1)[:, None] for name, v in everyone.items() if v.ndim == 2}
    others = [unit["predictions"], unit["second_clips"], np.roll(unit["prompts"], 1, axis=0)]
    sim, anchor, floor = ((other * unit["prompts"]).sum(axis=1).mean() for other in others)
    results = [metric.compute(**voices(rng, n_speakers, 2)) for _ in range(400)]
    for key, truth in [("sim_norm", (sim - floor) / (anchor - floor)), ("sim_floor", floor)]:
        coverage = np.mean([r[f"{key}_lo"] <= truth <= r[f"{key}_hi"] for r in results if r[key] is not None])
        print(f"{key} covered: {coverage:.1%}")
        assert coverage >= 0.92


def test_an_anchor_at_the_floor_gives_no_sim_norm():
    given = voices(np.random.default_rng(0), 20)
    result = evaluate.load("msbench/anchored_sim").compute(**given | {"second_clips": np.roll(given["prompts"], 3, 0)})
    assert result["sim_norm"] is result["sim_norm_lo"] is None
    assert "cannot be told from the floor" in " ".join(result["notes"])
    assert "p95 reaches the anchor" in " ".join(result["notes"])


def test_awkward_embeddings():
    metric = evaluate.load("msbench/anchored_sim")
    result = metric.compute(predictions=[[1, 0], [0, 0], [np.nan, 1], None], prompts=[[2, 0]] * 4)
    assert (result["sim"], result["n_failed"]) == (0.25, 3)
    for predictions, prompts, message in [
        ([piper()[0]], [piper()[0]], "pass sampling_rate"),
        ([[1, 0]], [[1, 0, 0]], "sizes"),
        ([[1, 0]], [[0, 0]], "all zeros"),
        ([[1, 0]], [None], "needs a prompt"),
    ]:
        with pytest.raises(msbench.InputError, match=message):
            metric.compute(predictions=predictions, prompts=prompts)


def test_cluster_bootstrap_is_the_cores():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"utt": range(90), "speaker_id": np.arange(90) // 10, "n_ref_chars": rng.integers(20, 40, 90)})
    a, b = (rows.assign(cer_err=rng.poisson(mean, 90)) for mean in (2, 3))
    metric = evaluate.load("msbench/cluster_bootstrap", alpha=0.1)
    columns = {
        "values": a["cer_err"],
        "clusters": a["speaker_id"],
        "totals": a["n_ref_chars"],
        "baseline": b["cer_err"],
    }
    result = metric.compute(**columns)
    paired = msbench.stats.paired_bootstrap(a, b, msbench.stats.cer_corpus, alpha=0.1)
    assert result == {
        **dict(
            zip(
                ["estimate", "lo", "hi"],
                msbench.stats.cluster_bootstrap(a, msbench.stats.cer_corpus, alpha=0.1),
                strict=True,
            )
        ),
        "delta": paired["delta"],
        "delta_lo": paired["lo"],
        "delta_hi": paired["hi"],
        "p_better": paired["p_a_better"],
        "n_clusters": 9,
        "method": "jackknife t",
    }
    assert metric.compute(**columns, lower_is_better=False)["p_better"] == pytest.approx(1 - result["p_better"])


def test_cluster_bootstrap_takes_a_seed_and_refuses_gaps():
    columns = {"values": np.random.default_rng(0).normal(size=200), "clusters": range(200)}
    seeded = evaluate.load("msbench/cluster_bootstrap", seed=1).compute(**columns)
    metric = evaluate.load("msbench/cluster_bootstrap")
    assert seeded == metric.compute(**columns, seed=1) != metric.compute(**columns) == metric.compute(**columns)
    with pytest.raises(msbench.InputError, match="finite numbers"):
        metric.add(value=float("nan"), cluster="a")
    metric.add(value=1, cluster="a", total=4)
    with pytest.raises(msbench.InputError, match="for every value or for none"):
        metric.add(value=1, cluster="b")
    assert metric.compute() == {"estimate": 0.25, "lo": None, "hi": None, "n_clusters": 1, "method": None}


def test_predicted_mos_is_the_engines_and_counts_a_failure_as_1():
    clips = [person(index) for index in range(3)]
    expected = msbench.Scorer("en", asr=None, encoder=None, mos="dnsmos").measure(clips, [""] * 3)["mos"]
    metric = msbench.load_metric("predicted_mos", small=True)
    metric.add_batch(predictions=clips[:2], speakers=["a", "b"])
    metric.add(prediction=soundfile.read(clips[2])[0], speaker="c", sampling_rate=32000)
    result = metric.compute(predictions=[None], speakers=["c"])
    assert (result["n"], result["n_speakers"], result["n_failed"], result["headline"]) == (4, 3, 1, "mos")
    assert result["mos_lo"] < result["mos"] == pytest.approx((expected.sum() + 1) / 4, abs=1e-5)
    assert "mos=dnsmos@" in result["signature"]
