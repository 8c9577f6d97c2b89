"""Do the stored anchors follow from their counts, the counts from the transcripts, and do the two copies agree?"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from msbench.formats.pack_layout import measurement_settings, readable
from msbench.languages import Language, get_language
from msbench.scoring.columns import COUNTS, count_errors
from msbench.stats import cer_corpus, macro, wer_corpus
from msbench_builder.validation.findings import differs, failing

_STATISTICS = {"wer": wer_corpus, "cer": cer_corpus, "sim": macro("sim"), "mos": macro("mos")}
_COLUMN_NAMES = {"elevenlabs": "scribe"}  # the published pack's files and columns differ here


def check_anchors(pack: Path, config: str, rows: pd.DataFrame) -> Iterator[str]:
    for name in rows.columns[rows.columns.str.match("anchor_wer")]:
        yield from _check_rates(rows, name.removeprefix("anchor_wer"))
    paired = rows["has_sim_ref"] | rows["gt_same_speaker"]
    for name in rows.columns[rows.columns.str.match("anchor_sim")]:
        wrong = (rows[name].notna() != paired) | (rows[name].abs() > 1 + 1e-6)
        yield from failing(rows, wrong, f"`{name}` is not a cosine for just the items with a second clip")
    for file, settings in measurement_settings(pack, config).items():
        with readable(file):
            table = pd.read_parquet(file)
            for name, statistic in _STATISTICS.items():
                if settings.get("column") and name in settings and differs(statistic(table), settings[name]["value"]):
                    yield f"the {name} stated beside {file.name} does not follow from its rows."
            if column := settings.get("column"):  # which scoring takes in place of measuring
                yield from failing(table, table[column].isna(), f"`{column}` has gaps in {file.name}")
            if "hyp_norm" in table:
                yield from _check_counts(table, get_language(config), file.name)
            for own, column in _copies(file.stem, config, rows).items():
                copy = rows[["utt"]].merge(table, "left", "utt")[own]
                changed = (
                    rows[column].fillna("") != copy.fillna("") if own == "hyp_norm" else differs(rows[column], copy)
                )
                yield from failing(rows, changed, f"`{column}` differs from {file.name}")


def _check_rates(rows: pd.DataFrame, suffix: str) -> Iterator[str]:
    """A further recogniser may share the first one's reference lengths."""
    names = {count: f"anchor_{count}{suffix}" for count in (*COUNTS, "wer", "cer")}
    names |= {count: f"anchor_{count}" for count in ("n_ref_words", "n_ref_chars") if names[count] not in rows}
    if missing := [name for name in names.values() if name not in rows]:
        yield f"the column `{missing[0]}` is missing."
        return
    own = rows[list(names.values())].set_axis(list(names), axis=1).astype(float)
    rates = {
        "wer": (own["subs"] + own["dels"] + own["ins"]) / own["n_ref_words"],
        "cer": own["cer_err"] / own["n_ref_chars"],
    }
    for name, rate in rates.items():
        yield from failing(rows, differs(own[name], rate), f"`{names[name]}` does not follow from its counts")
    yield from failing(rows, own["wer"].notna() != rows["has_gt"], f"`{names['wer']}` contradicts `has_gt`")


def _check_counts(table: pd.DataFrame, language: Language, name: str) -> Iterator[str]:
    pairs = zip(table["ref_norm"].fillna(""), table["hyp_norm"].fillna(""), strict=True)
    recounted = [count_errors(ref, hyp, language) for ref, hyp in pairs]
    yield from failing(
        table,
        differs(table[list(COUNTS)], recounted).any(axis=1),
        f"the counts in {name} are not those of its transcripts",
    )


def _copies(measurement: str, config: str, rows: pd.DataFrame) -> dict[str, str]:
    """The columns of a measurement's table that the items repeat, and their names there."""
    kind, _, rest = measurement.partition(f"_{config}_")
    basis, _, label = rest.partition("_")
    if kind == "wer":
        is_own = "anchor_asr" in rows and label == rows["anchor_asr"].iloc[0]
        suffix = "" if is_own else f"_{_COLUMN_NAMES.get(label, label)}"
        names = {name: f"anchor_{name.removesuffix('_norm')}{suffix}" for name in (*COUNTS, "hyp_norm")}
    else:
        names = {kind: f"anchor_{kind}_{label}"} if basis in ("anchor", "gt") else {}
    return {own: column for own, column in names.items() if column in rows}
