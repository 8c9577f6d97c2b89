"""Comparisons and gates for the terminal."""

from rich.console import Console
from rich.text import Text

from msbench.analysis.comparison import Comparison
from msbench.analysis.gating import Gate
from msbench.analysis.measures import MEASURES
from msbench.report import tables
from msbench.report.terminal import bullets, grid

_OUTCOMES = {
    "pass": ("PASS", "green", "{new} is no worse than {base}, to within the margins."),
    "regression": ("REGRESSION", "red", "{new} is worse than {base} by more than a margin."),
    "undecided": ("UNDECIDED", "yellow", "There are too few data to pass {new} against {base}."),
}


def print_comparison(comparison: Comparison, console: Console) -> None:
    keys = [tables.DETECTABLE]
    if len(comparison.systems) == 2:
        rows = tables.head_to_head(comparison)
        if console.measure(grid(rows), options=console.options.update_width(10_000)).maximum > console.width:
            # Rather than break the intervals. It matters for ties, whose verdicts give it.
            rows, keys = [{name: row[name] for name in row if name != "detectable"} for row in rows], []
        console.print(grid(rows), "")
        verdicts = [own.verdict for own in comparison.differences]
    else:
        for title, table in tables.comparisons(comparison).items():
            console.print(Text(title, "bold"), grid(table, texts=2, stacked=console.width < 100), "")
        verdicts = [_ranking(MEASURES[key].label, dict(ranks)) for key, ranks in comparison.ranks.items()]
    console.print(bullets(verdicts), "")
    methods = ", ".join(dict.fromkeys(own.method for own in comparison.differences if own.method))
    items = f"{max(own.n_shared for own in comparison.differences):,}"
    paired = f"Paired on {items} items. Intervals: {methods or 'none'}. {tables.POINTS}"
    console.print(bullets([*comparison.notes, paired, *keys]), style="dim")


def print_gate(gate: Gate, console: Console) -> None:
    label, colour, sentence = _OUTCOMES[gate.outcome]
    console.print(Text.assemble((label, f"bold {colour}"), "  ", sentence.format(base=gate.base, new=gate.new)), "")
    rows = []
    for check in gate.checks:
        measure = MEASURES[check.measure]
        loss, lo, hi = map(measure.show_difference, (check.loss, check.lo, check.hi))
        rows.append(
            {"": measure.label, "base": measure.show(check.base), "new": measure.show(check.new)}
            | {"loss": loss, "95% interval": lo and f"{lo} to {hi}"}
            | {"margin": measure.show_difference(check.margin, "") + "*" * (not check.stated), " ": check.outcome}
        )
    console.print(grid(rows), "")
    console.print(bullets(check.verdict for check in gate.checks if check.outcome != "pass"), end="")
    watched = ["With *, no margin was stated, and only the observed change must be within this one."]
    notes = [
        *gate.notes,
        "The loss is by how much NEW is worse; for rates, in percentage points.",
        *watched * any(not own.stated for own in gate.checks),
    ]
    console.print(bullets(notes), style="dim")


def _ranking(label: str, ranks: dict[str, int]) -> str:
    tiers = [", ".join(name for name in ranks if ranks[name] == rank) for rank in dict.fromkeys(ranks.values())]
    return f"{label}, best first: {' > '.join(tiers)}." if len(tiers) > 1 else f"{label}: all share the first rank."
