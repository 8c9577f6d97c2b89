"""The demo's speech laid out as each kind of corpus, and ways to look into and alter a pack."""

import shutil
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import soxr

from material import ENTRIES, SAMPLE, write_list
from msbench_builder import build
from msbench_builder.judges import Jury

NO_MODELS = {"asr": None, "encoder": None, "progress": False}
VOICES_ONLY = NO_MODELS | {"encoder": "ge2e"}
HEADER = [
    *("client_id", "path", "sentence", "up_votes", "down_votes"),
    *("age", "gender", "accents", "variant", "locale", "segment"),
]


class Reading(NamedTuple):
    speaker: str
    file: object
    text: str
    gender: str


READINGS = [
    Reading(entry["speaker_id"], SAMPLE / entry[audio], entry[text], "female" if number % 3 == 0 else "male")
    for number, entry in enumerate(ENTRIES)
    for audio, text in (("prompt_audio", "prompt_text"), ("gt_audio", "text"))
]


def write_table(file, rows, separator="\t"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return file


def row(reading, locale="en", **changes):
    speaker, file, text, gender = reading
    values = [f"{speaker:_<64}", file.name, text, 2, 0, "thirties", gender, "United States English", "", locale, ""]
    return list((dict(zip(HEADER, values, strict=True)) | changes).values())


def common_voice(folder, rows=None, locale="en"):
    write_table(folder / locale / "validated.tsv", [HEADER, *(rows or [row(reading, locale) for reading in READINGS])])
    shutil.copytree(SAMPLE / "people", folder / locale / "clips")
    return folder


def convert(reading, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    samples = soxr.resample(*soundfile.read(reading.file), 16000)
    soundfile.write(file, samples, 16000)
    return len(samples)


def fleurs(folder, readings=READINGS):
    """Its audio is in an archive, as it is downloaded."""
    home = folder / "data" / "en_us"
    rows = []
    for number, reading in enumerate(readings):
        length = convert(reading, home / "audio" / "test" / f"{number}.wav")
        rows.append(
            [number, f"{number}.wav", reading.text, reading.text.lower(), "x |", length, reading.gender.upper()]
        )
    write_table(home / "test.tsv", rows)
    shutil.make_archive(home / "audio" / "test", "gztar", home / "audio", "test")
    shutil.rmtree(home / "audio" / "test")
    return folder


def nepali_pack(folder):
    """The layout of the published one, with the demo's speech."""
    shutil.copytree(SAMPLE / "people", folder / "people")
    names = {"prompt_audio": "prompt_audio", "prompt_audio_clean": "sim_ref_audio", "real_audio": "gt_audio"}
    entries = [
        {"id": f"{n:03}", "speaker": f"0_{n}", "prompt_text": "नमस्ते", "target_text": "नेपाल राम्रो छ।"}
        | {theirs: entry[ours] for theirs, ours in names.items()}
        for n, entry in enumerate(ENTRIES[:3])
    ]
    return write_list(folder / "items.jsonl", entries).parent


def build_unrated(*arguments, **options):
    """`build` with a constant for DNSMOS, which takes most of a small build's time and decides nothing in it."""
    constant = SimpleNamespace(scores=lambda _: dict.fromkeys(["ovrl", "sig", "bak"], 3.0))
    rater = SimpleNamespace(id="constant", device="cpu", model=constant)
    with patch.object(Jury, "_rater", lambda _: rater):
        return build(*arguments, **options)


def table_of(pack, config="en-US"):
    (file,) = (pack / config).glob("main-*.parquet")
    return file


def rows_of(pack, config="en-US"):
    return pq.read_table(table_of(pack, config)).to_pylist()


def rewrite(pack, rows, config="en-US"):
    file = table_of(pack, config)
    schema = pq.read_schema(file)
    kept = pa.schema([column for column in schema if column.name in rows[0]], schema.metadata)
    pq.write_table(pa.Table.from_pylist(rows, kept), file)


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
