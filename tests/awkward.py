"""What people bring, each with its right result. The tests of every interface take their rows from here."""

import io
import json
from functools import cache
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from material import ENTRIES, piper


class Said(NamedTuple):
    lang: str
    reference: str
    transcript: str
    errors: int  # substitutions, deletions and insertions together
    n_ref_words: int


TEXTS = [
    Said("en", "I don’t know", "I don't know.", 0, 3),
    Said("en", "He said 'stop' twice", "He said stop twice", 0, 4),
    Said("en", "a well-known fact", "a well known fact", 0, 4),
    Said("en", "fifty people came", "50 people came", 0, 3),
    Said("en", "one thousand miles", "1,000 miles", 0, 3),
    Said("en", "the third of May", "the 3rd of May", 0, 4),
    Said("en", "it costs five dollars", "It costs $5.", 0, 4),
    Said("en", "ten percent", "10%", 0, 2),
    Said("en", "in nineteen eighty four", "in 1984", 0, 4),
    Said("en", "one hundred twenty", "120", 0, 3),
    Said("en", "one hundred and twenty", "120", 0, 4),
    Said("en", "Mister Smith", "Mr. Smith", 0, 2),
    Said("en", "fifteen", "50", 1, 1),
    Said("en", "...", "hello", 1, 0),  # an insertion, counted in `n_empty_ref`
    Said("es", "mil quinientos euros", "1.500 euros", 0, 3),
    Said("es", "tres coma cinco", "3,5", 0, 3),
    Said("es", "veintiún años", "21 años", 0, 2),
    Said("es", "el año", "el ano", 1, 2),
    Said("pt-BR", "dezesseis anos", "16 anos", 0, 2),
    Said("nl", "een van de twee", "1 van de 2", 0, 4),
    Said("ne", "नेपाल राम्रो छ।", "नेपाल राम्रो छ", 0, 3),
    Said("ne", "नेपाल राम्\u200dरो छ।", "नेपाल राम्रो छ", 0, 3),
    Said("zh", "今天天气很好", "今天天气不好", 1, 6),  # the headline is CER
]

WAVE, RATE, TEXT = piper()


def encoded(samples, rate=RATE, **options):
    stream = io.BytesIO()
    soundfile.write(stream, samples, rate, **{"format": "WAV"} | options)
    return stream.getvalue()


def _at(rate):
    return soxr.resample(WAVE, RATE, rate), rate


@cache
def lossless_files():
    """By name. Each holds WAVE, so it scores as `plain.wav` does."""
    plain = encoded(WAVE)
    return {
        "plain.wav": plain,
        "stereo96.WAV": encoded(np.stack([_at(96_000)[0]] * 2, axis=1), 96_000, subtype="PCM_24"),
        "int32.wav": encoded(*_at(44_100), subtype="PCM_32"),
        "beyond_full_scale.wav": encoded(WAVE * 30, subtype="FLOAT"),
        "length_zero.wav": plain[:4] + bytes(4) + plain[8:40] + bytes(4) + plain[44:],
        "length_all_ones.wav": plain[:4] + b"\xff" * 4 + plain[8:40] + b"\xff" * 4 + plain[44:],
        "flac.flac": encoded(WAVE, format="FLAC"),
    }


@cache
def lossy_files():
    """These give the words of `plain.wav`, and nearly its voice."""
    mp3 = encoded(WAVE, format="MP3")
    return {
        "mp3.mp3": mp3,
        "mp3_named.wav": mp3,
        "vorbis.ogg": encoded(WAVE, format="OGG"),
        "opus.opus": encoded(*_at(48_000), format="OGG", subtype="OPUS"),
        "eight_bits.wav": encoded(WAVE, subtype="PCM_U8"),
        "telephone.wav": encoded(*_at(8000)),
    }


