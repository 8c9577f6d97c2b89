"""What the text rules cost. To time another version, put its `shared` folder on PYTHONPATH.

Usage: python perf/text.py
"""

import csv
import os
import random
import re
import time
from pathlib import Path

from num2words import num2words

from msbench.normalize import normalize_pair

DATA = Path(os.environ.get("MSBENCH_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
TABLES = {"en": "common-voice-text/13.0-delta/en", **{code: f"common-voice-6.1/{code}" for code in ("es", "nl", "ky")}}
FORMS = ("${:,}.50", "{}", "{}%", "{}th", "{} km")


def seconds(pairs, lang):
    start = time.perf_counter()
    for reference, transcript in pairs:
        normalize_pair(reference, transcript, lang)
    return time.perf_counter() - start


def without_digits():
    for lang, folder in TABLES.items():
        with (DATA / folder / "validated.tsv").open(encoding="utf-8", newline="") as table:
            rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
            texts = [row["sentence"] for row in rows if not re.search(r"\d", row["sentence"])]
        pairs = [(text, text.partition(" ")[2]) for text in texts]
        best = min(seconds(pairs, lang) for _ in range(20))
        print(f"{lang}, {len(pairs)} pairs without digits: {1e6 * best / len(pairs):.1f} µs a pair")


def with_numbers(count):
    """The median of nine texts, each with new numbers, of which half are heard wrong and none with its unit."""
    draw, times = random.Random(count), []
    for _ in range(9):
        forms = [(draw.choice(FORMS), draw.randrange(1, 10_000)) for _ in range(count)]
        text = " and then ".join(form.format(value) for form, value in forms)
        heard = " and then ".join(num2words(value + draw.randrange(2)) for _, value in forms)
        times.append(seconds([(text, heard)], "en"))
    print(f"a text with {count} numbers: {1e3 * sorted(times)[4]:.0f} ms")


if __name__ == "__main__":
    without_digits()
    with_numbers(50)
    with_numbers(500)
