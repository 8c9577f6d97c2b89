import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

import corpora
import msbench
import msbench_builder
from material import SAMPLE_LIST, WHISPER
from shell import run_script

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers share the cores. With a thread for each core in each, torch would mostly spin."""
    if workers := config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.process_cpu_count() // workers)))


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    """A folder for all workers, whose own lie in it."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def _private_cache(_shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSBENCH_CACHE", str(_shared / "cache"))
        yield


@pytest.fixture(scope="session")
def scorer():
    return msbench.Scorer("en-US", asr=WHISPER, encoder="ge2e", mos=None)


@pytest.fixture(scope="session")
def _evaluator():
    return msbench.Evaluator(SAMPLE_LIST, asr=WHISPER, encoder="ge2e", mos=None, progress=False)


@pytest.fixture
def evaluator(_evaluator):
    _evaluator.reset()
    return _evaluator


@pytest.fixture(scope="session")
def python():
    """Run Python in a process of its own."""

    def run(*arguments, cwd=None, **environment):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def cli(python):
    return lambda *arguments, **options: python("-m", "msbench", *arguments, **options)


@pytest.fixture
def cli_here(capfd, monkeypatch):
    """As `cli`, in this process, which spares the seconds that importing torch takes."""

    def run(*arguments, cwd=None, **environment):
        capfd.readouterr()
        with monkeypatch.context() as patch:
            patch.chdir(cwd or ".")
            for name, value in environment.items():
                patch.setenv(name, value)
            status = run_script("msbench", *map(str, arguments))
        return subprocess.CompletedProcess(arguments, status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def installed_metrics(tmp_path_factory):
    """`msbench metrics install` into a cache of the tests' own, with `evaluate` offline."""
    import evaluate

    folder = tmp_path_factory.mktemp("modules")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluate.config, "HF_MODULES_CACHE", folder)
        patch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
        patch.setattr(sys, "path", [str(folder), *sys.path])
        assert run_script("msbench", "metrics", "install") == 0
        yield folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return corpora.common_voice(tmp_path_factory.mktemp("corpus") / "cv-corpus-17.0-2024-03-15")


@pytest.fixture(scope="session")
def _pack(corpus, _shared):
    folder = _shared / "pack"
    with FileLock(_shared / "pack.lock"):
        if not folder.exists():
            msbench_builder.build(corpus, "en-US", folder, examples=16, asr=WHISPER, encoder="ge2e", mos="dnsmos")
    return folder


@pytest.fixture
def pack(_pack, tmp_path):
    """Sixteen items in en-US from the demo's speakers: a copy, which a test may alter."""
    return shutil.copytree(_pack, tmp_path / "pack")


@pytest.fixture(scope="session")
def _own_targets_pack(tmp_path_factory, _shared):
    folder = _shared / "own-targets"
    with FileLock(_shared / "own-targets.lock"):
        if not folder.exists():
            corpus = corpora.fleurs(tmp_path_factory.mktemp("fleurs"))
            msbench_builder.build(corpus, "en", folder, examples=3, **corpora.VOICES_ONLY)
    return folder


@pytest.fixture
def own_targets_pack(_own_targets_pack, tmp_path):
    """Three items in en by the same-speaker recipe, with a clean track."""
    return shutil.copytree(_own_targets_pack, tmp_path / "own-targets")
