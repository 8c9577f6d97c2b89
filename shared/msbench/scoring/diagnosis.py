"""What went wrong with an output, as flags. They point at clips to listen to, and move no score.

Texts are compared as Latin letters. That forgives a recogniser its choice of script and of accents.
`docs/diagnosis.md` has how often each flag fires on clean and on damaged clips.
"""

import math
from collections import Counter

import pandas as pd
from rapidfuzz.distance import Levenshtein

from msbench.audio.clips import FAILURES
from msbench.scoring.run import Run
from msbench.scoring.tempo import ANYWHERE, Row, Usual, number, relative_articulation, relative_pace, spelt, usual_in

# Each flag's meaning, and the columns of which one must hold a value for it to be looked for.
_FLAGS = {
    "truncated": ("stops before the end of the text", ["hyp_norm", "ending"]),
    "looping": ("says something again", ["hyp_norm", "recurrence"]),
    "prompt_leak": ("speaks the prompt's words", ["prompt_text"]),
    "no_speech": ("holds no speech", ["duration"]),
    "clipped": ("is cut off at its peaks", ["clipped"]),
    "too_fast": ("is much faster than people speak", ["speech_s"]),
    "too_slow": ("is much slower than people speak", ["speech_s"]),
    "impostor": ("is no closer to the prompt than strangers can be", ["sim"]),
}
FLAGS = tuple(_FLAGS)
MEANINGS = {flag: meaning for flag, (meaning, _) in _FLAGS.items()} | FAILURES

_FAST, _SLOW = 1.25, 0.68  # of what is expected
_FAST_IN_BOTH = 1.2  # the geometric mean of pace and articulation, which varies less and so counts twice
_ABRUPT = 0.2  # of `ending`
_MOST_CLIPPED = 0.001
_COPY = 0.8  # of recurrence
_FALSE_ALARMS = 0.05
_REPLAY_SIM = 0.995
_PHRASE = 8  # letters; fewer go missing or come again by a recogniser's ordinary errors

_READ = "^(flags|(ref|hyp)_norm|sim|clipped|recurrence|ending|(prompt_|anchor_)?(text|speech_s|articulation))$"


def diagnose(rows: pd.DataFrame, floor_p95: float | None = None, usual: Usual = ANYWHERE) -> pd.DataFrame:
    """The rows with every flag that their columns can show. A failure or `no_speech` stands alone."""
    needed = rows.filter(regex=_READ)
    return rows.assign(
        flags=pd.Series([_flags(row, floor_p95, usual) for row in needed.to_dict("records")], rows.index, object)
    )


def with_diagnosis(run: Run) -> Run:
    """Its summary counts each flag and each reason of failure. A flag that could not be looked for counts None."""
    p95 = run.summary.get("sim_floor_p95")
    rows = diagnose(run.rows, p95, usual_in(run.rows, run.summary.get("lang")))
    counts = Counter(flag for own in rows["flags"] for flag in own)
    unknown = {flag for flag, (_, columns) in _FLAGS.items() if not _has(rows, columns)}
    unknown |= set() if _has(rows, ["hyp_norm"]) else {"prompt_leak"}
    unknown |= {"impostor"} if p95 is None else set()
    found = {f"n_{flag}": counts[flag] or (None if flag in unknown else 0) for flag in MEANINGS}
    caution = _impostor_notes(rows, p95) if p95 is not None and counts["impostor"] else []
    return Run(run.summary | found | {"notes": [*run.summary.get("notes", []), *caution]}, rows)


def _impostor_notes(rows: pd.DataFrame, floor_p95: float) -> list[str]:
    """People's own second recordings show how often this encoder fails to know the right voice."""
    share = (rows["sim_anchor"].dropna() < floor_p95).mean() if _has(rows, ["sim_anchor"]) else 0
    if share <= _FALSE_ALARMS:
        return []
    return [f"With this encoder, {share:.0%} of the people's own recordings would be flagged as impostors too."]


def _has(rows: pd.DataFrame, columns: list[str]) -> bool:
    return bool(rows.filter(columns).notna().any(axis=None))


