"""Runs of systems whose true scores are known."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from material import ENTRIES
from msbench import Run
from msbench.languages import get_language
from msbench.protocols import DEFAULT, Signature
from msbench.scoring.columns import transcript_columns
from msbench.scoring.diagnosis import with_diagnosis
from msbench.scoring.summary import Context, summarise
from msbench.stats.contrasts import allowing_for_breakage, contrasts, differing, mean
from msbench.stats.estimates import of_sums
from msbench.stats.statistics import RATE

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
        named = {"lang": "en-US", "benchmark": "simulated", "asr": "asr@1", "encoder": "encoder@1", "mos": "mos@1"}
        self.signature = Signature("default", **named | {"audio": "16k+trim+peak", "missing": "wrong"} | signature)

    @cached_property
    def utts(self):
        return pd.Series([f"u{number:05}" for number in range(len(self.voice))])

    @cached_property
    def speakers(self):
        return pd.Series([f"s{number:04}" for number in self.voice])

    def draws(self, count, wer=0.0, sim=0.0, spread=0.0):
        """Each seed's word errors and SIMs: `wer` and `sim` above the usual, and moved by about `spread`."""
        random, speakers, items = self.random, len(self.error_rate), len(self.voice)
        error_rate = (self.error_rate * random.gamma(16, 1 / 16, speakers))[self.voice] + wer
        similarity = (self.anchor - 0.1 + random.normal(0, 0.02, speakers))[self.voice] + sim
        return [
            (
                random.binomial(self.words, np.clip(error_rate * (1 + 10 * random.normal(0, spread)), 0, 1)),
                similarity + random.normal(0, spread) + random.normal(0, 0.05, items),
            )
            for _ in range(count)
        ]

    def broken(self, draw, failed):
        return np.where(failed, self.words, draw[0]), np.where(failed, 0, draw[1])

    def bare_run(self, name, draw):
        """Only what a comparison of WER and SIM reads."""
        errors, sims = draw
        words = {"subs": errors, "dels": 0, "ins": 0, "n_ref_words": self.words, "wer": errors / self.words}
        rows = pd.DataFrame({"utt": self.utts, "speaker_id": self.speakers, "failed": sims == 0, "sim": sims} | words)
        summary = {"name": name, "headline": "wer_corpus", "signature": str(self.signature), "n_failed": sum(sims == 0)}
        return Run(summary | {"wer_corpus": 0, "catastrophic_rate": 0, "sim": 0}, rows)

    def seeds(self, count, name, **effects):
        return [self.bare_run(name, draw) for draw in self.draws(count, **effects)]

    def estimates(self, draws):
        """The seeds' WERs and their SIMs, as `compare` would sum them up, but without the time that tables take."""
        words, items = np.bincount(self.voice, self.words), np.bincount(self.voice).astype(float)
        return (
            [of_sums(np.bincount(self.voice, errors), words, RATE, counted=True) for errors, _ in draws],
            [of_sums(np.bincount(self.voice, sims), items, (-1, 1)) for _, sims in draws],
        )

    def run(self, name, words=WORDS, failures=0.0, **effects):
        """A whole run, with texts, anchors and a summary."""
        (draw,) = self.draws(1, **effects)
        bare = self.bare_run(name, self.broken(draw, self.random.random(len(self.voice)) < failures))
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


def differences(world, systems):
    """The interval of each pair, for WER and for SIM."""
    wers, sims = (list(combinations(own, 2)) for own in zip(*map(world.estimates, systems), strict=True))
    found = contrasts(wers + sims)
    return found[: len(wers)], found[len(wers) :]


def worst_losses(world, base, new):
    """What the gate holds against its margins for WER and for SIM."""
    (base_wer, base_sim), (new_wer, new_sim) = world.estimates(base), world.estimates(new)
    losses = zip(contrasts([(new_wer, base_wer), (base_sim, new_sim)]), (1, mean(base_sim).value), strict=True)
    return np.array([allowing_for_breakage(loss, cost / len(world.voice)).hi for loss, cost in losses])


def false_alarms(trials, systems, speakers, seeds):
    """How often any two of these equal systems are called different, on WER and on SIM."""
    alarms = np.zeros(2)
    for trial in range(trials):
        world = World(speakers, max(160, 5 * speakers), trial)
        draws = [world.draws(seeds, spread=0.01 * (seeds > 1)) for _ in range(systems)]
        alarms += [any(differing(found)) for found in differences(world, draws)]
    return alarms / trials


def false_passes(trials, speakers, seeds, by_failures=False):
    """How often a system that is worse by exactly the margin is within it, on WER and on SIM.

    It is a little worse everywhere, or else the same but for outputs that fail: five of them, on average.
    """
    items, passes, spread = max(160, 5 * speakers), np.zeros(2), 0.01 * (seeds > 1)
    # A failure turns a WER of 0.1 into 1, and a SIM of 0.55 into 0.
    margins = np.array([0.9, 0.55]) * 5 / items if by_failures else 0.03
    for trial in range(trials):
        world = World(speakers, items, trial)
        base = world.draws(seeds, spread=spread)
        if by_failures:
            new = [world.broken(draw, world.random.random(items) < 5 / items) for draw in base]
        else:
            new = world.draws(seeds, wer=0.03, sim=-0.03, spread=spread)
        passes += worst_losses(world, base, new) <= margins
    return passes / trials


def failing(run, which, name="failing"):
    rows = run.rows.assign(failed=which)
    wrong = {"subs": rows["n_ref_words"], "dels": 0, "ins": 0, "wer": 1, "sim": 0}
    rows = rows.assign(**{key: np.where(which, value, rows[key]) for key, value in wrong.items()})
    return Run(run.summary | {"name": name, "n_failed": int(which.sum())}, rows)
