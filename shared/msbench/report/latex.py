"""A board's scores as a table for a paper. It needs no package, and takes booktabs' rules where they are loaded."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from anyascii import anyascii

from msbench.analysis.measures import Measure
from msbench.analysis.scores import Score
from msbench.report.boards import Board
from msbench.scoring.summary import FEW_SPEAKERS

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "#%&_{}"}
    | {char: f"${command}$" for char, command in zip("\\<>|$", [r"\backslash", *"<>|", r"\$"], strict=True)}
    | {"~": r"\~{}", "^": r"\^{}", '"': "''", "[": "{[}", "]": "{]}", "*": "{*}"}
)
# pdfLaTeX stops at any other letter unless its script has been set up.
_BEYOND_PLAIN_LATEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]+")


def escaped(text: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFC", text).replace("·", ",").replace(" ,", ",").split())
    latin = _BEYOND_PLAIN_LATEX.sub(lambda match: anyascii(match[0]), spaced.replace("→", "to"))
    return _BEYOND_PLAIN_LATEX.sub("", latin).translate(_ESCAPES)


def latex(boards: Sequence[Board]) -> str:
    numbered = enumerate((board for board in boards if board.measures), 1)
    return "\n\n".join("\n".join(_table(board, number)) for number, board in numbered) + "\n"


def _table(board: Board, number: int) -> Iterator[str]:
    summary, measures, ranks = board.summary, board.measures, board.ranks
    caption = (
        f"{escaped(board.title)}: {summary['n']:,} items, {summary['n_speakers']:,} speakers"
        + f" (fewer than {FEW_SPEAKERS})" * (summary["n_speakers"] < FEW_SPEAKERS)
        + r". Below each score is its 95\% interval."
        + " Bold marks the best by paired tests; a column without bold has no clear best." * bool(ranks)
    )
    yield r"\begin{table}[t]"
    yield r"\centering\small\setlength{\tabcolsep}{4pt}"
    yield "".join(rf"\providecommand{{\{place}rule}}{{\hline}}" for place in ("top", "mid", "bottom"))
    yield rf"\caption{{{caption}}}\label{{tab:msbench-{number}}}"
    yield rf"\begin{{tabular}}{{l{'c' * len(measures)}r}}"
    yield r"\toprule"
    yield _row("System", [*map(_heading, measures), "Failed"])
    yield r"\midrule"
    for system in board.systems:
        scores = [board.scores.get((system.name, measure.key)) for measure in measures]
        first = [own.get(system.name) == 1 < max(own.values()) for own in (ranks.get(m.key, {}) for m in measures)]
        failed = sum(run.summary["n_failed"] for run in system.runs)
        yield from _rows(escaped(system.name), measures, scores, first, str(failed))
    people = [board.people(measure) for measure in measures]
    if any(people):
        yield r"\midrule"
        yield from _rows("People", measures, people, [False] * len(measures), "")
    yield r"\bottomrule"
    yield r"\end{tabular}"
    yield r"\end{table}"


def _rows(
    name: str, measures: Sequence[Measure], scores: Sequence[Score | None], bold: Sequence[bool], failed: str
) -> Iterator[str]:
    values, bounds = [], []
    for measure, score, first in zip(measures, scores, bold, strict=True):
        value, lo, hi = (_number(measure, own) for own in ((score.value, score.lo, score.hi) if score else [None] * 3))
        values.append(rf"\textbf{{{value}}}" if first else value or "--")
        bounds.append(lo and rf"{{\scriptsize [{lo}, {hi}]}}")
    yield _row(name, [*values, failed]) + "[-2pt]"
    yield _row("", [*bounds, ""])


def _number(measure: Measure, value: float | None) -> str:
    return measure.show(value).removesuffix("%").replace("-", "$-$")


def _heading(measure: Measure) -> str:
    label = {"sim_norm": r"SIM$_\mathrm{norm}$", "latency_s": "latency (s)", "rtf": "RTF"}.get(
        measure.key, measure.label
    )
    return label + r" (\%)" * measure.is_rate + (r" $\downarrow$" if measure.lower_is_better else r" $\uparrow$")


def _row(name: str, cells: Sequence[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"
