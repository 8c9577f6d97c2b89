"""The pages under reports/, each made from the pack's files alone."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msbench.analysis.breakdowns import people_cells
from msbench.analysis.cuts import usual_cuts
from msbench.analysis.measures import MEASURES, Measure
from msbench.analysis.scores import Score, settled
from msbench.languages import get_language
from msbench.protocols import DEFAULT
from msbench.report import tables
from msbench.report.markup import Table, csv, markdown, plain
from msbench_builder.overview import Facts, Overview
from msbench_builder.rules import LENGTH_BINS
from msbench_builder.schema import QC, QC_PREFIXES
from msbench_builder.writing.tables import write_text

_ERROR_RATES = {"wer": "wer_corpus", "cer": "cer_corpus"}
_STREAMS = {"prompt": "the prompts", "gt": "the real recordings", "sim_ref": "the second clips"}


def write_reports(pack: Path, languages: Sequence[Overview], config: str) -> None:
    """Those about all languages, and that of `config`."""
    reports = pack / "reports"
    own = next(language for language in languages if language.config == config)
    funnels = (f"## {language.config}\n\n{_funnel(language)}" for language in languages)
    pages = {
        "results.md": [
            "# What people score",
            anchor_sections(languages, "##"),
            *(part for each in languages for part in _breakdowns(each)),
        ],
        "summary.md": ["# Composition", markdown(composition(languages)), *funnels],
        f"coverage_{config}.md": [f"# Coverage of {config}", *_coverage(own)],
    }
    for stream, name in _STREAMS.items():
        measured = "Means over the items, measured on the clips as recorded. DNSMOS is never a filter."
        rows = [
            {k: f"{v:.3f}" if isinstance(v, float) else v for k, v in row.items()}
            for row in _quality(languages, stream)
        ]
        pages[f"quality_{stream}.md"] = [f"# Quality of {name}", measured, markdown(rows)]
    for name, parts in pages.items():
        write_text(reports / name, "\n\n".join(parts) + "\n")
    sheets = {
        "summary": composition(languages),
        "anchors": _anchor_values(languages),
        "quality": [{"audio": stream, **row} for stream in _STREAMS for row in _quality(languages, stream)],
    }
    for name, table in sheets.items():
        write_text(reports / "csv" / f"{name}.csv", csv(table))


def composition(languages: Sequence[Overview]) -> Table:
    return [
        {
            "config": language.config,
            "items": len(language.rows),
            "speakers": language.n_speakers,
            "said by women": int((language.rows["speaker_gender"] == "female").sum()),
            "with a second clip": int(language.rows["has_sim_ref"].sum()),
            "recipe": language.build["recipe"],
            "corpus": " ".join(filter(None, (language.build["corpus"], language.build["corpus_version"]))),
        }
        for language in languages
    ]


def anchor_sections(languages: Sequence[Overview], heading: str) -> str:
    def row(language: Overview, kind: str, name: str, facts: Facts, keys: Mapping[str, str]) -> dict[str, Any]:
        scores = {MEASURES[key]: Score(**facts[stored]) for stored, key in keys.items()}
        return {"config": language.config, kind: name} | tables.scored(scores)

    words = [
        row(language, "recogniser", facts["model"] + " (the pack's own)" * facts["own"], facts, _ERROR_RATES)
        for language in languages
        for facts in language.recognisers
    ]
    voices = [
        row(language, "encoder", facts["model"], facts, {"sim": "sim"})
        | {name.replace("_", " "): MEASURES["sim"].show(facts[name]) for name in ("floor", "floor_p95")}
        for language in languages
        for facts in language.encoders
    ]
    ratings = [
        row(language, "predictor", facts["model"], facts, {"mos": "mos"})
        for language in languages
        for facts in language.predictors
    ]
    sections = {"Intelligibility": words, "Similarity": voices, "Naturalness": ratings}
    key = (
        "An anchor is what real recordings score, and the floor what two different speakers score. "
        f"{tables.KEY} Languages and models do not compare with each other."
    )
    return "\n\n".join(
        [key, *(f"{heading} {title}\n\n{markdown(table)}" for title, table in sections.items() if table)]
    )


def with_interval(score: Mapping[str, Any], pattern: str) -> str:
    return str(tables.cell(Score(**score), Measure("", "", pattern, lower_is_better=False)))


def _breakdowns(language: Overview) -> Iterator[str]:
    """The anchors by group, under the first model of each kind: the people's rows of a system's report."""
    rows = language.rows
    for facts in language.encoders[:1]:
        rows = rows.assign(sim_anchor=rows[f"anchor_sim_{facts['encoder']}"])
    for facts in language.predictors[:1]:
        rows = rows.assign(anchor_mos=rows[f"anchor_mos_{facts['predictor']}"])
    error_rate = MEASURES[DEFAULT.headline_for(get_language(language.config))]
    measures, cuts = [error_rate, MEASURES["sim"], MEASURES["mos"]], list(usual_cuts(rows))
    cells = settled(people_cells(rows, cuts, measures))
    for cut in cuts:
        if table := tables.by_group(cut, cells, [None], measures):
            yield f"## {language.config} by {cut.title}\n\n{markdown(table)}"


def _anchor_values(languages: Sequence[Overview]) -> Table:
    return [
        {"config": language.config, "model": facts["model"], "measure": name, **facts[name]}
        | {spread: facts.get(spread) for spread in ("floor", "floor_p95")}
        for language in languages
        for facts in (*language.recognisers, *language.encoders, *language.predictors)
        for name in ("wer", "cer", "sim", "mos")
        if name in facts
    ]


def _funnel(language: Overview) -> str:
    return markdown([{"filter": what, "left": left} for what, left in language.build["funnel"]])


def _coverage(language: Overview) -> list[str]:
    found, rows = language.build["coverage"], language.rows
    units = {"phonemes": "letters", "diphones": "pairs of letters"} if not language.build["espeak"] else {}
    sounds = [
        {"unit": units.get(kind, kind), "in the pool": counts["in_pool"], "covered": counts["covered"]}
        | {
            "share": f"{counts['covered'] / counts['in_pool']:.1%}",
            "random samples": f"{counts['at_random'] / counts['in_pool']:.1%}",
        }
        for kind, counts in found.items()
        if counts["in_pool"]
    ]
    shares = language.build["length_shares"] or [None] * len(LENGTH_BINS.labels)
    lengths = [
        {
            "words": label,
            "items": int(own.sum()),
            "share": f"{own.mean():.0%}",
            "aim": None if aim is None else f"{aim:.0%}",
        }
        for label, aim in zip(LENGTH_BINS.labels, shares, strict=True)
        for own in [rows["len_bin"] == label]
    ]
    kinds = [{"sentence": kind, "items": int(count)} for kind, count in rows["punct_type"].value_counts().items()]
    missing = [sound for counts in found.values() for sound in counts["missing"]]
    return [
        "The pool is the texts that could have been chosen. Random samples are drawn from it, of the pack's size.",
        markdown(sounds),
        markdown(lengths),
        markdown(kinds),
        *([f"Not covered: {plain(', '.join(missing))}."] if missing else []),
    ]


def _quality(languages: Sequence[Overview], stream: str) -> Table:
    table = []
    for language in languages:
        if (names := [QC_PREFIXES[stream] + name for name in QC])[0] in language.rows:
            own = language.rows[names].dropna().set_axis(list(QC), axis=1).astype(float)
            table.append(
                {"config": language.config, "rows": len(own), **{name: float(own[name].mean()) for name in QC}}
            )
    return table
