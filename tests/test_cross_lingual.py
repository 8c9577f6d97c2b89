"""One language's voices with another's texts."""

import json
import shutil
from collections import Counter

import pytest

import msbench
from material import ENTRIES, PIPER, SAMPLE, SAMPLE_LIST, write_list
from msbench import InputError
from msbench.formats import load_benchmark

VOICES_ONLY = {"asr": None, "encoder": "ge2e", "mos": None, "progress": False}


@pytest.fixture
def two_languages(tmp_path):
    """The last three speakers are listed as Spanish."""
    shutil.copytree(SAMPLE / "people", tmp_path / "people")
    entries = [entry | {"speaker_age": "old", "topic": "a"} for entry in ENTRIES[:6]]
    entries += [entry | {"lang": "es", "speaker_age": "young", "topic": "b"} for entry in ENTRIES[9:]]
    return write_list(tmp_path / "items.jsonl", entries)


def test_each_text_keeps_its_reader_and_gains_a_voice(two_languages):
    texts, voices = load_benchmark(two_languages, "en").items, load_benchmark(two_languages, "es").items
    items = load_benchmark(two_languages, "en", prompt_lang="es").items
    assert [item.utt for item in items] == [f"es-ES_{item.utt}" for item in texts]
    assert Counter(item.speaker_id for item in items) == {voice.speaker_id: 2 for voice in voices}
    for item, text, voice in zip(items, texts, voices * 2, strict=True):
        assert (item.text, item.gt_audio.path, item.gt_speaker_id) == (text.text, text.gt_audio.path, text.speaker_id)
        assert (item.prompt_audio.path, item.second_clip.path) == (voice.prompt_audio.path, voice.second_clip.path)
        assert (item.lang, item.prompt_lang, item.own_recording) == ("en-US", "es-ES", None)
        assert item.extra == {"speaker_age": "young", "topic": "a"}


def test_export_synthesise_and_score(two_languages, tmp_path, cli_here):
    flags = ["--benchmark", two_languages, "--lang", "en", "--prompt-lang", "es"]
    assert "--prompt-lang es" in cli_here("export", "--out", tmp_path / "job", *flags).stdout
    (outputs := tmp_path / "outputs").mkdir()
    for entry in map(json.loads, (tmp_path / "job/items.jsonl").read_text().splitlines()):
        shutil.copy(tmp_path / "job" / entry["prompt_audio"], outputs / f"{entry['utt']}.wav")
    run = msbench.score(outputs, two_languages, "en", prompt_lang="es", **VOICES_ONLY)
    spanish = msbench.Evaluator(two_languages, "es", **VOICES_ONLY)
    spanish.add(ENTRIES[9]["utt"], None)
    assert run.summary["sim"] == pytest.approx(1, abs=1e-3)
    assert run.summary["sim_anchor"] == pytest.approx(spanish.compute().summary["sim_anchor"])
    assert set(run.rows["prompt_lang"]) == {"es-ES"}
    assert "lang=en-US|prompt_lang=es-ES" in run.summary["signature"]
    assert any("SIM anchor is a same-language one" in note for note in run.summary["notes"])
    exported = msbench.score(outputs, tmp_path / "job", **VOICES_ONLY)
    assert exported.rows[["utt", "prompt_lang"]].equals(run.rows[["utt", "prompt_lang"]])
    ladder = msbench.attribute(run, "seed-tts", outputs=outputs, benchmark=two_languages, progress=False)
    assert ladder["sim"].iloc[-1] > 0.99


def test_same_language_outputs_cannot_pass_for_cross_lingual_ones(two_languages):
    with pytest.raises(InputError, match="Expected: es-ES_demo_01"):
        msbench.score(PIPER, two_languages, "en", prompt_lang="es", **VOICES_ONLY)


def test_a_pack_lends_its_voices_to_a_list(pack, tmp_path):
    texts = write_list(tmp_path / "de.jsonl", [{"utt": f"t{n}", "text": "Guten Tag.", "lang": "de"} for n in range(20)])
    items = load_benchmark(texts, prompt_benchmark=pack).items
    assert {item.speaker_id for item in items} == {item.speaker_id for item in load_benchmark(pack).items}
    assert all(item.prompt_audio.prepared and item.is_cross_lingual for item in items)


def test_a_list_that_names_its_prompts_languages(two_languages):
    entries = [entry | {"prompt_lang": lang} for entry, lang in zip(ENTRIES, ["zh", "ES_mx", "", "zh"], strict=False)]
    write_list(two_languages, entries)
    run = msbench.score(PIPER, two_languages, **VOICES_ONLY)
    assert list(run.rows["prompt_lang"]) == ["zh-CN", "es-MX", "en-US", "zh-CN"]
    assert "3 of 4 prompts are in another language than the texts: es-MX, zh-CN." in run.summary["notes"]
    assert "prompt_lang" not in run.summary["signature"]
    for lang, utts in (("zh", ["demo_01", "demo_04"]), ("es", ["demo_02"]), ("en", ["demo_03"])):
        assert [item.utt for item in load_benchmark(two_languages, prompt_lang=lang).items] == utts
    with pytest.raises(InputError, match=r"no prompts in ja\. Choose from: en-US, es-MX, zh-CN"):
        load_benchmark(two_languages, prompt_lang="ja")


def test_voices_are_never_relabelled(two_languages):
    write_list(two_languages, [{k: v for k, v in entry.items() if k != "lang"} for entry in ENTRIES])
    with pytest.raises(InputError, match="no prompts that are known to be in es"):
        load_benchmark(two_languages, "en", prompt_lang="es")
    with pytest.raises(InputError, match="no items in es"):
        load_benchmark(SAMPLE_LIST, prompt_lang="es")
