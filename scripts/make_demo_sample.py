"""Rebuild the demo's sample from an English Common Voice folder. Needs `pip install piper-tts`.

Usage: python scripts/make_demo_sample.py COMMON_VOICE/en
"""

import csv
import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice

SAMPLE = Path(__file__).parents[1] / "shared" / "msbench" / "demo" / "sample"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
N_SPEAKERS = 12


def main(corpus: Path) -> None:
    """The first speakers of the corpus, with the first three clips of each: nothing is picked by its score."""
    with (corpus / "validated.tsv").open(encoding="utf-8") as table:
        by_speaker = defaultdict(list)
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_speaker[row["client_id"]].append(row)
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")))
    for folder in ("people", "piper"):
        shutil.rmtree(SAMPLE / folder, ignore_errors=True)
        (SAMPLE / folder).mkdir(parents=True)
    lines, clips = [], [("audio", "text", "speaker")]
    for number, (prompt, real, second, *_) in enumerate([r for r in by_speaker.values() if len(r) > 2][:N_SPEAKERS], 1):
        for row in (prompt, real, second):
            shutil.copyfile(corpus / "clips" / row["path"], SAMPLE / "people" / row["path"])
        utt, speaker = f"demo_{number:02}", f"speaker_{number:02}"
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(real["sentence"])])
        soundfile.write(SAMPLE / "piper" / f"{utt}.ogg", 0.9 * speech, voice.config.sample_rate, compression_level=0.3)
        item = {
            "utt": utt,
            "text": real["sentence"],
            "lang": "en-US",
            "speaker_id": speaker,
            "prompt_audio": f"people/{prompt['path']}",
            "prompt_text": prompt["sentence"],
            "gt_audio": f"people/{real['path']}",
            "gt_speaker_id": speaker,
            "sim_ref_audio": f"people/{second['path']}",
        }
        lines.append(json.dumps(item, ensure_ascii=False) + "\n")
        clips += [(f"people/{row['path']}", row["sentence"], speaker) for row in (prompt, real, second)]
    with (SAMPLE / "corpus.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(clips)
    (SAMPLE / "items.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
