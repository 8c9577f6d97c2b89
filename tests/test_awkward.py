"""Every awkward input, through the command line, `Evaluator` and the metric modules."""

import json
import re
from itertools import groupby
from types import SimpleNamespace

import pandas as pd
import pytest

import awkward
import msbench
from awkward import RATE, SHORT, TEXT, TEXTS, WAVE, encoded
from material import WHISPER, write_list

INTERFACES = pytest.mark.parametrize("interface", ["command line", "evaluator", "metrics"])
# Whisper is slow, and gets the audio that the encoder gets. So only `Evaluator` has it hear every clip.
HEARD_AGAIN = {"mp3_named", "bfloat16", "short", "missing", "empty", "cut_in_the_header", "nan", "silence"}


def parrot(request=None):
    """A recogniser that hears the row's transcript, or else the text."""
    heard = {said.reference: said.transcript for said in TEXTS}
    return SimpleNamespace(id="1", transcribe=lambda clips, drafts: [heard.get(text, text) for text in drafts])


@pytest.fixture
def command(tmp_path, monkeypatch, cli_here):
    """The command, with `parrot` registered as a recogniser."""
    package = tmp_path / "site" / "parrot-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[msbench.asr]\nparrot = {__name__}:parrot\n")
    monkeypatch.syspath_prepend(package.parent)
    return cli_here


@pytest.fixture
def score(command, tmp_path):
    def score(benchmark, *options, asr="parrot", encoder="none"):
        models = ["--asr", asr, "--encoder", encoder, "--mos", "none", "--no-cache", "--json"]
        return command("score", tmp_path / "out", "--benchmark", benchmark, *models, *options)

    return score


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if content is not None:
            (folder / name).write_bytes(content)


@INTERFACES
@pytest.mark.parametrize(("lang", "rows"), [(k, list(v)) for k, v in groupby(TEXTS, lambda said: said.lang)])
def test_texts(interface, lang, rows, score, tmp_path):
    entries = [{"utt": str(number), "text": said.reference} for number, said in enumerate(rows)]
    benchmark = write_list(tmp_path / "list", entries)
    if interface == "metrics":
        wer = msbench.load_metric("corpus_wer", lang=lang)
        table = pd.DataFrame(wer.compute(predictions=[s.transcript], references=[s.reference]) for s in rows)
        summary = wer.compute(predictions=[s.transcript for s in rows], references=[s.reference for s in rows])
    elif interface == "evaluator":
        evaluator = msbench.Evaluator(benchmark, lang, asr=parrot(), mos=None, progress=False)
        evaluator.add_batch([entry["utt"] for entry in entries], [SHORT] * len(rows), RATE)
        run = evaluator.compute()
        table, summary = run.rows, run.summary
    else:
        write(tmp_path / "out", {f"{entry['utt']}.wav": encoded(SHORT) for entry in entries})
        summary = json.loads(score(benchmark, "--lang", lang, "--out", tmp_path / "run").stdout)
        table = msbench.Run.load(tmp_path / "run").rows
    assert list(table["subs"] + table["dels"] + table["ins"]) == [said.errors for said in rows]
    assert list(table["n_ref_words"]) == [said.n_ref_words for said in rows]
    assert summary["n_empty_ref"] == summary["ins"] == (lang == "en")
    assert summary["wer_corpus"] == sum(said.errors for said in rows) / sum(said.n_ref_words for said in rows)
    assert summary["headline"] == ("cer_corpus" if lang == "zh" else "wer_corpus")
    assert lang != "zh" or summary["cer_corpus"] == 1 / 6


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """A folder with every kind of output, a list whose prompts are the plain one, and each item's text and file."""
    folder = tmp_path_factory.mktemp("outputs") / "mi modelo ñ"
    long_wave, long_text = awkward.long_clip()
    files = awkward.lossless_files() | awkward.lossy_files() | {"short.wav": encoded(SHORT)}
    files |= {"long.wav": encoded(long_wave)} | {name: own[0] for name, own in awkward.failing_files().items()}
    write(folder, files)
    paths = {name.partition(".")[0]: folder / name for name in files}
    texts = dict.fromkeys([*paths, *awkward.arrays()], TEXT) | {"long": long_text}
    entries = [{"utt": utt, "text": text, "prompt_audio": paths["plain"], "lang": "en"} for utt, text in texts.items()]
    return SimpleNamespace(folder=folder, paths=paths, texts=texts, list=write_list(folder.parent / "list", entries))


