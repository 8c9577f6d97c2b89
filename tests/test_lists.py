"""Benchmark lists and output folders, as people really save them."""

import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awkward import JSONL, ROWS, TSV
from material import DATA, needs_data
from msbench import InputError
from msbench.formats import layouts, load_benchmark
from msbench.formats.outputs import find_outputs


@pytest.fixture
def load(tmp_path):
    def load(content, lang="en", **options):
        (tmp_path / "list").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_benchmark(tmp_path / "list", lang, **options)

    return load


def fields(benchmark, root):
    return [[i.utt, i.text, i.prompt_audio.path.relative_to(root).as_posix()] for i in benchmark.items]


def saved(rows, **dialect):
    content = io.StringIO()
    csv.writer(content, **dialect).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", "|,;\t")
def test_a_meta_lst_that_went_through_a_spreadsheet(load, tmp_path, separator, quoting):
    rows = [row[:3] for row in ROWS]
    content = saved([["Our test set", "", ""], *rows, ["", "", ""]], delimiter=separator, quoting=quoting)
    assert fields(load(f"sep={separator}\n{content}"), tmp_path) == rows


@pytest.mark.parametrize("indent", [None, 2])
def test_json_in_an_array_or_below_a_comment(load, tmp_path, indent):
    entries = [json.loads(line) for line in JSONL.splitlines()]
    for content in (json.dumps(entries, indent=indent), f"# version 2\n{JSONL}// the end"):
        assert fields(load(content), tmp_path) == [row[:3] for row in ROWS]


def test_a_layouts_own_key_displaces_ours(load):
    content = '{"id": "a", "target_text": "भन", "text": "other", "prompt_audio": "a.wav"}'
    assert load(content, "ne", track="raw").items[0].text == "भन"


def test_a_module_among_the_layouts_is_one(load, tmp_path, monkeypatch):
    (tmp_path / "arrows.py").write_text(
        "from msbench.formats.layouts import Layout, Record\n"
        "LAYOUT = Layout('an arrow', lambda lines, path: '->' in lines[0],\n"
        "    lambda lines, path: [Record(1, dict(zip(['utt', 'text'], lines[0].split('->'))))])"
    )
    monkeypatch.setattr(layouts, "__path__", [*layouts.__path__, str(tmp_path)])
    assert [(item.utt, item.text) for item in load("a -> this | that").items] == [("a", "this | that")]
    with pytest.raises(InputError, match="an arrow"):
        load("no list")


def test_prompts_without_a_text_are_named(load, caplog):
    load("a|said|a.wav|x\nb||b.wav|y\n")
    assert "have no text: b" in caplog.text


