"""The scorers of one run. The first has a model of each kind; a further recogniser or encoder has one to itself."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msbench.hearing.heard import Heard, Task
from msbench.languages import Language, get_language
from msbench.models import Choice, Kind, ModelSpec, as_list, labels
from msbench.protocols import Protocol
from msbench.scoring.opinions import with_opinions
from msbench.scoring.run import Run
from msbench.scoring.scorer import Scorer, choose_model
from msbench.scoring.summary import Cluster

Specs = ModelSpec | Sequence[ModelSpec]


def labelled_choices(kind: Kind, specs: Specs, language: Language, protocol: Protocol) -> dict[str, Choice]:
    """The models that were asked for, by their names in columns and files."""
    choices = [choice for spec in as_list(specs) if (choice := choose_model(kind, spec, language, protocol))]
    return dict(zip(labels(choices), choices, strict=True))


class Panel:
    def __init__(self, lang: str, protocol: Protocol, specs: Mapping[Kind, Specs], **options: Any) -> None:
        """The options are a `Scorer`'s."""
        chosen = {kind: labelled_choices(kind, own, get_language(lang), protocol) for kind, own in specs.items()}
        self.first = Scorer.of(
            [choice for own in chosen.values() for choice in list(own.values())[:1]], lang, protocol=protocol, **options
        )
        self._labels = {kind: list(own) for kind, own in chosen.items() if len(own) > 1}
        self._further = {
            (kind, label): Scorer.of([chosen[kind][label]], lang, protocol=protocol, **options)
            for kind, own in self._labels.items()
            for label in own[1:]
        }
        self.scorers = [self.first, *self._further.values()]

    def hear(self, tasks: Iterable[Task], cache: bool) -> Iterator[tuple[Heard, ...]]:
        """For each task, an answer from each scorer."""
        return self.first.listener.hear_with([scorer.listener for scorer in self._further.values()], tasks, cache)

    def merge(self, runs: Sequence[Run], cluster: Cluster | None) -> Run:
        """Of a run from each scorer: the first, with the others' scores beside its own."""
        run, *others = runs
        if not others:
            return run
        further = dict(zip(self._further, others, strict=True))
        opinions = {
            kind: {label: further.get((kind, label), run) for label in own} for kind, own in self._labels.items()
        }
        return with_opinions(run, opinions, cluster, self.first.protocol.percentile)
