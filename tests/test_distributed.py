"""Several processes under `torchrun`, over gloo on loopback."""

import json
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import msbench
import ranks
from material import PIPER, ROOT, SAMPLE_LIST
from msbench.team import Team

TORCHRUN = ["-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--master-port"]


@pytest.fixture
def torchrun(python):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return lambda *arguments: python(*TORCHRUN, port, *arguments, GLOO_SOCKET_IFNAME="lo")


@pytest.mark.parametrize(("nodes", "each"), [(1, 3), (2, 1)])
def test_every_rank_gets_what_one_process_does(torchrun, tmp_path, nodes, each):
    def node(number):
        return torchrun(
            "--nnodes", nodes, "--node-rank", number, "--nproc-per-node", each, ROOT / "tests" / "ranks.py", tmp_path
        )

    with ThreadPoolExecutor() as pool:
        for done in pool.map(node, range(nodes)):
            assert done.returncode == 0, done.stderr
    size, alone = nodes * each, ranks.results(0, 1)
    found = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(size)]
    for own in found:
        for case, expected in alone.items():
            assert own[case]["summary"] == expected["summary"], case
        assert "A reference must be a string" in own["error"]
        assert "do not score the same thing" in own["mismatch"]
    assert found[0]["alone"] == alone["shared"]
    assert found[0]["subgroup"]["summary"] == found[-1]["subgroup"]["summary"] == alone["shared"]["summary"]
    assert sum(own["shared"]["items"] for own in found) == 11
    assert {own["even"]["items"] for own in found} == {12 // size}
    assert sum(own["shared"]["heard"] for own in found) == alone["shared"]["heard"] == 22
    assert max(own["shared"]["heard"] for own in found) < 16


def test_the_command_line_on_two_processes(torchrun, tmp_path):
    outputs = shutil.copytree(PIPER, tmp_path / "outputs")
    (outputs / "demo_02.ogg").unlink()
    options = ["--asr", "none", "--encoder", "ge2e", "--mos", "none", "--no-cache", "--json", "--out", tmp_path / "run"]
    done = torchrun("--nproc-per-node", 2, "-m", "msbench", "score", outputs, "--benchmark", SAMPLE_LIST, *options)
    assert done.returncode == 0, done.stderr
    alone = msbench.score(outputs, SAMPLE_LIST, asr=None, encoder="ge2e", mos=None)
    assert json.loads(done.stdout) == msbench.Run.load(tmp_path / "run").summary
    assert msbench.Run.load(tmp_path / "run").scalars() == pytest.approx(alone.scalars(), abs=1e-5)


def test_a_rank_that_waits_alone_says_why(monkeypatch, caplog):
    def others_never_come(parts, own, group):
        while not caplog.records:
            time.sleep(0.01)
        raise TimeoutError

    monkeypatch.setattr("msbench.team._PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr("torch.distributed.all_gather_object", others_never_come)
    with pytest.raises(TimeoutError):
        Team(rank=0, size=2).gather(list)
    assert "pass distributed=False" in caplog.text
