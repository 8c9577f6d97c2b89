"""F5-TTS's LibriSpeech-PC list: a prompt and a target, each as an id, a duration and a text, between tabs."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msbench.errors import InputError
from msbench.formats import headerless, kaldi
from msbench.formats.layouts import Layout
from msbench.formats.records import Record, line_error

LIBRISPEECH_ID = re.compile(r"(\d+)-(\d+)-\d+")

_OPENING = re.compile(rf"{LIBRISPEECH_ID.pattern} \d[\d.,Ee+-]*")
_FIELDS = ("prompt id", "duration", "text", "target id", "duration", "text")
_CORPUS_FOLDERS = ("", "test-clean", "LibriSpeech/test-clean")


def _separator(lines: list[str]) -> str | None:
    return headerless.find_separator(lines, lambda cells: _OPENING.fullmatch(" ".join(cells[:2])) and cells[2:])


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    rows = headerless.rows_of(lines, _separator(lines) or "\t", _FIELDS, path)
    for number, (prompt, _, prompt_text, utt, _, text) in rows:
        fields = {"utt": utt, "text": text, "prompt_text": prompt_text, "lang": "en"}
        for name, audio, speaker in ((prompt, "prompt_audio", "speaker_id"), (utt, "gt_audio", "gt_speaker_id")):
            if not (found := LIBRISPEECH_ID.fullmatch(name)):
                raise line_error(path, number, f"{name[:60]!r} is not a LibriSpeech id, such as 4992-41806-0009.")
            fields |= {audio: f"{found[1]}/{found[2]}/{name}.flac", speaker: found[1]}
        yield Record(number, fields)


def _with_audio(records: Sequence[Record], root: Path) -> Iterator[Record]:
    """The paths within the corpus, and its own transcripts, which the zipvoice protocol scores against."""
    speakers = {record.fields["speaker_id"] for record in records}
    corpus = next((own for own in _CORPUS_FOLDERS if any((root / own / name).is_dir() for name in speakers)), None)
    if corpus is None:
        raise InputError(f"{root} holds none of the list's speakers. Pass LibriSpeech's test-clean as --audio-root.")
    transcripts = cache(kaldi.read_optional)
    for record in records:
        paths = {name: str(Path(corpus, record.fields[name])) for name in ("prompt_audio", "gt_audio")}
        utt = record.fields["utt"]
        chapter = (root / paths["gt_audio"]).with_name(f"{utt.rpartition('-')[0]}.trans.txt")
        own = {"transcript": transcripts(chapter)[utt].value} if utt in transcripts(chapter) else {}
        yield Record(record.line, {**record.fields, **paths, **own})


LAYOUT = Layout(
    "F5-TTS's six fields between tabs",
    lambda lines, path: _separator(lines) is not None,
    _read,
    with_audio=_with_audio,
    published_under=lambda records: "f5-tts",
)
