"""What is left of a corpus after each filter. It explains a small pack, and a build that cannot go on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from msbench import InputError


class Step(NamedTuple):
    what: str
    left: int


@dataclass
class Funnel:
    steps: list[Step] = field(default_factory=list)

    def note(self, what: str, left: int, cure: str = "") -> None:
        self.steps.append(Step(what, left))
        if not left:
            table = "".join(f"\n{step.left:>11,}  {step.what}" for step in self.steps)
            raise InputError(f"No pack can be built from this corpus. Left after each filter:{table}\n{cure}".strip())

    def keep(self, what: str, clips: pd.DataFrame, mask: pd.Series[bool], cure: str = "") -> pd.DataFrame:
        self.note(what, int(mask.sum()), cure)
        return clips[mask]

    def sift(self, what: str, faults: Iterable[str | None], rules: Iterable[str], cure: str = "") -> None:
        """`faults` holds the first rule that each candidate broke, or None."""
        broken = Counter(faults)
        left = broken.total()
        self.note(what, left, cure)
        for rule in rules:
            left -= broken[rule]
            self.note(f"… {rule}", left, cure)
