"""The papers' benchmarks, laid out as their makers publish them and as people save them again."""

import csv
import json

import pytest

from material import DATA, librispeech, needs_data
from msbench import InputError
from msbench.formats import load_benchmark

F5 = (
    '19-198-0001\t2.71\tMiss Milner\'s health is not good"!\t19-227-0003\t4.645\t"So said Mr. Sandford.\n'
    "26-495-0000\t3.6\tIs she not afraid?\t26-495-0004\t8.06\tAnd yet | you must.\n"
)
ZIPVOICE = 'a\tSaid "so.\tdownload/set/prompts/a.wav\tSay | this.\n007\tSaid.\tdownload/set/prompts/b.wav\tAnd this.\n'
MINIMAX = "cantonese_female|第一句。\ncantonese_male|第二句。\ncantonese_female|第三句。\n"

SAVED_AGAIN = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    "spaces": lambda text: text.replace("\t", " \t ").replace("\n", " \n"),
    "no last line end": str.rstrip,
}
saved_again = pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def prompts(benchmark, root):
    return [item.prompt_audio.path.resolve().relative_to(root.resolve()).as_posix() for item in benchmark.items]


@saved_again
@pytest.mark.parametrize("audio_root", ["corpus", "corpus/LibriSpeech", "corpus/LibriSpeech/test-clean"])
def test_f5_tts(tmp_path, save, audio_root):
    chapter = "corpus/LibriSpeech/test-clean/19/227/19-227.trans.txt"
    write(tmp_path, {"pc.lst": save(f"A title\n{F5}"), chapter: "19-227-0003 SO SAID MISTER SANDFORD\n"})
    loaded = load_benchmark(tmp_path / "pc.lst", audio_root=tmp_path / audio_root)
    first, second = loaded.items
    assert (first.utt, first.text, first.lang) == ("19-227-0003", '"So said Mr. Sandford.', "en-US")
    assert (first.speaker_id, first.prompt_text) == ("19", "Miss Milner's health is not good\"!")
    assert prompts(loaded, tmp_path)[0] == "corpus/LibriSpeech/test-clean/19/198/19-198-0001.flac"
    assert first.own_recording.path == tmp_path / "corpus/LibriSpeech/test-clean/19/227/19-227-0003.flac"
    assert [item.reference("transcript") for item in loaded.items] == ["SO SAID MISTER SANDFORD", second.text]
    assert (loaded.default_protocol, loaded.published_under) == ("default", "f5-tts")


@needs_data
def test_f5_tts_finds_a_real_corpus(tmp_path):
    (prompt, said), (target, text) = next(iter(librispeech().values()))[:2]
    write(tmp_path, {"pc.lst": f"{prompt.stem}\t1\t{said}\t{target.stem}\t1\tAs printed.\n"})
    (item,) = load_benchmark(tmp_path / "pc.lst", audio_root=prompt.parents[2]).items
    assert DATA in prompt.parents
    assert (item.prompt_audio.path, item.gt_audio.path, item.reference("transcript")) == (prompt, target, text)


@saved_again
def test_zipvoice_paths_count_from_where_its_scripts_run(tmp_path, save):
    write(tmp_path, {"download/set/test.tsv": save(ZIPVOICE), "download/set/prompts/b.wav": ""})
    loaded = load_benchmark(tmp_path / "download/set", "en")
    assert [(i.utt, i.prompt_text, i.text) for i in loaded.items] == [
        ("a", 'Said "so.', "Say | this."),
        ("007", "Said.", "And this."),
    ]
    assert prompts(loaded, tmp_path) == ["download/set/prompts/a.wav", "download/set/prompts/b.wav"]
    assert loaded.published_under is None
    write(tmp_path, {"download/set/transcript.tsv": save("a\tSAY THIS\n007\tAND THIS\n"), "other/x": ""})
    moved = load_benchmark(tmp_path / "download/set/test.tsv", "en", tmp_path / "other")
    assert prompts(moved, tmp_path)[1] == "other/download/set/prompts/b.wav"
    assert (moved.items[0].reference("transcript"), moved.published_under) == ("SAY THIS", "zipvoice")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("content", [F5, ZIPVOICE + 'c\tSaid.\tc.wav\t"All in quotes."\n'], ids=["f5-tts", "zipvoice"])
def test_a_list_that_went_through_a_spreadsheet(tmp_path, content, quoting):
    write(tmp_path, {"clean": content, "19/x": ""})
    with (tmp_path / "saved").open("w", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=quoting).writerows(line.split("\t") for line in content.splitlines())
    clean, saved = (load_benchmark(tmp_path / name, "en").items for name in ("clean", "saved"))
    assert [(i.utt, i.text, i.prompt_text) for i in saved] == [(i.utt, i.text, i.prompt_text) for i in clean]


@saved_again
def test_omnivoice(tmp_path, save):
    entry = {
        "id": "007",
        "text": "Hola.",
        "ref_audio": "sets/a.wav",
        "ref_text": "Sí.",
        "language_id": "es",
        "speed": 1,
    }
    other = entry | {"id": "b", "language_id": "de"}
    write(tmp_path, {"sets/test.jsonl": save(f"{json.dumps(entry)}\n{json.dumps(other)}\n"), "sets/a.wav": ""})
    loaded = load_benchmark(tmp_path / "sets/test.jsonl", "es")
    assert [(i.utt, i.text, i.prompt_text, i.extra) for i in loaded.items] == [("007", "Hola.", "Sí.", {"speed": "1"})]
    assert prompts(loaded, tmp_path) == ["sets/a.wav"]


