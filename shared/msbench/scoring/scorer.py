"""`Scorer` holds the models and turns clips into rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from msbench import normalize
from msbench.audio import Clip
from msbench.audio.clips import as_clip, unpadded
from msbench.errors import InputError
from msbench.hearing.heard import Heard, Task
from msbench.hearing.listener import Listener
from msbench.hearing.references import References
from msbench.items import Item, checked_text
from msbench.languages import Language, get_language
from msbench.models import Choice, Kind, ModelSpec, own_recogniser
from msbench.protocols import Protocol, Signature, get_protocol
from msbench.scoring import columns
from msbench.scoring.diagnosis import diagnose
from msbench.scoring.readings import counted_texts

DEFAULT = "default"
KINDS: tuple[Kind, ...] = get_args(Kind.__value__)
SMALL: dict[Kind, str] = {"asr": "whisper:openai/whisper-base", "encoder": "ge2e", "mos": "dnsmos"}

_RECENT_PROMPTS = 4096


class Scorer:
    """A model is `name`, `name:checkpoint` or an object. `None` skips its measure and `"default"` is the protocol's.

    With `small`, the defaults are models that suit a CPU. `fast` takes Whisper's approximate path. With `cache`, what
    is measured of prompts and other references is also kept on disk. `hosted` may give Scribe its `workers` and
    `timeout`. With `lazy`, a model that was used before loads only once a clip needs it.
    """

    def __init__(
        self,
        lang: str,
        *,
        protocol: str | Protocol = "default",
        asr: ModelSpec = DEFAULT,
        encoder: ModelSpec = DEFAULT,
        mos: ModelSpec = DEFAULT,
        small: bool = False,
        fast: bool = False,
        device: str | None = None,
        cache: bool = False,
        hosted: Mapping[str, Any] | None = None,
        lazy: bool = False,
    ) -> None:
        self.language = get_language(lang)
        self.protocol = get_protocol(protocol).for_language(self.language)
        if small:
            self.protocol = with_small_models(self.protocol, self.language)
        given: dict[Kind, ModelSpec] = {"asr": asr, "encoder": encoder, "mos": mos}
        choices = [choose_model(kind, spec, self.language, self.protocol) for kind, spec in given.items()]
        if not any(choices):
            raise InputError("Nothing to measure: choose a model for --asr or --mos, or for --encoder with prompts.")
        if fast and choices[0] and choices[0].name == "whisper":  # no other model has a fast path
            self.protocol = replace(self.protocol, decoding=replace(self.protocol.decoding, fast=True))
        self.listener = Listener(
            self.language, self.protocol, [choice for choice in choices if choice], device, hosted or {}, lazy
        )
        self.references = References(self.listener, cache)
        self._recent_prompts = References(self.listener, cache)

    @classmethod
    def of(cls, choices: Iterable[Choice], lang: str, **options: Any) -> Scorer:
        """With these models, at most one of a kind, and no others."""
        models: dict[str, Any] = dict.fromkeys(KINDS) | {choice.kind: choice for choice in choices}
        return cls(lang, **models, **options)

    @property
    def signature(self) -> Signature:
        asr, encoder, mos = self.listener.asr, self.listener.encoder, self.listener.mos
        return Signature(
            protocol=self.protocol.name,
            lang=self.language.code,
            asr=asr.id if asr else None,
            decoding=(asr and str(self.protocol.decoding)) or None,
            encoder=encoder.id if encoder else None,
            mos=mos.id if mos else None,
            precision=min(model.precision for model in self.listener.models),
            audio=self.protocol.audio_steps,
            text=normalize.version(self.protocol.text_rules, self.language.code) if asr else None,
            missing=self.protocol.missing,
        )

    def measure(
        self,
        wavs: Sequence[Any],
        texts: Sequence[str],
        prompts: Sequence[Any] | None = None,
        *,
        sampling_rate: int | None = None,
        lengths: Sequence[int] | None = None,
        prompt_lengths: Sequence[int] | None = None,
        prompt_texts: Sequence[str | None] | None = None,
    ) -> pd.DataFrame:
        """A row for each clip, in order. `sampling_rate` is that of the bare arrays among `wavs` and `prompts`.

        Either may be a padded batch, with its lengths in samples. `prompt_texts` let `flags` show a prompt's leak.
        """
        check_lengths(wavs=wavs, texts=texts, prompts=prompts, lengths=lengths, prompt_lengths=prompt_lengths)
        check_lengths(wavs=wavs, prompt_texts=prompt_texts)
        given = unpadded(or_nones(prompts, len(wavs)), prompt_lengths)
        voices = [None if prompt is None else as_clip(prompt, sampling_rate) for prompt in given]
        items = [
            Item(str(index), checked_text(text, f"Text {index}"), self.language.code, None, said, voice)
            for index, (text, said, voice) in enumerate(
                zip(texts, or_nones(prompt_texts, len(wavs)), voices, strict=True)
            )
        ]
        self._recent_prompts.forget(keep=_RECENT_PROMPTS)
        self._recent_prompts.measure(reference_tasks(items))
        outputs = [as_clip(wav, sampling_rate) for wav in unpadded(wavs, lengths)]
        heard = list(self.listener.hear(output_tasks(outputs, items)))
        return diagnose(self.rows(items, heard, self._recent_prompts))

    def release(self) -> None:
        """Give the models' memory back. They load again when they are next needed."""
        for model in self.listener.models:
            model.release()

    def rows(self, items: Sequence[Item], heard: Sequence[Heard], references: References | None = None) -> pd.DataFrame:
        """The items' references must have been measured."""
        texts = [item.text for item in items]
        table = {"utt": [item.utt for item in items], "speaker_id": [item.voice for item in items], "text": texts}
        table |= columns.clip_columns(heard)
        if self.listener.asr:
            counted = counted_texts(items, [clip.transcript for clip in heard], self.protocol)
            table |= {"reading": counted} if any(item.readings for item in items) else {}
            table |= columns.word_columns(counted, heard, self.language, self.protocol)
        measures = {}
        if self.listener.encoder:
            embeddings = (references or self.references).embeddings
            measures["sim"] = columns.sim_column(heard, embeddings(i.prompt_audio for i in items), self.protocol)
            measures["sim_gt"] = columns.sim_column(heard, embeddings(i.own_recording for i in items), self.protocol)
        if self.listener.mos:
            measures["mos"] = columns.mos_column(heard, self.protocol)
        if any(item.prompt_audio for item in items):
            prompts = [(references or self.references).facts(item.prompt_audio) for item in items]
            measures |= columns.prompt_columns([item.prompt_text for item in items], prompts)
        return pd.DataFrame(table | measures)


