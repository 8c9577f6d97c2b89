"""What a report says, before it is written in any form: a board for each set of runs that compare."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest

import pandas as pd

from msbench.analysis.breakdowns import Place, all_items, cells, prompt_length_slopes
from msbench.analysis.comparison import Comparison, Difference, compare_systems
from msbench.analysis.cuts import Cut, cut_by, cuts_of
from msbench.analysis.measures import MEASURES, Measure, Summary, compared, shown
from msbench.analysis.scores import Pending, Score, chosen_cluster, of_people, of_system, settled
from msbench.analysis.systems import System, conditions, told_apart
from msbench.errors import InputError
from msbench.protocols import Signature
from msbench.scoring.diagnosis import FLAGS, with_diagnosis

_IN_EVERY_TITLE = ("lang", "prompt_lang", "track", "split")


@dataclass(frozen=True, eq=False)
class Board:
    title: str
    given: Sequence[System]
    by: Sequence[str] = ()  # further columns to break down by

    @property
    def heading(self) -> str:
        return self.title if len(self.given) > 1 else f"{self.given[0].name} · {self.title}"

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare_systems(self.given) if len(self.given) > 1 else None

    @cached_property
    def systems(self) -> list[System]:
        """Best first."""
        order = list(self.ranks.get(self.headline.key, ()))
        return sorted(self.given, key=lambda system: order.index(system.name) if order else 0)

    @property
    def differences(self) -> Sequence[Difference]:
        return self.comparison.differences if self.comparison else ()

    @property
    def ranks(self) -> dict[str, dict[str, int]]:
        return {key: dict(own) for key, own in self.comparison.ranks.items()} if self.comparison else {}

    @cached_property
    def summaries(self) -> list[Summary]:
        """That of the run with the most items first: its anchors are the board's."""
        return sorted((run.summary for system in self.given for run in system.runs), key=lambda own: -own["n"])

    @property
    def summary(self) -> Summary:
        return self.summaries[0]

    @cached_property
    def signature(self) -> Signature:
        return Signature.parse(self.summary["signature"])

    @cached_property
    def measures(self) -> list[Measure]:
        return shown(*self.summaries)

    @property
    def headline(self) -> Measure:
        key = self.comparison.headline if self.comparison else self.summary["headline"]
        return MEASURES.get(key, MEASURES["wer_corpus"])

    @cached_property
    def items(self) -> pd.DataFrame:
        return all_items(self.given)

    @cached_property
    def scores(self) -> dict[tuple[str | None, str], Score]:
        """By system, None being people, and measure. A run's are those of its summary, to the last digit."""
        widest = next(run for system in self.given for run in system.runs if run.summary is self.summary)
        found: dict[tuple[str | None, str], Score | None] = {}
        seeded = {}
        for measure in self.measures:
            found[None, measure.key] = _stated(self.summary, str(measure.people), of_people(widest.rows, measure, None))
            for system in self.given:
                if all(run.summary.get(measure.key) is not None for run in system.runs):
                    pending = of_system(system.tables, measure, chosen_cluster(system.runs))
                    if len(system.runs) > 1:
                        seeded[system.name, measure.key] = pending
                    else:
                        found[system.name, measure.key] = _stated(system.runs[0].summary, measure.key, pending)
        return {key: score for key, score in chain(found.items(), settled(seeded).items()) if score}

    def people(self, measure: Measure) -> Score | None:
        """What they were measured to score, or score by definition."""
        if isinstance(measure.people, float):
            return Score(measure.people, None, None, 0, 0)
        return self.scores.get((None, measure.key))

    @cached_property
    def cuts(self) -> list[Cut]:
        return cuts_of(self.items, [column for column in self.by if column in self.items])

    @cached_property
    def cut_measures(self) -> list[Measure]:
        """One error rate, and what else has a meaning in a small group."""
        skipped = {"wer_corpus", "cer_corpus", "sim_norm"} - {self.headline.key}
        return [measure for measure in compared(*self.summaries) if measure.key not in skipped]

    @cached_property
    def cells(self) -> dict[Place, Score]:
        return cells(self.systems, self.cuts, self.cut_measures)

    @cached_property
    def slopes(self) -> dict[str | None, Score]:
        return prompt_length_slopes(self.systems)

    @property
    def notes(self) -> list[str]:
        return merged_notes(
            {own.name: [note for run in own.runs for note in run.summary["notes"]] for own in self.systems}
        )

    def worst(self, system: System, count: int) -> pd.DataFrame:
        """Of its first seed: the worst clip with each flag, then in turn the worst by each score. None has failed."""
        rows = system.runs[0].rows
        rows = rows[~rows["failed"]]
        error = "cer" if self.headline.key.startswith("cer") else "wer"
        badness = [rows[name] * sign for name, sign in ((error, 1), ("sim", -1), ("mos", -1)) if name in rows]
        orders = [own[own != 0].dropna().sort_values(ascending=False, kind="stable").index for own in badness]
        in_turn = [place for turn in zip_longest(*orders) for place in turn if place is not None]
        flags = rows["flags"].to_dict()
        examples = [next((place for place in (*in_turn, *flags) if flag in flags[place]), None) for flag in FLAGS]
        picks = dict.fromkeys(place for place in (*in_turn[:1], *examples, *in_turn) if place is not None)
        return rows.loc[list(picks)[:count]]


def boards_of(systems: Iterable[System], by: Sequence[str] = ()) -> list[Board]:
    alike: dict[tuple[tuple[str, str], ...], list[System]] = defaultdict(list)
    for system in systems:
        runs = [run if f"n_{FLAGS[0]}" in run.summary else with_diagnosis(run) for run in system.runs]
        alike[tuple(sorted(conditions(runs[0]).items()))].append(replace(system, runs=runs))
    if not alike:
        raise InputError("A report needs a run.")
    fields = [dict(own) for own in alike]
    boards = [
        Board(_title(own, fields), told_apart(found), by) for own, found in zip(fields, alike.values(), strict=True)
    ]
    for column in by:  # it must be a column of some board's
        cut_by(next((board for board in boards if column in board.items), boards[0]).items, column)
    return boards


def _stated(summary: Summary, key: str, size: Pending | None) -> Score | None:
    if size is None or summary.get(key) is None:
        return None
    return Score(summary[key], summary.get(f"{key}_lo"), summary.get(f"{key}_hi"), size.n, size.n_speakers)


def merged_notes(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each once. One that does not hold for all names those for which it does."""
    owners = {str(note): [name for name in notes if note in notes[name]] for own in notes.values() for note in own}
    return [note if len(own) == len(notes) else f"{', '.join(own)}: {note}" for note, own in owners.items()]


def languages_of(lang: str | None, prompt_lang: str | None) -> str:
    return f"{prompt_lang} voices → {lang}" if prompt_lang else str(lang)


def _title(own: dict[str, str], everyones: Sequence[dict[str, str]]) -> str:
    """The language, track and split, and whatever else keeps these runs from others that have the same."""
    parts = [languages_of(own.get("lang"), own.get("prompt_lang"))]
    parts += [f"{own[name]} {name}" for name in ("track", "split") if own.get(name, "main") != "main"]
    twins = [other for other in everyones if all(other.get(name) == own.get(name) for name in _IN_EVERY_TITLE)]
    apart = sorted({name for other in twins for name in other | own if other.get(name) != own.get(name)})
    return " · ".join([*parts, *(f"{name}={own.get(name, 'none')}" for name in apart)])