def cv3(root, folder, save=str, **changed):
    said = ["你好。", "Hello there.", "東京です。", "안녕하세요 OK"]
    files = {
        "text": "".join(f"uttid_{n} Text | number {n}.\n" for n in range(4)),
        "prompt_text": "".join(f"uttid_{n}\t{said[n]}\n" for n in reversed(range(4))),
        "prompt_wav.scp": "".join(f"uttid_{n} data/task//{folder}/wave form/{n}.wav\n" for n in range(4)),
        "wave form/0.wav": "",
    }
    write(root / "data/task" / folder, {name: save(text) for name, text in (files | changed).items()})
    return root / "data/task" / folder


@saved_again
@pytest.mark.parametrize("given", ["", "text", "prompt_wav.scp"])
def test_cv3_eval(tmp_path, save, given):
    loaded = load_benchmark(cv3(tmp_path, "hard_en", save) / given)
    assert (loaded.lang, loaded.published_under) == ("en-US", "cv3")
    item = loaded.items[1]
    assert (item.utt, item.text, item.prompt_text, item.prompt_lang) == (
        "uttid_1",
        "Text | number 1.",
        "Hello there.",
        None,
    )
    assert prompts(loaded, tmp_path)[3] == "data/task/hard_en/wave form/3.wav"


def test_cv3_evals_cross_lingual_prompts_are_told_by_their_script(tmp_path):
    folder = cv3(tmp_path, "to_zh")
    assert [item.prompt_lang for item in load_benchmark(folder).items] == ["zh-CN", "en-US", "ja", "ko"]
    assert [item.utt for item in load_benchmark(folder, prompt_lang="ja").items] == ["uttid_2"]


def test_a_piped_command_is_refused_and_never_run(tmp_path):
    scp = "".join(f"uttid_{n} touch {tmp_path}/ran |\n" for n in range(4))
    with pytest.raises(InputError, match=r"prompt_wav\.scp, line 1: a piped command"):
        load_benchmark(cv3(tmp_path, "en", **{"prompt_wav.scp": scp}))
    assert not (tmp_path / "ran").exists()


@saved_again
@pytest.mark.parametrize(("given", "lang"), [("", "yue"), ("text/cantonese.txt", None)])
def test_minimax(tmp_path, save, given, lang):
    files = {"text/cantonese.txt": save(MINIMAX), "text/chinese.txt": "chinese_male|一\nchinese_male|二\n"}
    files |= {f"speaker/cantonese/cantonese_{sex}/{sex}.mp3": "" for sex in ("female", "male")}
    write(tmp_path, files | {"speaker/prompt_text.txt": save("female.mp3|佢講。\nmale.mp3|我講。\n")})
    loaded = load_benchmark(tmp_path / given, lang)
    assert (loaded.lang, loaded.published_under) == ("yue", "seed-tts")
    assert [(i.utt, i.speaker_id, i.prompt_text, i.text) for i in loaded.items] == [
        ("cantonese_female_001", "cantonese_female", "佢講。", "第一句。"),
        ("cantonese_male_001", "cantonese_male", "我講。", "第二句。"),
        ("cantonese_female_002", "cantonese_female", "佢講。", "第三句。"),
    ]
    assert prompts(loaded, tmp_path)[1] == "speaker/cantonese/cantonese_male/male.mp3"
    with pytest.raises(InputError, match="--lang with one of: yue, zh"):
        load_benchmark(tmp_path, "de")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"list": F5}, "test-clean as --audio-root"),
        ({"list": F5 + "19-198-0001\t2\tOne.\n"}, "line 3: 3 fields, where 6 are expected"),
        ({"list": F5.replace("26-495-0004", "../../x")}, "line 2: '../../x' is not a LibriSpeech id"),
        ({"list": ZIPVOICE + "c\tSaid.\tc.wav\tOne\ttoo many.\n"}, "line 3: 5 fields, where 4"),
        ({"list": ZIPVOICE + "c\tc.wav\tSaid.\tText.\n"}, "line 3: 'Said.' is not the path of a prompt"),
        ({"list": ZIPVOICE * 2}, "line 3: the id 'a' is also on line 1"),
        ({"list": MINIMAX}, "No speaker/prompt_text.txt"),
        ({"text": "a One.\nb Two.\n", "prompt_wav.scp": "a a.wav\n"}, "prompt_wav.scp has no line for 'b'"),
        ({"text": "a One.\na Two.\n"}, "line 2: the id 'a' is also on line 1"),
        ({"text": "a One.\nb\n"}, "line 2: no `text`"),
        ({"text": "a One.\n", "prompt_wav.scp": "a all.ark:17\n"}, "line 1: no audio file of its own"),
    ],
)
def test_a_broken_one_is_named(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        load_benchmark(tmp_path / next(iter(files)), "en")
