"""Flags, on real clips damaged on purpose. `perf/flags.py` measures them on many more."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import msbench
from material import ENTRIES, person, piper
from msbench.audio.articulation import articulation
from msbench.audio.ending import ending
from msbench.audio.recurrence import recurrence
from msbench.scoring.diagnosis import FLAGS, diagnose, with_diagnosis

RATE = 16_000


@cache
def speech(index, field="gt_audio"):
    return msbench.audio.prepare(*soundfile.read(person(index, field)))


def test_each_damage_gets_its_flag(evaluator):
    noise = np.random.default_rng(0).normal(0, 0.05, 2 * RATE)
    damaged = {
        1: ("truncated", speech(1)[: len(speech(1)) // 2]),
        2: ("looping", np.tile(speech(2), 2)),
        4: ("prompt_leak", np.concatenate([speech(4, "prompt_audio"), speech(4)])),
        5: ("prompt_leak", speech(5, "prompt_audio")),
        6: ("too_fast", soxr.resample(speech(6), 1.6, 1)),
        7: (
            "too_slow",
            np.concatenate([part for part in np.array_split(speech(7), len(speech(7)) // 640) for _ in "12"]),
        ),
        8: ("clipped", np.clip(4 * speech(8), -1, 1)),
        9: ("no_speech", noise),
        10: ("impostor", msbench.audio.prepare(*piper(10)[:2])),
        11: ("silent", 0 * noise),
    }
    evaluator.add("demo_04", person(3))
    for index, (_, samples) in damaged.items():
        evaluator.add(ENTRIES[index]["utt"], samples, RATE)
    run = evaluator.compute()
    flags = run.rows["flags"]
    assert {index: flag for index, (flag, _) in damaged.items() if flag not in flags[index]} == {}
    assert (flags[0], flags[3], flags[9]) == (["missing"], [], ["no_speech"])
    assert run.rows.loc[[1, 6], ["articulation", "prompt_articulation", "ending"]].notna().all(axis=None)
    for flag in (*FLAGS, "missing", "silent", "unreadable"):
        assert run.summary[f"n_{flag}"] == sum(flag in own for own in flags)
    assert "2 of 12 outputs failed (1 missing, 1 silent)" in run.summary["notes"][0]


def test_a_scorer_flags_what_it_can_know(scorer):
    entry, prompt = ENTRIES[4], speech(4, "prompt_audio")
    wavs = [speech(4), np.concatenate([prompt, speech(4)])]
    rows = scorer.measure(
        wavs, [entry["text"]] * 2, [prompt] * 2, sampling_rate=RATE, prompt_texts=[entry["prompt_text"]] * 2
    )
    assert rows["flags"].tolist() == [[], ["prompt_leak"]]


@pytest.mark.parametrize(
    ("text", "prompt", "seconds"),
    [
        ("el perro corre por la playa cada mañana", "nunca supimos quién llamó a la puerta", 2.4),
        ("мен бүгүн эртең менен мектепке бардым", "кыргызстан тоолуу жана кооз өлкө", 2.6),
        ("म आज बिहान सबेरै विद्यालय गएको थिएँ", "नेपाल हिमालले भरिएको सुन्दर देश हो", 2.4),
        ("我们明天早上一起去公园散步", "这本书的内容非常有意思", 3.0),
        ("오늘은 날씨가 좋아서 공원에 갔습니다", "내일 친구와 영화를 보기로 했어요", 2.8),
    ],
)
def test_the_rules_hold_in_other_scripts(text, prompt, seconds):
    cases = [
        (text, 1, []),
        (text[: len(text) // 2], 0.5, ["truncated"]),
        (text + text[len(text) // 2 :] * 2, 2, ["looping"]),
        (f"{prompt} {text}", 2, ["prompt_leak"]),
        (text, 0.5, ["too_fast"]),
        (text, 2, ["too_slow"]),
        (text * 9, 1, []),  # the recogniser looped: the clip has no time for this
    ]
    heard, lengths, expected = zip(*cases, strict=True)
    rows = pd.DataFrame({"hyp_norm": heard, "speech_s": seconds * np.array(lengths), "flags": [[]] * len(cases)})
    assert diagnose(rows.assign(text=text, ref_norm=text, prompt_text=prompt))["flags"].tolist() == list(expected)


@pytest.mark.parametrize(
    ("measured", "expected"),
    [
        ({"speech_s": 2.7, "articulation": 0.8}, []),  # a quick text
        ({"speech_s": 2.7, "articulation": 1.0}, ["too_fast"]),
        ({"speech_s": 2.7, "articulation": 1.0, "prompt_articulation": 1.05}, []),  # a crisp voice
        ({"speech_s": 2.7}, []),
        ({"speech_s": 2.3}, ["too_fast"]),
        ({"speech_s": 2.7, "text": "The farmer walked, along the river, until sundown."}, ["too_fast"]),
        ({"speech_s": 2.3, "anchor_speech_s": 2.3}, []),  # a person is as quick
        ({"speech_s": 2.3, "articulation": 0.8, "ending": 0.8}, ["truncated"]),  # the recogniser guessed the rest
        ({"speech_s": 2.3, "articulation": 1.0, "ending": 0.8}, ["too_fast"]),
        ({"speech_s": 3.2, "articulation": 0.8, "ending": 0.8}, []),  # trimmed closely
        ({"speech_s": 1.9, "articulation": 0.8, "hyp_norm": "see you soon"}, ["truncated"]),
        ({"speech_s": 1.9, "articulation": 1.05, "hyp_norm": "see you soon"}, ["too_fast"]),  # the recogniser gave up
        ({"speech_s": 1.2, "articulation": 1.05, "hyp_norm": "the farmer walked"}, ["truncated", "too_fast"]),
    ],
)
def test_the_audio_tells_a_hurried_clip_from_a_cut_one(measured, expected):
    text = "the farmer walked along the river until sundown"  # 3.2 seconds at the usual pace
    row = {"text": text, "ref_norm": text, "hyp_norm": text, "flags": []} | measured
    assert diagnose(pd.DataFrame([row]))["flags"][0] == expected


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"prompt_speech_s": np.linspace(3, 3.4, 40)}, ["too_fast"]),
        ({"prompt_speech_s": np.linspace(2.1, 2.5, 40)}, []),  # a language that is quick to say
        ({"prompt_speech_s": [2.3] * 40}, ["too_fast"]),  # one quick prompt, however often it is used
        ({"prompt_speech_s": np.linspace(2.1, 2.5, 40), "prompt_lang": "nl-NL"}, ["too_fast"]),
    ],
)
def test_a_benchmarks_prompts_show_what_is_usual_in_its_language(others, expected):
    text = "the farmer walked along the river until sundown"
    own = pd.DataFrame([{"prompt_speech_s": 2.7, "prompt_lang": "en-US"}])
    rows = pd.concat([own, pd.DataFrame({"prompt_lang": "en-US"} | others)], ignore_index=True)
    rows = rows.assign(text=text, prompt_text=text, speech_s=2.2, flags=[[]] * len(rows))
    assert with_diagnosis(msbench.Run({"lang": "en-US"}, rows)).rows["flags"][0] == expected


@pytest.mark.parametrize(
    ("sim", "unrecognised", "said"), [(0.2, 4, ["20% of the people's"]), (0.2, 1, []), (0.6, 4, [])]
)
def test_impostors_come_with_a_caution_where_people_would_be_taken_for_them(sim, unrecognised, said):
    anchors = [0.25] * unrecognised + [0.7] * (20 - unrecognised) + [np.nan] * 5
    rows = pd.DataFrame({"text": "one two", "sim": sim, "sim_anchor": anchors, "flags": [[]] * 25})
    first, *notes = with_diagnosis(msbench.Run({"sim_floor_p95": 0.3, "notes": ["Kept."]}, rows)).summary["notes"]
    assert first == "Kept."
    assert all(part in note for part, note in zip(said, notes, strict=True))


def test_articulation_follows_speed_and_not_length_level_or_noise():
    def of(samples):
        return articulation(samples, [(0, len(samples))])

    clips = [speech(index) for index in range(10)]
    usual = np.array([of(clip) for clip in clips])
    assert min([of(soxr.resample(clip, 1.5, 1)) for clip in clips] / usual) > 1.1
    assert np.mean(
        [np.mean([of(half) for half in np.array_split(clip, 2)]) for clip in clips] / usual
    ) == pytest.approx(1, abs=0.07)
    assert of(0.01 * clips[0]) == pytest.approx(usual[0], rel=1e-4)
    noise = np.random.default_rng(0).normal
    noisy = [of(clip + noise(0, 0.1 * clip.std(), len(clip)).astype("f4")) for clip in clips]
    assert np.mean(noisy / usual) == pytest.approx(1, abs=0.05)
    assert np.isnan([of(clips[0][: RATE // 2]), of(0 * clips[0])]).all()


def test_a_cut_clip_ends_in_mid_sound():
    clips = [speech(index) for index in range(10)]
    assert np.median([ending(clip) for clip in clips]) < 0.01
    assert min(ending(clip[: np.abs(clip).argmax()]) for clip in clips) > 0.1


@pytest.mark.parametrize(
    ("prompt", "before", "expected"),
    [
        ("Come in.", "come and", ["prompt_leak"]),
        ("Why not sit by me?", "wine at sid buy mi", ["prompt_leak"]),
        ("Why not sit by me?", "so here we go again", []),
    ],
)
def test_a_short_or_misheard_prompt_leaks_too(prompt, before, expected):
    text = "the farmer walked along the river until sundown"
    row = {"text": text, "hyp_norm": f"{before} {text}", "prompt_text": prompt, "flags": []}
    assert diagnose(pd.DataFrame([row]))["flags"][0] == expected


def test_arabic_is_flagged_alike_with_and_without_its_vowel_marks():
    marked, bare = "ذَهَبَ الْوَلَدُ إِلَى الْمَدْرَسَةِ", "ذهب الولد إلى المدرسة"
    rows = pd.DataFrame({"text": [marked, bare], "hyp_norm": bare, "speech_s": 1.4, "flags": [[], []]})
    assert diagnose(rows)["flags"].tolist() == [[], []]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("오늘은 날씨가 좋아서 공원에 갔습니다", {"ref_norm": "오늘은날씨가좋아서공원에갔습니다"}),  # as WER counts it
        ("一个阿姨饿了一日", {"text": "双床庄光窗黄装霜"}),  # as many syllables, in far longer Pinyin
    ],
)
def test_spelling_does_not_move_the_pace(text, other):
    rows = pd.DataFrame({"text": text, "speech_s": np.arange(1, 5, 0.05), "flags": [[]] * 80})
    flags = diagnose(rows)["flags"].tolist()
    assert (flags[0], flags[-1]) == (["too_fast"], ["too_slow"])
    assert diagnose(rows.assign(**other))["flags"].tolist() == flags


def test_a_text_may_repeat_itself():
    text = "never give up never give up never give up"
    row = {"text": text, "ref_norm": text, "hyp_norm": text, "speech_s": 2.6, "recurrence": 0.95, "flags": []}
    assert diagnose(pd.DataFrame([row, row | {"speech_s": 5}]))["flags"].tolist() == [[], ["looping"]]


def test_a_copy_recurs_and_neither_speech_nor_a_steady_sound_does():
    passage = np.concatenate([speech(index) for index in range(10)])
    again = 0.7 * passage[-RATE - 7 :] + np.random.default_rng(0).normal(0, 0.002, RATE + 7).astype("f4")
    assert len(passage) > 30 * RATE
    assert recurrence(passage) < 0.7 < 0.8 < recurrence(np.concatenate([passage, again]))
    for steady in (np.zeros(3 * RATE), np.sin(np.arange(3 * RATE) * 2 * np.pi * 200 / RATE), np.ones(100)):
        assert recurrence(steady.astype("f4")) < 0.7
