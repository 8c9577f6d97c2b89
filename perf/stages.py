"""Everything around Whisper, and the whole job."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import jiwer
import numpy as np
import pandas as pd
import peers
import scipy.stats
import soundfile
from timing import report, status_bytes, timed

import material
import msbench
from msbench.scoring.summary import Context, summarise

NO_MODELS = {"asr": None, "encoder": None, "mos": None, "device": "cpu"}


def job(clips: int | None) -> None:
    """WER and SIM with anchors, floor and intervals. The outputs are LibriSpeech speakers' further clips."""
    entries = [
        {"utt": f"{speaker}-{turn}", "text": own[turn][1], "speaker_id": speaker, "output": own[turn][0]}
        | {"prompt_audio": own[0][0], "sim_ref_audio": own[1][0], "gt_audio": own[turn][0]}
        for turn in (2, 3)
        for speaker, own in material.librispeech().items()
    ][: clips or 48]
    generate, encoder = peers.Generate("openai/whisper-base"), peers.resemblyzer()
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, MSBENCH_CACHE=f"{folder}/cache"):
        for entry in entries:  # as a system would write them, so that no cache can take them for the recordings
            wave, _ = soundfile.read(entry["output"], dtype="float32")
            entry["output"] = Path(folder, f"{entry['utt']}.wav")
            soundfile.write(entry["output"], msbench.audio.preparation.resample(wave, 16000, 24000), 24000)
        benchmark = material.write_list(Path(folder, "items.jsonl"), entries)
        models = NO_MODELS | {"asr": "whisper:openai/whisper-base", "encoder": "ge2e"}
        evaluator = msbench.Evaluator(benchmark, "en", fast=True, progress=False, **models)

        def ours() -> dict[str, float]:
            evaluator.add_files({entry["utt"]: entry["output"] for entry in entries})
            return evaluator.compute().summary

        generate([entries[0]["output"]], "en", 1)
        encoder(entries[0]["output"])
        theirs, own = timed(partial(_plain_script, pd.DataFrame(entries), generate, encoder)), timed(ours)
    agreement = ", ".join(f"{key} {value:.3f} / {own.result[key]:.3f}" for key, value in theirs.result.items())
    report(f"the whole job, {len(entries)} items, `--fast`", {"a plain script": theirs}, own, 3, agreement)


def _plain_script(
    items: pd.DataFrame, generate: peers.Generate, encoder: Callable[[Path], np.ndarray]
) -> dict[str, float]:
    def embed(column: str) -> np.ndarray:
        known = {path: encoder(path) for path in set(items[column])}
        return np.stack([known[path] for path in items[column]])

    clean = partial(msbench.normalize.normalize, lang="en")
    texts = items["text"].map(clean)
    sums = pd.DataFrame({"words": texts.str.split().str.len(), "rows": 1})
    for key, column in [("wer_corpus", "output"), ("anchor_wer", "gt_audio")]:
        heard = map(clean, generate(list(items[column]), "en", 8))
        sums[key] = [jiwer.wer(text, own) for text, own in zip(texts, heard, strict=True)] * sums["words"]
    prompts = embed("prompt_audio")
    sums["sim"], sums["sim_anchor"] = ((embed(column) * prompts).sum(axis=1) for column in ("output", "sim_ref_audio"))
    sums, speakers = sums.groupby(items["speaker_id"]).sum(), items["speaker_id"].to_numpy()
    scores = {}
    for key, below in {"wer_corpus": "words", "anchor_wer": "words", "sim": "rows", "sim_anchor": "rows"}.items():
        scores[key] = sums[key].sum() / sums[below].sum()
        _scipy_interval(sums[[key, below]].to_numpy().T)
    return scores | {"sim_floor": (prompts @ prompts.T)[speakers[:, None] != speakers].mean()}


def _scipy_interval(sums: np.ndarray) -> tuple[float, float]:
    def ratio(above: np.ndarray, below: np.ndarray, axis: int) -> np.ndarray:
        return above.sum(axis) / below.sum(axis)

    return scipy.stats.bootstrap(sums, ratio, paired=True, method="percentile", n_resamples=2000).confidence_interval


def _people(clips: int | None) -> list[Path]:
    return [path for path, _ in material.common_voice("common-voice-recent/en")[:clips]]


def audio(clips: int | None) -> None:
    paths = _people(clips)

    def listen() -> list[np.ndarray]:
        return [msbench.audio.prepare(*soundfile.read(path, dtype="float32")) for path in paths]

    theirs, ours = timed(lambda: list(map(peers.prepare, paths)), 3), timed(listen, 3)
    same = sum(a.shape == b.shape and np.allclose(a, b) for a, b in zip(theirs.result, ours.result, strict=True))
    report(
        f"preparing {len(paths)} clips", {"soundfile, soxr, Silero's ONNX model": theirs}, ours, 3, f"{same} same cuts"
    )


