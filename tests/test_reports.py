"""Breakdowns, and the report in each of its forms."""

import csv
import re
import resource
import shutil
import subprocess
from dataclasses import replace

import jiwer
import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scipy import stats

import msbench
from browser import DESKTOP, PHONE, chromium, needs_browser, visit
from material import PIPER, ROOT, SAMPLE_LIST, WHISPER, person
from msbench.analysis.words import wrong_words
from msbench.protocols import Signature
from msbench.report import Sounds, html_page, write_report
from msbench.report.diff import diff_html
from simulated import World, failing

NAME = '=<img src="x" onerror="alert(1)"> [a](b) 50%_&#$^~\\{} Кыргыз नेपाली é'
NEPALI = ["नेपाल", "हिमाल", "सुन्दर", "देश", "विद्यालय", "बिहान"]
KYRGYZ = ["мен", "бүгүн", "мектепке", "бардым", "тоолуу", "өлкө", "<script>alert(1)</script>"]


@pytest.fixture(scope="module")
def runs():
    world = World(40, 240)
    return world.run("good"), world.run("twin"), world.run(NAME, wer=0.1, sim=-0.1, failures=0.03)


@pytest.fixture(scope="module")
def others():
    return World(4, 12, lang="ne-NP", track="clean").run("ne", NEPALI), World(4, 12, lang="ky").run("ky", KYRGYZ)


@pytest.fixture(scope="module")
def folder(runs, others, tmp_path_factory):
    return write_report([*runs, *others], tmp_path_factory.mktemp("report"), audio=False).parent


