"""`msbench validate` finds each kind of damage."""

import io
import json
import re
import shutil

import pandas as pd
import pyarrow.parquet as pq
import soundfile

from corpora import rewrite, rows_of, table_of
from msbench_builder import validate


def rewritten(cell, change=lambda samples: samples, **options):
    samples, rate = soundfile.read(io.BytesIO(cell["bytes"]))
    file = io.BytesIO()
    soundfile.write(file, change(samples), rate, format="WAV", **options)
    return {"bytes": file.getvalue(), "path": cell["path"]}


DAMAGE = {
    "an id is repeated": lambda rows: {"utt": rows[1]["utt"]},
    "not of the form": lambda rows: {"utt": "../x"},
    "`lang` is not": lambda rows: {"lang": "nl-NL"},
    "`text` has gaps": lambda rows: {"text": None},
    "appears twice": lambda rows: {"text": rows[1]["text"].upper()},
    "has digits": lambda rows: {"text": "It was 9 then."},
    "letters are foreign": lambda rows: {"text": "Ça été très là."},
    "under 3 words": lambda rows: {"n_words": 2},
    "not the bin of `n_words`": lambda rows: {"n_words": 30},
    "`len_bin` is not the bin": lambda rows: {"len_bin": "17+"},
    "switches language": lambda rows: {"phones": "(fr) a"},
    "its prompt's own": lambda rows: {"text": rows[0]["prompt_text"]},
    "a text that they read": lambda rows: {"text": rows[0]["sim_ref_text"]},
    "its prompt's text": lambda rows: {"sim_ref_text": rows[0]["prompt_text"]},
    "contradicts the speakers' ids": lambda rows: {"gt_speaker_id": rows[0]["speaker_id"]},
    "over 2 items": lambda rows: {"speaker_id": rows[-1]["speaker_id"]},
    "more than one prompt": lambda rows: {"prompt_audio": rows[-1]["prompt_audio"]},
    "also serves as another": lambda rows: {"sim_ref_audio": rows[0]["prompt_audio"]},
    "contradicts `has_sim_ref`": lambda rows: {"sim_ref_audio": None},
    "cannot be decoded": lambda rows: {"gt_audio": {"bytes": b"RIFF", "path": "x"}},
    "not mono 16-bit": lambda rows: {"gt_audio": rewritten(rows[0]["gt_audio"], subtype="FLOAT")},
    "does not peak": lambda rows: {"gt_audio": rewritten(rows[0]["gt_audio"], lambda samples: samples / 2)},
    "does not last `gt_dur`": lambda rows: {"gt_dur": rows[0]["gt_dur"] + 0.1},
    "`prompt_dur` is outside": lambda rows: {"prompt_dur": 1.5},
    "`qc_clip_rate` is outside": lambda rows: {"qc_clip_rate": 0.002},
    "`qc_hf_energy_db` is outside": lambda rows: {"qc_hf_energy_db": -50},
    "`qc_vad_speech_ratio` is outside": lambda rows: {"qc_vad_speech_ratio": 0.7},
    "centroid check": lambda rows: {"qc_spk_centroid_dist": 0.9},
    "`anchor_wer` does not follow": lambda rows: {"anchor_wer": 0.987},
    "`anchor_cer` does not follow": lambda rows: {"anchor_cer_err": 99},
    "`anchor_hyp` differs": lambda rows: {"anchor_hyp": "something else"},
    "`anchor_sim_ge2e` differs": lambda rows: {"anchor_sim_ge2e": 0.123},
    "`anchor_mos_dnsmos` differs": lambda rows: {"anchor_mos_dnsmos": 4.9},
}


def test_each_damage_to_a_row(pack):
    """The first and the last row are of two speakers who have two items and a second clip."""
    rows = rows_of(pack)
    twice = [row for row in rows if row["speaker_n_in_subset"] == 2 and row["has_sim_ref"]]
    ends = [twice[0], next(row for row in twice if row["speaker_id"] != twice[0]["speaker_id"])]
    rows = [ends[0], *(row for row in rows if row not in ends), ends[1]]
    rewrite(pack, rows)
    assert validate(pack, progress=False) == []

    def is_found(finding):
        rewrite(pack, [rows[0] | DAMAGE[finding](rows), *rows[1:]])
        return re.search(finding, "\n".join(validate(pack, progress=False)))

    for split in ("hard", "long"):  # which would only be read again each time
        next(pack.glob(f"en-US/{split}-*")).unlink()
    assert [finding for finding in DAMAGE if not is_found(finding)] == []


