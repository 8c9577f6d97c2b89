"""`msbench space` as visitors meet it, in Chromium and through `gradio_client`, against the command line's numbers."""

import io
import json
import os
import shutil
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
import soundfile
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import msbench
from browser import PHONE, chromium, needs_browser, visit
from material import ENTRIES, PIPER, ROOT, SAMPLE, SAMPLE_LIST, WHISPER, person, piper
from msbench_space.storage import LIFETIME_MINUTES, Storage
from shell import run_script
from space_server import serving

OPTIONS = ("--asr", WHISPER, "--encoder", "ge2e", "--mos", "dnsmos", "--limit", 5)
BY_UTT = {entry["utt"]: entry for entry in ENTRIES}
MARKUP = "<b id=x>{{7*7}}${7*7}"
SLOWLY = {"timeout": 60_000}


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    home = tmp_path_factory.mktemp("space")
    command = ("-m", "msbench", "space", *OPTIONS, "--max-upload-mb", 3)
    with serving(home, *command, MSBENCH_CACHE=str(home / "cache")) as server:
        yield server
    assert "Traceback" not in server.log
    assert not list(home.glob("tmp/msbench-space-*"))


@pytest.fixture(scope="module")
def client(space):
    with closing(space.client()) as own:
        yield own


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder of the command line's run of Piper."""
    out = tmp_path_factory.mktemp("cli") / "piper"
    assert run_script("msbench", *map(str, ("score", PIPER, "--benchmark", SAMPLE_LIST, *OPTIONS, "--out", out))) == 0
    return out


@pytest.fixture(scope="module")
def run(saved):
    return msbench.Run.load(saved)


@pytest.fixture(scope="module")
def browser():
    with chromium("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream") as own:
        yield own


@pytest.fixture
def page(browser, space):
    own, requests = visit(browser, space.url)
    own.set_default_timeout(SLOWLY["timeout"])
    yield own
    own.context.close()
    assert all(url.startswith((space.url, "data:", "blob:")) for url in requests)


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.read_bytes())
    return path


def zipped_run(path, run):
    return shutil.make_archive(path, "zip", run.save(path))


def worse(run):
    """The same items, less like their prompts."""
    rows = run.rows.assign(sim=run.rows["sim"] - np.linspace(0.10, 0.12, len(run.rows)))
    return msbench.Run(run.summary | {"name": "worse", "sim": rows["sim"].mean()}, rows)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def shows(page, where, text):
    expect(page.locator(where)).to_contain_text(text, **SLOWLY)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).click()


def choose(page, label, option):
    page.get_by_label(label).click()
    click(page, option, "option")


def upload(page, where, *files):
    page.locator(f"{where} input[type=file]").first.set_input_files(files)
    expect(page.locator(f"{where} a[download]").first).to_be_attached(**SLOWLY)


def downloaded(page, button):
    with page.expect_download() as event:
        click(page, button)
    return zipfile.ZipFile(event.value.path())


def numbers(page, where):
    return {own.get_attribute("data-key"): own.inner_text() for own in page.locator(f"{where} [data-key]").all()}


def written(row):
    return {"wer": f"{row.wer:.1%}", "cer": f"{row.cer:.1%}", "sim": f"{row.sim:.3f}", "mos": f"{row.mos:.2f}"}


@needs_browser
def test_trying_a_clip(page, space, run):
    row = run.rows.loc[run.rows["wer"].idxmax()]
    shows(page, "#models", "whisper:openai/whisper-tiny")
    click(page, "Score this clip")
    shows(page, "#clip-result", "Add the synthesis first")
    upload(page, "#synthesis", PIPER / f"{row.utt}.ogg")
    click(page, "Score this clip")
    shows(page, "#clip-result", "Type the text")

    page.get_by_label("Text it should say").fill(row.text)
    upload(page, "#prompt", SAMPLE / BY_UTT[row.utt]["prompt_audio"])
    click(page, "Score this clip")
    shows(page, "#clip-result", "Right voice?")
    assert numbers(page, "#clip-result") == written(row)
    assert page.locator("#clip-result .words :is(del, ins)").count()
    line = page.locator("#clip-result svg").text_content()
    assert all(f"{run.summary[key]:.2f}" in line for key in ("sim_floor", "sim_floor_p95", "sim_anchor"))
    assert [own.get_attribute("data-flag") for own in page.locator("[data-flag]").all()] == row["flags"]

    other = next(own for own in run.rows.itertuples() if own.utt != row.utt)
    choose(page, "Benchmark item", other.utt)
    expect(page.get_by_label("Text it should say")).to_have_value(other.text, **SLOWLY)
    page.locator("#synthesis").get_by_label("Clear").click()
    upload(page, "#synthesis", PIPER / f"{other.utt}.ogg")
    click(page, "Score this clip")
    shows(page, "#clip-result", f"A person reading this text scores {other.anchor_wer:.1%}")
    assert numbers(page, "#clip-result") == written(other)

    uploads = [file for file in space.files() if file.stem in (row.utt, other.utt)]
    assert len(uploads) == 2
    page.close()
    eventually(lambda: not any(file.exists() for file in uploads))