def sheet(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_cell_is_the_score_of_its_rows(runs):
    rows = runs[0].rows
    table = msbench.breakdown(runs[0]).set_index(["cut", "group", "system", "measure"])
    cuts = ["text length (words)", "prompt duration (s)", "second-clip duration (s)", "gender", "punctuation"]
    assert table.index.unique("cut").tolist() == cuts
    assert set(table.xs(("good", "sim"), level=["system", "measure"]).groupby("cut")["n"].sum()) == {240}
    asked = rows[rows["text"].str.endswith("?")]
    cell = table.loc["punctuation", "question", "good", "wer_corpus"]
    assert cell["value"] == pytest.approx(jiwer.wer(asked["ref_norm"].tolist(), asked["hyp_norm"].tolist()))
    assert (cell["lo"], cell["hi"]) == pytest.approx(
        msbench.stats.cluster_bootstrap(asked, msbench.stats.wer_corpus)[1:]
    )
    assert (cell["n"], cell["n_speakers"]) == (len(asked), asked["speaker_id"].nunique())
    assert table.loc["punctuation", "question", "people", "mos"]["value"] == pytest.approx(asked["anchor_mos"].mean())
    assert table["thin"].tolist() == (table["n_speakers"] < 30).tolist()
    assert set(table["thin"]) == {True, False}


def test_any_column_can_part_the_items(runs):
    place = runs[0].rows.index
    own = {
        "room": np.where(place < 200, "hall", None),
        "age": (20 + place // 6).astype(str),
        "file": "/home/me/" + (place % 2).astype(str),
    }
    run = msbench.Run(runs[0].summary, runs[0].rows.assign(**own))
    groups = msbench.breakdown(run, by=["room", "age"])["group"].unique().tolist()
    assert groups == ["hall", "unknown", "20 to 29", "30 to 39", "40 to 49", "50 to 59"]
    page = html_page([run])
    assert "By room" in page
    assert "/home/me" not in page
    for column, message in (("rom", "no column 'rom'"), ("utt", "240 values")):
        with pytest.raises(msbench.InputError, match=message):
            html_page([run], by=[column])


def test_whether_sim_rises_with_the_prompts_length(runs, tmp_path):
    rows = runs[0].rows
    rising = msbench.Run(runs[0].summary, rows.assign(sim=rows["sim"] + 0.04 * rows["prompt_duration"]))
    rising = failing(rising, rows["prompt_duration"] > 7.5, "rising")
    write_report([runs[0], rising], tmp_path, audio=False)
    slopes = {row["system"]: float(row["value"]) for row in sheet(tmp_path, "prompt_length")}
    heard = rising.rows[~rising.rows["failed"]]
    assert slopes["rising"] == pytest.approx(stats.linregress(heard["prompt_duration"], heard["sim"]).slope, rel=1e-4)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert re.search(r"\| rising \|[^|]+\| rises ", text)
    assert re.search(r"\| good \|[^|]+\| cannot tell ", text)


def test_the_wrong_words_are_those_that_were_counted(runs):
    rows = runs[2].rows
    found, heard = wrong_words(rows, "en"), rows[~rows["failed"]]
    assert (found.substituted.total(), found.dropped.total()) == (heard["subs"].sum(), heard["dels"].sum())
    row = {"ref_norm": "the cat sat down", "hyp_norm": "the hat sat", "subs": 1, "dels": 1, "wer": 0.5, "failed": False}
    found = wrong_words(pd.DataFrame([row, row]), "en")
    assert (found.substituted, found.dropped) == ({("cat", "hat"): 2}, {"down": 2})


@given(*[st.lists(st.sampled_from(["a", "b", "<c>"]), max_size=8)] * 2)
def test_a_diff_holds_both_texts(written, heard):
    diff = diff_html(" ".join(written), " ".join(heard), "en")
    for without, words in (("ins", written), ("del", heard)):
        assert type(diff)(re.sub(f"<{without} .*?</{without}>", "", str(diff))).striptags().split() == words


def test_a_leaderboard_for_each_language_and_track(runs, folder):
    scores = [row for row in sheet(folder, "scores") if row["measure"] == "wer_corpus"]
    assert {(row["board"], row["system"], row["rank"]) for row in scores} == {
        *(("en-US", *own) for own in (("good", "1"), ("twin", "1"), (f"'{NAME}", "3"), ("people", ""))),
        *(("ne-NP · clean track", name, "") for name in ("ne", "people")),
        *(("ky", name, "") for name in ("ky", "people")),
    }
    for name, key in (("good", "wer_corpus"), ("people", "anchor_wer")):
        row = next(row for row in scores if row["system"] == name)
        stated = [runs[0].summary[key + end] for end in ("", "_lo", "_hi")]
        assert [float(row[column]) for column in ("value", "lo", "hi")] == pytest.approx(stated, rel=1e-5)


def test_runs_that_do_not_compare_are_not_ranked_together(runs, tmp_path):
    def changed(run, **fields):
        signature = str(replace(Signature.parse(run.summary["signature"]), **fields))
        rows = run.rows.assign(prompt_lang=fields["prompt_lang"]) if "prompt_lang" in fields else run.rows
        return msbench.Run(run.summary | {"signature": signature, "name": "good"}, rows)

    write_report([runs[0], changed(runs[1], asr="other"), changed(runs[2], prompt_lang="ky")], tmp_path, audio=False)
    boards = {row["board"] for row in sheet(tmp_path, "scores")}
    assert boards == {"en-US · asr=asr@1", "en-US · asr=other", "ky voices → en-US"}
    assert not (tmp_path / "comparisons.csv").exists()
    crossings = (tmp_path / "report.md").read_text(encoding="utf-8").partition("# Across languages")[2]
    for source, run in (("en-US", runs[0]), ("ky", runs[2])):
        assert f"| {source} | {run.summary['wer_corpus']:.1%} (" in crossings


def test_seeds_are_one_row_with_their_spread(runs, tmp_path):
    write_report({"all": runs}, tmp_path, audio=False)
    row = next(row for row in sheet(tmp_path, "scores") if (row["system"], row["measure"]) == ("all", "sim"))
    sims = [run.summary["sim"] for run in runs]
    assert float(row["value"]) == pytest.approx(np.mean(sims), rel=1e-5)
    assert float(row["lo"]) < min(sims)


def test_markup_stays_text_in_markdown(folder):
    shown = MarkdownIt().enable("table").render((folder / "report.md").read_text(encoding="utf-8"))
    assert "&lt;img src" in shown
    assert not re.search("<(img|script|a )", shown)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs the pdflatex program")
def test_the_latex_compiles(runs, folder, tmp_path):
    table = (folder / "scores.tex").read_text(encoding="utf-8")
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout
    assert rf"good & \textbf{{{100 * runs[0].summary['wer_corpus']:.1f}}}" in table


@needs_browser
def test_the_page_in_a_browser(runs, others, tmp_path):
    every = [runs[2], runs[0], *others]
    sounds = Sounds(PIPER / "demo_01.ogg", person(0, "prompt_audio"), person(0))
    text = html_page(every, [dict.fromkeys(run.rows["utt"], sounds) for run in every], clips=2)
    (file := tmp_path / "report.html").write_text(text, encoding="utf-8")
    with chromium() as browser:
        for viewport in (DESKTOP, PHONE):
            page, requests = visit(browser, file.as_uri(), viewport)
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
            assert page.locator("img, script").count() == 0
            assert page.locator("td b", has_text=NAME).count() >= 1

            good, bad, people = (
                dot.bounding_box()["x"] for dot in page.locator(".intervals").first.locator("circle").all()
            )
            wer = [runs[0].summary["anchor_wer"], *(runs[place].summary["wer_corpus"] for place in (0, 2))]
            assert (good - people) / (bad - people) == pytest.approx((wer[1] - wer[0]) / (wer[2] - wer[0]), abs=0.02)
            shapes = [shape.bounding_box() for shape in page.locator(".voices polygon").all()]
            assert len(shapes) == 12
            assert all(box["width"] > 200 and box["height"] > 40 for box in shapes)

            player = page.locator("audio").first
            player.evaluate("audio => audio.play()")
            while not player.evaluate("audio => audio.currentTime > 0.1 || audio.error"):
                page.wait_for_timeout(50)
            seconds = soundfile.info(sounds.output).duration
            assert player.evaluate("audio => audio.error || audio.duration") == pytest.approx(seconds, abs=0.15)
            assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]

        for lang, words in (("ne-NP", NEPALI), ("ky", KYRGYZ)):
            diff = page.locator(f".diff[lang={lang}]").first
            assert set(diff.inner_text().split()) & set(words)
            pictures = []
            for letter in words[0][:2]:  # the boxes that stand for missing glyphs would look alike
                diff.evaluate("(span, letter) => span.textContent = letter", letter)
                pictures.append(diff.screenshot())
            assert pictures[0] != pictures[1]


def test_audio_is_found_without_a_path_in_the_run_or_the_page(tmp_path, monkeypatch, caplog):
    outputs = shutil.copytree(PIPER, tmp_path / "secret-outputs")
    msbench.score(outputs, SAMPLE_LIST, name="mine", asr=WHISPER, encoder=None, mos=None, limit=2, out=tmp_path / "run")
    run = (tmp_path / "run").rename(tmp_path / "moved")

    def players(**options):
        caplog.clear()
        page = write_report(run, tmp_path / "report", clips=1, **options).read_text(encoding="utf-8")
        return re.findall(r'<audio [^>]*aria-label="(\w+)"', page)

    assert players() == ["output", "prompt", "human"]
    for file in (*run.iterdir(), *(tmp_path / "report").iterdir()):
        assert not re.search(rb"secret-outputs|demo/sample", file.read_bytes())
    assert players(audio=False) == []
    assert "<audio" not in html_page([run])

    elsewhere = shutil.copytree(outputs, tmp_path / "elsewhere")
    for file in outputs.iterdir():
        shutil.copy(PIPER / "demo_12.ogg", file)
    assert players() == ["prompt", "human"]
    assert "moved or changed" in caplog.text
    with pytest.raises(msbench.InputError, match="is not the clip that mine was scored on"):
        players(outputs=outputs)

    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "someone-elses"))
    assert players() == []
    assert players(outputs=elsewhere, benchmark=SAMPLE_LIST) == ["output", "prompt", "human"]


