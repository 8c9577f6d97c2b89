"""The cache saves work, and can never change a result or cost a run."""

import json
import os
import re
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import soundfile
import torch
from transformers.models.whisper.tokenization_whisper import LANGUAGES

import msbench
import random_checkpoints
from material import PIPER, ROOT, SAMPLE_LIST, WHISPER, write_list
from msbench.cache import Cache
from msbench.formats import load_benchmark
from msbench.models import WHISPER_LANGUAGES
from ranks import Counting

SIM_ONLY = {"asr": None, "encoder": "ge2e", "mos": None}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def counted(outputs=PIPER, benchmark=SAMPLE_LIST, **options):
    model = Counting()
    return msbench.score(outputs, benchmark, asr=model, encoder=model, mos=None, **options).summary, model.heard


def test_only_what_changed_is_measured_again(tmp_path):
    outputs = shutil.copytree(PIPER, tmp_path / "outputs")
    first, heard = counted(outputs)
    assert (heard, counted(outputs), counted(outputs, protocol="msbench-v2")[1]) == (24, (first, 0), 0)
    status = (outputs / "demo_01.ogg").stat()
    shutil.copyfile(ROOT / "shared/msbench/demo/sample/people/common_voice_en_37158971.mp3", outputs / "demo_01.ogg")
    os.utime(outputs / "demo_01.ogg", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counted(outputs)[0] == counted(outputs, cache=False)[0] != first


def test_scoring_again_imports_no_torch_unless_the_model_has_changed(tmp_path, python):
    weights = tmp_path / "utmos.pt"
    torch.save(random_checkpoints.utmos(), weights)
    options = {"asr": WHISPER, "encoder": "ge2e", "mos": f"utmos:{weights}", "limit": 2}
    first = msbench.score(PIPER, SAMPLE_LIST, **options).summary
    program = (
        f"import json, msbench, sys; run = msbench.score({str(PIPER)!r}, {str(SAMPLE_LIST)!r}, **{options});"
        "print(json.dumps([run.summary, 'torch' in sys.modules]))"
    )
    assert json.loads(python("-c", program).stdout) == [first, False]
    torch.save({name: tensor * 1.5 for name, tensor in random_checkpoints.utmos().items()}, weights)
    changed = msbench.score(PIPER, SAMPLE_LIST, **options).summary
    assert (changed["mos"] != first["mos"], changed["signature"] != first["signature"]) == (True, True)
    assert msbench.score(PIPER, SAMPLE_LIST, **options | {"limit": 3}).summary["n_failed"] == 0  # loaded once needed
    assert set(WHISPER_LANGUAGES.split()) == set(LANGUAGES)


def test_a_killed_run_resumes_where_it_stopped(tmp_path, python):
    """The recogniser notes each clip that it hears, and kills its process in the third batch of the first run."""
    for number in range(60):
        soundfile.write(tmp_path / f"{number}.wav", np.random.default_rng(number).normal(0, 0.1, 2000 + number), 16000)
    benchmark = write_list(tmp_path / "items.jsonl", [{"utt": n, "text": "the the", "lang": "en"} for n in range(60)])
    program = f"""
import json, os, sys, msbench
class Counting:
    id, heard = "1", 0
    def transcribe(self, clips):
        if self.heard == 32 and not os.path.exists("killed"):
            open("killed", "w").close()
            os.kill(os.getpid(), {signal.SIGKILL})
        self.heard += len(clips)
        print(*(len(clip) - 2000 for clip in clips), file=sys.stderr, flush=True)
        return [" ".join(["the"] * (len(clip) % 7)) for clip in clips]
print(json.dumps(msbench.score(".", "items.jsonl", asr=Counting(), mos=None, progress=False).summary))
"""
    killed, resumed = (python("-W", "ignore", "-c", program, cwd=tmp_path) for _ in range(2))
    assert killed.returncode == -signal.SIGKILL
    assert (killed.stderr + resumed.stderr).split() == [str(number) for number in range(60)]
    assert json.loads(resumed.stdout) == counted(tmp_path, benchmark, cache=False)[0]


def test_damage_costs_only_time(cache, monkeypatch):
    first, _ = counted()
    with closing(sqlite3.connect(cache / "measured.sqlite")) as database, database:
        database.execute("UPDATE measured SET value = 'x' || value")
    assert counted() == (first, 24)
    (cache / "measured.sqlite").write_bytes(b"damaged" * 1000)
    assert [counted(), counted()] == [(first, 24), (first, 0)]
    monkeypatch.setenv("MSBENCH_CACHE", str(cache / "measured.sqlite" / "cannot be written"))
    assert counted() == (first, 24)


def test_processes_that_write_at_once_lose_nothing(python):
    def write(name):
        program = (
            f"from msbench.cache import Cache\nfor n in range(150): Cache(True).store({{f'{name}{{n}}': float(n)}})"
        )
        return python("-c", program).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(write, "abcd")) == [0] * 4
    expected, found = {f"{name}{n}": n for name in "abcd" for n in range(150)}, Cache(True)
    found.recall(list(expected))
    assert found.values == expected


def test_it_stays_within_its_limit_and_keeps_what_was_paid_for(cache, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE_GB", "0.002")
    Cache(True).store({"scribe:paid": "words"})
    for number in range(200):
        Cache(True).store({str(number): bytes(20_000)})
    assert (cache / "measured.sqlite").stat().st_size < 500_000
    found = Cache(True)
    found.recall(["scribe:paid", "0", "199"])
    assert list(found.values) == ["scribe:paid", "199"]


def test_an_old_packs_audio_makes_room(pack, own_targets_pack, monkeypatch):
    monkeypatch.setenv("MSBENCH_CACHE_GB", "0.001")
    old = load_benchmark(pack).items[0].prompt_audio.path
    load_benchmark(own_targets_pack)
    assert old.exists()
    os.utime(old.with_name(".opened"), (0, time.time() - 15 * 24 * 3600))
    assert load_benchmark(own_targets_pack).items[0].prompt_audio.path.exists()
    assert not old.exists()


def test_clearing_spares_what_was_paid_for_unless_told(cli_here):
    Cache(True).store({"scribe:paid": "words", "free": bytes(1_000_000)})
    assert re.search(r" 0.0 MB  1 transcripts.*\n +1 of them from Scribe", cli_here("cache", "--clear").stdout)
    assert "  0 transcripts" in cli_here("cache", "--clear-all").stdout


def test_a_locked_cache_is_not_cleared_and_a_damaged_one_is(cache, cli_here, monkeypatch):
    Cache(True).store({"scribe:paid": "words"})
    monkeypatch.setattr("msbench.cache._WAIT_SECONDS", 0)
    with closing(sqlite3.connect(cache / "measured.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked" in cli_here("cache", "--clear").stderr
    assert "1 of them from Scribe" in cli_here("cache").stdout
    (cache / "measured.sqlite").write_bytes(b"damaged" * 1000)
    assert (cli_here("cache", "--clear").returncode, list(cache.iterdir())) == (0, [])


def test_it_can_be_inspected_and_cleared(cache, pack, cli_here):
    Cache(True).store({"a": 1.0, "b": "text"})
    load_benchmark(pack)
    (cache / "packs" / "mine").mkdir()
    (cache / "packs" / "mine" / "notes.txt").write_text("not msbench's")
    assert "  2 transcripts" in cli_here("cache").stdout
    assert "  0 transcripts" in cli_here("cache", "--clear").stdout
    assert [file.name for file in cache.rglob("*") if file.is_file()] == ["notes.txt"]
