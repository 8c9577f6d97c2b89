"""docs/reference.md has every command, option, public name, key, column and protocol, and none that the code lacks."""

import inspect
import re
from dataclasses import fields
from functools import reduce

import numpy as np
import pytest
import typer.main

import msbench
import msbench_builder
from material import ENTRIES, ROOT, SAMPLE, SAMPLE_LIST, piper, write_list
from msbench.cli import app
from msbench.languages import get_language
from shell import SCRIPTS, run_script

PAGE = (ROOT / "docs" / "reference.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^#+ (.*)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE))
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# The engine calls these from its other files, so they have no underscore.
INTERNAL = {"Scorer.of", "Scorer.hear", "Scorer.rows"}
INTERNAL |= {f"normalize.{name}" for name in ["closest_text", "rules_of", "tokens", "version"]}


def rows(heading):
    """The cells of a section's tables, without their headers."""
    lines = re.sub(r"^\|.*\n\|-.*\n", "", SECTIONS[heading], flags=re.MULTILINE).splitlines()
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines if line.startswith("|")]


def entries(heading):
    """What a section's tables explain."""
    return [entry for first, *_ in rows(heading) for entry in re.findall(r"`([^`]+)`", first)]


def explained_options(heading):
    return {entry.split()[0] for entry in entries(heading)}


@pytest.fixture(scope="module")
def commands():
    """The options of each command, such as `msbench publish pack`."""

    def walk(name, command):
        if not getattr(command, "commands", None):
            yield name, {flag for own in command.params for flag in own.opts + own.secondary_opts if flag[:2] == "--"}
        for word, below in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", below)

    run_script("msbench", "--version")  # which registers the other packages' commands
    return dict(walk("msbench", typer.main.get_command(app)))


def test_commands_and_options(commands):
    documented, in_use = [], set()
    for heading, text in SECTIONS.items():
        if names := re.findall(r"`(msbench(?: [a-z]+)+)", heading):
            shared = set(OPTION.findall("".join(re.findall(r"^Shared: .*?\.$", text, re.DOTALL | re.MULTILINE))))
            assert shared | explained_options(heading) == set().union(*(commands[name] for name in names)), heading
            documented += names
            in_use |= shared
    assert sorted(documented) == sorted(commands)
    assert explained_options("Shared options") == in_use


def test_other_scripts(capsys):
    documented = {name.strip("`"): options for name, options in rows("The Multilingual Speech Benchmark's commands")}
    assert {"msbench", *documented} == set(SCRIPTS)
    for name, options in documented.items():
        run_script(name, "--help")
        usage = capsys.readouterr().out.partition("\n\n")[0]
        assert set(OPTION.findall(options)) == set(OPTION.findall(usage)), name


def test_commands_that_no_test_runs_have_real_options(commands):
    """Such as those that need a published pack, and those within a sentence."""
    text = "".join(page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    for name, options in commands.items():
        for quoted in re.findall(rf"{name}( [^`\n&|]*)", text.replace("\\\n", "")):
            assert set(OPTION.findall(quoted)) <= options | {"--help"}, name + quoted


def test_variables():
    sources = [
        file for top in ["shared", "dataset_builder", "metrics", "spaces"] for file in ROOT.glob(f"{top}/**/*.py")
    ]
    read = {
        name for file in sources for name in re.findall(r'"((?:MSBENCH|ELEVENLABS)_[A-Z_]*)', file.read_text("utf-8"))
    }
    assert {entry.removesuffix("*") for entry in entries("Variables")} == read


def public(module):
    return {f"{module}.{name}" for name in getattr(msbench, module).__all__}


def test_python_names():
    def names(heading):
        return {entry.partition("(")[0] for entry in entries(heading)}

    modules = [name for name in msbench.__all__ if inspect.ismodule(getattr(msbench, name))]
    methods = {
        f"{kind.__name__}.{name}"
        for kind in (msbench.Evaluator, msbench.Scorer, msbench.Run)
        for name, _ in inspect.getmembers(kind, inspect.isroutine)
        if not name.startswith("_")
    }
    assert names("`msbench`") == set(msbench.__all__)
    assert names("`msbench_builder`") == set(msbench_builder.__all__)
    assert names("Modules") == set().union(*map(public, modules)) - INTERNAL
    assert names("Objects") == methods - INTERNAL | {"Evaluator.items"} | {
        f"Item.{f.name}" for f in fields(msbench.Item)
    }


@pytest.mark.parametrize("heading", ["`msbench`", "`msbench_builder`", "Objects", "Modules"])
def test_python_parameters(heading):
    for entry in entries(heading):
        name, call, parameters = entry.removesuffix(")").partition("(")
        if call or heading != "Objects":
            found = reduce(getattr, name.split("."), msbench_builder if "builder" in heading else msbench)
        if call:
            real = ", ".join(name for name in inspect.signature(found).parameters if name != "self")
            assert real.startswith(parameters[:-3]) if parameters.endswith("...") else real == parameters, entry


class Trivial:
    """A recogniser, an encoder and a predictor."""

    id = "trivial"

    def transcribe(self, clips):
        return ["some words"] * len(clips)

    def embed(self, clips):
        return [[1, np.abs(clip).mean()] for clip in clips]

    def predict(self, clips):
        return [3.0] * len(clips)


@pytest.fixture(scope="module")
def fullest_run(tmp_path_factory):
    """Of long texts with readings, every recording, a prompt's language and timings."""
    text = "some words " * 30
    items = [entry | {"text": text, "readings": [text], "prompt_lang": "en-US"} for entry in ENTRIES[:2]]
    file = write_list(tmp_path_factory.mktemp("list") / SAMPLE_LIST.name, items)
    evaluator = msbench.Evaluator(file, audio_root=SAMPLE, asr=Trivial(), encoder=Trivial(), mos=Trivial(), cache=False)
    for item in evaluator.items:
        evaluator.add(item.utt, *piper()[:2], synth_s=1, first_audio_s=0.1)
    return evaluator.compute()


def test_summary_keys(fullest_run):
    scores = [key + end for key in entries("Scores") for end in ("", "_lo", "_hi")]
    assert {*scores, *entries("Other keys")} == set(fullest_run.summary)


def test_row_columns(fullest_run):
    assert set(entries("Row columns")) == set(fullest_run.rows)


def test_protocols():
    protocols = msbench.protocols.PROTOCOLS.values()
    table = [[cell.strip("`") for cell in row] for row in rows("Protocols")]
    assert table[: len(protocols)] == [
        [
            protocol.name,
            protocol.asr or "the pack's or language's",
            protocol.encoder,
            protocol.mos or "none",
            protocol.headline_for(get_language("en")),
            protocol.reported_sim,
            {"wrong": "fully wrong", "skipped": "left out"}[protocol.missing],
            {(True, True): "yes", (False, False): "no"}[protocol.trim, protocol.peak],
        ]
        for protocol in protocols
    ]
    assert [row[:2] for row in table[len(protocols) :]] == [
        [protocol.name, ", ".join(getattr(protocol.conversion, kind) for kind in ("asr", "encoder", "mos"))]
        for protocol in protocols
    ]
