"""Why does my number differ from theirs? A ladder from a run's protocol to another, one change at a time."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msbench import normalize
from msbench.audio import Clip
from msbench.errors import InputError
from msbench.files import user_path
from msbench.formats import StrPath
from msbench.formats.outputs import check_outputs_folder, find_outputs
from msbench.formats.signed import benchmark_of
from msbench.hearing.heard import Heard
from msbench.items import Benchmark
from msbench.languages import Language, get_language
from msbench.models import ModelSpec
from msbench.progress import track
from msbench.protocols import Conversion, Decoding, Protocol, Signature, get_protocol
from msbench.scoring import columns
from msbench.scoring.run import Run
from msbench.scoring.scorer import KINDS, Scorer, output_tasks, reference_tasks
from msbench.scoring.summary import STATISTICS

MEASURES = ("error_rate", "sim", "mos")

# Each step, and the fields of a protocol that it changes.
_FROM_THE_ROWS = {
    "aggregation": ("headline", "reported_sim"),
    "text rules": ("text_rules",),
    "reference text": ("reference",),
    "failure rule": ("missing",),
}
_FROM_THE_AUDIO = {
    "audio preparation": ("trim", "peak"),
    "resampling": ("conversion",),
    "decoding options": ("decoding",),
}
_ONLY_IF_CHANGED = ("reference text", "resampling")


def attribute(
    run: Run | StrPath,
    to: str | Protocol,
    *,
    outputs: StrPath | None = None,
    benchmark: StrPath | None = None,
    prompt_benchmark: StrPath | None = None,
    audio_root: StrPath | None = None,
    device: str | None = None,
    progress: bool = True,
    **models: ModelSpec,
) -> pd.DataFrame:
    """A row for each step: `step`, `change`, each of `MEASURES` after it, and with `_moved`, by how much it moved.

    Steps that need audio are NaN without `outputs`. They use the run's models, unless `asr`, `encoder` or `mos` name
    others, which is then a step of its own.
    """
    run = run if isinstance(run, Run) else Run.load(run)
    signature = Signature.parse(run.summary["signature"])
    language = get_language(run.summary["lang"])
    target = get_protocol(to).for_language(language)
    spelt = Decoding.parse(signature.decoding).spelt  # the benchmark asks for this, under any protocol
    decoding = replace(target.decoding, spelt=spelt or target.decoding.spelt)
    target = replace(target, headline=target.headline_for(language), decoding=decoding)
    if models.keys() - set(KINDS) or (models and outputs is None):
        raise InputError("Other models, named as --asr, --encoder or --mos, need the clips too: pass --outputs.")
    protocol = _protocol_of(signature, language, run.summary["headline"], target)
    rows: pd.DataFrame | None = run.rows
    ladder = [_rung("the run", signature.protocol, rows, protocol)]
    for step, names in _FROM_THE_ROWS.items():
        protocol, change = _step(protocol, target, names)
        version = normalize.version(target.text_rules, language.code)
        if step == "text rules" and signature.text not in (None, version):
            change = change or f"version {signature.text} → {version}"
        if step != "aggregation":
            rows = _rescored(run.rows, language, protocol)
        ladder.append(_rung(step, change, rows, protocol))
    audio = None
    if outputs:
        check_outputs_folder(folder := user_path(outputs))
        loaded = benchmark_of(signature, benchmark, prompt_benchmark, audio_root)
        audio = _Audio(run, signature, folder, loaded, device, progress)
    if audio and models:
        protocol = replace(protocol, asr=target.asr, encoder=target.encoder, mos=target.mos)
        rows, used = audio.score(protocol, models)
        changed = [
            f"{getattr(signature, k)} → {getattr(used, k)}" for k in KINDS if getattr(used, k) != getattr(signature, k)
        ]
        ladder.append(_rung("models", ", ".join(changed), rows, protocol))
    for step, names in _FROM_THE_AUDIO.items():
        protocol, change = _step(protocol, target, names)
        if change:
            rows = audio.score(protocol, models)[0] if audio else None
        ladder.append(_rung(step, change, rows, protocol))
    table = pd.DataFrame([rung for rung in ladder if rung["change"] or rung["step"] not in _ONLY_IF_CHANGED])
    return table.join(table[list(MEASURES)].diff().add_suffix("_moved"))


def _protocol_of(signature: Signature, language: Language, headline: str, target: Protocol) -> Protocol:
    """The signature says what was done, even under a protocol of the user's own."""
    audio = (signature.audio or "").split("+")
    return replace(
        signature.named_protocol.for_language(language),
        trim="trim" in audio,
        peak="peak" in audio,
        conversion=Conversion.parse(signature.audio or ""),
        missing="skipped" if signature.missing == "skipped" else "wrong",
        headline=headline if signature.asr else target.headline,
        text_rules=normalize.rules_of(signature.text) if signature.text else target.text_rules,
        decoding=Decoding.parse(signature.decoding),
    )


