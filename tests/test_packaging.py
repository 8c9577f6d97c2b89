"""What an install holds, what it asks for, and what a user without a clone can do with it."""

import ast
import re
import shutil
import sys
import tarfile
import zipfile
from importlib import import_module
from importlib.metadata import packages_distributions, requires
from typing import get_args

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import msbench
from material import ROOT
from msbench.demo import SAMPLE, copy_sample
from msbench.models import Kind, built_in

FOLDERS = {
    "msbench": "shared/msbench",
    "msbench_builder": "dataset_builder",
    "msbench_metrics": "metrics",
    "msbench_space": "spaces",
}


def test_the_archives_hold_every_file_of_each_package_and_no_more(python, tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    built = python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)  # the wheel is built from the sdist
    assert built.returncode == 0, built.stderr
    expected = {
        f"{package}/{file.relative_to(source / folder).as_posix()}"
        for package, folder in FOLDERS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel, tarfile.open(*tmp_path.glob("*.tar.gz")) as sdist:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        assert any(name.endswith("/LICENSE") for name in wheel.namelist())
        tops = {name.split("/")[1] for name in sdist.getnames() if "/" in name}
    assert {"CHANGELOG.md", "LICENSE", "README.md"} <= tops
    assert not tops & {"docs", "perf", "tests"}


def test_every_import_is_declared_and_the_base_install_has_nothing_unused():
    imported = set()
    for file in (file for folder in FOLDERS.values() for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    makers = packages_distributions()
    used = {canonicalize_name(makers.get(name, [name])[0]) for name in imported - sys.stdlib_module_names - {*FOLDERS}}
    listed = [(canonicalize_name(own.name), str(own.marker or "")) for own in map(Requirement, requires("msbench-tts"))]
    assert used - {name for name, marker in listed if marker != 'extra == "dev"'} == set()
    assert {name for name, marker in listed if not marker} - used == set()


@pytest.mark.parametrize("kind", get_args(Kind.__value__))
def test_each_file_among_the_models_is_one_and_is_in_the_manual(kind):
    documented = re.findall(r"^\|(?: `--\w+`)? \| `([\w-]+)`", (ROOT / "docs" / "models.md").read_text("utf-8"), re.M)
    assert len(built_in(kind)) >= 3
    for name, module in built_in(kind).items():
        assert callable(import_module(module).make)
        assert name in documented


def test_the_demo_names_its_extra(cli_here, monkeypatch):
    monkeypatch.setitem(sys.modules, "speechmos", None)
    done = cli_here("demo")
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r'Error: The demo needs the demo extra. Run `pip install "Resemblyzer>[^`]*"`.\n', done.stderr)


def test_a_copy_of_the_sample_overwrites_nothing(tmp_path):
    copy_sample(copy := tmp_path / "my démo")
    assert {file.relative_to(copy) for file in copy.rglob("*")} == {f.relative_to(SAMPLE) for f in SAMPLE.rglob("*")}
    (copy / "corpus.csv").write_text("mine")
    copy_sample(copy)
    assert (copy / "corpus.csv").read_text() == "mine"
    (copy / "items.jsonl").write_text("mine")
    for folder, message in [(copy, "holds other files"), (tmp_path, "holds other files"), (copy / "README.md", "copy")]:
        with pytest.raises(msbench.InputError, match=message):
            copy_sample(folder)
