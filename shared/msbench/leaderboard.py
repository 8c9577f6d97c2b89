"""Entries of the Nepali Voice Cloning Benchmark's leaderboard, as runs and from runs."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msbench import normalize
from msbench.errors import InputError, some_of
from msbench.files import user_path, write_files
from msbench.formats import StrPath, load_benchmark
from msbench.hearing.heard import Heard
from msbench.languages import get_language
from msbench.protocols import NEPALI, Signature
from msbench.scoring import columns
from msbench.scoring.run import FORMAT_VERSION, Run
from msbench.scoring.summary import Context, summarise

__all__ = ["read", "write"]

_FIELDS = {"id": "utt", "errors": "cer_err", "chars": "n_ref_chars", "hyp": "hyp_norm", "sim": "sim_gt", "utmos": "mos"}
_MODELS = {"asr": NEPALI.asr, "encoder": NEPALI.encoder, "mos": NEPALI.mos}


def write(run: Run | StrPath, file: StrPath) -> Path:
    """Only a run of every item under the leaderboard's protocol and models. An earlier entry may be replaced."""
    run, path = run if isinstance(run, Run) else Run.load(run), user_path(file)
    summary, signature = run.summary, Signature.parse(run.summary["signature"])
    needed = {"protocol": NEPALI.name, "items": "all", **_MODELS}
    for name, value in needed.items():
        if re.split("[:@]", found := getattr(signature, name) or "none")[0] != value:
            raise InputError(f"The leaderboard needs {name}={value}, and this run has {name}={found}. Score it again.")
    if run.rows["sim_gt"].isna().any():
        raise InputError("The leaderboard's voice match needs the speaker's own recording of every text.")
    if path.exists():
        _entry(path)
    rows = run.rows.astype({"cer_err": int, "n_ref_chars": int})[list(_FIELDS.values())].set_axis(list(_FIELDS), axis=1)
    entry = {
        "name": summary["name"],
        "track": signature.track or "raw",
        "n": summary["n"],
        "cer": round(100 * summary["cer_corpus"], 2),
        "voice_match": round(summary["sim_gt"], 3),
        "utmos": round(summary["mos"], 2),
        "rows": rows.to_dict("records"),
    }
    write_files(path.parent, {path.name: json.dumps(entry, ensure_ascii=False, indent=1) + "\n"})
    return path


def read(file: StrPath, benchmark: StrPath | None = None) -> Run:
    """An entry with intervals. It names no texts or speakers, so those come from `benchmark`: by default, its own."""
    path = user_path(file)
    name, track, given = _entry(path)
    loaded = load_benchmark(benchmark, "ne-NP", track=track)
    by_utt, language = {item.utt: item for item in loaded.items}, get_language(loaded.lang)
    if unknown := [utt for utt in given["utt"] if utt not in by_utt]:
        raise InputError(f"{path} has ids that {loaded.source} lacks: {some_of(unknown, 3)}. Pass its --benchmark.")
    items = [by_utt[utt] for utt in given["utt"]]
    texts = [item.text for item in items]
    failed = (given["hyp_norm"] == "") & (given["sim_gt"] == 0) & (given["mos"] == 1)
    heard = [
        Heard("too_short" if gone else None, transcript=hyp)
        for gone, hyp in zip(failed, given["hyp_norm"], strict=True)
    ]
    rows = pd.DataFrame(
        {"utt": given["utt"], "speaker_id": [item.voice for item in items], "text": texts}
        | columns.clip_columns(heard)
        | columns.word_columns(texts, heard, language, NEPALI)
        | dict.fromkeys(["sim", "sim_anchor", "sim_floor"], math.nan)
        | {"n_floor_pairs": 0, "sim_gt": given["sim_gt"], "mos": given["mos"]}
    )
    counts = ["cer_err", "n_ref_chars"]
    if len(odd := rows["utt"][(rows[counts] != given[counts]).any(axis=1)]):
        raise InputError(f"The counts in {path} do not follow from the texts of {loaded.source}: {some_of(odd, 3)}.")
    signature = Signature(
        NEPALI.name,
        loaded.lang,
        **loaded.signature_fields(given["utt"].tolist()),
        audio=NEPALI.audio_steps,
        text=normalize.version(NEPALI.text_rules, "ne-NP"),
        missing=NEPALI.missing,
        **_MODELS,
    )
    notes = ["Read from a leaderboard entry, which holds no anchors and no revisions of its models."]
    context = Context(name, signature, NEPALI.headline_for(language), ("wer", "sim", "mos"), notes=notes)
    return Run({"format_version": FORMAT_VERSION, **summarise(rows, context)}, rows)


def _entry(path: Path) -> tuple[str, str, pd.DataFrame]:
    try:
        entry: Any = json.loads(path.read_bytes())
        rows = pd.DataFrame([{ours: row[theirs] for theirs, ours in _FIELDS.items()} for row in entry["rows"]])
        rows = rows.astype(
            {"utt": str, "hyp_norm": str, "cer_err": int, "n_ref_chars": int, "sim_gt": float, "mos": float}
        )
        if rows["utt"].duplicated().any():
            raise ValueError("an id is repeated")
        if not (
            rows["sim_gt"].between(-1.001, 1.001).all()
            and np.isfinite(rows["mos"]).all()
            and rows.notna().all(axis=None)
        ):
            raise ValueError("a value is missing or out of range")
        return str(entry["name"]), entry["track"], rows
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a leaderboard entry ({type(error).__name__}: {error}).") from error
