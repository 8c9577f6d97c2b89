"""Runs as systems: named, perhaps with several seeds, and checked to have been measured alike."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path

import pandas as pd

from msbench.errors import InputError, some_of
from msbench.files import user_path
from msbench.scoring.run import Run, runs_within

Source = Run | str | os.PathLike[str]
Given = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]

_MAY_DIFFER = ("precision", "items")
_SEED_NUMBER = re.compile(r"([-_. ]+(seed|s)?[-_ ]?|seed)?\d+$")


@dataclass(frozen=True, eq=False)
class System:
    name: str
    runs: Sequence[Run]  # its seeds
    place: str | None = None  # the name of the folder it came from
    source: object = field(default_factory=object)  # stays the same when a system is renamed or diagnosed

    @cached_property
    def tables(self) -> list[pd.DataFrame]:
        """Each seed's rows for the items that all seeds have, in one order."""
        first, *others = (run.rows for run in self.runs)
        if not others:
            return [first]
        shared = reduce(lambda utts, rows: utts[utts.isin(rows["utt"])], others, first["utt"])
        return [run.rows.set_index("utt").loc[shared].reset_index() for run in self.runs]


def systems_of(given: Iterable[Given]) -> list[System]:
    """Each is a run or its folder, a list of them that are seeds of one system, or a dict of either by name."""
    named = [pair for own in given for pair in (own.items() if isinstance(own, Mapping) else [(None, own)])]
    return [_system(name, [seeds] if isinstance(seeds, Run | str | os.PathLike) else seeds) for name, seeds in named]


def told_apart(systems: Sequence[System]) -> list[System]:
    """Systems of one name take their folders' names, or else a number."""
    names = Counter(system.name for system in systems)
    wanted = [system.name if names[system.name] == 1 else system.place or system.name for system in systems]
    taken: list[str] = []
    for name in wanted:
        choices = (
            f"{name} ({number})" if number else name for number in range(wanted.count(name) > 1, 2 * len(wanted))
        )
        taken.append(next(choice for choice in choices if choice not in taken))
    return [replace(system, name=name) for system, name in zip(systems, taken, strict=True)]


def conditions(run: Run) -> dict[str, str]:
    """The fields of its signature in which runs must agree to be compared."""
    fields = (part.partition("=") for part in run.summary["signature"].split("|"))
    return {name: value for name, _, value in fields if name not in _MAY_DIFFER}


def differing(first: Run, second: Run) -> dict[str, tuple[str, str]]:
    a, b = conditions(first), conditions(second)
    return {name: (a.get(name, "none"), b.get(name, "none")) for name in a | b if a.get(name) != b.get(name)}


def check_comparable(named: Sequence[tuple[str, Run]]) -> None:
    (first_name, first), *others = named
    for name, run in others:
        if fields := differing(first, run):
            described = "; ".join(f"{key} is {a} in one and {b} in the other" for key, (a, b) in fields.items())
            raise InputError(f"{first_name} and {name} do not compare: {described}. Score both the same way.")


def _system(name: str | None, sources: Sequence[Source]) -> System:
    if not isinstance(sources, Sequence) or not sources:
        raise InputError(f"A system is a run, a run's folder or a list of those; got {sources!r:.80}.")
    runs = [_load(source) for source in sources]
    folders = [user_path(source).resolve() for source in sources if not isinstance(source, Run)]
    place = _printable(folders[0].name) if folders else None
    names = [str(run.summary["name"] or place or "run") for run in runs]
    if len(set(folders)) < len(folders) or len(set(runs)) < len(runs):
        raise InputError(f"One run is given twice as a seed of {name or names[0]}. Give each seed's own run.")
    check_comparable(list(zip(names, runs, strict=True)))
    stems = {_SEED_NUMBER.sub("", own) for own in names} if len(set(names)) > 1 else set()
    return System(_printable(name or (stems.pop() if len(stems) == 1 else "") or names[0]), runs, place)


def _printable(name: object) -> str:
    """A folder's name need not be UTF-8."""
    return str(name).encode(errors="replace").decode()


def _load(source: Source) -> Run:
    if isinstance(source, Run):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A run is a Run or its folder; got {type(source).__name__}.")
    if within := runs_within(Path(source)):
        raise InputError(f"{source} holds several runs. Name one of them: {some_of(within, 3)}.")
    return Run.load(source)
