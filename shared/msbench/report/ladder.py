"""The steps from one protocol to another, as a table for the terminal."""

import math

import pandas as pd
from rich.console import Console
from rich.text import Text

from msbench.report.terminal import numbers

_COLUMNS = {"error_rate": ("error rate", ".2%"), "sim": ("SIM", ".3f"), "mos": ("MOS", ".2f")}


def print_ladder(ladder: pd.DataFrame, target: str, console: Console) -> None:
    shown = {name: column for name, column in _COLUMNS.items() if ladder[name].notna().any()}
    table = numbers(["step", "change"], [header for header, _ in shown.values()])
    first, *steps = ladder.to_dict("records")
    table.add_row(
        first["step"], Text(first["change"]), *(_value(first[name], form) for name, (_, form) in shown.items())
    )
    for step in steps:
        moves = (_move(step[f"{name}_moved"], form) if step["change"] else "" for name, (_, form) in shown.items())
        table.add_row(step["step"], Text(step["change"] or "none", "" if step["change"] else "dim"), *moves)
    table.add_row(
        "in the end", Text(target), *(_value(steps[-1][name], form) for name, (_, form) in shown.items()), style="bold"
    )
    console.print(table)
    if ladder[list(shown)].iloc[-1].isna().all():
        console.print("The steps with ? need the audio: pass --outputs, and the run's --benchmark.")
    if "models" not in set(ladder["step"]):
        console.print("The models are the run's throughout. --asr, --encoder or --mos adds a step that changes one.")


def _move(value: float, form: str) -> str:
    """Rates move by percentage points."""
    return _value(value, f"+z{form}").replace("%", " points")


def _value(value: float, form: str) -> str:
    return "?" if math.isnan(value) else format(value, form)
