"""Our parsers as functions of bytes, each with valid inputs to start from. Any other error than ours is a fault."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from num2words import CONVERTER_CLASSES
from unicode_rbnf import RbnfEngine

import awkward
from msbench import InputError, languages
from msbench.audio import RATE, Clip, prepare
from msbench.formats import hub, load_benchmark
from msbench.formats.timings import read_timings
from msbench.items import Benchmark, Item
from msbench.languages import get_language
from msbench.normalize import normalize_pair
from msbench.normalize.published import RULES
from msbench.splits import markup

NEXT = b"\x1e"  # between the files or texts of one input
WITH_A_FILE = [file.stem for file in sorted(Path(languages.__file__).parent.glob("*.toml"))]
ALL_LANGUAGES = sorted({*WITH_A_FILE, *RbnfEngine.get_supported_languages(), *CONVERTER_CLASSES} - {"kz"})


class Target(NamedTuple):
    parse: Callable[[bytes, Path], None]  # with a folder of its own to write in
    seeds: Sequence[bytes]

    def accepts(self, data, folder):
        with suppress(InputError):
            self.parse(data, folder)
            return True
        return False


_PIECES = [NEXT, b"\xff", b"\0\0\0\0", b"../", b"x" * 300, *(char.encode() for char in '\n\t ",;|{}[]:-./$%09é५')]
_VALUES = [b"null", b"1e999", b"-1", b"true", b'""', b"[]", b"{}", b"[[1]]", b'{"a": 1}', b'"\\ud800"', b"9" * 5000]
_VALUE = re.compile(rb'"[^"]*"|[\w.]+|\[[^][]*]')


def damaged(data, chance):
    """With a few bytes, or a whole value, replaced."""
    if (values := list(_VALUE.finditer(data[:400]))) and chance.random() < 0.4:
        value = chance.choice(values)
        return data[: value.start()] + chance.choice(_VALUES) + data[value.end() :]
    for _ in range(chance.randint(1, 3)):
        start, other = (chance.randrange(min(len(data), 400) + 1) for _ in range(2))
        piece = chance.choice([b"", chance.choice(_PIECES), chance.choice(_PIECES), data[other : other + 8]])
        data = data[:start] + piece + data[start + chance.choice([0, 1, len(piece), 6]) :]
    return data


def _write(folder, names, data):
    for name, content in zip(names, data.split(NEXT) + [b""] * len(names), strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _check(benchmark):
    assert len({item.utt for item in benchmark.items}) == len(benchmark.items) > 0
    for item in benchmark.items:
        assert 0 < len(item.text) <= 50_000
        assert Path("/out", item.utt.replace("\\", "/")).resolve().is_relative_to("/out")
        "".join([item.utt, item.text, *item.readings, *item.extra]).encode()


def _list(data, folder):
    _write(folder, ["list", "19/x"], data)
    _check(load_benchmark(folder / "list", "en"))


def _kaldi(data, folder):
    _write(folder / "to_en", ["text", "prompt_wav.scp", "prompt_text", "utt2spk"], data)
    _check(load_benchmark(folder / "to_en"))


def _minimax(data, folder):
    _write(folder, ["text/english.txt", "speaker/prompt_text.txt", "speaker/english/english_male/a.mp3"], data)
    _check(load_benchmark(folder, "en"))


def _timings(data, folder):
    _write(folder, ["timings"], data)
    for timing in read_timings(folder / "timings", Benchmark("", "en-US", [Item("a", "x", "en-US")])).values():
        assert all(seconds is None or 0 <= seconds < np.inf for seconds in timing)


def _card(data, folder):
    _write(folder, ["README.md"], data)
    assert all(map(get_language, hub.declared_splits(folder / "README.md")))


def _pack(data, folder):
    """The settings of a measurement, then a table's columns, as JSON. Parquet's own bytes are pyarrow's business."""
    measured = folder / "reports/per_utterance/wer_en_gt.parquet"
    _write(folder, [measured.with_suffix(".json"), "en/columns"], data)
    try:
        table = pa.table(json.loads((folder / "en/columns").read_bytes(), object_hook=_with_bytes))
        pq.write_table(table, folder / "en/main-0.parquet")
        pq.write_table(table, measured)
    except Exception:
        raise InputError("no table") from None
    benchmark = load_benchmark(folder)
    _check(benchmark)
    benchmark.stored_by("whisper:a/b@1", "gt").get("a")


def _with_bytes(cell):
    return cell | {"bytes": b"RIFF"} if cell.get("bytes") is True else cell


def _text_of(data):
    return data.decode(errors="ignore")


def _language(data, folder):
    language = get_language(_text_of(data))
    assert get_language(language.code).code == language.code
    assert len(set(normalize_pair("1.5 a", "1.5 a", language.code))) == 1


