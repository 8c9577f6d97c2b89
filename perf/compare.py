"""Time msbench beside what people would use instead, in one run, with models already loaded.

Usage: OPENBLAS_NUM_THREADS=1 python perf/compare.py [JOB ...]

Needs Linux, the `dev` extra and the tests' corpora. Without the variable, NumPy's threads fight torch's in the peers.
"""

import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jiwer
import numpy as np
import pandas as pd
import scipy.stats
import soundfile
import soxr
import torch
import transformers

import msbench
from msbench.scoring.summary import Context, summarise

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import material

NO_MODELS = {"asr": None, "encoder": None, "mos": None, "device": "cpu"}
PEOPLE = material.common_voice("common-voice-recent/en")
PATHS = [path for path, _ in PEOPLE]


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def report(work: str, peer: str, theirs: float, ours: float) -> None:
    print(f"| {work} | {peer} | {theirs:.3g} s | {ours:.3g} s | {theirs / ours:.1f}x |", flush=True)


def plain_preparation() -> Callable[[Path], np.ndarray]:
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    detector = silero_vad.load_silero_vad()

    def prepare(path: Path) -> np.ndarray:
        wave = soxr.resample(*soundfile.read(path, dtype="float32"), 16000)
        spans = silero_vad.get_speech_timestamps(torch.from_numpy(wave), detector)
        wave = wave[max(0, spans[0]["start"] - 800) : spans[-1]["end"] + 800] if spans else wave
        return wave * 0.891 / np.abs(wave).max()

    for path in PATHS[:3]:  # the first calls compile the model
        prepare(path)
    return prepare


def audio() -> None:
    prepare = plain_preparation()
    theirs = seconds(lambda: [prepare(path) for path in PATHS], 3)
    ours = seconds(lambda: [msbench.audio.prepare(*soundfile.read(path, dtype="float32")) for path in PATHS], 3)
    report(f"preparing {len(PATHS)} clips", "soundfile, soxr and Silero's jit model", theirs, ours)


def whisper() -> None:
    prepare = plain_preparation()
    piper = [(material.PIPER / f"{entry['utt']}.ogg", entry["text"]) for entry in material.ENTRIES]
    for size, kind, clips in [
        ("base", "people", PEOPLE[:24]),
        ("base", "Piper", piper),
        ("small", "people", PEOPLE[:8]),
    ]:
        checkpoint = f"openai/whisper-{size}"
        processor = transformers.WhisperProcessor.from_pretrained(checkpoint)
        model = transformers.WhisperForConditionalGeneration.from_pretrained(checkpoint)
        scorer = msbench.Scorer("en", **NO_MODELS | {"asr": f"whisper:{checkpoint}"})
        paths, texts = zip(*clips, strict=True)

        def generate(batch: int, paths=paths, processor=processor, model=model) -> None:
            for start in range(0, len(paths), batch):
                waves = [prepare(path) for path in paths[start : start + batch]]
                features = processor(waves, sampling_rate=16000, return_tensors="pt").input_features
                processor.batch_decode(model.generate(features, language="en", max_new_tokens=200))

        theirs = min(seconds(partial(generate, batch)) for batch in (1, 8))
        ours = seconds(partial(scorer.measure, paths, texts))
        report(f"whisper-{size}, {len(paths)} clips of {kind}", "`generate`, the better of batch 1 and 8", theirs, ours)


def dnsmos() -> None:
    from speechmos import dnsmos

    def wave(path: Path) -> np.ndarray:
        return msbench.audio.prepare(*soundfile.read(path, dtype="float32"), trim=False)

    scorer = msbench.Scorer("en", **NO_MODELS | {"mos": "dnsmos"})
    dnsmos.run(wave(PATHS[0]), 16000)
    theirs = seconds(lambda: [dnsmos.run(wave(path), 16000) for path in PATHS[:24]])
    report("DNSMOS, 24 clips", "speechmos", theirs, seconds(lambda: scorer.measure(PATHS[:24], [""] * 24)))


