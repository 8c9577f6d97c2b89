"""Runs of systems whose true scores are known."""

import numpy as np
import pandas as pd

import msbench
from material import ENTRIES
from msbench import Run
from msbench.languages import get_language
from msbench.protocols import DEFAULT, Signature
from msbench.scoring.columns import transcript_columns
from msbench.scoring.diagnosis import with_diagnosis
from msbench.scoring.summary import Context, summarise

WORDS = sorted({word for entry in ENTRIES for word in entry["text"].lower().split() if word.isalpha()})


class World:
    """Speakers of uneven size and difficulty. Each system has its own luck with each speaker, and with each item."""

    def __init__(self, speakers, items, seed=0, **signature):
        random = self.random = np.random.default_rng(seed)
        weights = random.gamma(2 if speakers < 100 else 10, size=speakers)  # 200 are then enough for the percentile
        self.voice = np.sort([*range(speakers), *random.choice(speakers, items - speakers, p=weights / weights.sum())])
        self.words = random.integers(4, 18, items)
        self.error_rate = random.beta(2, 18, speakers)
        self.anchor = random.normal(0.65, 0.08, speakers)
        self.prompt_duration = random.uniform(2.5, 8, speakers)[self.voice]
        self.utts = pd.Series([f"u{number:05}" for number in range(items)])
        self.speakers = pd.Series([f"s{number:04}" for number in self.voice])
        named = {"lang": "en-US", "benchmark": "simulated", "asr": "asr@1", "encoder": "encoder@1", "mos": "mos@1"}
        self.signature = Signature("default", **named | {"audio": "16k+trim+peak", "missing": "wrong"} | signature)

    def seeds(self, count, name, wer=0.0, sim=0.0, failures=0.0, spread=0.0):
        """Runs that are `wer` and `sim` above the usual, on average. Each seed moves both by about `spread`.

        They hold only what a comparison of WER and SIM reads, to be quick to make.
        """
        random, speakers, items = self.random, len(self.error_rate), len(self.voice)
        error_rate = (self.error_rate * random.gamma(16, 1 / 16, speakers))[self.voice] + wer
        similarity = (self.anchor - 0.1 + random.normal(0, 0.02, speakers))[self.voice] + sim
        runs = []
        for _ in range(count):
            failed = random.random(items) < failures
            rates = np.clip(error_rate * (1 + 10 * random.normal(0, spread)), 0, 1)
            errors = np.where(failed, self.words, random.binomial(self.words, rates))
            sims = np.where(failed, 0, similarity + random.normal(0, spread) + random.normal(0, 0.05, items))
            columns = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": self.words, "wer": errors / self.words}
            rows = pd.DataFrame(
                {"utt": self.utts, "speaker_id": self.speakers, "failed": failed, "sim": sims} | columns
            )
            summary = {
                "name": name,
                "headline": "wer_corpus",
                "signature": str(self.signature),
                "n_failed": failed.sum(),
            }
            runs.append(Run(summary | {"wer_corpus": 0, "catastrophic_rate": 0, "sim": 0}, rows))
        return runs

    def run(self, name, words=WORDS, **effects):
        """A whole run, with texts, anchors and a summary."""
        (bare,) = self.seeds(1, name, **effects)
        fixed, random, failed = np.random.default_rng(0), self.random, bare.rows["failed"]
        texts = [[words[i] for i in fixed.integers(len(words), size=count)] for count in self.words]
        marks = fixed.choice([".", ".", ".", "?"], len(texts))
        written = [" ".join(own) + mark for own, mark in zip(texts, marks, strict=True)]

        def heard(errors, generator):
            said = [
                " ".join([*(words[i] for i in generator.integers(len(words), size=wrong)), *own[wrong:]])
                for own, wrong in zip(texts, errors, strict=True)
            ]
            said = ["" if gone and generator is random else own for gone, own in zip(failed, said, strict=True)]
            return transcript_columns(written, said, get_language(self.signature.lang), DEFAULT)

        people = heard(fixed.binomial(self.words, 0.07), fixed)
        rows = bare.rows.assign(
            **heard(bare.rows["subs"], random),
            **{f"anchor_{key}": values for key, values in people.items()},
            text=written,
            flags=[["missing"] * gone for gone in failed],
            duration=np.where(failed, np.nan, 0.4 * self.words),
            sim_gt=np.nan,
            mos=np.where(failed, 1, random.normal(3.8, 0.3, len(texts))),
            gt_speaker_id=self.speakers,
            sim_anchor=self.anchor[self.voice],
            sim_floor=fixed.normal(0.1, 0.02, len(self.anchor))[self.voice],
            n_floor_pairs=10,
            anchor_mos=fixed.normal(3.4, 0.4, len(texts)),
            prompt_duration=self.prompt_duration,
            second_clip_duration=fixed.uniform(3, 6, len(self.anchor))[self.voice],
            speaker_gender=np.where(self.voice % 2, "female", "male"),
        )
        summary = summarise(rows, Context(name, self.signature, "wer_corpus", ("wer", "sim", "mos"), floor_p95=0.26))
        floor = np.quantile(fixed.normal(0.1, 0.1, 5000), np.arange(0.5, 40) / 40).tolist()
        return with_diagnosis(Run({"format_version": 1, **summary, "sim_floor_quantiles": floor}, rows))


def false_alarms(trials, systems, speakers, seeds):
    """How often any two of these equal systems are called different, on WER and on SIM."""
    alarms = np.zeros(2)
    for trial in range(trials):
        world = World(speakers, max(160, 5 * speakers), trial)
        runs = [world.seeds(seeds, f"s{number}", spread=0.01 * (seeds > 1)) for number in range(systems)]
        differing = {own.measure for own in msbench.compare(*runs).differences if own.better}
        alarms += ["wer_corpus" in differing, "sim" in differing]
    return alarms / trials


def false_passes(trials, speakers, seeds, by_failures=False):
    """How often a system that is worse by exactly the margin is within it, on WER and on SIM.

    It is a little worse everywhere, or else the same but for outputs that fail: five of them, on average.
    """
    items, passes = max(160, 5 * speakers), np.zeros(2)
    # A failure turns a WER of 0.1 into 1, and a SIM of 0.55 into 0.
    margins = (
        {"wer_corpus": 0.9 * 5 / items, "sim": 0.55 * 5 / items} if by_failures else {"wer_corpus": 0.03, "sim": 0.03}
    )
    for trial in range(trials):
        world, spread = World(speakers, items, trial), 0.01 * (seeds > 1)
        base = world.seeds(seeds, "base", spread=spread)
        if by_failures:
            new = [failing(run, world.random.random(items) < 5 / items) for run in base]
        else:
            new = world.seeds(seeds, "new", wer=0.03, sim=-0.03, spread=spread)
        passes += [check.outcome == "pass" for check in msbench.gate(base, new, margins).checks if check.stated]
    return passes / trials


def failing(run, which):
    rows = run.rows.assign(failed=which)
    wrong = {"subs": rows["n_ref_words"], "dels": 0, "ins": 0, "wer": 1, "sim": 0}
    rows = rows.assign(**{name: np.where(which, value, rows[name]) for name, value in wrong.items()})
    return Run(run.summary | {"name": "failing", "n_failed": int(which.sum())}, rows)
