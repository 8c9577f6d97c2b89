"""From a corpus to a plan, by the recipe that suits it, and the record of how that went."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from msbench import __version__
from msbench_builder.clustering import label_speakers
from msbench_builder.corpora import Corpus
from msbench_builder.funnel import Funnel
from msbench_builder.judges import Jury
from msbench_builder.phonemes import Phonemiser
from msbench_builder.recipes import decoupled, same_speaker
from msbench_builder.recipes.plan import Plan
from msbench_builder.recipes.prompts import find_voices
from msbench_builder.recordings import Recordings
from msbench_builder.selection import Pool
from msbench_builder.settings import DECOUPLED, SAME_SPEAKER, Settings
from msbench_builder.slicing import slice_corpus
from msbench_builder.texts import gather_pool

_SAMPLE = 50


def make_plan(
    corpus: Corpus, settings: Settings, recipe: str | None, jury: Jury, recordings: Recordings
) -> tuple[Plan, dict[str, Any]]:
    funnel, everything = Funnel(), corpus.clips
    clips = slice_corpus(corpus, settings, funnel)
    labelled = bool((clips["speaker"] != "").any())
    recipe = recipe or (SAME_SPEAKER if not labelled or corpus.one_script or _read_one_script(clips) else DECOUPLED)
    phonemiser = Phonemiser(settings, clips["text"].head(_SAMPLE).tolist())
    texts = gather_pool(clips, settings, phonemiser, funnel, recordings.progress) if recipe == DECOUPLED else None
    jury.judges()
    grouping = centroid_check = None
    if not labelled:
        grouper, cut = jury.grouping()
        clips = everything = label_speakers(clips, recordings, grouper.scorer, cut, funnel)
        grouping = {"model": grouper.id, "cut": cut}
    if texts is None:
        plan = same_speaker.plan(clips, settings, phonemiser, recordings, funnel)
    else:
        screener = jury.screening()
        voices, limit = find_voices(
            clips, min(settings.examples, len(texts)), settings, recordings, screener.scorer, funnel
        )
        plan = decoupled.plan(
            Pool(texts, settings.length_shares), voices, clips, everything, settings, recordings, funnel
        )
        centroid_check = {"model": screener.id, "largest_distance": limit}
    return plan, {
        "msbench": __version__,
        "lang": settings.config,
        "corpus": corpus.name,
        "corpus_version": corpus.version,
        "recipe": recipe,
        "seed": settings.seed,
        "examples": settings.examples,
        "espeak": phonemiser.voice,
        "espeak_version": phonemiser.version,
        "cap": plan.cap,
        "length_shares": plan.length_shares,
        "female_share": settings.female_share if recipe == DECOUPLED else 0,
        "grouping": grouping,
        "centroid_check": centroid_check,
        "unreadable_clips": len(recordings.unreadable),
        "limits": plan.limits,
        "funnel": funnel.steps,
        "coverage": {kind: asdict(coverage) for kind, coverage in plan.coverage.items()},
    }


def _read_one_script(clips: pd.DataFrame) -> bool:
    """Whether the typical speaker has read most of the texts, and so could be given few."""
    read = clips[["speaker", "text"]].drop_duplicates()
    return bool(read.groupby("speaker").size().median() > read["text"].nunique() / 2)
