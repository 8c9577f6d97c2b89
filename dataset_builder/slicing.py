"""The clips that a build may use, in an order that only the seed decides."""

import logging
import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msbench.errors import some_of
from msbench_builder.corpora import Corpus
from msbench_builder.funnel import Funnel
from msbench_builder.settings import Settings

logger = logging.getLogger("msbench")

_LONGEST_TEXT = 1000  # characters: more than anyone says in a clip that a pack can hold
_HELD_OUT = ("dev", "test", "validation")
_SEPARATOR = re.compile(r"\||,(?![^()]*\))")


def slice_corpus(corpus: Corpus, settings: Settings, funnel: Funnel) -> pd.DataFrame:
    """Dev and test clips come first: models are least likely to have been trained on them."""
    clips = corpus.clips
    funnel.note("clips listed", len(clips))
    if corpus.locale:
        clips = funnel.keep("… with two up-votes and no down-vote", clips, clips["approved"])
    elif not clips["approved"].all():
        clips = funnel.keep("… whose file is there", clips, clips["approved"], "Put the audio beside the list.")
    if settings.accents and (corpus.locale or (clips["accent"] != "").any()):
        clips = _in_variant(clips, settings, funnel)
    elif corpus.locale and "-" in settings.config and "-" not in corpus.locale and (clips["accent"] != "").any():
        logger.warning("No accent labels are known for %s, so all are taken. --accent picks some.", settings.config)
    clips = funnel.keep("… with a text", clips, clips["text"].str.len().between(1, _LONGEST_TEXT))
    if (labelled := clips["speaker"] != "").any() and not labelled.all():
        clips = funnel.keep("… with a speaker", clips, labelled)
    held_out = clips["split"].str.startswith(_HELD_OUT).to_numpy(bool)
    # By the file's name alone, so that a folder and an archive of the same corpus give the same pack.
    names = clips["path"].str.replace(r".*/", "", regex=True) + clips["speaker"]
    order = np.lexsort((shuffled(names, settings.seed), ~held_out))
    return clips.assign(held_out=held_out).iloc[order].reset_index(drop=True)


def is_held_out(split: str) -> bool:
    return split.startswith(_HELD_OUT)


def shuffled(keys: pd.Series[str], seed: int) -> NDArray[np.uint64]:
    """A random rank for each key, which does not depend on the other keys or their order."""
    ranks = pd.util.hash_pandas_object(keys, index=False, hash_key=f"{seed % 10**16:016}", categorize=False)
    return np.asarray(ranks, dtype=np.uint64)


def has_label(field: str, wanted: Collection[str]) -> bool:
    """Whether a field of several labels holds one of `wanted`, whole. A label may itself hold commas."""
    parts = [part.strip() for part in _SEPARATOR.split(field)]
    labels = ([part.strip() for part in _SEPARATOR.split(label)] for label in wanted)
    return any(parts[at : at + len(label)] == label for label in labels for at in range(len(parts)))


def _in_variant(clips: pd.DataFrame, settings: Settings, funnel: Funnel) -> pd.DataFrame:
    inside = pd.Series(False, clips.index)
    for column in ("accent", "variant"):
        inside |= clips[column].isin([field for field in clips[column].unique() if has_label(field, settings.accents)])
    found = [field for field in pd.concat([clips["variant"], clips["accent"]]).value_counts().index if field]
    cure = f"The corpus has {f'the labels {some_of(map(repr, found))}' if found else 'no accent labels'}. "
    cure += f"--lang {settings.language.base} takes the whole locale, and --accent LABEL picks a label."
    return funnel.keep(f"… labelled as {settings.config}", clips, inside, cure)
