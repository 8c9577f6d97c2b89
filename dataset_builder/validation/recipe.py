"""Does a language follow the rules of its recipe?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from msbench.languages import Language, get_language
from msbench.normalize import normalize
from msbench_builder import rules
from msbench_builder.assignment import women_needed
from msbench_builder.corpora import Corpus
from msbench_builder.recipes.decoupled import texts_read
from msbench_builder.selection import apportion
from msbench_builder.settings import SAME_SPEAKER, Settings
from msbench_builder.texts import foreign_share, has_digit
from msbench_builder.validation.findings import failing


def check_recipe(rows: pd.DataFrame, config: str, record: Mapping[str, Any] | None) -> Iterator[str]:
    """A pack that msbench did not build has no record. Its language file gives the cap, and its shares go unchecked."""
    language = get_language(config)
    said = rows.assign(**{name: _normalised(rows, name, language) for name in ("text", "prompt_text", "sim_ref_text")})
    own_targets = record["recipe"] == SAME_SPEAKER if record else bool(rows["gt_same_speaker"].all())
    cap = record["cap"] if record else Settings.of(config).cap or rules.CAPS[-1]
    yield from failing(
        rows, rows.groupby("speaker_id")["utt"].transform("size") > cap, f"a speaker has over {cap} items"
    )
    yield from failing(rows, rows["n_words"] < rules.FEWEST_WORDS, f"a text has under {rules.FEWEST_WORDS} words")
    yield from failing(rows, said["text"] == said["prompt_text"], "a text is its prompt's own")
    if own_targets:
        yield from failing(rows, ~rows["gt_same_speaker"], "a real recording is not by the prompt's speaker")
        yield from failing(rows, said.duplicated(["speaker_id", "text"]), "a speaker has a text twice")
        yield from _check_range(rows, "prompt_dur", *rules.OWN_PROMPT_SECONDS)
    else:
        yield from _check_texts(rows, said, language)
        yield from _check_prompts(rows, said, record)
    if record:
        yield from _check_aims(rows, record)


def check_readers(rows: pd.DataFrame, corpus: Corpus, config: str) -> Iterator[str]:
    """Only the corpus knows everything that a speaker has read."""
    language = get_language(config)
    decoupled = rows[~rows["gt_same_speaker"]]
    read = texts_read(corpus.clips, set(decoupled["speaker_id"]), language)
    yield from failing(decoupled, ~decoupled["speaker_id"].isin(list(read)), "a speaker is not in the corpus")
    pairs = zip(decoupled["speaker_id"], _normalised(decoupled, "text", language), strict=True)
    yield from failing(
        decoupled, [text in read[speaker] for speaker, text in pairs], "a speaker has read their text in the corpus"
    )


def _normalised(rows: pd.DataFrame, name: str, language: Language) -> list[str]:
    return [normalize(text, language.code) for text in rows[name].fillna("")] if name in rows else [""] * len(rows)


def _check_texts(rows: pd.DataFrame, said: pd.DataFrame, language: Language) -> Iterator[str]:
    yield from failing(rows, said["text"].duplicated(), "a text appears twice")
    yield from failing(rows, rows["text"].map(has_digit), "a text has digits")
    foreign = [foreign_share(text, language) >= rules.FOREIGN_SHARE for text in said["text"]]
    yield from failing(rows, foreign, f"{rules.FOREIGN_SHARE:.0%} or more of a text's letters are foreign")
    if "phones" in rows:
        yield from failing(rows, rows["phones"].str.contains("(", regex=False), "`phones` switches language")
    yield from _check_range(rows[rows["has_gt"]], "gt_dur", 0, rules.TARGET_SECONDS[1])
    read = defaultdict(set)
    for speaker, text in (("speaker_id", "prompt_text"), ("speaker_id", "sim_ref_text"), ("gt_speaker_id", "text")):
        for who, what in zip(said[speaker], said[text], strict=True):
            read[who].add(what)
    known = [text in read[speaker] for speaker, text in zip(said["speaker_id"], said["text"], strict=True)]
    yield from failing(rows, known, "a speaker has a text that they read")


def _check_prompts(rows: pd.DataFrame, said: pd.DataFrame, record: Mapping[str, Any] | None) -> Iterator[str]:
    yield from failing(rows, said["sim_ref_text"] == said["prompt_text"], "a second clip has its prompt's text")
    yield from _check_range(rows, "prompt_dur", *rules.PROMPT_SECONDS)
    yield from _check_range(rows, "qc_clip_rate", 0, rules.MOST_CLIPPED)
    yield from _check_range(rows, "qc_hf_energy_db", rules.LEAST_HIGH_ENERGY_DB, 0)
    yield from _check_range(rows, "qc_vad_speech_ratio", rules.LEAST_SPEECH, 1)
    if record and "qc_spk_centroid_dist" in rows:
        limit = record["centroid_check"]["largest_distance"]
        yield from failing(rows, rows["qc_spk_centroid_dist"] > limit + 1e-6, "a prompt fails the centroid check")


def _check_aims(rows: pd.DataFrame, record: Mapping[str, Any]) -> Iterator[str]:
    """Each is met, unless the build said what bound it."""
    limits, size = record["limits"], len(rows)
    if "size" not in limits and size != record["examples"]:
        yield f"there are {size:,} items, not {record['examples']:,}."
    women = int((rows["speaker_gender"] == "female").sum())
    if "female" not in limits and women < women_needed(size, record["female_share"]):
        yield f"women say under {record['female_share']:.0%} of the items."
    if "length" not in limits and (shares := record["length_shares"]):
        counts = [int((rows["len_bin"] == label).sum()) for label in rules.LENGTH_BINS.labels]
        if counts != apportion(size, shares, [size] * len(shares)).tolist():
            yield "the texts' lengths are not in their shares."


def _check_range(rows: pd.DataFrame, name: str, least: float, most: float) -> Iterator[str]:
    if name not in rows:
        yield f"the column `{name}` is missing."
    else:
        yield from failing(rows, ~rows[name].between(least, most), f"`{name}` is outside {least} to {most}")
