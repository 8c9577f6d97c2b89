"""The speech and the models that tests use. The demo's sample is always there; the larger corpora may not be."""

import csv
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
import soundfile

from msbench.demo import SAMPLE

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MSBENCH_TEST_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the speech corpora (MSBENCH_TEST_DATA)")
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="datasets decodes audio with FFmpeg")

WHISPER = "whisper:openai/whisper-tiny"
CTC = "ctc:facebook/wav2vec2-base-960h"

SAMPLE_LIST = SAMPLE / "items.jsonl"
PIPER = SAMPLE / "piper"
ENTRIES = [json.loads(line) for line in SAMPLE_LIST.read_text(encoding="utf-8").splitlines()]


def piper(index=4):
    """Samples, rate and text of a clean synthetic clip."""
    entry = ENTRIES[index]
    return *soundfile.read(PIPER / f"{entry['utt']}.ogg", dtype="float32"), entry["text"]


def person(index=0, field="gt_audio"):
    return SAMPLE / ENTRIES[index][field]


def write_list(path, entries):
    path.write_text("".join(json.dumps(entry, default=str) + "\n" for entry in entries), encoding="utf-8")
    return path


def librispeech(folder="librispeech"):
    """Each speaker's (path, text) pairs."""
    by_speaker = defaultdict(list)
    for transcript in sorted((DATA / folder).rglob("*.trans.txt")):
        for line in transcript.read_text().splitlines():
            utt, text = line.split(" ", 1)
            by_speaker[utt.split("-")[0]].append((transcript.with_name(f"{utt}.flac"), text))
    return by_speaker


def common_voice(folder):
    """(path, text) pairs."""
    quoting = csv.QUOTE_MINIMAL if "6.1" in folder else csv.QUOTE_NONE
    with (DATA / folder / "validated.tsv").open(encoding="utf-8", newline="") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=quoting)
        return [(DATA / folder / "clips" / row["path"], row["sentence"]) for row in rows]


def published_transcripts(system):
    """References, hypotheses and speakers of a recogniser on LibriSpeech test-other."""

    def read(path):
        return dict(line.split("\t") for line in path.read_text().splitlines())

    folder = DATA / "librispeech-asr-results"
    references, hypotheses = read(folder / "ref" / "test-other.tsv"), read(next(folder.glob(f"hyp/*.{system}.*")))
    return list(references.values()), [hypotheses[utt] for utt in references], [u.split("-")[0] for u in references]
