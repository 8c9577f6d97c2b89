"""ZipVoice's `test.tsv`: a name, the prompt's text, its file and the text, between tabs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msbench.audio.clips import SUFFIXES
from msbench.formats import kaldi
from msbench.formats.f5_tts import LIBRISPEECH_ID
from msbench.formats.records import Record, headerless_rows, line_error, most_lines

FROM_A_FOLDER_ABOVE = True

_FIELDS = ("utt", "prompt_text", "prompt_audio", "text")
_TRANSCRIPTS = "transcript.tsv"  # LibriSpeech's own wording, which that scorer takes as the reference


def recognises(lines: list[str]) -> bool:
    return most_lines(lines, lambda line: _is_audio("".join(line.split("\t")[2:3])))


def read(lines: list[str], path: Path) -> Iterator[Record]:
    transcripts = kaldi.read_optional(path.with_name(_TRANSCRIPTS))
    for number, cells in headerless_rows(lines, "\t", _FIELDS, path):
        fields = dict(zip(_FIELDS, cells, strict=True))
        if not _is_audio(fields["prompt_audio"]):
            raise line_error(path, number, f"{fields['prompt_audio'][:60]!r} is not the path of a prompt.")
        if found := LIBRISPEECH_ID.fullmatch(fields["utt"]):
            fields |= {"speaker_id": found[1], "lang": "en"}
        if entry := transcripts.get(fields["utt"]):
            fields["transcript"] = entry.value.rpartition("\t")[2]
        yield Record(number, fields)


def _published_under(records: Sequence[Record]) -> str | None:
    """The layout also holds other sets, which that protocol is not for."""
    return "zipvoice" if any(record.get("transcript") for record in records) else None


def _is_audio(cell: str) -> bool:
    return cell.strip(' "').lower().endswith(SUFFIXES)


PUBLISHED_UNDER = _published_under
