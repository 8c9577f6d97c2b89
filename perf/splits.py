"""The figures in docs/splits.md. Needs the `dev` extra, and for `long` the LibriSpeech clips in MSBENCH_TEST_DATA.

Usage: python perf/splits.py hard|long WORK [RECOGNISER...]
"""

import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import msbench
from msbench.normalize import normalize
from msbench.splits import texts_of
from msbench.stats import wer_corpus

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from material import SAMPLE_LIST
from passages import FAULTS, joined, passage_list, piper_voice, readers, speak


def digit_by_digit(form):
    return re.sub(r"\d[\d,]*(?:st|nd|rd|th|s)?", lambda run: f" {' '.join(re.findall('[0-9]', run[0]))} ", form)


def wrong_amount(form):
    """The first digit of each number is off by one."""
    return re.sub(r"(?<![\d,.:])\d", lambda digit: str(int(digit[0]) % 9 + 1), form)


def letter_by_letter(form):
    return " ".join(re.findall(r"\w", form)).upper()


def misread(text, place):
    """How the text is got wrong, and what is then said. Texts with digits take turns at the two ways."""
    category, right = text.columns["category"], text.readings[0]
    accepted = {normalize(reading, "en") for reading in text.readings}

    def with_forms(change):
        said = right
        for form, reading in text.forms:
            said = said.replace(reading, change(form) or reading, 1)
        return said

    def numbers(change):
        return with_forms(lambda form: re.search(r"\d", form) and normalize(change(form), "en"))

    words = right.split()
    if text.columns["has_digit"]:
        ways = [("digit by digit", numbers(digit_by_digit)), ("wrong amount", numbers(wrong_amount))]
        ways = ways[::-1] if place % 2 else ways
    elif category in ("abbreviations", "addresses_urls"):
        ways = [("letter by letter", with_forms(letter_by_letter))]
        ways.append(("letters reversed", with_forms(lambda form: letter_by_letter(form)[::-1])))
    elif category == "foreign_words":
        longest = max(words, key=len)
        ways = [("longest word spelt out", right.replace(longest, letter_by_letter(longest)))]
    elif category == "repetitions":
        seen, kept = Counter(), []
        for word in words:
            seen[normalize(word, "en")] += 1
            kept += [word] * (seen[normalize(word, "en")] != 2)
        ways = [("one repetition lost", " ".join(kept))]
    elif category == "tongue_twisters":
        for first in range(0, len(words) - 1, 3):
            words[first], words[first + 1] = words[first + 1], words[first]
        ways = [("neighbours swapped", " ".join(words))]
    else:
        ways = [("said twice", f"{right} {right}")]
    return next((how, said) for how, said in ways if normalize(said, "en") not in accepted)


def hard(work, recognisers):
    texts, voice = texts_of("en-US", "hard"), piper_voice()
    wrong = {text.utt: misread(text, place) for place, text in enumerate(texts)}
    for text in texts:
        for name, said in (("right", text.readings[0]), ("wrong", wrong[text.utt][1])):
            if not (file := work / name / f"{text.utt}.wav").exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(file, *speak(voice, said))
    for asr in recognisers:
        options = {"split": "hard", "asr": asr, "encoder": None, "mos": None, "progress": False}
        rows = {name: msbench.score(work / name, SAMPLE_LIST, **options).rows for name in ("right", "wrong")}
        for own in rows.values():
            own["fault"] = own["utt"].map(lambda utt: wrong[utt][0])
        for by in ("category", "fault"):
            table = {name: own.groupby(by, sort=False).apply(wer_corpus) for name, own in rows.items()}
            worse = (rows["wrong"]["wer"] > rows["right"]["wer"]).groupby(rows["right"][by], sort=False)
            print(asr, pd.DataFrame({"items": worse.size(), **table, "worse": worse.sum()}).round(3), sep="\n")
        for name, own in rows.items():
            print(f"{name}: WER {wer_corpus(own):.3f}, {(own['wer'] == 0).sum()} exact", flush=True)


def long(work, recognisers):
    speakers = readers()
    every = [clip for own in speakers for clip in own]
    seconds = np.cumsum([soundfile.info(path).duration + 0.3 for path, _ in every])
    ends = np.searchsorted(seconds, np.arange(0, seconds[-1], 180))
    minutes = {f"minutes_{start}": every[start:end] for start, end in pairwise(ends)}
    options = {"mos": None, "progress": False}
    for asr in recognisers:
        singles = [{path.stem: [(path, text)] for path, text in clips} for clips in minutes.values()]
        for single, (name, clips) in zip(singles, minutes.items(), strict=True):
            apart = _score(work / f"{name}_apart", single, single, asr=asr, encoder=None, **options)
            whole = _score(work / name, {name: clips}, {name: clips}, asr=asr, encoder=None, **options)
            print(
                f"{asr} {whole['duration'].sum():.0f} s, {len(clips)} clips: WER {wer_corpus(apart):.3f} one by one, "
                f"{wer_corpus(whole):.3f} joined; skipped and repeated words",
                whole[["skipped_words", "repeated_words"]].sum().tolist(),
                flush=True,
            )
        # Each speaker's first clip is the prompt, and the rest a passage.
        own = {clips[0][0].stem: clips for clips in speakers if sum(len(text) for _, text in clips[1:]) >= 300}
        others = dict(zip(own, [*list(own.values())[1:], next(iter(own.values()))], strict=True))
        texts, prompts = {utt: clips[1:] for utt, clips in own.items()}, {u: clips[0][0] for u, clips in own.items()}
        runs = {}
        for fault, damage in FAULTS.items():
            said = {utt: damage(texts[utt], others[utt][1:]) for utt in own}
            runs[fault] = _score(work / fault, texts, said, prompts, asr=asr, encoder="ge2e", **options)
        highest = runs["intact"]["sim_drift"].max()
        for fault, rows in runs.items():
            print(
                f"{asr} {fault}, {len(rows)} passages of {rows['duration'].mean():.0f} s:",
                *(f"{name} in {(rows[name] > 0).sum()}, {rows[name].sum():.0f} in all;" for name in _SLIPS),
                "drift {:.3f} ({:.3f} to {:.3f})".format(*rows["sim_drift"].agg(["mean", "min", "max"])),
                f"above every intact one in {(rows['sim_drift'] > highest).sum()}",
                flush=True,
            )
        print(
            "words in the damaged sentences:", sum(len(clips[len(clips) // 2][1].split()) for clips in texts.values())
        )


_SLIPS = ("skipped_words", "repeated_words")


def _score(folder, texts, said, prompts=None, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for utt, clips in said.items():
        soundfile.write(folder / f"{utt}.wav", *joined(clips))
    return msbench.score(folder, passage_list(folder.with_suffix(".jsonl"), texts, prompts), "en", **options).rows


if __name__ == "__main__":
    {"hard": hard, "long": long}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:] or ["whisper:openai/whisper-base"])
