"""Models when the Hub is away, and when its cache is incomplete or damaged."""

import shutil
import socket
import time
import types
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants

import msbench
from material import WHISPER, person


def whisper():
    return msbench.Scorer("en", asr=WHISPER, encoder=None, mos=None)


@pytest.fixture
def cached(scorer, tmp_path, monkeypatch):
    """Whisper's files in a cache of the test's own. The Hub is a port of ours that refuses, and no one may wait."""
    snapshot = Path(huggingface_hub.try_to_load_from_cache("openai/whisper-tiny", "config.json")).parent
    repository = tmp_path / snapshot.parents[1].name
    shutil.copytree(snapshot.parents[1], repository, ignore=shutil.ignore_patterns("blobs", "snapshots"))
    (copy := repository / "snapshots" / snapshot.name).mkdir(parents=True)
    for file in snapshot.iterdir():
        (copy / file.name).symlink_to(file.resolve())
    clock = types.SimpleNamespace(**vars(time) | {"sleep": lambda seconds: pytest.fail("waited for the Hub")})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.utils._http.time", clock)
        yield copy


def test_a_cached_model_loads_without_waiting_and_quietly(scorer, cached, capfd):
    capfd.readouterr()
    offline = whisper()
    assert capfd.readouterr().err == ""
    assert offline.signature.asr == scorer.signature.asr
    assert offline.measure([person()], [""])["hyp_raw"].equals(scorer.measure([person()], [""])["hyp_raw"])


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("config.json", "cannot be downloaded.*Check the name, the connection"),
        ("model.safetensors", "Cannot load openai/whisper-tiny.*The Hub cannot be reached"),
        ("generation_config.json", "cached without its generation_config.json"),
    ],
)
def test_a_file_that_is_not_cached_is_an_error_at_once(cached, lost, message):
    (cached / lost).unlink()
    with pytest.raises(msbench.ModelError, match=message):
        whisper()


def test_damaged_weights_name_the_folder_to_delete(cached):
    with (weights := cached / "model.safetensors").open("rb") as whole:
        start = whole.read(100_000)
    weights.unlink()
    weights.write_bytes(start)
    with pytest.raises(msbench.ModelError, match="delete that") as caught:
        whisper()
    assert f"{cached.parents[1]}:" in str(caught.value)