@needs_browser
def test_an_example_and_a_recording_on_a_phone(page):
    page.set_viewport_size(PHONE)
    click(page, "The prompt played back")
    expect(page.locator("[data-flag=prompt_leak]")).to_be_in_viewport(**SLOWLY)
    assert numbers(page, "#clip-result")["sim"] == "1.000"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    synthesis = page.locator("#synthesis")
    synthesis.get_by_label("Record audio").click()
    synthesis.get_by_role("button", name="Record", exact=True).click()
    page.wait_for_timeout(1500)  # Chromium's stand-in for a microphone beeps
    synthesis.get_by_role("button", name="Stop", exact=True).click()
    expect(synthesis.locator("a[download]")).to_be_attached(**SLOWLY)
    click(page, "Score this clip")
    expect(page.locator("[data-flag=no_speech]")).to_be_visible(**SLOWLY)


@needs_browser
def test_browsing(page, run):
    row = run.rows.iloc[-1]
    click(page, "Browse", "tab")
    shows(page, "#count", "5 of 5 items")
    choose(page, "Filters", row.speaker_id)
    shows(page, "#count", "1 of 5 items")
    page.keyboard.press("Escape")
    page.locator("#items").get_by_text(row.utt).last.click()
    shows(page, "#item", BY_UTT[row.utt]["prompt_text"])
    anchors = {"anchor_wer": f"{row.anchor_wer:.1%}", "anchor_mos": f"{row.anchor_mos:.2f}"}
    assert numbers(page, "#item") == anchors | {"sim_anchor": f"{row.sim_anchor:.3f}"}
    lengths = page.locator("#item audio").evaluate_all(
        "all => Promise.all(all.map(a => a.play().then(() => a.duration)))"
    )
    files = [SAMPLE / BY_UTT[row.utt][field] for field in ("prompt_audio", "gt_audio", "sim_ref_audio")]
    assert lengths == pytest.approx([soundfile.info(file).duration for file in files], abs=0.1)

    click(page, "Make a zip")
    archive = downloaded(page, "Download the zip")
    entries = [json.loads(line) for line in archive.read("items.jsonl").splitlines()]
    assert [entry["text"] for entry in entries] == run.rows["text"].tolist()
    assert {name for name in archive.namelist() if name.endswith(".wav")} == {own["prompt_audio"] for own in entries}

    choose(page, "Split", "hard")
    page.locator("#items").get_by_text("_hard_").last.click()
    shows(page, "#item", "Said as:")
    shows(page, "#models", "spelt")