@cache
def failing_files():
    """By name: the content, which is None for no file, and the reason that `flags` gives."""
    return {
        "missing.wav": (None, "missing"),
        "empty.wav": (b"", "unreadable"),
        "cut_in_the_header.wav": (encoded(WAVE)[:30], "unreadable"),
        "error_page.wav": (b"<html>404</html>", "unreadable"),
        "nan.wav": (encoded(np.append(WAVE, np.nan), subtype="FLOAT"), "not_finite"),
        "diverged.wav": (encoded(WAVE * 1e38, subtype="FLOAT"), "not_finite"),
        "silence.wav": (encoded(np.zeros(RATE)), "silent"),
        "no_samples.wav": (encoded(np.zeros(0)), "too_short"),
        "a_tenth.wav": (encoded(WAVE[: RATE // 10]), "too_short"),
        "over_30_minutes.flac": (encoded(np.full(1801 * 1000, 0.1), 1000, format="FLAC"), "too_long"),
    }


def arrays():
    """By name. Each holds WAVE at RATE."""
    import torch

    stereo = np.stack([1.5 * WAVE, 0.5 * WAVE])
    return {
        "loud": WAVE * 30,
        "int16": (WAVE * 32767).astype(np.int16),
        "one_by_time": torch.tensor(WAVE)[None],
        "channels_by_time": torch.tensor(stereo),
        "time_by_channels": torch.tensor(stereo.T),
        "bfloat16": torch.tensor(WAVE).bfloat16(),
        "needs_gradients": torch.tensor(WAVE, requires_grad=True) * 1,
    }


SHORT = WAVE[RATE // 2 : RATE // 2 + RATE // 5]  # 0.2 s


@cache
def long_clip():
    """Over 45 s at RATE, and its text."""
    pause = np.zeros(RATE // 2, dtype=np.float32)
    wave = np.concatenate([part for index in range(len(ENTRIES)) for part in (piper(index)[0], pause)])
    return wave, " ".join(entry["text"] for entry in ENTRIES)


COLUMNS = ["utt", "text", "prompt_audio", "speaker_id"]
ROWS = [
    ["007", 'He said "stop", twice', "p/a.wav", "NA"],
    ["NA", "Año; nuevo", "p/b.wav", "2"],
    ["x.wav", '"Go" she said', "p/a.wav", "NA"],
]
TSV = "".join("\t".join(row) + "\n" for row in [COLUMNS, *ROWS])
CSV = (
    "utt,text,prompt_audio,speaker_id\n"
    '007,"He said ""stop"", twice",p/a.wav,NA\nNA,Año; nuevo,p/b.wav,2\nx.wav,"""Go"" she said",p/a.wav,NA\n'
)
JSONL = "".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in ROWS)

SAME_LISTS = {  # each holds ROWS
    "tsv with bare quotes": TSV,
    "csv": CSV,
    "jsonl": JSONL,
    "jsonl from windows": "\ufeff" + JSONL.replace("\n", "\r\n\r\n").replace("speaker_id", "Speaker ID"),
    "jsonl with a number": JSONL.replace('"2"', "2"),
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "cr": TSV.replace("\n", "\r"),
    "title and blank lines": "My benchmark, version 2\n\n" + CSV + "\n,,,\n",
    "header case and spaces": TSV.replace("utt\ttext", "UTT\t Text").replace("\t", " \t "),
    "bars": TSV.replace("\t", "|"),
    "semicolons": "sep=;\n" + TSV.replace("Año; nuevo", '"Año; nuevo"').replace("\t", ";"),
    "a speaker as a float": TSV.replace("\t2", "\t2.0"),
    "windows paths": TSV.replace("/", "\\"),
    "empty columns": TSV.replace("\n", "\t\t\n"),
    "a space after a quote": CSV.replace('twice",', 'twice" , '),
}

BROKEN_LISTS = {  # the content, and what the message holds
    "a repeated id": (b"utt,text\na,x\n\na,y\n", "line 4: the id 'a' is also on line 2"),
    "a field too many": (b"utt,text\na,x, y\n", "line 2: 3 fields, but the header has 2"),
    "a field too few": (b"a|p|a.wav|x\nb|p|b.wav\n", "line 2: 3 fields, where 4 are expected"),
    "windows-1252": ("utt,text\na,x\nb,año\n".encode("cp1252"), "line 3: not UTF-8"),
    "utf-16": ("utt,text\na,x\n".encode("utf-16"), "not UTF-8"),
    "a text over the limit": (b"utt,text\na," + b"x" * 50_001, "line 2: the text has 50,001 characters"),
    "an id that leads up": (b"utt,text\n../a,x\n", "leads outside"),
    "an absolute id": (b"utt,text\n/a,x\n", "leads outside"),
    "an id on a drive": (b"utt,text\nC:\\a,x\n", "leads outside"),
}

MARKUP = ["<b>bold</b> & <script>x</script>", "*a* | [b](c) `d`", r"\emph{a} 5% & $x_1$ #2", "=1+1", "@SUM(1)", "+1"]