def test_bare_quotes_do_not_join_rows(load):
    texts = ['"Stop, he said', '"Go" she said', 'and that was all."']
    assert [i.text for i in load("utt\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts))).items] == texts
    assert [item.text for item in load(f"utt\ttext\na\t{texts[0]}\nb\t{texts[2]}\n").items] == texts[::2]


@given(st.lists(st.text('ab ,;"\t|é', min_size=1).filter(str.strip), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(saved([("utt", "text"), *enumerate(texts)], delimiter=separator).encode())
    assert [item.text for item in load_benchmark(path, "en").items] == [text.strip() for text in texts]


def test_a_quoted_text_may_span_lines(load):
    assert [item.text for item in load('utt,text\na,"one\ntwo"\nb,three\n').items] == ["one\ntwo", "three"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("utt,text\n", "has no items"),
        ("id,sentence\na,b\n", "header has `utt` and `text`"),
        ("utt,text,speaker_id\na,x\n", "line 2: 2 fields"),
        ("utt,text,text\na,x,y\n", "repeats `text`"),
        ('utt,text\na,"x\nb,y"\n', "line 2: a quote opens here and closes on line 3"),
        ("utt,text\na, \n", "line 2: no `text`"),
        ("utt,text,lang\na,x,elvish\n", "line 2: Unknown language 'elvish'"),
        ("utt,text,lang\na,x,de\n", "no items in en-US"),
        ("utt,text,gt_same_speaker\na,x,maybe\n", "true or false"),
        ("utt,text\na,x\n".encode("utf-16-le"), "not UTF-8"),
        ('{"utt": "a", "text": "x"}\n{"utt": "b",\n', "line 2: not a JSON object"),
        ('{"utt": "a", "text": ["x"]}\n', "`text` must be a string"),
        ('[{"utt": "a", "text": "x"},\n', "line 1: the array is never closed"),
        ('{"utt": "a", "text": "x"}\n["b", "y"]\n', "line 2: not a JSON object"),
        ('{"utt": "a", "text": "x", "Text": "y"}', "two keys name the same column"),
        ('{"utt": "a\\u0000", "text": "x"}', "control character"),
        ("ID|Sentence\na|x\n", "line 1: a header without `utt` and `text`"),
        ("a|\nb|x\n", "line 1: 1 fields"),
        ("Say it now.|a\nAnd then this.|b\n", "the text stands before the id"),
        ("a|a.wav\n", "'a.wav' is a path, not a text"),
        ("a|p|a.wav|x | y\n", "line 1: 'y' is not the path of"),
        ("LJ001|Printing, in 1469|Printing, in fourteen sixty-nine\n", "is not the path of a prompt"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_broken_list_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_the_language_comes_from_the_list_or_picks_its_rows(load):
    assert load("utt,text,lang\na,x,es_mx\n", None).lang == load("utt,text,lang\na,x,es_mx\n", "es").lang == "es-MX"
    several = "utt,text,lang\na,x,en\na,y,nl\n"
    assert [item.text for item in load(several, "nl-NL").items] == ["y"]
    for content in (several, "utt,text\na,x\n"):
        with pytest.raises(InputError, match="Pass --lang"):
            load(content, None)


def test_a_recording_is_the_prompt_speakers_only_when_the_list_says_so(load):
    content = "utt,text,speaker_id,gt_speaker_id,gt_same_speaker\na,x,s,s,\nb,x,s,t,\nc,x,s,,\nd,x,,,True\n"
    assert [item.gt_same_speaker for item in load(content).items] == [True, False, False, True]


def test_audio_root(load, tmp_path):
    (tmp_path / "audio").mkdir()
    assert load(TSV, audio_root=tmp_path / "audio").items[0].prompt_audio.path == tmp_path / "audio/p/a.wav"


def test_seed_tts_layouts(load, tmp_path):
    def fields(content):
        return [(i.text, i.prompt_text, {k: c.path.name for k, c in i.clips.items()}) for i in load(content).items]

    assert fields("a|text\n") == [("text", None, {})]
    assert fields("A title\na|text|p.wav\n") == [("text", None, {"prompt_audio": "p.wav"})]
    (tmp_path / "wavs").mkdir()
    (tmp_path / "wavs" / "b.wav").touch()
    assert fields('a|said|p.wav|"text|g.wav\r\nb|said|p.wav|text\nc|said|p.wav|text|\n') == [
        ('"text', "said", {"prompt_audio": "p.wav", "gt_audio": "g.wav"}),
        ("text", "said", {"prompt_audio": "p.wav", "gt_audio": "b.wav"}),
        ("text", "said", {"prompt_audio": "p.wav"}),
    ]


@needs_data
def test_a_real_meta_lst():
    items = load_benchmark(DATA / "seed-tts-en" / "meta.lst", "en").items
    assert [item.prompt_audio.sampling_rate for item in items] == [24000] * 4
    assert items[3].text == "The work of the tailor is seen on each side."


def test_a_subset_is_fixed_and_spread_over_speakers(load):
    rows = [f"{speaker}{n},x,{speaker}\n" for speaker, count in [("a", 30), ("b", 3), ("c", 3)] for n in range(count)]
    chosen, again = (load("utt,text,speaker_id\n" + "".join(order)).subset(6) for order in (rows, rows[::-1]))
    assert [item.speaker_id for item in chosen] == list("aabbcc")
    assert {item.utt for item in chosen} == {item.utt for item in again}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def test_outputs_are_found_by_name(tmp_path):
    touch(tmp_path, "007.WAV", "wavs/a.b.flac", "x.wav", "s/1.opus", "an\u0303o.mp3", "other.ogg", "._x.wav", "log.txt")
    found = find_outputs(tmp_path, ["007", "a.b", "x.wav", "s/1", "año", "7"])
    assert list(map(found.by_utt.__contains__, ["007", "a.b", "x.wav", "s/1", "año", "7"])) == [True] * 5 + [False]
    assert found.strays == ["other.ogg"]


def test_a_subset_is_spread_over_lengths(load):
    benchmark = load("utt,text,speaker_id\n" + "".join(f"u{n},{'x' * (n + 1)},s{n}\n" for n in range(200)))
    tenths = Counter((len(item.text) - 1) // 20 for item in benchmark.subset(20))
    assert all(1 <= tenths[tenth] <= 3 for tenth in range(10))


@pytest.mark.parametrize("added", [["good", "bad", "good", "good"], ["3.2", "4.1", "2.75", "5"]])
def test_a_column_added_to_three_fields_is_not_taken_for_the_texts(load, added):
    def listed(fourth):
        return load("\n".join(f"u{n}|Some words.|p/{n}.wav|{own}" for n, own in enumerate(fourth))).items

    with pytest.raises(InputError, match="line 1: the fourth field is the text to say"):
        listed(added)
    assert [item.text for item in listed(["Yes.", "No.", "Stop", "Go"])] == ["Yes.", "No.", "Stop", "Go"]
