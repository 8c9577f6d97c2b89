"""The models of one build. All load before any audio is read, so that a missing one costs no work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from msbench import InputError, Scorer, protocols
from msbench.files import user_path
from msbench.languages import Language
from msbench.models import Choice, Kind
from msbench.scoring.panel import Specs, labelled_choices
from msbench.scoring.scorer import KINDS, choose_model, with_small_models
from msbench_builder.clustering import CUTS


@dataclass(frozen=True)
class Judge:
    label: str  # in the names of columns and files
    choice: Choice
    scorer: Scorer

    @property
    def id(self) -> str:
        return self.scorer.listener.models[0].id

    @property
    def spec(self) -> str | None:
        """How to ask for it on another machine, which a local checkpoint cannot be."""
        checkpoint = self.choice.checkpoint
        if checkpoint is None:
            return self.choice.name
        return None if user_path(checkpoint).exists() else f"{self.choice.name}:{checkpoint}"


@dataclass(frozen=True)
class Judges:
    recognisers: Sequence[Judge]
    encoders: Sequence[Judge]
    predictors: Sequence[Judge]
    dnsmos: Any


class Jury:
    """The models that were asked for. Their names are checked at once, and each loads when first needed."""

    def __init__(
        self,
        language: Language,
        specs: Mapping[Kind, Specs],
        speaker_encoder: str | None = None,
        speaker_cut: float | None = None,
        small: bool = False,
        **options: Any,
    ) -> None:
        """The options are a `Scorer`'s."""
        protocol = with_small_models(protocols.DEFAULT, language) if small else protocols.DEFAULT
        self._choices = {kind: labelled_choices(kind, specs.get(kind), language, protocol) for kind in KINDS}
        self._speaker_encoder = choose_model("encoder", speaker_encoder, language, protocol)
        self._speaker_cut = speaker_cut
        self._scorer = cache(lambda choice: Scorer.of([choice], language.code, **options))

    def judges(self) -> Judges:
        rater = self._rater()
        predictors, encoders, recognisers = (self._judges(kind) for kind in ("mos", "encoder", "asr"))
        return Judges(recognisers, encoders, predictors, rater)

    def screening(self) -> Judge:
        """For the centroid check. It should not be an anchor's encoder, whose anchor it would flatter."""
        choice = self._speaker_encoder or Choice("encoder", "ge2e", None)
        return Judge(choice.name, choice, self._scorer(choice))

    def grouping(self) -> tuple[Judge, float]:
        """For a corpus without speakers: one of the anchors' encoders if its cut is known, or else ECAPA."""
        known = (choice for choice in self._choices["encoder"].values() if choice.name in CUTS)
        choice = self._speaker_encoder or next(known, Choice("encoder", "ecapa", None))
        cut = CUTS.get(choice.name) if self._speaker_cut is None else self._speaker_cut
        if cut is None or not 0 < cut < 2:
            raise InputError(
                f"Grouping speakers with {choice.name} needs --speaker-cut, a cosine distance such as 0.5."
            )
        return Judge(choice.name, choice, self._scorer(choice)), cut

    def _rater(self) -> Any:
        """For the QC columns."""
        return self._scorer(Choice("mos", "dnsmos", None)).listener.mos

    def _judges(self, kind: Kind) -> list[Judge]:
        return [Judge(label, choice, self._scorer(choice)) for label, choice in self._choices[kind].items()]
