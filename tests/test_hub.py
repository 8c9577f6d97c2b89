"""Reading and publishing through `huggingface_hub` itself, against a stand-in for the Hub."""

import hashlib
import json
import re
import shutil
import socket
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch
from gradio_client import handle_file
from huggingface_hub import SpaceCard, close_session, constants, hf_hub_download
from packaging.requirements import Requirement

import corpora
import random_checkpoints
from corpora import build_unrated, contents, nepali_pack, rows_of
from hub_stand_in import TOKEN, Hub, Repo
from material import ROOT, person
from msbench import Scorer
from msbench.models.encoders import wavlm_ft
from msbench_builder import validate
from space_server import serving

PUBLISHED = ("dataset", "nineninesix/multilingual-speech-benchmark")
NEPALI = ("dataset", "Aarjan/nepali-voice-cloning-bench")


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def online(hub, cli_here, tmp_path, monkeypatch):
    """A command in this process. The client has read its variables already, so its constants are set."""
    settings = {
        "ENDPOINT": hub.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hf" / "hub"),
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_OFFLINE": False,
        "HF_TOKEN_PATH": str(tmp_path / "hf" / "token"),
    }
    look_up = socket.getaddrinfo

    def only_the_stand_in(host, port, *rest, **named):
        assert (host, port) == hub.server_address
        return look_up(host, port, *rest, **named)

    def run(*arguments, token=TOKEN, **changes):
        with monkeypatch.context() as patch:
            patch.setattr(socket, "getaddrinfo", only_the_stand_in)
            for name, value in (settings | changes).items():
                patch.setattr(constants, name, value)
            close_session()  # which may have been opened offline
            done = cli_here(*arguments, cwd=tmp_path, HF_TOKEN=token)
            close_session()
        return done

    return run


@pytest.fixture
def program(hub, python, tmp_path):
    """Python code in a process of its own, whose libraries are all pointed at the stand-in."""
    settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_CACHE": str(tmp_path / "hf" / "hub")}
    settings |= {"HF_HUB_DISABLE_XET": "1", "HF_TOKEN": TOKEN, "HF_HUB_OFFLINE": "0"}
    return lambda *arguments: python("-c", *arguments, cwd=tmp_path, **settings)


@pytest.fixture
def two_languages(pack, corpus):
    build_unrated(corpus, "en", pack, examples=2, **corpora.NO_MODELS)
    return pack


