"""A full disk, Ctrl-C and odd paths cost no result and show no traceback."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import msbench
from material import PIPER, ROOT, SAMPLE, SAMPLE_LIST

STORED = ROOT / "tests" / "runs" / "format-1"
SIM_ONLY = ["--asr", "none", "--encoder", "ge2e", "--mos", "none", "--limit", "3"]


@contextmanager
def full_disk():
    """No file can grow past a few kilobytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_found_before_any_model_loads(tmp_path):
    with full_disk(), pytest.raises(msbench.InputError, match="Cannot save the run in"):
        msbench.score(PIPER, SAMPLE_LIST, asr="no-such-model", out=tmp_path / "run")


def test_a_disk_that_fills_leaves_the_earlier_run_and_the_table(tmp_path, cli_here, monkeypatch):
    earlier = shutil.copytree(STORED, tmp_path / "run")
    write = msbench.scoring.run.write_files

    def on_a_full_disk(*arguments):
        with full_disk():
            write(*arguments)

    monkeypatch.setattr("msbench.scoring.run.write_files", on_a_full_disk)
    done = cli_here("score", PIPER, "--benchmark", SAMPLE_LIST, *SIM_ONLY, "--out", earlier, "--json")
    assert (done.returncode, json.loads(done.stdout)["n"]) == (2, 3)
    assert f"Error: Cannot write in {earlier}" in done.stderr
    assert {file.name: file.read_bytes() for file in earlier.iterdir()} == {
        file.name: file.read_bytes() for file in STORED.iterdir()
    }


def test_ctrl_c_ends_quietly(tmp_path):
    # A job in the background inherits a SIGINT that is ignored.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import msbench.__main__"
    command = [sys.executable, "-c", program, "score", PIPER, "--benchmark", SAMPLE_LIST, *SIM_ONLY, "--no-cache"]
    command += ["--limit", "12", "--out", tmp_path / "run"]  # enough work that the signal comes in time
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Scoring the outputs" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])


@pytest.mark.parametrize("name", ["mi müestra [1] *?%20#", "lr=0.001", "s3:x", os.fsdecode(b"caf\xe9")])
def test_odd_names_of_folders(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLE, name)
    os.rename(f"{name}/piper", f"{name}/{name}")
    options = {"asr": None, "encoder": "ge2e", "mos": None, "limit": 3}
    run = msbench.score(f"{name}/{name}", f"{name}/items.jsonl", out=f"{name}/run", **options)
    assert run.summary["n_failed"] == 0
    assert msbench.Run.load(f"{name}/run").scalars() == run.scalars()
