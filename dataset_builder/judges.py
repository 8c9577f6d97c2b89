"""The models of one build. All load before any audio is read, so that a missing one costs no work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msbench import InputError, Scorer, protocols
from msbench.languages import Language
from msbench.models import Choice, Kind, as_list, labels
from msbench.scoring.scorer import choose_model
from msbench_builder.clustering import CUTS

Models = str | Sequence[str] | None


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
        return None if Path(checkpoint).expanduser().exists() else f"{self.choice.name}:{checkpoint}"


@dataclass(frozen=True)
class Judges:
    recognisers: Sequence[Judge]
    encoders: Sequence[Judge]
    predictors: Sequence[Judge]
    dnsmos: Any
    device: str


class Panel:
    """The models that were asked for. Their names are checked at once, and each loads when first needed."""

    def __init__(
        self,
        language: Language,
        asr: Models,
        encoder: Models,
        mos: Models,
        speaker_encoder: str | None,
        speaker_cut: float | None,
        device: str | None,
        on_disk: bool,
    ) -> None:
        self._language, self._device, self._on_disk = language, device, on_disk
        given: dict[Kind, Models] = {"asr": asr, "encoder": encoder, "mos": mos}
        self._choices = {kind: self._parse(kind, specs) for kind, specs in given.items()}
        self._speaker_encoder = next(iter(self._parse("encoder", speaker_encoder)), None)
        self._speaker_cut = speaker_cut
        self._scorer = cache(self._load)

    def judges(self) -> Judges:
        (rater,) = self._scorer(Choice("mos", "dnsmos", None)).listener.models
        predictors, encoders, recognisers = (self._judges(kind) for kind in ("mos", "encoder", "asr"))
        return Judges(recognisers, encoders, predictors, rater, rater.device)

    def screening(self) -> Judge:
        """For the centroid check. It should not be an anchor's encoder, whose anchor it would flatter."""
        choice = self._speaker_encoder or Choice("encoder", "ge2e", None)
        return Judge(choice.name, choice, self._scorer(choice))

    def grouping(self) -> tuple[Judge, float]:
        """For a corpus without speakers: one of the anchors' encoders if its cut is known, or else ECAPA."""
        known = (choice for choice in self._choices["encoder"] if choice.name in CUTS)
        choice = self._speaker_encoder or next(known, Choice("encoder", "ecapa", None))
        cut = CUTS.get(choice.name) if self._speaker_cut is None else self._speaker_cut
        if cut is None or not 0 < cut < 2:
            raise InputError(
                f"Grouping speakers with {choice.name} needs --speaker-cut, a cosine distance such as 0.5."
            )
        return Judge(choice.name, choice, self._scorer(choice)), cut

    def _parse(self, kind: Kind, specs: Models) -> list[Choice]:
        choices = (choose_model(kind, spec, self._language, protocols.DEFAULT) for spec in as_list(specs))
        return list(dict.fromkeys(filter(None, choices)))

    def _judges(self, kind: Kind) -> list[Judge]:
        choices = self._choices[kind]
        return [Judge(label, c, self._scorer(c)) for label, c in zip(labels(choices), choices, strict=True)]

    def _load(self, choice: Choice) -> Scorer:
        spec = f"{choice.name}:{choice.checkpoint or ''}"
        models: dict[str, Any] = dict.fromkeys(["asr", "encoder", "mos"]) | {choice.kind: spec}
        return Scorer(self._language.code, device=self._device, cache=self._on_disk, **models)
