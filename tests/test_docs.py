"""The documentation's examples run, and its links lead somewhere."""

import doctest
import re
import shutil
import subprocess

import datasets
import pytest

import msbench
from material import ROOT, SAMPLE, WHISPER
from msbench.scoring.scorer import SMALL
from shell import activated, bash

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("metrics/*/README.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def examples(page):
    return [
        (kind, code) for kind, code in BLOCK.findall(page.read_text("utf-8")) if kind in {"python", "pycon", "bash"}
    ]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """Each link within the repository, as a file and an anchor."""
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]*)(?:#([^)"]+))?[)"]', prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def anchors(page):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples_run(page, request, tmp_path, monkeypatch):
    blocks = examples(page)
    code = "".join(code for _, code in blocks)
    sample = shutil.copytree(SAMPLE, tmp_path / "demo")
    if re.search(r'[ "]pack\b[^-]', code) and "msbench build" not in code:
        request.getfixturevalue("pack").rename(sample / "pack")
    if re.search(r"evaluate\.(load|combine)", code):
        request.getfixturevalue("installed_metrics")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setitem(SMALL, "asr", WHISPER)  # half the time of whisper-base
    monkeypatch.chdir(sample)
    names = {}
    for kind, code in blocks:
        if kind == "python":
            exec(code, names)
        elif kind == "bash":
            bash(code)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


def test_a_failing_example_fails(capfd):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        bash('msbench --version | tr a-z A-Z\nmsbench score "no such folder"\necho reached')
    printed = capfd.readouterr()
    assert failure.value.returncode == 2
    assert printed.out == f"MSBENCH {msbench.__version__}\n"
    assert "no such folder" in printed.err


def test_a_language_a_model_and_a_format_each_take_one_file(tmp_path):
    """The guide, followed in a copy of the package."""
    shutil.copytree(ROOT / "shared", tmp_path / "shared")
    *files, (_, commands) = BLOCK.findall((ROOT / "docs" / "extending.md").read_text("utf-8"))
    for _, code in files:
        with open(tmp_path / code.partition("\n")[0].removeprefix("# "), "x", encoding="utf-8") as file:
            file.write(code)
    sample = shutil.copytree(SAMPLE, tmp_path / "demo")
    environment = activated() | {"PYTHONPATH": str(tmp_path / "shared")}
    printed = subprocess.check_output(["bash", "-ec", commands], cwd=sample, env=environment, text=True)

    assert len(files) == 3
    assert "sv · 1 item" in printed
    assert "|mos=loudness@1|" in printed
    assert printed.endswith("till exempel fem procent\n")


def test_links_hold():
    broken = [
        f"{name(page)}: {file.name}#{anchor}"
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_is_short_and_leads_to_every_page():
    assert len(PAGES[0].read_text("utf-8").splitlines()) < 120
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(PAGES[0])}
