"""An item is one task: say this text in the voice of this prompt. A benchmark is a list of them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msbench.audio.clips import Clip
from msbench.errors import InputError
from msbench.languages import get_language
from msbench.protocols import Protocol, get_protocol

MAX_TEXT_CHARS = 50_000

_PASSAGE_CHARS = 300  # about 20 s of speech, which is two windows of a voice
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Item:
    utt: str
    text: str
    lang: str
    speaker_id: str | None = None  # of the prompt
    prompt_text: str | None = None
    prompt_audio: Clip | None = None
    prompt_audio_orig: Clip | None = None  # the prompt at its full rate, where the benchmark stores it apart
    gt_audio: Clip | None = None  # a person reading `text`
    gt_speaker_id: str | None = None
    gt_same_speaker: bool = False  # that person is known to be the prompt's speaker
    sim_ref_audio: Clip | None = None  # the prompt's speaker, reading something else
    extra: Mapping[str, str | None] = field(default_factory=dict, hash=False)  # the list's other columns
    readings: tuple[str, ...] = ()  # the right ways to say `text`; where there are any, they alone count
    prompt_lang: str | None = None  # where the benchmark names it

    @property
    def is_cross_lingual(self) -> bool:
        return (self.prompt_lang or self.lang).split("-")[0] != self.lang.split("-")[0]

    def reference(self, column: str) -> str:
        """What a transcript is held against: that one of the list's columns, or else the text."""
        return self.extra.get(column) or self.text

    @property
    def clips(self) -> dict[str, Clip]:
        """The benchmark's own recordings, by field."""
        clips = {"prompt_audio": self.prompt_audio, "gt_audio": self.gt_audio, "sim_ref_audio": self.sim_ref_audio}
        return {name: clip for name, clip in clips.items() if clip}

    @property
    def voice(self) -> str:
        """The cluster that intervals resample: the speaker, or else the prompt, or else the item."""
        return self.speaker_id or (f"prompt-{self.prompt_audio.digest[:12]}" if self.prompt_audio else self.utt)

    @property
    def own_recording(self) -> Clip | None:
        """The real recording, if the prompt's speaker made it."""
        return self.gt_audio if self.gt_same_speaker else None

    @property
    def second_clip(self) -> Clip | None:
        """Another clip of the prompt's speaker. The prompt itself would only make the anchor 1."""
        if self.prompt_audio is None:
            return None
        others = (self.sim_ref_audio, self.own_recording)
        return next((clip for clip in others if clip and clip.digest != self.prompt_audio.digest), None)


@dataclass(frozen=True)
class Stored:
    """What one model made of a pack's recordings when the pack was built."""

    model: str  # its id, with the revision where that is known
    values: Mapping[str, Any]  # by item
    clips: str | None = None  # `Benchmark.clips_digest` then, where that is known


@dataclass(frozen=True)
class Benchmark:
    source: str  # where it came from, for messages
    lang: str
    items: Sequence[Item]
    notes: Sequence[str] = ()
    split: str | None = None  # a list has none
    track: str | None = None  # None where there is only one
    recogniser: str | None = None  # the pack's own
    stored: Sequence[Stored] = ()
    pack: tuple[Path, str] | None = None  # its folder and config
    default_protocol: str = "default"
    published_under: str | None = None  # the protocol of its makers' numbers, where it is another tool's

    @cached_property
    def fingerprint(self) -> str:
        """Names the items and their audio, whatever their order, format and place."""
        described = sorted(
            json.dumps([i.utt, i.text, i.speaker_id, i.gt_same_speaker, {n: c.digest for n, c in i.clips.items()}])
            + "|".join(i.readings)
            for i in self.items
        )
        return short_digest(described)

    @cached_property
    def has_passages(self) -> bool:
        """Whether the texts are long enough to measure skipping, repeating and drift."""
        return all(len(item.text) >= _PASSAGE_CHARS for item in self.items)

    def protocol(self, chosen: str | Protocol | None = None) -> Protocol:
        """As these texts need it: passages get short windows, and digits that have readings must be heard spelt."""
        protocol = get_protocol(chosen or self.default_protocol).for_language(get_language(self.lang))
        if self.has_passages and not protocol.decoding.window_seconds:
            protocol = replace(protocol, decoding=replace(protocol.decoding, window_seconds=protocol.passage_window))
        if self.split == "hard" or any(item.readings and any(map(str.isdigit, item.text)) for item in self.items):
            return replace(protocol, decoding=replace(protocol.decoding, spelt=True))
        return protocol

    def signature_fields(self, utts: Collection[str]) -> dict[str, Any]:
        """What a signature says of the benchmark, when these of its items are scored."""
        items = "all" if len(utts) == len(self.items) else f"{len(utts)}@{short_digest(sorted(utts))}"
        fields = {"benchmark": self.fingerprint, "split": self.split, "track": self.track, "items": items}
        prompt_langs = {item.prompt_lang for item in self.items}
        return fields | {"prompt_lang": prompt_langs.pop() if len(prompt_langs) == 1 else None}

    def clips_digest(self, basis: Literal["gt", "anchor"]) -> str:
        """Names the real recordings, or the pairs of clips behind the SIM anchor."""

        def clips(item: Item) -> list[Clip | None]:
            return [item.gt_audio] if basis == "gt" else [item.prompt_audio, item.second_clip]

        return short_digest(sorted(json.dumps([i.utt, *(c and c.digest for c in clips(i))]) for i in self.items))

    def stored_by(self, model: str, basis: Literal["gt", "anchor"]) -> Mapping[str, Any]:
        """The values that count: those which the same model made of the same audio."""
        for stored in self.stored:
            if stored.model in (model, model.rpartition("@")[0]) and stored.clips in (None, self.clips_digest(basis)):
                return stored.values
        return {}

    def subset(self, limit: int | None) -> list[Item]:
        """A fixed choice of `limit` items, in list order, in which the speakers take turns and all lengths occur."""
        if limit is None:
            return list(self.items)
        if limit < 1:
            raise InputError(f"limit must be 1 or more; got {limit}.")
        seen: dict[object, int] = defaultdict(int)
        turns = {}
        by_length = sorted(self.items, key=lambda item: (len(item.text), short_digest([item.utt])))
        # Steps of the golden ratio leave no stretch of lengths out, wherever they stop.
        for _, item in sorted(enumerate(by_length, 1), key=lambda ranked: ranked[0] * _GOLDEN % 1):
            speaker = item.speaker_id or item.prompt_audio
            turns[item.utt] = seen[speaker]
            seen[speaker] += 1
        chosen = set(sorted(turns, key=turns.__getitem__)[:limit])
        return [item for item in self.items if item.utt in chosen]


def short_digest(texts: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:10]


def checked_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{what} must be a string; got {type(text).__name__}.")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(f"{what} has {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}. Split it.")
    return text
