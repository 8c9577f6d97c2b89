"""A run's summary as a table for the terminal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from msbench.protocols import Signature

Summary = Mapping[str, Any]


@dataclass(frozen=True)
class _Line:
    key: str
    label: str
    pattern: str
    people: Callable[[Summary], float | None]
    strangers: Callable[[Summary], float | None] = lambda _: None

    def show(self, value: float | None) -> str:
        return "" if value is None else format(value, self.pattern)


_LINES = (
    _Line("wer_corpus", "WER ↓", ".1%", lambda s: s["anchor_wer"]),
    _Line("cer_corpus", "CER ↓", ".1%", lambda s: s["anchor_cer"]),
    _Line("sim", "SIM ↑", "z.3f", lambda s: s["sim_anchor"], lambda s: s["sim_floor"]),
    _Line("sim_gt", "voice match ↑", "z.3f", lambda s: s["sim_anchor"]),
    _Line("sim_norm", "SIM, normalised ↑", "z.2f", lambda _: 1, lambda _: 0),
    _Line("mos", "MOS ↑", ".2f", lambda s: s["anchor_mos"]),
)


def print_scores(summary: Summary, console: Console) -> None:
    """A title, and a line for each score. Users' names go in as `Text`, so that none is read as markup."""
    signature = Signature.parse(summary["signature"])
    failed = summary["n_failed"]
    facts = [summary["lang"], _count(summary["n"], "item"), _count(summary["n_speakers"], "speaker")]
    facts += [f"{signature.track} track"] if signature.track else []
    console.print(
        Text.assemble(
            (summary["name"] or "run", "bold"),
            f"  {' · '.join(facts)} · ",
            (f"{failed:,} failed", "bold red" if failed else "green"),
            f" · {signature.protocol} protocol",
        )
    )
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")
    for header in ("score", "95% interval", "people", "strangers"):
        table.add_column(header, justify="right")
    for line in _LINES:
        if summary[line.key] is not None and (
            line.key != "sim_gt" or signature.named_protocol.reported_sim == "sim_gt"
        ):
            lo, hi = summary[f"{line.key}_lo"], summary[f"{line.key}_hi"]
            table.add_row(
                line.label,
                Text(line.show(summary[line.key]), "bold"),
                "" if lo is None else f"{line.show(lo)} to {line.show(hi)}",
                line.show(line.people(summary)),
                line.show(line.strangers(summary)),
            )
    console.print(table)
    if summary.get("agreement"):
        console.print()
        console.print(_agreement(summary))


def _agreement(summary: Summary) -> Table:
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")
    for header in ("A", "B", "A − B", "95% interval", "agree"):
        table.add_column(header, justify="right")
    for pair in summary["agreement"]:
        line = next((line for line in _LINES if line.key == pair["measure"]), _LINES[0])
        identical, correlation = pair.get("identical"), pair.get("rank_correlation")
        table.add_row(
            line.label[:-2],
            *(Text(f"{pair[side]}\n{line.show(pair[f'{side}_value'])}") for side in "ab"),
            line.show(pair["delta"]),
            "" if pair["delta_lo"] is None else f"{line.show(pair['delta_lo'])} to {line.show(pair['delta_hi'])}",
            f"{identical:.0%} same" if identical is not None else "" if correlation is None else f"ρ {correlation:.2f}",
        )
    return table


def print_languages(summaries: Mapping[str, Summary], console: Console) -> None:
    """A row for each. They are never pooled or ranked: each has its own speakers, texts and recogniser."""
    headlines = {summary["headline"] for summary in summaries.values()}
    shown = [
        line
        for line in _LINES
        if (line.key in {*headlines, "sim", "sim_norm", "mos"})
        and any(s[line.key] is not None for s in summaries.values())
    ]
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")
    for header in ("items", *(line.label for line in shown)):
        table.add_column(header, justify="right")
    for lang, summary in summaries.items():
        failed = Text(f"{summary['n_failed']:,} failed", "bold red" if summary["n_failed"] else "green")
        size = Text.assemble(f"{summary['n']:,}\n{_count(summary['n_speakers'], 'speaker')}\n", failed)
        table.add_row(Text(lang, "bold"), size, *(_cell(line, summary) for line in shown))
    console.print(table)
    notes = Table.grid(padding=(0, 1))
    for note in dict.fromkeys(note for summary in summaries.values() for note in summary["notes"]):
        langs = [lang for lang, summary in summaries.items() if note in summary["notes"]]
        notes.add_row("•", Text(note if len(langs) == len(summaries) else f"{', '.join(langs)}: {note}"))
    console.print(notes)
    for summary in summaries.values():
        console.print(Text(summary["signature"], "dim"), soft_wrap=True)


def _cell(line: _Line, summary: Summary) -> Text:
    lo, hi, people = summary[f"{line.key}_lo"], summary[f"{line.key}_hi"], line.people(summary)
    interval = "" if lo is None else f"{line.show(lo)} to {line.show(hi)}"
    return Text.assemble(
        (line.show(summary[line.key]), "bold"),
        f"\n{interval}\n",
        "" if people is None else f"people {line.show(people)}",
    )


def print_small_print(summary: Summary, console: Console) -> None:
    """The notes, the interval's method and the signature."""
    notes = Table.grid(padding=(0, 1))
    for note in summary["notes"]:
        notes.add_row("•", Text(note))
    if summary["interval_method"]:
        notes.add_row("•", Text(f"Intervals: {summary['interval_method']}."))
    console.print(notes)
    console.print(Text(summary["signature"], "dim"), soft_wrap=True)  # unbroken, so that it can be copied


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
