"""What the modules share: optional columns, options at any call, and rows in memory in place of files."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any, ClassVar, Generic, TypeVar

import datasets
import evaluate

from msbench import InputError
from msbench.scoring.scorer import check_lengths, or_nones

Row = TypeVar("Row")
Options = Mapping[str, Any]

_EVALUATE_ARGUMENTS = set(signature(evaluate.Metric.__init__).parameters)
# evaluate.combine hands each module every keyword, so a module passes over those of its siblings.
_FAMILY_KEYWORDS = {
    *("predictions", "references", "prompts", "second_clips", "speakers", "values", "clusters", "totals", "baseline"),
    *("lang", "protocol", "asr", "encoder", "mos", "device", "sampling_rate", "name", "cluster"),
    *("n_boot", "seed", "alpha", "lower_is_better"),
}


class RowMetric(evaluate.Metric, ABC, Generic[Row]):  # type: ignore[misc]
    """The docstring of a subclass is its description."""

    required: ClassVar[Mapping[str, str]]  # columns, with their types for the module's card
    optional: ClassVar[Mapping[str, str]]
    defaults: ClassVar[Options]
    _rows: list[Row]
    _options: Options

    def __init__(self, config_name: str | None = None, **keywords: Any) -> None:
        if keywords.get("num_process", 1) != 1:
            raise InputError("num_process must be 1: gather the inputs in one process, and score them there.")
        super().__init__(config_name, **{k: v for k, v in keywords.items() if k in _EVALUATE_ARGUMENTS})
        own = {k: v for k, v in keywords.items() if k in self.defaults or k not in _EVALUATE_ARGUMENTS}
        self._check_keywords(own, self.defaults.keys())
        self._loaded_with = {**self.defaults, **own}
        self._start_round()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, **keywords: Any) -> None:
        """Add one example. A column may be named in the singular, as in `prediction=`."""
        columns = {name: name for name in self._feature_names()} | {
            n.removesuffix("s"): n for n in self._feature_names()
        }
        self.add_batch(**{columns.get(k, k): [v] if k in columns else v for k, v in keywords.items()})

    def add_batch(self, **keywords: Any) -> None:
        """Add examples. Audio is measured at once, and not kept."""
        self._check_keywords(keywords, _FAMILY_KEYWORDS)
        columns = {name: keywords.get(name) for name in self._feature_names()}
        if missing := [name for name in self.required if columns[name] is None]:
            raise InputError(f"{self.name} needs `{'` and `'.join(missing)}`.")
        check_lengths(**columns)
        count = len(keywords[next(iter(self.required))])
        options = self._with(keywords)
        self._rows += self._measure({name: list(or_nones(values, count)) for name, values in columns.items()}, options)
        self._options = options

    def compute(self, **keywords: Any) -> dict[str, Any]:
        """Score what was added, with any examples given here, and start afresh. An error loses nothing."""
        self._check_keywords(keywords, _FAMILY_KEYWORDS)
        rows, options = list(self._rows), self._options
        try:
            if any(keywords.get(name) is not None for name in self._feature_names()):
                self.add_batch(**keywords)
            if not self._rows:
                raise InputError(f"Nothing to compute. Give `{'` and `'.join(self.required)}`, or add examples first.")
            result = self._summarise(self._rows, self._with(keywords))
        except BaseException:
            self._rows, self._options = rows, options  # so that the same call, mended, counts nothing twice
            raise
        self._start_round()
        return result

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
        self._rows = []
        self._options = self._loaded_with

    def _with(self, keywords: Options) -> Options:
        options = {**self._options, **{name: value for name, value in keywords.items() if name in self.defaults}}
        if options != self._options:
            self._check_change(options)
        return options

    def _check_keywords(self, keywords: Options, allowed: Any) -> None:
        if unknown := sorted(keywords.keys() - allowed):
            raise InputError(f"{self.name} does not take `{unknown[0]}` here.{self.inputs_description}")
