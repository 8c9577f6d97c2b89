"""The pages under reports/, each made from the pack's files alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msbench.report.markup import Table, csv, markdown, plain
from msbench.scoring.summary import FEW_SPEAKERS
from msbench_builder.overview import Overview
from msbench_builder.rules import LENGTH_BINS
from msbench_builder.schema import QC, QC_PREFIXES
from msbench_builder.writing.tables import write_text

_STREAMS = {"prompt": "the prompts", "gt": "the real recordings", "sim_ref": "the second clips"}


def write_reports(pack: Path, languages: Sequence[Overview], config: str) -> None:
    """Those about all languages, and that of `config`."""
    reports = pack / "reports"
    own = next(language for language in languages if language.config == config)
    funnels = (f"## {language.config}\n\n{_funnel(language)}" for language in languages)
    pages = {
        "results.md": ["# What people score", anchor_sections(languages, "##")],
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
    words = [
        {"config": language.config, "recogniser": facts["model"] + " (the pack's own)" * facts["own"]}
        | {"WER": with_interval(facts["wer"], ".1%"), "CER": with_interval(facts["cer"], ".1%"), **_size(facts["wer"])}
        for language in languages
        for facts in language.recognisers
    ]
    voices = [
        {"config": language.config, "encoder": facts["model"], "anchor": with_interval(facts["sim"], ".3f")}
        | {name.replace("_", " "): facts[name] and f"{facts[name]:.3f}" for name in ("floor", "floor_p95")}
        | _size(facts["sim"])
        for language in languages
        for facts in language.encoders
    ]
    ratings = [
        {
            "config": language.config,
            "predictor": facts["model"],
            "MOS": with_interval(facts["mos"], ".2f"),
            **_size(facts["mos"]),
        }
        for language in languages
        for facts in language.predictors
    ]
    sections = {"Intelligibility": words, "Similarity": voices, "Naturalness": ratings}
    key = (
        "An anchor is what real recordings score, and the floor what two different speakers score. Intervals are 95 % "
        f"over speakers; † marks fewer than {FEW_SPEAKERS}. Languages and models do not compare with each other."
    )
    return "\n\n".join(
        [key, *(f"{heading} {title}\n\n{markdown(table)}" for title, table in sections.items() if table)]
    )


def with_interval(score: Mapping[str, Any], pattern: str) -> str:
    interval = "" if score["lo"] is None else f" ({score['lo']:{pattern}} to {score['hi']:{pattern}})"
    return f"{score['value']:{pattern}}{interval}"


def _size(score: Mapping[str, Any]) -> dict[str, Any]:
    return {"rows": score["n"], "speakers": f"{score['n_speakers']:,}" + " †" * (score["n_speakers"] < FEW_SPEAKERS)}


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