@pytest.fixture(scope="module")
def evaluated(outputs):
    evaluator = msbench.Evaluator(outputs.list, asr=WHISPER, encoder="ge2e", mos=None, progress=False)
    for utt, audio in (outputs.paths | awkward.arrays()).items():
        evaluator.add(utt, audio, RATE)
    return evaluator.compute().rows.set_index("utt")


def stems(names):
    return [name.partition(".")[0] for name in names]


def test_every_container_rate_depth_and_tensor_scores_as_the_plain_clip(evaluated):
    exact, near = [*stems(awkward.lossless_files()), *awkward.arrays()], stems(awkward.lossy_files())
    assert set(evaluated.loc[exact + near, "hyp_norm"]) == {evaluated.loc["plain", "hyp_norm"]}
    assert evaluated.loc["plain", "wer"] < 0.2
    assert evaluated.loc[exact, "sim"].min() > 0.99
    assert evaluated.loc[near, "sim"].min() > 0.85


def test_failures_are_fully_wrong_say_why_and_invent_no_words(evaluated):
    failed = evaluated[evaluated["failed"]]
    assert {utt: list(flags) for utt, flags in failed["flags"].items()} == {
        name.partition(".")[0]: [reason] for name, (_, reason) in awkward.failing_files().items()
    }
    assert failed[["hyp_raw", "wer", "sim"]].drop_duplicates().to_numpy().tolist() == [["", 1, 0]]


def test_a_fifth_of_a_second_and_every_word_of_48_seconds_count(evaluated):
    assert 0 < evaluated.loc["short", "sim"] < 1
    long = evaluated.loc["long"]
    assert (long["duration"] > 45, long["wer"] < 0.15, long["dels"] <= 2) == (True, True, True)
    assert long["hyp_norm"].split()[-1] == long["ref_norm"].split()[-1]


def test_the_command_line_gives_the_same_rows(evaluated, outputs, command, tmp_path):
    def rows(benchmark, asr, encoder, columns):
        models = ["--asr", asr, "--encoder", encoder, "--mos", "none", "--out", tmp_path / encoder]
        assert command("score", outputs.folder, "--benchmark", benchmark, *models).returncode == 0
        own = msbench.Run.load(tmp_path / encoder).rows.set_index("utt").filter(list(outputs.paths), axis=0)
        pd.testing.assert_frame_equal(own[columns], evaluated.loc[own.index, columns], atol=1e-5, check_names=False)
        for utt in own.index[own["failed"]]:
            assert list(own.loc[utt, "flags"]) == list(evaluated.loc[utt, "flags"])

    rows(outputs.list, "none", "ge2e", ["failed", "duration", "trimmed_s", "sim"])
    entries = [{"utt": utt, "text": outputs.texts[utt], "lang": "en"} for utt in outputs.paths if utt in HEARD_AGAIN]
    rows(write_list(tmp_path / "list", entries), WHISPER, "none", ["hyp_raw", "wer", "failed"])


def test_the_metric_modules_give_each_clip_alone_what_it_got_in_a_batch(evaluated, outputs):
    wer = msbench.load_metric("corpus_wer", asr=WHISPER, sampling_rate=RATE)
    sim = msbench.load_metric("anchored_sim", encoder="ge2e", sampling_rate=RATE)
    for utt, audio in (outputs.paths | awkward.arrays()).items():
        row = evaluated.loc[utt]
        voice = sim.compute(predictions=[audio], prompts=[outputs.paths["plain"]])
        assert (voice["sim"], voice["n_failed"]) == (pytest.approx(row["sim"], abs=1e-5), row["failed"]), utt
        if utt in HEARD_AGAIN:
            words = wer.compute(predictions=[audio], references=[outputs.texts[utt]])
            assert [words[key] for key in ("wer_corpus", "cer_corpus", "n_failed")] == list(
                row[["wer", "cer", "failed"]]
            )


def test_predicted_mos_takes_them_too(outputs):
    mos = msbench.load_metric("predicted_mos", mos="dnsmos", sampling_rate=RATE)
    failed = mos.compute(predictions=[outputs.paths[utt] for utt in stems(awkward.failing_files())])
    assert (failed["mos"], failed["n_failed"]) == (1, len(awkward.failing_files()))
    given = [WAVE, awkward.arrays()["time_by_channels"], outputs.paths["length_zero"], SHORT]
    plain, *same, short = (mos.compute(predictions=[audio])["mos"] for audio in given)
    assert same == pytest.approx([plain] * 2, abs=0.01)
    assert 1 <= short < plain


