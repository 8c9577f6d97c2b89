"""`compare`, `gate` and `report` on damaged run folders, odd arguments and awkward places.

Each case must end in a result or a clear error, and leave the runs as they were.

Usage: python perf/damaged_runs.py [GROUP ...]
"""

import io
import json
import math
import random
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from msbench import MsbenchError
from msbench.cli import app

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from simulated import World

COMMANDS = [
    ["compare", "good", "odd"],
    ["gate", "odd", "good", "--margin", "wer=0.1,sim=0.1,sim_norm=0.1,mos=0.1", "--json"],
    ["report", "odd", "good", "--out", "report"],
]
GONE = object()
VALUES = [GONE, None, "text", [1], math.inf, 0]
CHANGES = [
    lambda values: GONE,
    lambda values: None,
    lambda values: "text",
    lambda values: math.inf,
    lambda values: 0,
    lambda values: values.where(values.index % 2 == 0),
    lambda values: [[1]] * len(values),
]
WORLD = World(4, 12)
GOOD, ODD = WORLD.run("good"), WORLD.run("odd", failures=0.1)


def lay_out(summary=ODD.summary, rows=ODD.rows):
    Path("odd/summary.json").write_text(json.dumps(summary))
    rows.to_parquet("odd/rows.parquet")


def summaries():
    """Each key gone or of another kind, and each field of the signature."""
    alike = ("_hi", "_macro", "_macro_lo")
    for key in [key for key in ODD.summary if not key.endswith(alike)] + ["sim_hi", "agreement", "rtf"]:
        for value in VALUES:
            lay_out({name: own for name, own in (ODD.summary | {key: value}).items() if own is not GONE})
            yield f"{key} = {value!r}", COMMANDS
    fields = ODD.summary["signature"].split("|")
    for field in fields:
        for other in ([], [field.partition("=")[0] + "=?"]):
            lay_out(ODD.summary | {"signature": "|".join([own for own in fields if own != field] + other)})
            yield f"signature: {field} -> {other}", [*COMMANDS[:1], ["report", "odd", "--out", "report"]]


def columns():
    """Each column gone, empty, half empty or of another kind."""
    unread = ["hyp_raw", "anchor_hyp_raw", "anchor_ref_norm", "anchor_hyp_norm", "anchor_ins", "anchor_dels"]
    for name in ODD.rows.columns.difference(unread):
        for number, change in enumerate(CHANGES):
            values = change(ODD.rows[name])
            lay_out(rows=ODD.rows.drop(columns=name) if values is GONE else ODD.rows.assign(**{name: values}))
            yield f"{name}, change {number}", COMMANDS


def files():
    """Half written, overwritten in places, missing, or another program's."""
    generator, table = random.Random(0), io.BytesIO()
    pd.DataFrame({"loss": [0.1]}).to_parquet(table)
    for file in (Path("odd/summary.json"), Path("odd/rows.parquet")):
        lay_out()
        whole = file.read_bytes()
        contents = [whole[: len(whole) * part // 8] for part in range(8)]
        contents += [b"[]", b"null", b'{"loss": 1}', b"[" * 10**5, table.getvalue(), b"\xef\xbb\xbf" + whole]
        for _ in range(30):
            place = generator.randrange(len(whole))
            contents.append(whole[:place] + generator.randbytes(1) + whole[place + 1 :])
        for number, content in enumerate(contents):
            file.write_bytes(content)
            yield f"{file}, content {number}", COMMANDS
        file.unlink()
        yield f"no {file}", COMMANDS
        file.mkdir()
        yield f"{file} is a folder", COMMANDS
        file.rmdir()


def arguments():
    """Margins, lists of seeds and columns, put together at random."""
    generator = random.Random(0)

    def jumble(*parts):
        return "".join(generator.choices(parts, k=generator.randint(0, 5)))

    lay_out()
    for _ in range(1000):
        value = jumble("0", ".", "1", "5", "e", "-", "%", " ", "nan", "inf", ",", "=", "٣", "_", "9" * 400, "\udcff")
        name = generator.choice(["wer", "SIM", " mos", "rtf", "failure_rate", "exact_match", "", "é", "sim=0.1,cer"])
        yield f"{name}={value}", [["gate", "good", "odd", f"--margin={name}={value}"]]
    for _ in range(500):
        system = jumble("good", "odd", "odd", ",", "=", " ", "/", ".", "~", "é", "*", "x" * 300, "\udcff")
        yield system, [["compare", "good", system]]
    for name in [*ODD.rows.columns, "", "é"]:
        yield f"by {name}", [["report", "odd", "--out", "report", "--no-audio", "--by", name]]
    for option in ("--outputs", "--benchmark", "--audio-root", "--prompt-benchmark", "--clips", "--out"):
        for value in ("good", "good/rows.parquet", "./nowhere", "-1", "0", "9" * 30, "./" + "x" * 300, "~nobody-é/x"):
            yield f"{option} {value}", [["report", "odd", "--out", "report", option, value]]


def paths():
    """Runs without a name take their folder's."""
    for name in ("a b", "déjà vu", "de\u0301ja\u0300", "नेपाली", "a,b", "lr=1", "[x]*", "100%", "a\nb", "caf\udce9"):
        lay_out(ODD.summary | {"name": None})
        Path("odd").rename(name)
        yield name, [[name if word == "odd" else word for word in command] for command in COMMANDS]
        yield name, [["report", name, "--out", f"{name}/{name}"]]
        Path("odd").mkdir()


def outcome(command):
    before = {file: file.read_bytes() for file in Path().glob("*/rows.parquet") if file.is_file()}
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            app(command)
    except SystemExit as stop:
        ended = "refused" if stop.code == 2 else "result"
    except MsbenchError:
        ended = "refused"
    except Exception as error:
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "msbench" in frame.filename][-1]
        return f"CRASH in {Path(place.filename).name}:{place.lineno}, {error!r:.90}"
    return ended if all(file.read_bytes() == content for file, content in before.items()) else "LOST"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    groups = {group.__name__: group for group in (summaries, columns, files, arguments, paths)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        GOOD.save("good")
        ODD.save("odd")
        for name in sys.argv[1:] or groups:
            counts = Counter()
            for case, commands in groups[name]():
                for command in commands:
                    counts[(ended := outcome(command)).split()[0]] += 1
                    if ended not in ("result", "refused"):
                        print(f"{case!a:.60}, {command[0]}: {ended}", flush=True)
            print(f"{name}: {dict(counts)}", flush=True)
