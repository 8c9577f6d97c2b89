"""The Space or a widget in a process of its own, on a free port of this machine."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gradio_client import Client


@dataclass
class Server:
    process: subprocess.Popen
    home: Path
    url: str = ""

    def wait(self):
        ready = next((line for line in self.process.stdout if line.startswith("Serving on")), None)
        assert ready, self.log[-5000:]
        self.url = ready.split()[2]
        return self

    def next_app(self):
        """Of a program that serves several in turn."""
        self.process.terminate()
        self.wait()

    def client(self):
        return Client(self.url, verbose=False, analytics_enabled=False, download_files=self.home / "downloads")

    def files(self):
        """All that it holds of visitors."""
        return [
            Path(top, name)
            for root in self.home.glob("tmp/msbench-space-*")
            for top, _, names in os.walk(root)
            for name in names
        ]

    @property
    def log(self):
        return (self.home / "log").read_text()


@contextmanager
def serving(home, *arguments, cwd=None, **environment):
    """Python with `arguments`, with its temporary files and its log under `home`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "tmp").mkdir(parents=True)
    environment = os.environ | {"TMPDIR": str(home / "tmp"), "GRADIO_SERVER_PORT": str(port), **environment}
    command = [sys.executable, *map(str, arguments)]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(
            command, cwd=cwd or home, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as own,
    ):
        try:
            yield Server(own, home).wait()
        finally:
            own.terminate()
            with suppress(subprocess.TimeoutExpired):
                own.wait(60)
            own.kill()
