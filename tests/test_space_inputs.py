"""The awkward inputs through the Space's jobs, as one clip and as a zip, against `msbench.score`."""

import io
import zipfile
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import awkward
import msbench
from awkward import MARKUP, SHORT, TEXT, TEXTS, encoded
from material import SAMPLE_LIST, person, write_list
from msbench.audio.clips import FAILURES
from msbench.formats import load_benchmark
from msbench_space.benches import Benches, Settings, finish, model_options
from msbench_space.jobs import Jobs
from msbench_space.storage import Storage
from msbench_space.unpacking import gather_outputs
from msbench_space.views import view

HEARD = {said.reference: said.transcript for said in TEXTS}
PARROT = SimpleNamespace(id="1", transcribe=lambda clips, drafts: [HEARD.get(text, text) for text in drafts])


def jobs_on(benchmark, folder, langs=(), encoder=None):
    (folder / "storage").mkdir()
    models = {"asr": PARROT, "encoder": encoder, "mos": None}
    return Jobs(
        Benches(Settings(str(benchmark), langs, None, None, None, False, models)), Storage(folder / "storage", 50)
    )


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def saved(file, content):
    file.write_bytes(content)
    return file


def test_texts(tmp_path):
    langs = list(dict.fromkeys(said.lang for said in TEXTS))
    benchmark = write_list(tmp_path / "list", [{"utt": own, "text": "a", "lang": own} for own in langs])
    jobs, clip = jobs_on(benchmark, tmp_path, langs), saved(tmp_path / "short.wav", encoded(SHORT))

    def tried(text, lang="en"):
        return finish(jobs.try_clip(jobs.benches.get(lang, None), clip, text, None, None))

    for said in TEXTS:
        row = tried(said.reference, said.lang)
        assert (row["subs"] + row["dels"] + row["ins"], row["n_ref_words"]) == (said.errors, said.n_ref_words), said
        assert "Right words?" in view("clip", row)
    assert "<script>" not in view("clip", tried(MARKUP[0]))


def test_audio(tmp_path):
    failing = awkward.failing_files()
    files = awkward.lossless_files() | awkward.lossy_files() | {"007.wav": encoded(SHORT), "ñ $1.wav": encoded(SHORT)}
    files |= {name: content for name, (content, _) in failing.items() if content is not None}
    utts = {name.rpartition(".")[0]: name for name in [*files, *failing]}
    entries = [{"utt": utt, "text": TEXT, "prompt_audio": person(), "lang": "en"} for utt in utts]
    benchmark, outputs = write_list(tmp_path / "list", entries), tmp_path / "mi modelo"
    outputs.mkdir()
    for name, content in files.items():
        saved(outputs / name, content)
    expected = msbench.score(outputs, benchmark, asr=PARROT, encoder="ge2e", mos=None, progress=False).rows
    assert expected["failed"].sum() == len(failing)

    jobs = jobs_on(benchmark, tmp_path, encoder="ge2e")
    bench = jobs.benches.get(None, None)
    upload = saved(tmp_path / "out.zip", zipped({f"mi modelo\\{name}": content for name, content in files.items()}))
    pd.testing.assert_frame_equal(finish(jobs.score_system(bench, [upload], None, None, None)).run.rows, expected)
    for row in expected.query("utt != 'missing'").itertuples():
        job = jobs.try_clip(bench, outputs / utts[row.utt], None, None, row.utt)
        if row.failed:
            with pytest.raises(msbench.InputError, match=FAILURES[failing[utts[row.utt]][1]]):
                finish(job)
        else:
            answer = finish(job)
            assert (answer["sim"], answer["duration"]) == pytest.approx((row.sim, row.duration), abs=1e-5)


def test_a_clip_without_a_stated_length_is_held_to_the_limit_too(tmp_path):
    long = encoded(np.full(301 * 1000, 0.1), 1000)
    upload = saved(tmp_path / "demo_01.wav", long[:40] + bytes(4) + long[44:])
    with pytest.raises(msbench.InputError, match="The limit is 5 minutes"):
        gather_outputs([upload], load_benchmark(SAMPLE_LIST), tmp_path / "job", Storage(tmp_path, 1))


def test_models_that_are_not_named_are_small_and_default_is_never_so():
    unnamed = dict.fromkeys(["asr", "encoder", "mos"])
    assert model_options(unnamed, True) == {"small": True, **dict.fromkeys(unnamed, "default")}
    assert not model_options(unnamed, False)["small"]
    assert model_options(unnamed | {"asr": "default"}, True) == {"asr": "default", "encoder": "ge2e", "mos": "dnsmos"}


@pytest.mark.parametrize(("lang", "asr"), [("en-US", "whisper:openai/whisper-base"), ("ky", "gigaam"), ("ne", "mms")])
def test_the_small_recogniser_suits_the_language_beside_a_default_encoder(lang, asr, tmp_path, monkeypatch):
    monkeypatch.setattr("msbench_space.benches.Evaluator", lambda benchmark, **options: options)
    listed = write_list(tmp_path / "items.jsonl", [{"utt": "a", "text": "one two", "lang": lang}])
    models = model_options({"asr": None, "encoder": "default", "mos": None}, True)
    options = Benches(Settings(str(listed), (), None, None, None, False, models)).get(None, None).new_evaluator()
    assert (options["asr"], options["encoder"], options["mos"]) == (asr, "default", "dnsmos")


def test_a_folder_named_like_a_clip_is_left_to_the_scorer(tmp_path):
    upload = saved(tmp_path / "out.zip", zipped({"demo_01.wav/a.wav": b"", "demo_02.wav": b""}))
    assert (
        "demo_02"
        in gather_outputs([upload], load_benchmark(SAMPLE_LIST), tmp_path / "job", Storage(tmp_path, 1)).by_utt
    )


SMALL_ZIP = zipped({"out/demo_01.wav": b"first", "out/wavs/demo_02.wav": b"second"})


@settings(max_examples=100)
@given(st.integers(0, len(SMALL_ZIP) - 1), st.integers(0, 255))
def test_a_damaged_zip_gives_its_own_clips_or_a_message(tmp_path_factory, at, byte):
    folder = tmp_path_factory.mktemp("damaged")
    upload = saved(folder / "out.zip", SMALL_ZIP[:at] + bytes([byte]) + SMALL_ZIP[at + 1 :])
    with suppress(msbench.InputError):
        found = gather_outputs([upload], load_benchmark(SAMPLE_LIST), folder / "job", Storage(folder, 1)).by_utt
        assert {(utt, file.read_bytes()) for utt, file in found.items()} <= {
            ("demo_01", b"first"),
            ("demo_02", b"second"),
        }
