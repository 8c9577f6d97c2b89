"""What the modules that hear audio share: one `Scorer`, made when the first clip comes, and a run's summary."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from msbench import InputError, Scorer
from msbench.hearing.heard import Heard, Task
from msbench.languages import get_language
from msbench.protocols import Signature, get_protocol
from msbench.scoring.columns import Columns, clip_columns
from msbench.scoring.summary import Context, Group, checked_cluster, summarise
from msbench_metrics.base import Options, RowMetric

UNLABELLED = "Each row without a speaker label counts as a speaker. Pass `speakers` for an honest interval."
SHARED_DEFAULTS = {
    "lang": "en-US",
    "protocol": "default",
    "small": False,
    "device": None,
    "sampling_rate": None,
    "name": None,
    "cluster": None,
}


@dataclass(frozen=True, slots=True)
class Example[Detail]:
    heard: Heard
    speaker: str | None
    detail: Detail  # what the prediction is held against
    used_model: bool


class ScoringMetric[Detail](RowMetric[Example[Detail]], ABC):
    group: ClassVar[Group]
    model_option: ClassVar[str]  # which of Scorer's models it uses

    _loaded: tuple[tuple[Any, ...], Scorer] | None = None

    def _signature_without_model(self, options: Options) -> Signature:
        """For rows that came already measured, such as transcripts."""
        protocol = get_protocol(options["protocol"])
        return Signature(protocol.name, get_language(options["lang"]).code, missing=protocol.missing)

    def release(self) -> None:
        if self._loaded:
            self._loaded[1].release()

    def _scorer(self, options: Options) -> Scorer:
        wanted = (*self._settings(options).values(), options["device"])
        if self._loaded is None or self._loaded[0] != wanted:
            self._loaded = None  # free the last model before the next loads
            settings: Options = {"asr": None, "encoder": None, "mos": None, **self._settings(options)}
            scorer = Scorer(**settings, device=options["device"])
            self._loaded = (wanted, scorer)
        return self._loaded[1]

    def _hear(self, predictions: Sequence[Task | Heard], options: Options) -> list[Heard]:
        """Put the tasks among `predictions` to the model, which loads only if there are any."""
        tasks = [prediction for prediction in predictions if isinstance(prediction, Task)]
        answers = iter(list(self._scorer(options).listener.hear(tasks)) if tasks else [])
        return [next(answers) if isinstance(prediction, Task) else prediction for prediction in predictions]

    def _settings(self, options: Options) -> dict[str, Any]:
        return {
            "lang": get_language(options["lang"]).code,
            "protocol": get_protocol(options["protocol"]),
            self.model_option: options[self.model_option],
            "fast": options.get("fast", False),
            "small": options["small"],
        }

    def _check_change(self, options: Options) -> None:
        before, after = self._settings(self._options), self._settings(options)
        changed = next((name for name in before if before[name] != after[name]), None)
        if changed and any(row.used_model for row in self._rows):
            raise InputError(
                f"{changed}={options[changed]!r} contradicts {changed}={self._options[changed]!r}, with which the "
                "audio was measured as it was added. Give the option to load() instead."
            )

    def _report(
        self, rows: Sequence[Example[Detail]], columns: Columns, options: Options, **context: Any
    ) -> dict[str, Any]:
        """`columns` holds `utt` and `speaker_id`, and this module's measures."""
        used_model = any(row.used_model for row in rows)
        signature = self._scorer(options).signature if used_model else self._signature_without_model(options)
        table = pd.DataFrame(columns | clip_columns([row.heard for row in rows]))
        context |= {
            "cluster": checked_cluster(options["cluster"]),
            "percentile": get_protocol(options["protocol"]).percentile,
        }
        return summarise(table, Context(options["name"], signature, groups=[self.group], **context))


def ids_by_content(keys: Sequence[Any]) -> list[str]:
    """Ids for rows that have none, such that the order in which they were added changes nothing."""
    ids = [""] * len(keys)
    for rank, index in enumerate(sorted(range(len(keys)), key=keys.__getitem__)):
        ids[index] = f"#{rank:09}"
    return ids
