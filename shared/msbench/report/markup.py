"""Tables in Markdown and CSV, in which a corpus's text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

type Table = Sequence[Mapping[str, Any]]


def plain(text: object) -> str:
    return re.sub(r"([\\`*\[\]<>|#&$~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(text).split()))


def markdown(table: Table) -> str:
    if not table:
        return "None."
    cells = [[f"{v:,}" if type(v) is int else "" if v is None else plain(v) for v in row.values()] for row in table]
    rows = [[plain(name) for name in table[0]], ["---"] * len(table[0]), *cells]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def csv(table: Table) -> str:
    """A spreadsheet would take a text that begins with one of these for a formula."""
    inert = pd.DataFrame(list(table)).map(
        lambda v: f"'{v}" if isinstance(v, str) and v.startswith(tuple("=+-@\t\r")) else v
    )
    return inert.to_csv(index=False, lineterminator="\n", float_format="%.6g")
