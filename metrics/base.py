"""What the modules share: optional columns, options at any call, and rows in memory in place of files."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any, ClassVar

import datasets
import evaluate
import pandas as pd

from msbench import InputError
from msbench.audio.clips import unpadded
from msbench.scoring.scorer import check_lengths, or_nones
from msbench.team import Team

type Options = Mapping[str, Any]

_EVALUATE_ARGUMENTS = set(signature(evaluate.Metric.__init__).parameters)
# Given for each example like columns, but not declared as features, which evaluate.combine would demand.
_ASIDES = ("ids", "lengths", "prompt_lengths")
_PADDED = {"predictions": "lengths", "prompts": "prompt_lengths"}
# evaluate.combine hands each module every keyword, so a module passes over those of its siblings.
_FAMILY_KEYWORDS = {
    *_ASIDES,
    *("predictions", "references", "prompts", "second_clips", "speakers", "values", "clusters", "totals", "baseline"),
    *("lang", "protocol", "asr", "encoder", "mos", "small", "fast", "device", "sampling_rate", "name", "cluster"),
    *("n_boot", "seed", "alpha", "lower_is_better"),
}


class RowMetric[Row](evaluate.Metric, ABC):  # type: ignore[misc]
    """The docstring of a subclass is its description."""

    required: ClassVar[Mapping[str, str]]  # columns, with their types for the module's card
    optional: ClassVar[Mapping[str, str]]
    defaults: ClassVar[Options]
    _rows: list[Row]
    _ids: list[str | None]
    _options: Options

    def __init__(self, config_name: str | None = None, **keywords: Any) -> None:
        self._joining = (keywords.pop("distributed", True), keywords.pop("process_group", None))
        keywords.pop("process_id", None)
        if keywords.pop("num_process", 1) not in (1, Team.find(*self._joining).size):
            raise InputError(
                "Processes share their rows through torch.distributed: start it, and leave num_process out."
            )
        super().__init__(config_name, **{k: v for k, v in keywords.items() if k in _EVALUATE_ARGUMENTS})
        own = {k: v for k, v in keywords.items() if k in self.defaults or k not in _EVALUATE_ARGUMENTS}
        self._check_keywords(own, self.defaults.keys())
        self._loaded_with = {**self.defaults, **own}
        self._start_round()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, **keywords: Any) -> None:
        """Add one example. A column may be named in the singular, as in `prediction=`."""
        names = [*self._feature_names(), *_ASIDES]
        columns = {name: name for name in names} | {name.removesuffix("s"): name for name in names}
        self.add_batch(**{columns.get(k, k): [v] if k in columns else v for k, v in keywords.items()})

    def add_batch(self, **keywords: Any) -> None:
        """Add examples. Audio is measured at once, and not kept."""
        self._check_keywords(keywords, _FAMILY_KEYWORDS)
        columns = {name: keywords.get(name) for name in self._feature_names()}
        if missing := [name for name in self.required if columns[name] is None]:
            raise InputError(f"{self.name} needs `{'` and `'.join(missing)}`.")
        check_lengths(**columns, **{name: keywords.get(name) for name in _ASIDES})
        for name, lengths in _PADDED.items():
            if keywords.get(lengths) is not None and name in columns:
                columns[name] = unpadded(keywords[name], keywords[lengths])
        count = len(keywords[next(iter(self.required))])
        options = self._with(keywords)
        self._rows += self._measure({name: list(or_nones(values, count)) for name, values in columns.items()}, options)
        self._ids += [label(own) for own in or_nones(keywords.get("ids"), count)]
        self._options = options

    def compute(self, **keywords: Any) -> dict[str, Any]:
        """Score what was added, with any examples given here, and start afresh. An error loses nothing."""
        team, before = Team.find(*self._joining), (list(self._rows), list(self._ids), self._options)

        def own_rows() -> tuple[list[str | None], list[Row]]:
            self._check_keywords(keywords, _FAMILY_KEYWORDS)
            if any(keywords.get(name) is not None for name in self._feature_names()):
                self.add_batch(**keywords)
            return self._ids, self._rows

        try:
            parts = team.gather(own_rows)
            if not any(rows for _, rows in parts):
                raise InputError(f"Nothing to compute. Give `{'` and `'.join(self.required)}`, or add examples first.")
            # A rank that has rows has the options and the model too, so it sums up for all.
            first = next(rank for rank, (_, rows) in enumerate(parts) if rows)
            results = team.gather(
                lambda: self._summarise(_once(parts), self._with(keywords)) if team.rank == first else {}
            )
            result = results[first]
        except BaseException:
            self._rows, self._ids, self._options = before  # so that the same call, mended, counts nothing twice
            raise
        self._start_round()
        return result

    def release(self) -> None:
        """Give the memory of any model back. It loads again when it is next needed."""

    @abstractmethod
    def _measure(self, columns: Mapping[str, list[Any]], options: Options) -> list[Row]:
        """A small row for each example."""

    @abstractmethod
    def _summarise(self, rows: Sequence[Row], options: Options) -> dict[str, Any]: ...

    def _check_change(self, options: Options) -> None:
        """Raise if the rows so far cannot be scored under `options`."""

    def _info(self) -> evaluate.MetricInfo:
        columns = {**self.required, **self.optional}
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description=(
                f"\nColumns: {', '.join(self.required)}. Optional: {', '.join(self.optional)}."
                f"\nOptions: {', '.join(f'{name}={value!r}' for name, value in self.defaults.items())}.\n"
            ),
            features=datasets.Features({name: datasets.Value(kind) for name, kind in columns.items()}),
            license="MIT",
        )

    def _start_round(self) -> None:
        self._rows, self._ids = [], []
        self._options = self._loaded_with

    def _with(self, keywords: Options) -> Options:
        options = {**self._options, **{name: value for name, value in keywords.items() if name in self.defaults}}
        if options != self._options:
            self._check_change(options)
        return options

    def _check_keywords(self, keywords: Options, allowed: Any) -> None:
        if unknown := sorted(keywords.keys() - allowed):
            raise InputError(f"{self.name} does not take `{unknown[0]}` here.{self.inputs_description}")


def label(speaker: Any) -> str | None:
    """A label may be any scalar, a tensor's too. Empty ones mean that the speaker is not known."""
    speaker = speaker.item() if hasattr(speaker, "item") else speaker
    return None if speaker is None or speaker is pd.NA or speaker != speaker or speaker == "" else str(speaker)


def _once[Row](parts: Sequence[tuple[list[str | None], list[Row]]]) -> list[Row]:
    """Every rank's rows. Of those with the same id, which a sampler repeats to fill a batch, the first counts."""
    kept: dict[object, Row] = {}
    for ids, rows in parts:
        for own_id, row in zip(ids, rows, strict=True):
            kept.setdefault(len(kept) if own_id is None else own_id, row)
    return list(kept.values())
