"""The documentation's examples run, and its links lead somewhere."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import datasets
import pytest

from material import ROOT, SAMPLE

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("metrics/*/README.md"))]


@pytest.mark.usefixtures("installed_metrics")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, pack, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[^):]*\)", text):
        assert (page.parent / target).exists(), target

    sample = shutil.copytree(SAMPLE, tmp_path / "sample")
    (sample / "piper").rename(sample / "outputs")
    pack.rename(sample / "pack")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.chdir(sample)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, code in re.findall(r"^```(python|bash)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if kind == "python":
            exec(code, names)
        else:
            subprocess.run(["bash", "-ec", code], check=True)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0
