"""The papers' protocols against what their own scorers gave on the same clips with the same stand-in weights.

`parity.json` holds those figures. A few items of each stand for all, unless MSBENCH_TEST_PARITY is set.
"""

import json
import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

import msbench
import parity_material
import random_checkpoints
from material import CTC, needs_data
from msbench.error_rates import word_errors
from msbench.languages import get_language
from msbench.normalize import normalize_pair, tokens
from msbench.protocols import PROTOCOLS, Decoding

THEIRS = json.loads(Path(__file__).with_name("parity.json").read_text(encoding="utf-8"))
EVERYTHING = bool(os.environ.get("MSBENCH_TEST_PARITY"))
only_in_full = pytest.mark.skipif(not EVERYTHING, reason="set MSBENCH_TEST_PARITY")


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return parity_material.english(tmp_path_factory.mktemp("english"))


@pytest.fixture(scope="module")
def mandarin(tmp_path_factory):
    return parity_material.mandarin(tmp_path_factory.mktemp("mandarin"))


def score(folder, lang, protocol, some, **models):
    """The run, and its rows by id, without the item that has no output."""
    lines = (folder / "meta.lst").read_text(encoding="utf-8").splitlines(keepends=True)
    chosen = [line for line in lines if EVERYTHING or line.partition("|")[0] in (*some, "missing")]
    (folder / "chosen.lst").write_text("".join(chosen), encoding="utf-8")
    models = {"asr": None, "encoder": None, "mos": None} | models
    run = msbench.score(folder / "outputs", folder / "chosen.lst", lang, protocol=protocol, progress=False, **models)
    assert run.summary["n_failed"] == 1
    return run, run.rows.set_index("utt").drop("missing")


def assert_same_words(run, rows, theirs, column="hyp_raw"):
    assert rows[column].to_dict() == {utt: theirs[utt]["hyp"] for utt in rows.index}
    rates = [theirs[utt]["wer"] for utt in rows.index]
    assert list(rows["wer"]) == pytest.approx(rates, abs=1e-12)
    if run.summary["headline"].endswith("macro"):
        assert run.summary[run.summary["headline"]] == pytest.approx(sum(rates) / len(rates), abs=1e-12)


def assert_close(values, theirs):
    print(f"largest difference: {max(abs(value - theirs[utt]) for utt, value in values.items()):.1e}")  # with -s
    assert values.to_dict() == pytest.approx({utt: theirs[utt] for utt in values.index}, abs=1e-4)


def saved(file, weights):
    torch.save(weights, file)
    return file


@pytest.mark.parametrize("protocol", ["seed-tts", "f5-tts", "cv3"])
def test_english_by_whisper(english, tmp_path, protocol):
    asr = {
        "seed-tts": lambda: f"whisper:{parity_material.WHISPER}",
        "f5-tts": lambda: f"faster-whisper:{parity_material.for_faster_whisper(tmp_path / 'base')}",
        "cv3": lambda: f"openai-whisper:{parity_material.for_openai_whisper(tmp_path / 'base.pt')}",
    }[protocol]()
    run, rows = score(english, "en", protocol, ["long", "apostrophe"], asr=asr)
    assert run.summary["headline"] == "wer_macro"
    assert_same_words(run, rows, THEIRS[protocol]["en"])


@only_in_full
def test_english_by_a_newer_faster_whisper(english, tmp_path):
    protocol = replace(PROTOCOLS["f5-tts"], decoding=Decoding())
    asr = f"faster-whisper:{parity_material.for_faster_whisper(tmp_path / 'base')}"
    assert_same_words(*score(english, "en", protocol, [], asr=asr), THEIRS["f5-tts"]["en by faster-whisper 1.2.1"])


def test_english_by_ctc(english):
    run, rows = score(english, "en", "zipvoice", ["curly", "hyphen", "colon"], asr=CTC)
    assert run.summary["headline"] == "wer_corpus"
    assert_same_words(run, rows, THEIRS["zipvoice"]["en"], "hyp_norm")


@needs_data
def test_mandarin_by_whisper(mandarin):
    run, rows = score(mandarin, "zh", "seed-tts", ["zh_1", "zh_3"], asr=f"whisper:{parity_material.WHISPER}")
    theirs = THEIRS["seed-tts"]["zh by whisper"]
    assert run.summary["headline"] == "cer_macro"
    short = rows.drop("zh_long", errors="ignore")  # there Whisper, standing in for Paraformer, heard 30 s only
    assert list(short["cer"]) == pytest.approx([theirs[utt]["wer"] for utt in short.index], abs=1e-12)


@needs_data
@pytest.mark.skipif(not find_spec("funasr"), reason="needs the paraformer extra")
@pytest.mark.parametrize("protocol", ["seed-tts", "f5-tts", "cv3"])
def test_mandarin_by_paraformer(mandarin, tmp_path, protocol):
    folder = random_checkpoints.paraformer(tmp_path, THEIRS["paraformer's characters"])
    threads = torch.get_num_threads()
    run, rows = score(mandarin, "zh", protocol, ["zh_0", "zh_2", "zh_long"], asr=f"paraformer:{folder}")
    theirs = {utt: own | {"hyp": own["hyp"].replace(" ", "")} for utt, own in THEIRS[protocol]["zh"].items()}
    assert_same_words(run, rows, theirs, "hyp_norm")
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("weights", ["random", "ge2e"])
@pytest.mark.parametrize("protocol", ["seed-tts", "f5-tts", "zipvoice", "cv3"])
def test_similarity(english, tmp_path, protocol, weights):
    """The protocol's own network with random weights, and a real encoder behind the protocol's audio steps."""
    name = PROTOCOLS[protocol].encoder
    encoder = "ge2e" if weights == "ge2e" else f"{name}:{saved(tmp_path / 'w', getattr(random_checkpoints, name)())}"
    _, rows = score(english, "en", protocol, ["curly", "apostrophe", "colon"], encoder=encoder)
    assert_close(rows["sim"], THEIRS[protocol][f"sim, {weights}"])


def test_cv3s_dnsmos(english):
    _, rows = score(english, "en", "cv3", ["long", "curly", "colon"], mos="default")
    assert_close(rows["mos"], THEIRS["cv3"]["mos"])


@only_in_full
@pytest.mark.parametrize("protocol", ["f5-tts", "zipvoice"])
def test_utmos_at_full_size(english, tmp_path, protocol):
    file = saved(tmp_path / "w", random_checkpoints.utmos(768, 3072, 512, 12, 512, 2048))
    assert_close(score(english, "en", protocol, [], mos=f"utmos:{file}")[1]["mos"], THEIRS[protocol]["mos"])


@pytest.mark.parametrize("protocol", ["seed-tts", "f5-tts", "zipvoice", "cv3"])
def test_text_rules(protocol):
    for (lang, reference, transcript), rate in zip(THEIRS["texts"], THEIRS[protocol]["texts"], strict=True):
        if rate is not None:  # null where that scorer refuses the language
            pair = normalize_pair(reference, transcript, lang, PROTOCOLS[protocol].text_rules)
            meant, heard = (tokens(text, get_language(lang)) for text in pair)
            assert sum(word_errors(meant, heard)) / len(meant) == pytest.approx(rate), (reference, transcript)