def test_damage_to_the_whole(pack, own_targets_pack):
    def findings(change):
        copy = shutil.copytree(pack, pack.with_name("copy"))
        change(copy)
        found = "\n".join(validate(copy, progress=False))
        shutil.rmtree(copy)
        return found

    def recount(copy):
        file = copy / "reports" / "per_utterance" / "wer_en-US_gt_whisper.parquet"
        pd.read_parquet(file).assign(ins=3).to_parquet(file)

    def retype(copy):
        table = pq.read_table(table_of(copy))
        pq.write_table(table.drop_columns("n_words").append_column("n_words", table["utt"]), table_of(copy))

    def claim_shares(copy):
        file = copy / "reports" / "build_en-US.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"limits": {}, "length_shares": [1, 0, 0, 0, 0]}))

    def without_first(pattern, column):
        def change(copy):
            table = pq.read_table(file := next(copy.glob(pattern)))
            first, *rest = table.to_pylist()
            pq.write_table(table.from_pylist([first | {column: None}, *rest], table.schema), file)

        return change

    assert "hard: a clip is not that speaker's" in findings(without_first("en-US/hard-*", "prompt_audio"))
    assert "not those of its transcripts" in findings(without_first("reports/*/wer_*.parquet", "ref_norm"))
    assert "`hyp_raw` has gaps" in findings(without_first("reports/*/wer_*.parquet", "hyp_raw"))
    assert "Cannot read" in findings(lambda copy: (copy / "reports" / "build_en-US.json").write_text('{"cap": 2}'))

    rows = rows_of(pack)
    assert re.search("another number of rows(.|\n)*15 items, not 16", findings(lambda copy: rewrite(copy, rows[1:])))
    assert "under 40%" in findings(lambda copy: rewrite(copy, [row | {"speaker_gender": "male"} for row in rows]))
    assert "always null" in findings(lambda copy: rewrite(copy, [row | {"gt_gender": None} for row in rows]))
    assert "`text` is missing" in findings(
        lambda copy: rewrite(copy, [{k: v for k, v in r.items() if k != "text"} for r in rows])
    )
    assert "`n_words` is string, not int64" in findings(retype)
    assert "not in their shares" in findings(claim_shares)
    assert re.search("does not follow from its rows(.|\n)*not those of its transcripts", findings(recount))
    assert "Cannot read" in findings(lambda copy: table_of(copy).write_bytes(b"PAR1"))
    assert "header" in findings(lambda copy: (copy / "README.md").unlink())
    assert "has 1 of 2 files" in findings(
        lambda copy: table_of(copy).rename(copy / "en-US" / "main-00000-of-00002.parquet")
    )

    first, *rest = rows_of(own_targets_pack, "en")
    rewrite(own_targets_pack, [first | {"gt_same_speaker": False, "prompt_dur": 3.0}, *rest], "en")
    assert re.search("not by the prompt's speaker(.|\n)*outside 4 to 12", "\n".join(validate(own_targets_pack)))


def test_against_an_earlier_version(pack, cli_here):
    old, rows = shutil.copytree(pack, pack.with_name("old")), rows_of(pack)
    done = cli_here("validate", pack, "--against", old)
    assert (done.returncode, done.stdout) == (0, f"{pack} is valid.\n")
    rewrite(pack, rows[::-1])
    assert validate(pack, against=old) == ["en-US, main: the ids are in another order."]
    rewrite(pack, [rows[0] | {"gt_audio": rewritten(rows[0]["gt_audio"], lambda samples: -samples)}, *rows[1:]])
    assert validate(pack) == []
    done = cli_here("validate", pack, "--against", old)
    assert done.returncode == 1
    assert "the bytes of `gt_audio` have changed: en-US_0001." in done.stdout
    rewrite(pack, [{name: value for name, value in row.items() if name != "utt"} for row in rows])
    assert "one of the versions lacks `utt`" in validate(pack, against=old)[-1]
    table = pq.read_table(table_of(old))
    pq.write_table(table.set_column(table.column_names.index("utt"), "utt", [[[1]] * len(table)]), table_of(pack))
    assert "holds lists in `utt`" in validate(pack, against=old)[-1]
    pq.write_table(table.append_column("text", table["text"]), table_of(pack))
    assert "two columns have one name" in validate(pack, against=old)[-1]
