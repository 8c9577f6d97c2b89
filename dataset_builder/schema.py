"""The columns of a pack and their types: one schema for the tables, the card, the loading script and validation."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from msbench.audio import RATE
from msbench.formats.pack_layout import AUDIO_COLUMNS
from msbench.scoring.columns import COUNTS

AUDIO = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
QC = (
    "dnsmos_ovrl",
    "dnsmos_sig",
    "dnsmos_bak",
    "clip_rate",
    "hf_energy_db",
    "vad_speech_ratio",
    "lead_sil",
    "trail_sil",
)
QC_PREFIXES = {"prompt": "qc_", "gt": "gt_qc_", "sim_ref": "simref_qc_"}
REQUIRED = (
    *("utt", "lang", "prompt_audio", "prompt_text", "prompt_dur", "prompt_dur_bin", "speaker_id", "speaker_gender"),
    *("speaker_n_in_subset", "text", "text_norm", "n_words", "len_bin", "has_gt", "gt_audio", "gt_dur"),
    *("gt_speaker_id", "gt_same_speaker", "has_sim_ref"),
)


def _typed(kind: pa.DataType, names: str | Iterable[str]) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split() if isinstance(names, str) else names, kind)


# The types are those of the published multilingual pack.
_ITEM_COLUMNS = {
    **_typed(AUDIO, AUDIO_COLUMNS),
    **_typed(pa.string(), "utt lang subset source cv_version category subcategory notes"),
    **_typed(pa.string(), "prompt_text prompt_dur_bin prompt_cv_path prompt_split_origin"),
    **_typed(pa.string(), "speaker_id speaker_gender speaker_gender_source speaker_age speaker_accent_label"),
    **_typed(pa.string(), "text text_norm len_bin phones punct_type text_cv_path text_split_origin"),
    **_typed(pa.string(), "gt_speaker_id gt_gender sim_ref_dur_bin sim_ref_text"),
    **_typed(pa.int64(), "prompt_sr_orig speaker_n_in_subset n_words n_chars n_phones difficulty"),
    **_typed(pa.bool_(), "has_gt gt_same_speaker has_sim_ref has_digit has_abbrev has_foreign"),
    **_typed(pa.bool_(), "gt_qc_fails_prompt_qc simref_qc_fails_prompt_qc"),
    **_typed(pa.float32(), (prefix + name for prefix in QC_PREFIXES.values() for name in QC)),
    **_typed(pa.float64(), (f"qc_{name}" for name in QC if not name.startswith("dnsmos"))),
    **_typed(pa.float64(), "prompt_dur gt_dur sim_ref_dur"),
    "qc_spk_centroid_dist": pa.float32(),
    **_typed(pa.list_(pa.string()), "tags readings"),
}
# These may end in a model's name.
_ANCHOR_COLUMNS = {
    **_typed(pa.int32(), (f"anchor_{name}" for name in COUNTS)),
    **_typed(pa.float32(), "anchor_wer anchor_cer anchor_sim anchor_mos"),
    **_typed(pa.string(), "anchor_asr anchor_hyp"),
}
# All files of a metrics config must agree, whatever their language and model.
MEASUREMENTS = {
    "wer": {
        **_typed(pa.string(), "utt speaker_id gt_speaker_id text hyp_raw ref_norm hyp_norm"),
        **_typed(pa.float64(), "wer cer"),
        **_typed(pa.int64(), COUNTS),
        **_typed(pa.string(), "lang asr audio"),
    },
    "sim": {
        **_typed(pa.string(), "utt speaker_id"),
        "sim": pa.float64(),
        **_typed(pa.string(), "lang encoder mode prompt_dur_bin sim_ref_dur_bin"),
    },
    "floor": {
        **_typed(pa.string(), "speaker_a speaker_b"),
        "sim_floor": pa.float64(),
        **_typed(pa.string(), "lang encoder mode"),
    },
    "mos": {
        **_typed(pa.string(), "utt gt_speaker_id"),
        "mos": pa.float64(),
        **_typed(pa.string(), "lang predictor audio"),
    },
    "quality": {**_typed(pa.string(), "utt lang audio"), **_typed(pa.float64(), QC), "fails_prompt_qc": pa.bool_()},
}


def item_type(name: str) -> pa.DataType | None:
    """None for a column that is not msbench's."""
    stems = (stem for stem in _ANCHOR_COLUMNS if f"{name}_".startswith(f"{stem}_"))
    return _ITEM_COLUMNS.get(name) or _ANCHOR_COLUMNS.get(next(stems, ""))


def item_schema(names: Iterable[str]) -> pa.Schema:
    """Its metadata tells `datasets` which columns are audio. The rest it infers, each release in its own terms."""
    fields = [(name, item_type(name)) for name in names]
    audio = {name: {"_type": "Audio", **_audio_options(name)} for name, kind in fields if kind == AUDIO}
    return pa.schema(fields, {"huggingface": json.dumps({"info": {"features": audio}})})


def card_features(schema: pa.Schema) -> list[dict[str, Any]]:
    """A schema as a dataset card declares it."""
    return [{"name": column.name, **_card_type(column)} for column in schema]


def _audio_options(name: str) -> dict[str, int]:
    return {} if name == "prompt_audio_orig" else {"sampling_rate": RATE}


def _card_type(column: pa.Field) -> dict[str, Any]:
    if column.type == AUDIO:
        options = _audio_options(column.name)
        return {"dtype": {"audio": options} if options else "audio"}
    if pa.types.is_list(column.type):
        return {"list": str(column.type.value_type)}
    return {"dtype": {"float": "float32", "double": "float64"}.get(str(column.type), str(column.type))}
