"""A run's summary as a table for the terminal."""

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from msbench.analysis.breakdowns import cells
from msbench.analysis.cuts import cut_by
from msbench.analysis.measures import MEASURES, Measure, Summary, shown
from msbench.analysis.systems import System
from msbench.protocols import Signature
from msbench.report import markup, tables
from msbench.report.boards import Board, languages_of, merged_notes
from msbench.scoring.diagnosis import FLAGS
from msbench.scoring.run import Run

_MAIN_CUTS = ["category", "prompt_lang"]
_MOST_LINES = 20


def grid(rows: markup.Table, texts: int = 1, stacked: bool = False) -> Table:
    """The first columns hold texts and the rest numbers. All go in as `Text`, so that none is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, header_style="dim", pad_edge=False, collapse_padding=True)
    for place, header in enumerate(rows[0]):
        table.add_column(Text(header), justify="left" if place < texts else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_text(value, stacked)) for value in row.values()))
    return table


def _text(value: object, stacked: bool) -> str:
    if stacked and isinstance(value, tables.Cell):
        return f"{value.main}\n{value.small}".strip()
    return "" if value is None else str(value)


def numbers(texts: Iterable[str], headers: Iterable[str]) -> Table:
    """An empty table: columns of text, and then of numbers."""
    columns = (Column(header, justify="right") for header in headers)
    return Table(*texts, *columns, box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")


def bullets(lines: Iterable[str]) -> Table:
    table = Table.grid(padding=(0, 1))
    for line in lines:
        table.add_row("•", Text(line))
    return table


def print_scores(summary: Summary, console: Console) -> None:
    """A title, and a line for each score. Users' names go in as `Text`, so that none is read as markup."""
    signature = Signature.parse(summary["signature"])
    failed = summary["n_failed"]
    facts = [
        languages_of(summary["lang"], signature.prompt_lang),
        _count(summary["n"], "item"),
        _count(summary["n_speakers"], "speaker"),
    ]
    facts += [f"{signature.track} track"] if signature.track else []
    console.print(
        Text.assemble(
            (summary["name"] or "run", "bold"),
            f"  {' · '.join(facts)} · ",
            (f"{failed:,} failed", "bold red" if failed else "green"),
            f" · {signature.protocol} protocol",
        )
    )
    table = numbers([""], ["score", "95% interval", "people", "strangers"])
    for line in shown(summary):
        table.add_row(
            line.heading,
            Text(line.show(summary[line.key]), "bold"),
            _interval(line, summary, line.key),
            line.show(line.of_people(summary)),
            line.show(line.of_strangers(summary)),
        )
    console.print(table)
    if summary.get("agreement"):
        console.print()
        console.print(_agreement(summary))


def print_groups(run: Run, console: Console) -> None:
    """The scores by category and by the prompts' language, where there are several."""
    board = Board("", [System("run", [run])])
    measures = [measure for measure in board.cut_measures if measure.key in (board.headline.key, "sim")]
    for column in run.rows.columns.intersection(_MAIN_CUTS):
        if 1 < run.rows[column].nunique() <= _MOST_LINES:
            cut = cut_by(run.rows, column)
            if rows := tables.by_group(cut, cells(board.given, [cut], measures), ["run"], measures):
                console.print("", grid([{column if key == "group" else key: row[key] for key in row} for row in rows]))
                console.print(Text(tables.KEY, "dim"))


def _agreement(summary: Summary) -> Table:
    table = numbers([""], ["A", "B", "A − B", "95% interval", "agree"])
    for pair in summary["agreement"]:
        line = MEASURES[pair["measure"]]
        identical, correlation = pair.get("identical"), pair.get("rank_correlation")
        table.add_row(
            line.title or line.label,
            *(Text(f"{pair[side]}\n{line.show(pair[f'{side}_value'])}") for side in "ab"),
            line.show(pair["delta"]),
            _interval(line, pair, "delta"),
            f"{identical:.0%} same" if identical is not None else "" if correlation is None else f"ρ {correlation:.2f}",
        )
    return table


def print_languages(summaries: Mapping[str, Summary], console: Console) -> None:
    """A row for each. They are never pooled or ranked: each has its own speakers, texts and recogniser."""
    headlines = {summary["headline"] for summary in summaries.values()}
    keys = {*headlines, "sim", "sim_norm", "mos"}
    lines = [
        line
        for key, line in MEASURES.items()
        if key in keys and any(s.get(key) is not None for s in summaries.values())
    ]
    table = numbers([""], ["items", *(line.heading for line in lines)])
    for lang, summary in summaries.items():
        failed = Text(f"{summary['n_failed']:,} failed", "bold red" if summary["n_failed"] else "green")
        size = Text.assemble(f"{summary['n']:,}\n{_count(summary['n_speakers'], 'speaker')}\n", failed)
        table.add_row(Text(lang, "bold"), size, *(_cell(line, summary) for line in lines))
    console.print(table)
    console.print(bullets(merged_notes({lang: _notes(summary) for lang, summary in summaries.items()})))
    for summary in summaries.values():
        console.print(Text(summary["signature"], "dim"), soft_wrap=True)


def _interval(line: Measure, values: Summary, key: str) -> str:
    lo, hi = values.get(f"{key}_lo"), values.get(f"{key}_hi")
    return "" if lo is None else f"{line.show(lo)} to {line.show(hi)}"


def _cell(line: Measure, summary: Summary) -> Text:
    people, interval = line.of_people(summary), _interval(line, summary, line.key)
    return Text.assemble(
        (line.show(summary.get(line.key)), "bold"),
        f"\n{interval}\n",
        "" if people is None else f"people {line.show(people)}",
    )


def print_small_print(summary: Summary, console: Console) -> None:
    """The notes, the interval's method and the signature."""
    method = summary["interval_method"]
    console.print(bullets([*_notes(summary), *([f"Intervals: {method}."] if method else [])]))
    console.print(Text(summary["signature"], "dim"), soft_wrap=True)  # unbroken, so that it can be copied


def _notes(summary: Summary) -> list[str]:
    flagged = ", ".join(f"{count:,} {flag}" for flag in FLAGS if (count := summary.get(f"n_{flag}")))
    return [*summary["notes"], *([f"Flagged: {flagged}. `msbench report` plays the worst."] if flagged else [])]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
