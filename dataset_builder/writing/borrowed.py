"""The rows of the `hard` and `long` splits: msbench's own texts, in the voices of the main split."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msbench.analysis.cuts import sentence_kind
from msbench.languages import Language
from msbench.normalize import normalize, tokens
from msbench.splits import OF_THE_VOICE, SPLITS, Text, has_texts, take_turns, texts_of
from msbench_builder.rules import FEWEST_WORDS, LENGTH_BINS, SECOND_CLIP_BINS
from msbench_builder.writing.rows import Row

_KEPT = (*OF_THE_VOICE, "qc_", "simref_qc_", "anchor_sim_", "has_sim_ref", "lang", "source", "cv_version")


def borrowed_splits(main: Sequence[Row], language: Language) -> dict[str, list[Row]]:
    """The items that `load_benchmark` would borrow from `main`. A language without such texts has none."""
    return {split: list(_rows(main, language, split)) for split in SPLITS if has_texts(language.code, split)}


def _rows(main: Sequence[Row], language: Language, split: str) -> Iterator[Row]:
    lenders = {row["speaker_id"]: row for row in sorted(main, key=lambda row: row["utt"], reverse=True)}
    texts = texts_of(language.code, split)
    turns = take_turns(lenders, len(texts))
    counts = Counter(turns)
    for text, speaker in zip(texts, turns, strict=True):
        yield (
            _voice(lenders[speaker])
            | _text(text, language)
            | {"subset": split, "speaker_n_in_subset": counts[speaker], "has_gt": False, "gt_same_speaker": False}
        )


def _voice(lender: Row) -> Row:
    row = {name: value if name.startswith(_KEPT) else None for name, value in lender.items()}
    if lender["gt_same_speaker"] and not lender["has_sim_ref"]:  # beside a new text, the real one is a second clip
        row |= {"has_sim_ref": True, "sim_ref_audio": lender["gt_audio"], "sim_ref_text": lender["text"]}
        row |= {"sim_ref_dur": lender["gt_dur"], "sim_ref_dur_bin": SECOND_CLIP_BINS.label(lender["gt_dur"])}
    return row


def _text(text: Text, language: Language) -> Row:
    normalised = normalize((*text.readings, text.written)[0], language.code)
    n_words = len(tokens(normalised, language))
    return {
        "utt": text.utt,
        "text": text.written,
        "readings": list(text.readings),
        "text_norm": normalised,
        "n_words": n_words,
        "n_chars": len(text.written),
        "len_bin": LENGTH_BINS.label(n_words) if n_words >= FEWEST_WORDS else "1-2",
        "punct_type": sentence_kind(text.written),
        **text.columns,
    }