def dnsmos(clips: int | None) -> None:
    from speechmos import dnsmos

    def rate(path: Path) -> float:
        return dnsmos.run(msbench.audio.prepare(*soundfile.read(path, dtype="float32"), trim=False), 16000)["ovrl_mos"]

    paths, scorer = _people(clips or 24), msbench.Scorer("en", **NO_MODELS | {"mos": "dnsmos"})
    rate(paths[0])
    theirs, ours = timed(lambda: list(map(rate, paths))), timed(partial(scorer.measure, paths, [""] * len(paths)))
    moved = (ours.result["mos"] - theirs.result).abs().max()
    report(f"DNSMOS, {len(paths)} clips", {"speechmos": theirs}, ours, 2, f"within {moved:.0e}")


def ge2e(clips: int | None) -> None:
    paths, encoder, scorer = (
        _people(clips),
        peers.resemblyzer(),
        msbench.Scorer("en", **NO_MODELS | {"encoder": "ge2e"}),
    )
    theirs = timed(lambda: np.stack([encoder(path) for path in paths]), 2)
    ours = timed(partial(scorer.measure, paths, [""] * len(paths), paths[:1] * len(paths)), 2)
    moved = (ours.result["sim"] - theirs.result @ theirs.result[0]).abs().max()
    report(f"GE2E, {len(paths)} clips", {"Resemblyzer": theirs}, ours, 2, f"within {moved:.0e}")


def text(clips: int | None) -> None:
    metric = msbench.load_metric("corpus_wer")
    for copies, repeats in [(1, 7), (20, 2)]:
        columns = [column[:clips] * copies for column in material.published_transcripts("b1")]
        references, predictions, speakers = columns
        theirs = timed(partial(_jiwer, references, predictions), repeats)
        for kind, labels in [(f"{len(set(speakers))} speakers", speakers), ("no speakers", None)]:
            ours = timed(
                partial(metric.compute, predictions=predictions, references=references, speakers=labels), repeats
            )
            agreement = f"WER {theirs.result[0]:.4f} / {ours.result['wer_corpus']:.4f}"
            report(f"`corpus_wer`, {len(references):,} pairs, {kind}", {"jiwer": theirs}, ours, 2, agreement)


def _jiwer(references: list[str], predictions: list[str]) -> tuple[float, float]:
    return jiwer.process_words(references, predictions).wer, jiwer.process_characters(references, predictions).cer


def intervals(_: int | None) -> None:
    errors = np.random.default_rng(0).binomial(12, 0.3, 2000)
    counts = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": 12, "cer_err": 3 * errors, "n_ref_chars": 60}
    rows = pd.DataFrame({"utt": range(2000), "speaker_id": np.arange(2000) // 2, "wer": errors / 12, **counts})
    rows = rows.assign(cer=errors / 20, failed=False, flags=[[]] * 2000)
    sums = rows.groupby("speaker_id")[["subs", "n_ref_words"]].sum().to_numpy().T
    context = Context(None, msbench.protocols.Signature("default"), "wer_corpus", ["wer"])
    theirs = timed(lambda: [_scipy_interval(sums) for _ in range(5)], 5)
    ours = timed(partial(summarise, rows, context), 5)
    agreement = f"lower bound {theirs.result[0].low:.3f} / {ours.result['wer_corpus_lo']:.3f}"
    report("five intervals, 1,000 speakers", {"`scipy.stats.bootstrap`": theirs}, ours, 4, agreement)


def commands(clips: int | None) -> None:
    """Whole processes, with no peer: start-up, and how `score` grows with the number of items."""
    print("\n| command | time | peak memory |\n|---|---|---|")
    # getrusage would report this process's peak, which a child inherits.
    peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "

    def run(name: str, *arguments: object) -> None:
        start = time.perf_counter()
        command = [sys.executable, "-c", peak + "import msbench.__main__", *map(str, arguments)]
        megabytes = (
            status_bytes(subprocess.run(command, capture_output=True, text=True, check=True).stdout, "VmHWM") >> 20
        )
        print(f"| {name} | {time.perf_counter() - start:.3g} s | {megabytes} MB |", flush=True)

    run("`msbench --help`", "--help")
    run("`msbench demo`", "demo")
    paths = _people(None)
    for count in (clips or 300, 10 * (clips or 300)):
        with tempfile.TemporaryDirectory() as folder:
            entries = [{"utt": f"u{n}", "text": "x", "prompt_audio": paths[n % len(paths)]} for n in range(count)]
            for entry in entries:
                Path(folder, f"{entry['utt']}.mp3").symlink_to(entry["prompt_audio"].resolve())
            benchmark = material.write_list(Path(folder, "items.jsonl"), entries)
            options = ["--lang", "en", "--asr", "none", "--encoder", "ge2e", "--mos", "none", "--no-cache"]
            run(f"`msbench score`, GE2E, {count:,} items", "score", folder, "--benchmark", benchmark, *options)