def _flags(row: Row, floor_p95: float | None, usual: Usual) -> list[str]:
    if alone := [flag for flag in row["flags"] if flag in FAILURES or flag == "no_speech"]:
        return alone
    text = row["ref_norm"] if isinstance(row.get("ref_norm"), str) else row["text"]
    written = _letters(text)
    heard = _letters(row["hyp_norm"]) if isinstance(row.get("hyp_norm"), str) else written
    prompt, sim = _letters(row.get("prompt_text")), number(row, "sim")
    pace, briskness = relative_pace(row, text, usual), relative_articulation(row, usual)
    replayed = sim > _REPLAY_SIM and abs(number(row, "speech_s") - number(row, "prompt_speech_s")) < 0.15
    leaks = replayed or _speaks_the_prompt(written, heard, prompt) or _opens_with_the_prompt(written, heard, prompt)
    found = {
        "truncated": not leaks and _stops_early(written, heard, pace, briskness, number(row, "ending")),
        "looping": _says_it_again(written, heard, pace) or _sounds_again(written, number(row, "recurrence"), pace),
        "prompt_leak": leaks,
    }
    whole = not any(found.values())  # or else the length is explained, and says nothing of the pace
    found |= {
        "clipped": number(row, "clipped") > _MOST_CLIPPED,
        "too_fast": _hurries(pace if whole else math.nan, briskness) and len(written) > _PHRASE / 2,
        "too_slow": whole and pace < _SLOW,
        "impostor": floor_p95 is not None and sim < floor_p95,
    }
    return [flag for flag, fires in found.items() if fires]


def _letters(text: object) -> str:
    return spelt(text).replace(" ", "")


def _hurries(pace: float, briskness: float) -> bool:
    """Some texts are quick to say and some voices crisp, so where only one of the two is known it takes more."""
    if math.isnan(both := pace * briskness**2):
        return pace > _FAST or briskness > _FAST
    return both > _FAST_IN_BOTH**3


def _stops_early(written: str, heard: str, pace: float, briskness: float, ending: float) -> bool:
    """A recogniser may guess the rest of a cut clip, or give up on a whole one. So the audio has a say."""
    # How much more text there is than the clip has time for. Articulation shows only two thirds of a hurry.
    excess = pace / briskness**1.5 if briskness > 0 else pace
    if ending > _ABRUPT and excess > 1.1:
        return True
    missing, end = len(written) - len(heard), min(len(heard), 2 * _PHRASE)
    if not heard or missing < _PHRASE / 2 or Levenshtein.normalized_distance(written[-end:], heard[-end:]) <= 0.4:
        return False
    much = missing >= min(max(_PHRASE, 0.15 * len(written)), 8 * _PHRASE)
    begins = Levenshtein.normalized_distance(written[: len(heard)], heard) <= 0.35
    return (begins and (much or excess > _FAST)) or excess > 1.5


def _says_it_again(written: str, heard: str, pace: float) -> bool:
    """Recognisers loop too. Then they write more than the clip has time for."""
    enough = max(_PHRASE, 0.03 * len(written))
    if len(heard) - len(written) < enough or (pace * len(heard) > 1.6 * len(written) and pace > 0.75):
        return False
    allowed = _pieces(written, 5)
    return sum(max(0, times - max(1, allowed[piece])) for piece, times in _pieces(heard, 5).items()) >= enough - 4


def _sounds_again(written: str, recurrence: float, pace: float) -> bool:
    """A text that repeats itself may sound so. Then the clip must also be too long."""
    return recurrence > _COPY and (pace < 0.75 or max(_pieces(written, _PHRASE - 2).values(), default=1) == 1)


def _speaks_the_prompt(written: str, heard: str, prompt: str) -> bool:
    """A good part of what was heard beyond the text is in the prompt."""
    if heard == written or not prompt:
        return False
    asked = _pieces(written, 4).keys()
    unasked, prompts = _pieces(heard, 4).keys() - asked, _pieces(prompt, 4).keys() - asked
    return len(unasked & prompts) >= max(_PHRASE - 3, 0.25 * min(len(unasked), len(prompts)))


def _opens_with_the_prompt(written: str, heard: str, prompt: str) -> bool:
    """A short or misheard prompt leaves few whole pieces, but still explains the transcript's start."""
    if not 0.5 * len(prompt) < len(heard) - len(written) < 1.5 * len(prompt):
        return False
    explained = Levenshtein.distance(written, heard) - Levenshtein.distance(prompt + written, heard)
    return explained >= max(_PHRASE / 2, 0.4 * len(prompt))


def _pieces(letters: str, size: int) -> Counter[str]:
    return Counter(letters[start : start + size] for start in range(len(letters) - size + 1))