@pytest.mark.parametrize(
    ("files", "code", "message"),
    [
        (["a_gen.wav"], 2, r"Expected: a\.wav\nFound: a_gen\.wav"),
        (["a.wav", "typo.wav"], 0, r"Warning: .* match no item .*typo\.wav"),
        (["a.wav", "wavs/a.flac"], 2, r"a\.wav, .*a\.flac"),
    ],
)
def test_files_that_do_not_match_the_items(files, code, message, score, tmp_path):
    write(tmp_path / "out", dict.fromkeys(files, encoded(SHORT)))
    done = score(write_list(tmp_path / "list", [{"utt": "a", "text": "x", "lang": "en"}]))
    assert (done.returncode, bool(re.search(message, done.stderr))) == (code, True), done.stderr


@pytest.mark.parametrize("field", ["prompt_audio", "gt_audio"])
@pytest.mark.parametrize("name", ["missing.wav", "cut_in_the_header.wav", "nan.wav", "silence.wav"])
def test_a_broken_recording_of_the_benchmark_is_an_error_before_any_model_loads(field, name, score, tmp_path):
    write(tmp_path / "out", {"a.wav": encoded(SHORT)})
    write(tmp_path, {name: awkward.failing_files()[name][0]})
    benchmark = write_list(tmp_path / "list", [{"utt": "a", "text": "x", "lang": "en", field: name}])
    done = score(benchmark, asr="no-such-model")
    assert (done.returncode, f"item 'a': its {field}" in done.stderr) == (2, True)
    with pytest.raises(msbench.InputError, match=f"its {field}"):
        msbench.Evaluator(benchmark, asr="no-such-model")


def test_the_metric_modules_refuse_a_broken_prompt_and_a_text_over_the_limit():
    with pytest.raises(msbench.InputError, match=r"reference recording .* is all zeros"):
        msbench.load_metric("anchored_sim", encoder="ge2e").compute(
            predictions=[encoded(WAVE)], prompts=[awkward.failing_files()["silence.wav"][0]]
        )
    wer = msbench.load_metric("corpus_wer")
    assert wer.compute(predictions=["a"], references=["a " * 25_000])["dels"] == 24_999
    for columns in ({"predictions": ["a" * 50_001]}, {"references": ["a" * 50_001]}):
        with pytest.raises(msbench.InputError, match="50,001 characters"):
            wer.compute(**{"predictions": ["a"], "references": ["a"]} | columns)


@pytest.mark.parametrize("content", awkward.SAME_LISTS.values(), ids=awkward.SAME_LISTS)
def test_every_way_to_save_the_same_list(content, score, tmp_path):
    write(tmp_path, {"list": content.encode(), "p/a.wav": encoded(SHORT), "p/b.wav": encoded(-SHORT)})
    write(tmp_path / "out", dict.fromkeys(["007.wav", "NA.wav", "x.wav"], encoded(SHORT)))
    items = msbench.Evaluator(tmp_path / "list", "en", asr=parrot(), encoder=None, mos=None, progress=False).items
    rows = [[i.utt, i.text, i.prompt_audio.path.relative_to(tmp_path).as_posix(), i.speaker_id] for i in items]
    assert rows == awkward.ROWS
    summary = json.loads(score(tmp_path / "list", "--lang", "en").stdout)
    assert [summary[key] for key in ("n", "n_speakers", "n_failed", "n_ref_words", "wer_corpus")] == [3, 2, 0, 9, 0]


@pytest.mark.parametrize(("content", "message"), awkward.BROKEN_LISTS.values(), ids=awkward.BROKEN_LISTS)
def test_a_broken_list_is_named(content, message, score, command, tmp_path):
    write(tmp_path, {"list": content, "out/a.wav": b""})
    exported = command("export", "--benchmark", tmp_path / "list", "--lang", "en", "--out", tmp_path / "export")
    for done in (score(tmp_path / "list", "--lang", "en"), exported):
        assert (done.returncode, message in done.stderr, done.stdout) == (2, True, "")
    with pytest.raises(msbench.InputError, match=re.escape(message)):
        msbench.Evaluator(tmp_path / "list", "en")