@needs_browser
def test_scoring_a_system_and_comparing_it(page, run, tmp_path):
    click(page, "Score a system", "tab")
    members = {f"out/en-US/{own.name}": own for own in PIPER.iterdir()}
    members |= {"out/nl-NL/demo_02.mp3": person(), "__MACOSX/out/._demo_02.ogg": b"", "out/.DS_Store": b""}
    upload(page, "#clips", zipped(tmp_path / "mine.zip", members))
    page.get_by_label("System name").fill(MARKUP)
    click(page, "Score the system")
    shows(page, "#system-result", "Scoring your clips: 0 of 5")
    report = page.frame_locator("#system-result iframe")
    expect(report.locator("body")).to_contain_text(f"{run.summary['wer_corpus']:.1%}", **SLOWLY)
    expect(report.locator("body")).to_contain_text(MARKUP)
    assert report.locator("audio").count()
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled(**SLOWLY)
    downloaded(page, "Download the run").extractall(tmp_path / "mine")
    mine = msbench.Run.load(tmp_path / "mine")
    pd.testing.assert_frame_equal(mine.rows, run.rows, atol=1e-5)
    assert mine.scalars() == pytest.approx(run.scalars(), abs=1e-4)
    assert (mine.summary["name"], mine.summary["signature"]) == (MARKUP, run.summary["signature"])

    click(page, "Compare", "tab")
    expect(page.locator("#runs a[download]")).to_have_count(1, **SLOWLY)
    click(page, "Compare the runs")
    shows(page, "#comparison", "two runs or more")
    upload(page, "#runs", zipped_run(tmp_path / "worse", worse(run)))
    expect(page.locator("#runs a[download]")).to_have_count(2, **SLOWLY)
    click(page, "Compare the runs")
    table = msbench.compare(mine, worse(run)).table.set_index("measure")
    assert table.loc["sim", "better"] == MARKUP
    expect(page.frame_locator("#comparison iframe").locator("body")).to_contain_text(
        table.loc["sim", "verdict"], **SLOWLY
    )
    assert not page.locator("#x").count()


@needs_browser
def test_cancelling_and_an_oversized_upload(page, space, tmp_path):
    click(page, "Score a system", "tab")
    (tmp_path / "large.wav").write_bytes(bytes(3_200_000))
    page.locator("#clips input[type=file]").set_input_files(tmp_path / "large.wav")
    shows(page, ".toast-body", "exceed the maximum allowed size of 3")

    page.get_by_role("button", name="A stock TTS voice").click()
    shows(page, "#system-result", "Scoring your clips: 0 of 5")
    working = [file for file in space.files() if file.parent.name == "clips"]
    assert len(working) == 5
    click(page, "Cancel")
    shows(page, "#system-result", "Cancelled.")
    eventually(lambda: not any(file.exists() for file in working))
    assert not [file for file in space.files() if file.name == "piper.zip"]
    shows(page, "#system-result", "Cancelled.")


def test_eight_visitors_at_once_get_their_own_results(space, run):
    """Their files have one name, and some the same content."""

    def visitor(number):
        row = run.rows.iloc[number % len(run.rows)]
        (folder := space.home / f"visitor-{number}").mkdir()
        clip = shutil.copyfile(PIPER / f"{row.utt}.ogg", folder / "same.ogg")
        with closing(space.client()) as own:
            return row, own.predict(handle_file(clip), item=row.utt, api_name="/try_clip")

    with ThreadPoolExecutor(8) as pool:
        for row, answer in pool.map(visitor, range(8)):
            keys = ["utt", "hyp_raw", "wer", "cer", "sim", "mos"]
            assert [answer[key] for key in keys] == pytest.approx(row[keys].tolist(), abs=1e-5)
            assert answer["flags"] == row["flags"]
            assert answer["sim_floor_p95"] == pytest.approx(run.summary["sim_floor_p95"], abs=1e-5)
    assert not [file for file in space.files() if file.name == "same.ogg"]


def test_the_other_endpoints(client, cli_here, saved, run, tmp_path):
    names = {"about", "try_clip", "items", "item", "export", "score_system", "compare"}
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {f"/{name}" for name in names}
    assert client.predict(api_name="/about")["asr"].startswith(WHISPER)
    row = run.rows.iloc[0]
    assert [own["utt"] for own in client.predict(row.text.upper(), api_name="/items")] == [row.utt]
    item = client.predict(row.utt, api_name="/item")
    assert item["sim_anchor"] == pytest.approx(row.sim_anchor, abs=1e-5)
    assert Path(item["gt_audio"]).read_bytes() == (SAMPLE / BY_UTT[row.utt]["gt_audio"]).read_bytes()
    with zipfile.ZipFile(client.predict(limit=2, split="long", api_name="/export")) as archive:
        assert [len(line) > 300 for line in archive.read("items.jsonl").splitlines()] == [True, True]

    runs = [zipped_run(tmp_path / "a", run), zipped_run(tmp_path / "b", worse(run))]
    compared = client.predict([handle_file(own) for own in runs], api_name="/compare")
    assert "worse" in Path(compared.pop("report")).read_text(encoding="utf-8")
    assert compared == json.loads(cli_here("compare", saved, tmp_path / "b", "--json").stdout)