def _markup(data, folder):
    line = _text_of(data)[:60]  # the readings multiply, and only our own texts have markup
    assert markup.readings(line, get_language("ky"))
    assert all(form in markup.written(line) for form, _ in markup.forms(line))


def _texts(choices):
    def parse(data, folder):
        """The first byte picks the language and the rules."""
        lang, rules = choices[sum(data[:1]) % len(choices)]
        one, _, other = map(_text_of, data[1:].partition(NEXT))
        for text in normalize_pair(one, other, lang, rules):
            assert text == " ".join(text.split())
            assert rules != "default" or all(c in "' " or unicodedata.category(c)[0] in "LMN" for c in text)

    return Target(parse, [bytes([index]) + _WRITTEN[index % len(_WRITTEN)].encode() for index in range(len(choices))])


def _audio(data, folder):
    samples, rate = Clip(data=data).read()
    prepared = prepare(samples, rate, trim=False)
    assert (prepared.dtype, np.isfinite(prepared).all()) == (np.float32, True)
    assert abs(len(prepared) / RATE - len(samples) / rate) < 0.01


def _encoded(*texts):
    return [text.encode() for text in texts]


_WRITTEN = [
    "On 03/04/2019 at 19:45, Mr. O'Neil paid -$1,250.50 for 2½ kg\x1efive 3rd May 1980s 10–20% 555-0142",
    "1.500,25 € 2.ª 14h30 R$ 10,50 'так' 3,5%га 1984-жылы\x1e007 1234567890123456 $2.5 million",
    "रु. १,००,००० ३:३० 2020年１０％ 5 000 -5°C a@b.org No. 1\x1e2.10.14 3/4 ٣٫٥ 0.05",
]
_CLIP = awkward.SHORT[::3], 8000

TARGETS = {
    "lists": Target(
        _list,
        _encoded(
            *awkward.SAME_LISTS.values(),
            '[{"utt": 1, "text": "x", "readings": ["a"], "gt_same_speaker": true, "prompt_lang": "es"}]',
            '{"id": "a", "text": "x", "ref_audio": "a.wav", "language_id": "en"}',
            '{"id": "a", "target_text": "x", "prompt_audio_clean": "a.wav", "lang": "en"}',
            "a|said|p.wav|text|g.wav\nb|said|p.wav|text\n",
            "a\tsaid\tp.wav\ttext\n",
            "19-198-0001\t2.71\tSaid.\t19-227-0003\t4.6\tText.\n",
        ),
    ),
    "kaldi": Target(_kaldi, _encoded("a One.\nb Two.\x1ea a.wav\nb b.wav\x1ea 你好\nb Hi\x1ea s\nb s")),
    "minimax": Target(_minimax, _encoded("english_male|One.\nenglish_male|Two.\x1ea.mp3|Said.")),
    "timings": Target(
        _timings, _encoded('utt,synth_s,first_audio_s,lang\na,"1,5",0.2,en\n', '{"utt": "a", "synth_s": 1e-3}')
    ),
    "cards": Target(
        _card, _encoded("---\nconfigs:\n- config_name: en\n  data_files:\n  - split: main\n    path: en/*\n---\n# A")
    ),
    "packs": Target(
        _pack,
        _encoded(
            '{"format_version": 1, "model": "whisper:a/b@1", "spec": "mms", "own": 1, "clips": "1", "column": "text"}'
            '\x1e{"utt": ["a"], "text": ["x"], "readings": [["y"]], "gt_audio": [{"bytes": true, "path": "a.wav"}]}',
            '{"asr": "whisper", "audio": "gt", "config": {"model": "a/b", "num_beams": 1, "max_new_tokens": 200}}'
            '\x1e{"utt": ["a"], "text": ["x"], "hyp_raw": ["x"], "speaker_id": [1], "gt_same_speaker": [true]}',
        ),
    ),
    "language codes": Target(_language, _encoded("en_us", "zh-Hant-TW", "npi", "sr-Latn-RS-x-a", "de-1996-u-nu-arab")),
    "markup": Target(_markup, _encoded("It is {$1.50 = (a/one) U S dollar (now) | one fifty} да .")),
    "texts": _texts([(lang, "default") for lang in WITH_A_FILE]),
    "texts in any language": _texts([(lang, "default") for lang in ALL_LANGUAGES]),
    "papers' text rules": _texts([(lang, rules) for lang in ("en", "es", "ne", "ky", "ja") for rules in RULES]),
    "audio": Target(
        _audio,
        [
            awkward.encoded(*_CLIP),
            awkward.encoded(np.stack([_CLIP[0]] * 2, axis=1), 8000, subtype="FLOAT"),
            awkward.encoded(*_CLIP, format="OGG", subtype="OPUS"),
            *(awkward.encoded(*_CLIP, format=container) for container in ("FLAC", "MP3", "OGG")),
        ],
    ),
}
