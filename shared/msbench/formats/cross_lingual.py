"""Cloning across languages: a prompt in one, a text in another."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from msbench.errors import InputError, some_of
from msbench.items import Benchmark, Item
from msbench.languages import closest_code, get_language
from msbench.splits import OF_THE_VOICE


def with_prompts_in(prompt_lang: str, texts: Benchmark, load: Callable[[str], Benchmark]) -> Benchmark:
    """A list that names its prompts' languages is narrowed to one. Any other lends its voices in that language."""
    if any(item.prompt_lang for item in texts.items) or get_language(prompt_lang).code == texts.lang:
        return _narrowed(texts, prompt_lang)
    voices = load(prompt_lang)
    if _prompt_files(voices) == _prompt_files(texts):  # a list without languages is read as any that is asked for
        raise InputError(
            f"{texts.source} has no prompts that are known to be in {prompt_lang}. "
            "Give it a `prompt_lang` column, or name another benchmark as --prompt-benchmark."
        )
    return paired(texts, voices)


def _prompt_files(benchmark: Benchmark) -> list[tuple[str, object]]:
    return [(item.utt, item.prompt_audio and item.prompt_audio.path) for item in benchmark.items]


def _narrowed(benchmark: Benchmark, prompt_lang: str) -> Benchmark:
    listed = sorted({item.prompt_lang or item.lang for item in benchmark.items})
    if (code := closest_code(prompt_lang, listed)) is None:
        raise InputError(f"{benchmark.source} has no prompts in {prompt_lang}. Choose from: {some_of(listed, 10)}.")
    items = [replace(item, prompt_lang=code) for item in benchmark.items if (item.prompt_lang or item.lang) == code]
    return replace(benchmark, items=items)


def paired(texts: Benchmark, voices: Benchmark) -> Benchmark:
    """Each text, in order, with the next speaker's next prompt. Its id gains the prompts' language in front."""
    prompts: dict[str, list[Item]] = defaultdict(list)
    for item in voices.items:
        if item.prompt_audio and not item.is_cross_lingual:
            prompts[item.voice].append(item)
    if not prompts:
        raise InputError(f"{voices.source} has no prompts in {voices.lang}.")
    speakers = cycle([cycle(own) for own in prompts.values()])
    items = [_pair(item, next(next(speakers))) for item in texts.items]
    return replace(texts, items=items, track=voices.track, stored=(), published_under=None)


def _pair(text: Item, voice: Item) -> Item:
    extra = {name: value for name, value in text.extra.items() if not name.startswith(OF_THE_VOICE)}
    return replace(
        text,
        utt=f"{voice.lang}_{text.utt}",
        prompt_lang=voice.lang,
        speaker_id=voice.speaker_id,
        prompt_text=voice.prompt_text,
        prompt_audio=voice.prompt_audio,
        prompt_audio_orig=voice.prompt_audio_orig,
        sim_ref_audio=voice.second_clip,
        gt_speaker_id=text.gt_speaker_id or (text.voice if text.gt_audio else None),
        gt_same_speaker=False,
        extra=extra | {name: value for name, value in voice.extra.items() if name.startswith(OF_THE_VOICE)},
    )


def cross_lingual_notes(items: Sequence[Item]) -> Iterator[str]:
    crossing = [item for item in items if item.is_cross_lingual]
    if not crossing:
        return
    sources = ", ".join(sorted({str(item.prompt_lang) for item in crossing}))
    which = "The prompts are" if len(crossing) == len(items) else f"{len(crossing)} of {len(items)} prompts are"
    yield f"{which} in another language than the texts: {sources}."
    if any(item.sim_ref_audio for item in crossing):
        yield (
            "The SIM anchor is a same-language one: two clips in the prompt's language. A person who changed language "
            "would score lower, so sim_norm understates the system."
        )
