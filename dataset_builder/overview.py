"""What one language of a pack holds, read back from its files, and whether it is fit to measure with."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from msbench.formats.pack import read_rows
from msbench.formats.pack_layout import build_record, item_tables, measurement_settings, read_settings
from msbench.languages import get_language
from msbench.scoring.summary import FEW_SPEAKERS
from msbench_builder.rules import DOUBTFUL_ANCHOR

type Facts = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Overview:
    config: str
    rows: pd.DataFrame  # without the audio
    build: Facts  # how it was built
    recognisers: list[Facts]  # the pack's own first
    encoders: list[Facts]
    predictors: list[Facts]

    @classmethod
    def of(cls, pack: Path, config: str) -> Overview:
        measured = measurement_settings(pack, config).values()
        recognisers, encoders, predictors = (
            [facts for facts in measured if facts.get("column") == column] for column in ("hyp_raw", "sim", "mos")
        )
        recognisers.sort(key=lambda facts: not facts["own"])
        rows = read_rows(item_tables(pack)[config]["main"])
        return cls(config, rows, read_settings(build_record(pack, config)), recognisers, encoders, predictors)

    @property
    def n_speakers(self) -> int:
        return self.rows["speaker_id"].nunique()

    @property
    def faults(self) -> list[str]:
        """Why it is not fit to measure with."""
        faults = [*self._error_rate_faults(), *self._similarity_faults()]
        if self.n_speakers < FEW_SPEAKERS:
            faults.insert(0, f"Too few speakers: {self.n_speakers}, where intervals need {FEW_SPEAKERS} to be of use.")
        return faults

    @property
    def remarks(self) -> list[str]:
        """What else its user should know."""
        remarks = list(self.build["limits"].values())
        if count := self.build["unreadable_clips"]:
            remarks.append(f"Missing or broken clips were skipped: {count:,}.")
        if grouping := self.build["grouping"]:
            remarks.append(
                f"The corpus names no speakers. They are model-labelled, by clustering {grouping['model']} embeddings."
            )
        if not self.build["espeak"]:
            remarks.append("espeak-ng cannot read this language, so letters stand for phonemes.")
        chose = {step["model"] for step in (grouping, self.build["centroid_check"]) if step}
        for facts in self.encoders:
            if facts["model"] in chose:
                remarks.append(f"{facts['encoder']} helped to choose the clips, which flatters its own SIM anchor.")
        return remarks

    def _error_rate_faults(self) -> Iterator[str]:
        headline = "wer" if get_language(self.config).spaced else "cer"
        if not self.recognisers:
            yield "No recogniser was run, so nothing shows that one can read these recordings."
        elif len(self.recognisers) == 1 and (rate := self.recognisers[0][headline]["value"]) > DOUBTFUL_ANCHOR:
            yield (
                f"The anchor {headline.upper()} is {rate:.1%}, over {DOUBTFUL_ANCHOR:.0%}, and no second recogniser "
                "shows whether the recogniser or the recordings are at fault."
            )

    def _similarity_faults(self) -> Iterator[str]:
        if not self.encoders:
            yield "No SIM anchor was measured: that takes an encoder, and speakers with a second clip."
        for facts in self.encoders:
            anchor, p95 = facts["sim"]["value"], facts["floor_p95"]
            if p95 is not None and p95 >= anchor:
                yield f"Under {facts['encoder']} the floor's p95 ({p95:.3f}) reaches the anchor ({anchor:.3f})."


def overviews(pack: Path) -> list[Overview]:
    return [Overview.of(pack, config) for config in item_tables(pack) if build_record(pack, config).is_file()]