def test_the_published_pack_is_the_default_and_one_language_is_downloaded(hub, online, two_languages, tmp_path):
    hub.repos[PUBLISHED] = Repo(contents(two_languages))
    assert online("export", "--lang", "en_us", "--out", "out").returncode == 0
    assert "en-US/main-00000-of-00001.parquet" in hub.downloaded
    assert all("en-US" in name for name in hub.downloaded if name != "README.md")

    models = ["--asr", "none", "--encoder", "ge2e", "--mos", "none"]
    done = online("score", "out/gt-wavs", "--lang", "en-US", *models, "--json", HF_HUB_OFFLINE=True)
    summary = json.loads(done.stdout)
    assert (summary["n"], summary["n_failed"]) == (16, 0)
    assert summary["sim_norm"] < 0.5  # the real recordings are strangers'
    done = online("export", "--lang", "en", "--out", "other", HF_HUB_OFFLINE=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_the_nepali_pack_is_fetched_without_other_systems_clips(hub, online, tmp_path):
    hub.repos[NEPALI] = Repo(contents(nepali_pack(tmp_path / "source")) | {"outputs/raw/system/000.wav": b"x"})
    folder = Path(online("fetch", "--lang", "ne").stdout.strip())
    assert contents(folder) == contents(tmp_path / "source")
    assert online("export", "--lang", "ne-NP", "--out", "out", HF_HUB_OFFLINE=True).returncode == 0
    assert len(list(tmp_path.glob("out/prompt-wavs/*.wav"))) == 3


def test_fetch_into_a_folder(hub, online, two_languages, tmp_path):
    hub.repos["dataset", "me/pack"] = Repo(contents(two_languages), private=True)
    assert online("fetch", "--benchmark", "me/pack", "--lang", "en", "--out", "copy").returncode == 0
    assert validate(tmp_path / "copy", "en") == []
    assert "declares en-US, which has no files" in validate(tmp_path / "copy")[0]
    assert online("fetch", "--benchmark", "me/pack", "--out", "copy").returncode == 0
    assert contents(two_languages).items() <= contents(tmp_path / "copy").items()
    assert "neither empty nor" in online("fetch", "--benchmark", "me/pack", "--out", "pack").stderr
    assert "no items in de" in online("fetch", "--benchmark", "me/pack", "--lang", "de").stderr
    done = online("fetch", "--benchmark", "me/pack", token="", HF_HUB_CACHE=str(tmp_path / "empty"))
    assert (done.returncode, "hf auth login" in done.stderr) == (2, True)


def test_publishing_a_pack(hub, online, program, pack, corpus):
    own = contents(pack)
    (pack / "secrets.env").write_text("KEY=1")
    publish = ["publish", "pack", pack, "--repo", "me/pack"]
    done = online(*publish, "--dry-run")
    assert f"Would send {len(own)} files" in done.stdout, done.stderr
    assert hub.requests == []
    assert "hf auth login" in online(*publish, token="wrong").stderr

    assert online(*publish).returncode == 0
    repo = hub.repos["dataset", "me/pack"]
    assert repo.private
    assert {name: data for name, data in repo.files.items() if name != ".gitattributes"} == own
    load = (
        "from msbench_builder.msbench_pack import MsbenchPack; builder = MsbenchPack('metrics-wer', 'me/pack');"
        "builder.download_and_prepare(); print(len(builder.as_dataset('train')))"
    )
    assert program(load).stdout == "16\n"

    build_unrated(corpus, "en-US", pack, examples=2, **corpora.NO_MODELS)
    assert online(*publish, "--public").returncode == 0
    assert not repo.private
    assert not [name for name in repo.files if "wer_" in name]
    assert "is public, so nothing was sent" in online(*publish).stderr
    repo.files["nl-NL/main-00000-of-00001.parquet"] = b"theirs"
    assert "holds nl-NL" in online(*publish, "--public").stderr


def test_publishing_without_a_connection_says_so(hub, online, pack):
    hub.shutdown()
    hub.server_close()
    done = online("publish", "pack", pack, "--repo", "me/pack")
    assert (done.returncode, "Check the connection" in done.stderr) == (2, True)


def test_a_pack_that_does_not_validate_is_not_published(hub, online, pack):
    corpora.rewrite(pack, rows_of(pack)[1:])
    done = online("publish", "pack", pack, "--repo", "me/pack")
    assert (done.returncode, hub.requests) == (2, [])
    assert "does not validate" in done.stderr


def test_published_metrics_load_from_the_hub_and_their_widgets_work(hub, online, program, tmp_path):
    assert online("publish", "metrics", "--owner", "me", "--dry-run").stdout.count("to the private space me/") >= 3
    assert hub.requests == []
    assert online("publish", "metrics", "--owner", "me").returncode == 0
    assert all(repo.private and repo.sdk == "gradio" for repo in hub.repos.values())
    load = (
        "import evaluate; wer = evaluate.load('me/corpus_wer');"
        "print(wer.compute(predictions=['a b'], references=['a c'])['wer_corpus'])"
    )
    done = program(load)
    assert done.stdout == "0.5\n", done.stderr

    clip = handle_file(person())
    calls = {
        "predicted_mos": (
            [clip],
            "mos",
            Scorer("en", asr=None, encoder=None, mos="dnsmos").measure([person()], [""]).mos[0],
        ),
        "corpus_wer": (["a c", "a b", "en"], "wer_corpus", 0.5),
        "cluster_bootstrap": ([{"headers": ["s", "v"], "data": [["a", 1], ["b", 2]]}], "estimate", 1.5),
        "anchored_sim": ([clip, clip, None], "sim", 1),
    }
    with started(hub, [f"me/{name}" for name in calls], tmp_path / "widgets") as server:
        for number, (arguments, key, expected) in enumerate(calls.values()):
            if number:
                server.next_app()
            with closing(server.client()) as client:
                assert client.predict(*arguments, api_name="/score")[key] == pytest.approx(expected, abs=1e-5)


def test_the_published_space_runs_from_its_own_files_on_a_pack(hub, online, two_languages, tmp_path):
    assert "to the private space me/tts" in online("publish", "space", "--repo", "me/tts", "--dry-run").stdout
    assert hub.requests == []
    hub.repos["space", "me/tts"] = Repo({"msbench/gone.py": b"", "notes.md": b""}, private=True)
    assert online("publish", "space", "--repo", "me/tts").returncode == 0
    files = hub.repos["space", "me/tts"].files
    assert files.keys() & {"msbench/gone.py", "notes.md", "packages.txt"} == {"notes.md", "packages.txt"}
    assert "msbench/demo/sample/piper/demo_01.ogg" in files
    header = SpaceCard(files["README.md"].decode()).data
    required = {
        line.name: line for line in map(Requirement, re.findall(r"(?m)^\w.*", files["requirements.txt"].decode()))
    }
    assert (header.sdk, header.app_file) == ("gradio", "app.py")
    assert header.sdk_version in required["gradio"].specifier
    assert {"torch", "Resemblyzer", "speechmos"} <= required.keys()

    chosen = {"BENCHMARK": str(two_languages), "ASR": "none", "MOS": "none", "LIMIT": "2"}
    variables = {f"MSBENCH_SPACE_{name}": value for name, value in chosen.items()}
    with started(hub, ["me/tts"], tmp_path / "tts", **variables) as server, closing(server.client()) as client:
        about = client.predict(api_name="/about")
        assert (about["langs"], about["asr"], about["mos"]) == (["en-US", "en"], None, None)
        utt = client.predict(lang="en", api_name="/items")[0]["utt"]
        prompt = handle_file(client.predict(utt, "en", api_name="/item")["prompt_audio"])
        row = client.predict(prompt, prompt=prompt, item=utt, lang="en", api_name="/try_clip")
        assert (row["utt"], row["sim"] > 0.95) == (utt, True)


@contextmanager
def started(hub, repos, home, **variables):
    """Spaces' apps, one after another in a process. It fails if they take anything from our installed copy."""
    copies = [{path: data for path, data in hub.repos["space", repo].files.items() if "/" in path} for repo in repos]
    assert all(own == copies[0] for own in copies)
    apps = {f"app{number}.py": hub.repos["space", repo].files["app.py"] for number, repo in enumerate(repos)}
    for path, data in (copies[0] | apps).items():
        (home / "app" / path).parent.mkdir(parents=True, exist_ok=True)
        (home / "app" / path).write_bytes(data)
    program = f"import runpy\nfor app in {list(apps)}: runpy.run_path(app, run_name='__main__')"
    with serving(home, "-v", "-c", program, cwd=home / "app", **variables) as server:
        yield server
    assert str(home / "app" / "msbench_space") in server.log
    assert not re.search(f"{re.escape(str(ROOT))}/(shared|spaces|metrics|dataset_builder)/", server.log)


def test_msbench_fetch_joins_a_languages_shards(hub, program, pack, tmp_path):
    table = pq.read_table(corpora.table_of(pack))
    corpora.table_of(pack).unlink()
    for number in range(2):
        pq.write_table(table.slice(8 * number, 8), pack / "en-US" / f"main-0000{number}-of-00002.parquet")
    hub.repos[PUBLISHED] = Repo(contents(pack))
    fetch = ["from msbench.cli.v2 import fetch; fetch()", "--langs", "en-US"]
    assert "16 rows" in program(*fetch).stdout
    assert (
        pq.read_table(tmp_path / "tts-bench-v1" / "data" / "en-US" / "main.parquet").to_pylist()[15]["utt"]
        == "en-US_0016"
    )
    assert validate(tmp_path / "tts-bench-v1", against=pack) == []
    assert "--force" in program(*fetch).stdout


def test_scoring_with_only_a_language_given(hub, online, pack, tmp_path, monkeypatch):
    """whisper-tiny and random weights stand in for the default models, in the caches where those would be."""
    for file in pack.glob("reports/**/*.json"):  # the published pack names no recogniser of its own
        file.unlink()
    hub.repos[PUBLISHED] = Repo(contents(pack))
    assert online("export", "--lang", "en-US", "--out", "to-say", "--limit", 4).returncode == 0

    def cached(repo):
        folder = tmp_path / "hf" / "hub" / f"models--{repo.replace('/', '--')}"
        (folder / "refs").mkdir(parents=True)
        (folder / "refs" / "main").write_text("a" * 40)
        (folder / "snapshots").mkdir()
        return folder / "snapshots" / ("a" * 40)

    shutil.copytree(
        Path(hf_hub_download("openai/whisper-tiny", "config.json")).parent, cached("openai/whisper-large-v3")
    )
    weights = cached("bezzam/wavlm_large_finetune_seed_tts_eval") / "wavlm_large_finetune.pth"
    utmos = tmp_path / "torch" / "hub" / "checkpoints" / "utmos22_strong_step7459_v1.pt"
    for file, state in [(weights, random_checkpoints.wavlm_ft()), (utmos, random_checkpoints.utmos())]:
        file.parent.mkdir(parents=True)
        torch.save(state, file)
    digest = hashlib.sha256(weights.read_bytes()).hexdigest()  # no stand-in can have the real file's
    monkeypatch.setattr(wavlm_ft, "_SHA256", digest)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("MSBENCH_CACHE", str(tmp_path / "cache"))  # or others would take these for the real models
    (tmp_path / "to-say" / "gt-wavs").rename(tmp_path / "outputs")
    next((tmp_path / "outputs").iterdir()).unlink()  # or they would be taken for a subset, and not for failures
    done = online("score", "outputs", "--lang", "en-US", HF_HUB_OFFLINE=True)
    assert done.returncode == 0, done.stderr
    assert re.search("16 items.*13 failed(.|\n)*WER ↓(.|\n)*SIM ↑(.|\n)*MOS ↑(.|\n)*--protocol msbench-v2", done.stdout)
    assert re.search(r"asr=whisper:openai/whisper-large-v3@a+\|encoder=wavlm_ft@\w+\|mos=utmos@", done.stdout)
