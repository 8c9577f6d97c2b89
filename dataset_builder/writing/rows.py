"""A plan's items as rows, in which a path stands for each clip. Anchors are added later."""

import math
import posixpath
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msbench.items import short_digest
from msbench.normalize.characters import strip_punctuation
from msbench_builder.corpora import Corpus
from msbench_builder.recipes.plan import Pairing, Plan
from msbench_builder.recordings import Recording
from msbench_builder.rules import LENGTH_BINS, PROMPT_BINS, SECOND_CLIP_BINS
from msbench_builder.schema import QC, QC_PREFIXES
from msbench_builder.settings import Settings
from msbench_builder.texts import foreign_share, has_digit
from msbench_builder.writing.audio import Written

type Row = dict[str, Any]


def make_rows(
    plan: Plan, audio: Mapping[str, Written], corpus: Corpus, settings: Settings, phonemes: bool
) -> list[Row]:
    """In random order, so that the first rows are a fair sample."""
    pairings = sorted(plan.pairings, key=lambda p: short_digest([str(settings.seed), p.voice.speaker, p.text.written]))
    counts = Counter(pairing.voice.speaker for pairing in pairings)
    return [
        {
            "utt": f"{settings.config}_{number:04}",
            "lang": settings.config,
            "subset": "main",
            "source": corpus.name,
            "cv_version": corpus.version,
            **_clips(pairing, audio),
            **_prompt(pairing),
            "speaker_n_in_subset": counts[pairing.voice.speaker],
            **_text(pairing, settings, phonemes),
            **_other_clips(pairing),
            **_quality(pairing, audio),
        }
        for number, pairing in enumerate(pairings, 1)
    ]


def _clips(pairing: Pairing, audio: Mapping[str, Written]) -> Row:
    prompt, second = audio[pairing.voice.prompt.take.path], pairing.voice.second
    return {
        "prompt_audio": prompt.prepared,
        "prompt_audio_orig": prompt.full_rate,
        "prompt_audio_clean": prompt.clean,
        "gt_audio": audio[pairing.real.take.path].prepared,
        "sim_ref_audio": second and audio[second.take.path].prepared,
    }


def _prompt(pairing: Pairing) -> Row:
    voice = pairing.voice
    take, quality = voice.prompt.take, voice.prompt.quality
    return {
        "prompt_text": _one_line(take.text),
        "prompt_dur": quality.seconds,
        "prompt_sr_orig": quality.rate,
        "prompt_dur_bin": PROMPT_BINS.label(quality.seconds),
        "prompt_cv_path": posixpath.basename(take.path),
        "prompt_split_origin": take.split or None,
        "speaker_id": voice.speaker,
        "speaker_gender": voice.gender,
        "speaker_gender_source": "unknown" if voice.gender == "unknown" else "corpus",
        "speaker_age": take.age or None,
        "speaker_accent_label": take.accent or take.variant or None,
    }


def _text(pairing: Pairing, settings: Settings, phonemes: bool) -> Row:
    text, written = pairing.text, _one_line(pairing.text.written)
    return {
        "text": written,
        "readings": [],
        "text_norm": text.normalised,
        "n_words": text.n_words,
        "n_chars": len(written),
        "len_bin": LENGTH_BINS.label(text.n_words),
        "phones": text.sounds if phonemes else None,
        "n_phones": len(text.sounds.split()) if phonemes else None,
        "punct_type": text.punct_type,
        "text_cv_path": posixpath.basename(pairing.real.take.path),
        "text_split_origin": pairing.real.take.split or None,
        "category": "general",
        "subcategory": "",
        "tags": [],
        "difficulty": 0,
        "has_digit": has_digit(written),
        "has_abbrev": any(
            word in settings.language.abbreviations for word in strip_punctuation(written.lower()).split()
        ),
        "has_foreign": foreign_share(text.normalised, settings.language) > 0,
        "notes": "",
    }


def _other_clips(pairing: Pairing) -> Row:
    real, second = pairing.real, pairing.voice.second
    seconds = second.quality.seconds if second else math.nan
    own = real.take.speaker == pairing.voice.speaker
    return {
        "has_gt": True,
        "gt_dur": real.quality.seconds,
        "gt_speaker_id": real.take.speaker,
        "gt_same_speaker": own,
        "gt_gender": pairing.voice.gender if own else real.take.gender,
        "has_sim_ref": second is not None,
        "sim_ref_dur": seconds,
        "sim_ref_dur_bin": SECOND_CLIP_BINS.label(seconds),
        "sim_ref_text": second and _one_line(second.take.text),
    }


def _quality(pairing: Pairing, audio: Mapping[str, Written]) -> Row:
    streams = {"prompt": pairing.voice.prompt, "gt": pairing.real, "sim_ref": pairing.voice.second}
    row: Row = {"qc_spk_centroid_dist": pairing.voice.centroid_distance}
    for stream, recording in streams.items():
        values = _qc(recording, audio[recording.take.path]) if recording else dict.fromkeys([*QC, "fails_prompt_qc"])
        row |= {QC_PREFIXES[stream] + name: value for name, value in values.items()}
    return row


def _qc(recording: Recording, written: Written) -> Row:
    measured = vars(recording.quality) | {f"dnsmos_{name}": score for name, score in written.dnsmos.items()}
    return {name: measured[name] for name in QC} | {"fails_prompt_qc": bool(recording.quality.fault)}


def _one_line(text: str) -> str:
    return " ".join(text.split())