def ge2e() -> None:
    sys.modules["webrtcvad"] = types.ModuleType("webrtcvad")  # unused here, and cannot be imported
    import resemblyzer

    prepare, encoder = plain_preparation(), resemblyzer.VoiceEncoder("cpu", verbose=False)
    scorer = msbench.Scorer("en", **NO_MODELS | {"encoder": "ge2e"})
    theirs = seconds(lambda: [encoder.embed_utterance(prepare(path)) for path in PATHS], 2)
    ours = seconds(lambda: scorer.measure(PATHS, [""] * len(PATHS), PATHS[:1] * len(PATHS)), 2)
    report(f"GE2E, {len(PATHS)} clips", "Resemblyzer", theirs, ours)


def text() -> None:
    metric = msbench.load_metric("corpus_wer")
    for copies in (1, 20):
        references, predictions, speakers = (column * copies for column in material.published_transcripts("b1"))
        theirs = seconds(
            lambda r=references, p=predictions: (jiwer.process_words(r, p), jiwer.process_characters(r, p)), 3
        )
        for kind, labels in [("33 speakers", speakers), ("no speakers", None)]:
            ours = seconds(partial(metric.compute, predictions=predictions, references=references, speakers=labels), 3)
            report(f"`corpus_wer`, {len(references):,} pairs, {kind}", "jiwer, words and characters", theirs, ours)


def intervals() -> None:
    rng = np.random.default_rng(0)
    errors = rng.binomial(12, 0.3, 2000)
    counts = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": 12, "cer_err": 3 * errors, "n_ref_chars": 60}
    rows = pd.DataFrame({"utt": range(2000), "speaker_id": np.arange(2000) // 2, "wer": errors / 12, **counts})
    rows = rows.assign(failed=False, flags=[[]] * 2000)
    sums = rows.groupby("speaker_id")[["subs", "n_ref_words"]].sum().to_numpy().T

    def bootstrap() -> None:
        options = {"paired": True, "method": "percentile", "n_resamples": 2000}
        scipy.stats.bootstrap(sums, lambda above, below, axis: above.sum(axis) / below.sum(axis), **options)

    context = Context(None, msbench.protocols.Signature("default"), "wer_corpus", ["wer"])
    ours = seconds(lambda: summarise(rows, context), 5)
    report("five intervals, 1,000 speakers", "`scipy.stats.bootstrap`, five times", 5 * seconds(bootstrap, 5), ours)


def commands() -> None:
    """Whole processes, with no peer: start-up, and how `score` grows with the number of items."""
    # getrusage would report this process's peak, which a child inherits.
    peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "

    def run(name: str, *arguments: object) -> None:
        start = time.perf_counter()
        command = [sys.executable, "-c", peak + "import msbench.__main__", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        megabytes = int(done.stdout.split("VmHWM:")[1].split()[0]) // 1024
        print(f"| {name} | {time.perf_counter() - start:.3g} s | {megabytes} MB |", flush=True)

    run("`msbench --help`", "--help")
    run("`msbench demo`", "demo")
    for count in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            entries = [{"utt": f"u{n}", "text": "x", "prompt_audio": PATHS[n % len(PATHS)]} for n in range(count)]
            for entry in entries:
                Path(folder, f"{entry['utt']}.mp3").symlink_to(entry["prompt_audio"].resolve())
            benchmark = material.write_list(Path(folder, "items.jsonl"), entries)
            options = ["--lang", "en", "--asr", "none", "--encoder", "ge2e", "--mos", "none", "--no-cache"]
            run(f"`msbench score`, GE2E, {count:,} items", "score", folder, "--benchmark", benchmark, *options)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    jobs = {job.__name__: job for job in (whisper, dnsmos, ge2e, audio, text, intervals, commands)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