def test_the_manuals_program(space, run, monkeypatch):
    program = (ROOT / "docs" / "space.md").read_text(encoding="utf-8").split("```py\n")[1].split("```")[0]
    monkeypatch.chdir(SAMPLE)
    exec(program.replace("http://127.0.0.1:7860/", space.url), names := {})
    names["client"].close()
    assert names["row"]["sim"] == pytest.approx(run.rows.set_index("utt")["sim"]["demo_02"], abs=1e-5)


def test_uploads_never_enter_the_cache(client, space, run, tmp_path):
    def cached():
        with closing(sqlite3.connect(space.home / "cache" / "measured.sqlite")) as database:
            return set(database.execute("SELECT key FROM measured"))

    utt = msbench.formats.load_benchmark(SAMPLE_LIST).subset(1)[0].utt
    client.predict(utt, api_name="/item")
    before, (samples, rate, text) = cached(), piper()
    soundfile.write(clip := tmp_path / f"{utt}.wav", samples[100:], rate)
    (stray := tmp_path / "stray.wav").touch()
    assert client.predict(handle_file(clip), text, handle_file(clip), api_name="/try_clip")["sim"] == pytest.approx(1)
    scored = client.predict([handle_file(clip), handle_file(stray)], limit=1, api_name="/score_system")
    assert (scored["summary"]["n"], scored["summary"]["n_failed"]) == (1, 0)
    assert "stray.wav" in scored["summary"]["notes"][-1]
    assert zipfile.is_zipfile(scored["run"])
    assert before
    assert cached() == before
    assert not [file for file in space.files() if file.name in (clip.name, stray.name)]