def _step(protocol: Protocol, target: Protocol, names: tuple[str, ...]) -> tuple[Protocol, str]:
    new = {name: getattr(target, name) for name in names if getattr(target, name) != getattr(protocol, name)}
    after = replace(protocol, **new)
    if "trim" in names and new:
        return after, " → ".join(replace(own, conversion=Conversion()).audio_steps for own in (protocol, after))
    return after, ", ".join(f"{_shown(getattr(protocol, name))} → {_shown(value)}" for name, value in new.items())


def _shown(value: object) -> str:
    """With spaces, so that a narrow table can wrap it."""
    return re.sub("[+,]", ", ", str(value).lstrip("+")) or "usual"


def _rung(step: str, change: str, rows: pd.DataFrame | None, protocol: Protocol) -> dict[str, Any]:
    keys = {"wer": str(protocol.headline), protocol.reported_sim: protocol.reported_sim, "mos": "mos"}
    values = (
        STATISTICS[key](rows) if rows is not None and column in rows else math.nan for column, key in keys.items()
    )
    return {"step": step, "change": change, **dict(zip(MEASURES, values, strict=True))}


def _rescored(rows: pd.DataFrame, language: Language, protocol: Protocol) -> pd.DataFrame:
    """The same transcripts and scores under other text and failure rules."""
    missing = rows["flags"].map(lambda flags: "missing" in flags)
    changed: dict[str, Any] = {}
    if "hyp_raw" in rows:
        said = zip(missing, rows["hyp_raw"].fillna(""), strict=True)
        heard = [Heard(failure="missing") if gone else Heard(transcript=text) for gone, text in said]
        changed = columns.word_columns(_references(rows, protocol), heard, language, protocol)
    for name, wrong in (("sim", 0), ("sim_gt", 0), ("mos", 1)):
        if name in rows and protocol.missing == "skipped":
            changed[name] = rows[name].mask(missing)
        elif name in rows and rows[name].notna().any():
            changed[name] = rows[name].mask(missing & _is_compared(rows, name), wrong)
    return rows.assign(**changed)


def _references(rows: pd.DataFrame, protocol: Protocol) -> list[str]:
    column = next(name for name in ("reading", protocol.reference, "text") if name in rows)
    return rows[column].fillna(rows["text"]).tolist()


def _is_compared(rows: pd.DataFrame, name: str) -> pd.Series[bool]:
    """Whether each row has the prompt, or the speaker's own recording, that an output would be held against."""
    if name == "sim_gt":
        return rows["sim_gt"].notna() | (rows["gt_speaker_id"] == rows["speaker_id"])
    return rows["speaker_id"] != rows["utt"] if name == "sim" else rows["utt"].notna()


@dataclass
class _Audio:
    run: Run
    signature: Signature
    outputs: Path
    benchmark: Benchmark
    device: str | None
    progress: bool

    def __post_init__(self) -> None:
        by_utt = {item.utt: item for item in self.benchmark.items}
        self._items = [by_utt[utt] for utt in self.run.rows["utt"]]
        self._files = find_outputs(self.outputs, list(by_utt)).by_utt

    def score(self, protocol: Protocol, models: dict[str, Any]) -> tuple[pd.DataFrame, Signature]:
        own: dict[str, Any] = {kind: _spec(getattr(self.signature, kind)) for kind in KINDS}
        scorer = Scorer(str(self.signature.lang), protocol=protocol, device=self.device, cache=True, **own | models)
        for kind in own.keys() - models.keys():
            if (now := getattr(scorer.signature, kind)) != getattr(self.signature, kind):
                raise InputError(f"The run used {getattr(self.signature, kind)}, which is now {now}. Pass --{kind}.")
        scorer.references.measure(reference_tasks(self._items), self.progress)
        clips = (Clip(self._files.get(item.utt)) for item in self._items)
        heard = scorer.listener.hear(output_tasks(clips, self._items), cache=True)
        rows = scorer.rows(self._items, list(track(heard, len(self._items), "Scoring again", self.progress)))
        if not np.allclose(rows["duration"], self.run.rows["duration"], atol=0.001, equal_nan=True):
            raise InputError(f"The clips in {self.outputs} are not those of the run: their lengths differ.")
        return rows, scorer.signature


def _spec(model_id: str | None) -> str | None:
    """`whisper:openai/whisper-base@e37978b90c` was asked for as `whisper:openai/whisper-base`."""
    return model_id and model_id.partition("@")[0]
