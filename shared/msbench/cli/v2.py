"""`msbench-wer`, `-sim`, `-report` and `-fetch`. They use argparse, because `--langs` takes several values."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from msbench import InputError
from msbench.cli.errors import explaining_errors
from msbench.files import user_path

if TYPE_CHECKING:
    from msbench.matching.v2.measuring import Job, Result


@explaining_errors()
def wer() -> None:
    parser = _measuring("WER and CER of the real recordings or of a system, under the msbench-v2 protocol.")
    parser.add_argument("--audio", choices=["gt", "synth"], default="gt")
    parser.add_argument("--asr", default="whisper", help="whisper, mms, gigaam, elevenlabs, or name:checkpoint")
    parser.add_argument("--tag", help="a suffix for the file's name")
    parser.add_argument("--repetition-penalty", type=float, help="Whisper's")
    parser.add_argument("--chunk-length-s", type=float, help="cut longer clips at pauses")
    parser.add_argument("--workers", type=int, help="Scribe's requests at once")
    parser.add_argument("--timeout", type=float, help="Scribe's time-out in seconds")
    parser.add_argument("--seed", type=int, help="Scribe's")
    parser.add_argument("--no-ci", action="store_true", help="leave the intervals out")
    given, started = parser.parse_args(), time.time()

    from msbench.matching.v2.measuring import label
    from msbench.protocols import Decoding

    window = int(given.chunk_length_s) if given.chunk_length_s else None
    decoding = Decoding(repetition_penalty=given.repetition_penalty, window_seconds=window, seed=given.seed)
    hosted = {name: value for name in ("workers", "timeout") if (value := getattr(given, name)) is not None}
    job, file = _job(given, "wer", given.audio, label(given.asr), given.tag)
    _finish(job.error_rates(given.asr, decoding, hosted, not given.no_ci), file, started)


@explaining_errors()
def sim() -> None:
    parser = _measuring("Speaker similarity of people, of strangers or of a system, under the msbench-v2 protocol.")
    parser.add_argument("--mode", choices=["anchor", "floor", "synth"], default="anchor")
    parser.add_argument("--encoder", default="wavlm_sv", help="wavlm_sv, wavlm_ft, ecapa, ge2e, or name:checkpoint")
    parser.add_argument("--pairs", type=int, default=5000, help="of the floor")
    parser.add_argument("--seed", type=int, default=20260725, help="of the floor's draw")
    given, started = parser.parse_args(), time.time()
    if given.pairs < 1 or given.seed < 0:
        parser.error("--pairs must be 1 or more, and --seed 0 or more")

    from msbench.matching.v2.measuring import label

    job, file = _job(given, "sim", given.mode, label(given.encoder))
    _finish(job.similarity(given.encoder, given.mode, given.pairs, given.seed), file, started)


@explaining_errors()
def report() -> None:
    parser = _with_pack("Gather what msbench-wer and msbench-sim wrote into results_v2.md and CSV files.")
    parser.add_argument("--all", action="store_true", help="every result; there is no other choice")
    parser.add_argument("--out", type=Path, help="the page's path")
    given = parser.parse_args()

    from msbench.matching.v2.reporting import write_report
    from msbench.matching.v2.workspace import RESULTS, existing_pack

    folder = existing_pack(given.pack) / RESULTS
    page = given.out or folder / "results_v2.md"
    print(write_report(folder, page), f"\nSaved in {page}", sep="\n")


@explaining_errors()
def fetch() -> None:
    parser = _with_pack("Download the published pack as <pack>/data/<lang>/main.parquet.")
    parser.add_argument("--langs", nargs="+", help="by default all")
    parser.add_argument("--repo", help="by default the published multilingual pack")
    parser.add_argument("--force", action="store_true", help="write a language again")
    given = parser.parse_args()

    from msbench.formats.hub import published_pack
    from msbench.matching.v2 import workspace

    pack = user_path(given.pack) if given.pack else workspace.default_pack()
    for line in workspace.fetch(given.repo or published_pack("en-US"), given.langs, pack, given.force):
        print(line)


def _with_pack(description: str) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--pack", help="by default tts-bench-v1, under MSBENCH_HOME or here")
    return parser


def _measuring(description: str) -> ArgumentParser:
    parser = _with_pack(description)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--subset", default="main")
    parser.add_argument("--synth-dir", help="the folder of <utt>.wav")
    parser.add_argument("--model-name", help="the system's name, for the file's")
    parser.add_argument("--out", type=Path, help="the parquet's path; by default under <pack>/reports/v2")
    parser.add_argument("--limit", type=int, help="only the first rows")
    parser.add_argument("--batch", type=int, help="has no effect: batches are sized automatically")
    parser.add_argument("--no-preprocess", action="store_true", help="neither trim nor level the outputs")
    return parser


def _job(given: Namespace, measure: str, audio: str, *model: str | None) -> tuple[Job, Path]:
    from msbench.matching.v2.measuring import Job, result_file
    from msbench.matching.v2.workspace import existing_pack

    if (audio == "synth") != bool(given.synth_dir):
        raise InputError(f"--synth-dir and --{'audio' if measure == 'wer' else 'mode'} synth go together.")
    pack = existing_pack(given.pack)
    job = Job(pack, given.lang, given.subset, given.limit, given.synth_dir, not given.no_preprocess)
    name = None if audio == "floor" else given.model_name
    return job, given.out or result_file(pack, measure, job.lang, audio, name, *model)


def _finish(result: Result, file: Path, started: float) -> None:
    result.summary["seconds"] = round(time.time() - started, 1)
    print("\n".join(f"{key:<21} {round(v, 4) if isinstance(v, float) else v}" for key, v in result.summary.items()))
    result.save(file)
    print(f"Saved in {file}")