def test_bad_clips_and_choices_get_a_message(client, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * 301), 8000)
    good = handle_file(person())
    for arguments, message in [
        ({"text": "a"}, "Add the synthesis"),
        ({"synthesis": good, "text": " "}, "Type the text"),
        ({"synthesis": good, "text": "a" * 5001}, "the limit is 5,000"),
        ({"synthesis": good, "text": 7}, "are strings"),
        ({"synthesis": handle_file(tmp_path / "notes.wav"), "text": "a"}, "synthesis, notes.wav, cannot be decoded"),
        ({"synthesis": good, "text": "a", "prompt": handle_file(tmp_path / "notes.wav")}, "prompt, notes.wav, cannot"),
        ({"synthesis": handle_file(tmp_path / "long.flac"), "text": "a"}, "The limit is 5 minutes"),
        ({"synthesis": str(person()), "text": "a"}, "handle_file"),
        ({"synthesis": good, "item": "../demo_01"}, "has no item"),
        ({"synthesis": good, "text": "a", "lang": str(SAMPLE)}, "Choose from: en-US"),
        ({"synthesis": good, "text": "a", "split": "../main"}, "Choose from: main, hard, long"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(**arguments, api_name="/try_clip")


def test_bad_zips_get_a_message(client, space, run, tmp_path):
    clip, summary = person(), json.dumps(run.summary).encode()
    swelling = io.BytesIO()
    pd.DataFrame({"text": pd.Categorical(["a" * 100_000] * 1000)}).to_parquet(swelling, store_schema=False)
    for endpoint, members, message in [
        ("score_system", {"../demo_01.mp3": clip}, "points outside the zip"),
        ("score_system", {"a\\..\\..\\demo_01.mp3": clip}, "points outside the zip"),
        ("score_system", {f"{tmp_path}/demo_01.mp3": clip}, "points outside the zip"),
        ("score_system", {"demo_01.wav": bytes(7_000_000)}, "unpacks to 7 MB, and the limit is 6 MB"),
        ("score_system", {"first.mp3": clip}, "No file in the upload matches(.|\n)*Found: first.mp3"),
        ("score_system", {"readme.txt": b""}, "Found: no audio files"),
        ("score_system", {"demo_01.mp3": clip, "demo_01.wav": clip}, "more than one output: demo_01.mp3, demo_01.wav"),
        ("score_system", {"a/demo_01.mp3": clip, "b/demo_01.mp3": clip}, r"several folders \(a, b\)"),
        ("score_system", {"a/" * 900 + "demo_01.mp3": clip}, "more than 20 deep"),
        ("score_system", dict.fromkeys(map(str, range(20_001)), b""), "20,001 files"),
        ("score_system", None, "cannot be unpacked"),
        ("compare", {"../rows.parquet": b""}, "points outside the zip"),
        ("compare", {"demo_01.mp3": clip}, "bad.zip holds no run"),
        ("compare", {"a/rows.parquet": b"no", "a/summary.json": summary}, "bad.zip/a is not a whole run"),
        ("compare", {"rows.parquet": swelling.getvalue(), "summary.json": summary}, "too large for this page"),
    ]:
        file = zipped(tmp_path / "bad.zip", members or {})
        if members is None:
            file.write_text("not a zip")
        with pytest.raises(AppError, match=message) as refusal:
            client.predict([handle_file(file)], api_name=f"/{endpoint}")
        assert str(space.home) not in str(refusal.value)
    assert not [file for file in space.home.rglob("*") if file.name in ("bad.zip", "demo_01.mp3")]


def test_a_run_cannot_point_at_the_servers_files(client, run, tmp_path):
    pointing = {name: str(person()) for name in ("path", "output", "audio", "prompt_audio", "gt_audio")}
    one = msbench.Run(run.summary | {"outputs": str(PIPER), "benchmark": str(SAMPLE_LIST)}, run.rows.assign(**pointing))
    runs = [zipped_run(tmp_path / "a", one), zipped_run(tmp_path / "b", worse(one))]
    report = client.predict([handle_file(own) for own in runs], api_name="/compare")["report"]
    assert "data:audio" not in Path(report).read_text(encoding="utf-8")


def test_the_server_keeps_to_itself(space):
    listening = [own.laddr.ip for own in psutil.Process(space.process.pid).net_connections() if own.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    with httpx.Client(base_url=f"{space.url}gradio_api", timeout=60) as http:
        config = httpx.get(f"{space.url}config").json()
        assert (config["analytics_enabled"], config["run_history"]) == (False, False)

        first, second = (Path(http.post("upload", files={"files": ("a.txt", b"mine")}).json()[0]) for _ in range(2))
        assert first.parents[1] != second.parents[1]
        assert http.get(f"file={first}").content == b"mine"
        for path in (
            first.parent,
            first.parents[2],
            space.home / "log",
            f"{first.parent}/%2E%2E/%2E%2E/%2E%2E/%2E%2E/%2E%2E/log",
        ):
            assert http.get(f"file={path}").status_code == 403
        assert httpx.get(f"{space.url}report/{first.parents[1].name}").status_code == 404

        for path in (str(person()), f"{space.url}config"):
            file = {"path": path, "meta": {"_type": "gradio.FileData"}}
            assert "Upload the file" in http.post("call/try_clip", json={"data": [file, "a"]}).text
        for route in (f"file={space.url}config", f"file/{first}", "deep_link", "user", "a-later-gradios-route"):
            assert "not served here" in http.get(route).text
        assert "not served here" in http.post("process_recording").text

        named = [http.post("upload", files={"files": (name, b"mine")}) for name in ("../ñ $1!.wav", "..", "a" * 300)]
        assert Path(named[0].json()[0]).relative_to(first.parents[2]).parts[1:] == ("0", "ñ $1!.wav")
        assert ["Rename it" in answer.text for answer in named[1:]] == [True, True]

        before = set(space.files())
        several = http.build_request("POST", "upload", files=[("files", ("a.wav", bytes(1_100_000)))] * 3)
        undeclared = {"content": iter([several.read()]), "headers": {"content-type": several.headers["content-type"]}}
        for answer in (http.send(several), http.post("upload", **undeclared)):
            assert (answer.status_code, "more than 3 MB" in answer.text) == (413, True)
        assert set(space.files()) <= before


def test_what_is_not_used_expires(tmp_path):
    storage = Storage(tmp_path, 1)
    forgotten, used = files = [storage.new_folder() / "a.wav" for _ in range(2)]
    for file in files:
        file.touch()
        os.utime(file.parent, (0, time.time() - LIFETIME_MINUTES * 60 - 1))
    storage.claim([str(used)], "visitor")
    storage.sweep()
    assert list(tmp_path.rglob("*.wav")) == [used]
    with pytest.raises(msbench.InputError, match="upload it again"):
        storage.claim([str(forgotten)], "visitor")