def output_tasks(outputs: Iterable[Clip], items: Iterable[Item], windows: bool = False) -> Iterator[Task]:
    for clip, item in zip(outputs, items, strict=True):
        draft, embed = (*item.readings, item.text)[0], bool(item.prompt_audio or item.own_recording)
        yield Task(clip, draft, embed=embed, rate=True, windows=windows and embed, signs=True)


def reference_tasks(items: Iterable[Item]) -> Iterator[Task]:
    """For the recordings that outputs are compared with."""
    return (Task(clip, embed=True) for item in items for clip in (item.prompt_audio, item.own_recording) if clip)


def choose_model(kind: Kind, spec: ModelSpec | Choice, language: Language, protocol: Protocol) -> Choice | None:
    if isinstance(spec, Choice):
        return spec
    if spec == DEFAULT:
        spec = (protocol.asr or own_recogniser(language)) if kind == "asr" else getattr(protocol, kind)
    return Choice.parse(kind, spec)


def with_small_models(protocol: Protocol, language: Language) -> Protocol:
    asr = small_recogniser(language)
    return replace(protocol, asr=asr, encoder=SMALL["encoder"], mos=protocol.mos and SMALL["mos"])


def small_recogniser(language: Language) -> str:
    """A language for which the largest Whisper is not good enough keeps its own."""
    own = own_recogniser(language)
    return SMALL["asr"] if own == "whisper" else own


def check_lengths(**given: Any) -> None:
    """Each of `given` is None or a column, and the columns are equally long."""
    lengths = {}
    for name, values in given.items():
        if isinstance(values, str | bytes | dict) or not (values is None or hasattr(values, "__len__")):
            raise InputError(f"`{name}` must be a list with an entry for each item; got one {type(values).__name__}.")
        if values is not None:
            lengths[name] = len(values)
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns differ in length: {', '.join(f'{n} {name}' for name, n in lengths.items())}.")


def or_nones(values: Sequence[Any] | None, count: int) -> Sequence[Any]:
    return [None] * count if values is None else values