def test_a_report_replaces_a_report_and_nothing_else(runs, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(msbench.InputError, match=r"holds report\.md"):
        write_report(runs[0], tmp_path)
    assert (tmp_path / "report.md").read_text() == "mine"
    write_report(runs[:2], tmp_path / "new")
    write_report(runs[0], tmp_path / "new")
    assert not (tmp_path / "new" / "comparisons.csv").exists()


def test_a_run_may_take_its_name_from_any_folder(others, tmp_path):
    run = msbench.Run(others[0].summary | {"name": None}, others[0].rows.assign(hyp_norm=None))
    write_report(run.save(tmp_path / "déjà caf\udce9"), tmp_path, audio=False)
    assert sheet(tmp_path, "flags")[0]["system"] == "déjà caf?"


def test_a_full_disk_leaves_the_earlier_report_whole(others, tmp_path):
    write_report(others[0], tmp_path, audio=False)
    before, limits = {file: file.read_bytes() for file in tmp_path.iterdir()}, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(msbench.InputError, match="Cannot write"):
            write_report(others[1], tmp_path, audio=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_run_of_format_1_is_reported_without_torch(python, tmp_path):
    shutil.copytree(ROOT / "tests" / "runs" / "format-1", tmp_path / "runs" / "en-US")
    code = "import sys, atexit, msbench.cli; atexit.register(lambda: print('torch' in sys.modules)); msbench.cli.main()"
    done = python("-c", code, "report", "runs", "--out", "report", cwd=tmp_path)
    assert (done.returncode, done.stdout.split()) == (0, ["report/report.html", "False"])
    (flags,) = sheet(tmp_path / "report", "flags")
    assert (flags["impostor"], flags["truncated"], flags["clipped"]) == ("11", "0", "")
    text = (tmp_path / "report" / "report.md").read_text(encoding="utf-8")
    assert "| piper | 9.1% (4.8% to 17.3%) |" in text
    assert "transcribed with whisper:openai/whisper-base@e37978b90c" in text


def test_a_run_shows_itself(runs):
    run = runs[2]
    assert repr(run).startswith(NAME)
    assert re.search(rf"WER ↓ +{run.summary['wer_corpus']:.1%}", repr(run))
    shown = run._repr_html_()
    assert f"{run.summary['wer_corpus']:.1%}" in shown
    assert f"{run.summary['n_failed']} missing" in shown
    assert "<img" not in shown
