"""ZipVoice's `test.tsv`: a name, the prompt's text, its file and the text, between tabs."""

from collections.abc import Iterator
from pathlib import Path

from msbench.audio.clips import names_audio
from msbench.formats import headerless, kaldi
from msbench.formats.layouts import Layout
from msbench.formats.layouts.f5_tts import LIBRISPEECH_ID
from msbench.formats.records import Record, line_error

_FIELDS = ("utt", "prompt_text", "prompt_audio", "text")
_TRANSCRIPTS = "transcript.tsv"  # LibriSpeech's own wording, which that scorer takes as the reference


def _recognises(lines: list[str], path: Path) -> bool:
    """With another separator, it cannot be told from a `meta.lst`."""
    return headerless.find_separator(lines, lambda cells: len(cells) == 4 and names_audio(cells[2])) == "\t"


def _read(lines: list[str], path: Path) -> Iterator[Record]:
    transcripts = kaldi.read_optional(path.with_name(_TRANSCRIPTS))
    for number, cells in headerless.rows_of(lines, "\t", _FIELDS, path):
        fields = dict(zip(_FIELDS, cells, strict=True))
        if not names_audio(fields["prompt_audio"]):
            raise line_error(path, number, f"{fields['prompt_audio'][:60]!r} is not the path of a prompt.")
        if found := LIBRISPEECH_ID.fullmatch(fields["utt"]):
            fields |= {"speaker_id": found[1], "lang": "en"}
        if entry := transcripts.get(fields["utt"]):
            fields["transcript"] = entry.value.rpartition("\t")[2]
        yield Record(number, fields)


LAYOUT = Layout(
    "ZipVoice's four fields between tabs",
    _recognises,
    _read,
    list_for=lambda path, lang: path / "test.tsv",
    from_a_folder_above=True,
    # The layout also holds other sets, which that protocol is not for.
    published_under=lambda records: "zipvoice" if any(record.get("transcript") for record in records) else None,
)
