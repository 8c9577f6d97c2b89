"""Real bash, whose msbench commands run in this process: each would otherwise spend seconds on importing torch."""

import os
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from importlib.metadata import distribution
from pathlib import Path
from tempfile import NamedTemporaryFile
from unittest.mock import patch

SCRIPTS = {entry.name: entry for entry in distribution("msbench-tts").entry_points.select(group="console_scripts")}

# A command sends its folder and its words up one pipe, and waits on another for its exit status.
_PRELUDE = r"""
set -eo pipefail
_ask() {{ (IFS=$'\x1f'; echo "$PWD$IFS$*" >&{asks}); read -r -u {answers} status; cat "{printed}"; return "$status"; }}
"""


def activated():
    """The environment, with this Python's programs first on the path."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run_script(name, *arguments):
    """The exit status of an installed command."""
    with patch.object(sys, "argv", [name, *arguments]):
        try:
            SCRIPTS[name].load()()
        except SystemExit as stop:
            return stop.code or 0
    return 0


def bash(code):
    (asked, asks), (answers, answer) = os.pipe(), os.pipe()
    with NamedTemporaryFile() as printed, open(asked) as questions, open(answer, "w", buffering=1) as reply:
        prelude = _PRELUDE.format(asks=asks, answers=answers, printed=printed.name)
        prelude += "".join(f'{name}() {{ _ask {name} "$@"; }}\n' for name in SCRIPTS)
        shell = subprocess.Popen(["bash", "-c", prelude + code], pass_fds=(asks, answers), env=activated())
        os.close(asks)
        os.close(answers)
        for question in questions:
            folder, *words = question.removesuffix("\n").split("\x1f")
            with chdir(folder), open(printed.name, "w", encoding="utf-8") as stdout, redirect_stdout(stdout):
                status = run_script(*words)
            print(status, file=reply)
    if shell.wait():
        raise subprocess.CalledProcessError(shell.returncode, code)
