"""What visitors can do, for the page and the API alike. Every number comes from the core."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import msbench
from msbench import Evaluator, InputError, Item, Run
from msbench.audio import Clip
from msbench.errors import some_of
from msbench.hearing.references import References
from msbench.protocols import Signature
from msbench.report import Sounds, html_page
from msbench.scoring.anchors import measure_anchors
from msbench.scoring.diagnosis import diagnose
from msbench.scoring.passages import passage_columns
from msbench.scoring.scorer import output_tasks, reference_tasks
from msbench_space.benches import Bench, Benches, Job
from msbench_space.storage import REPORT, Storage
from msbench_space.unpacking import checked_clip, gather_outputs, gather_runs

MAX_TEXT_CHARS = 5000
MAX_NAME_CHARS = 80

type Facts = dict[str, Any]


@dataclass(frozen=True)
class Scored:
    run: Run
    archive: Path
    report: Path


@dataclass(frozen=True)
class Jobs:
    benches: Benches
    storage: Storage

    def signature(self, bench: Bench) -> Signature:
        return self.benches.run(bench, lambda evaluator: evaluator.scorer).signature

    def try_clip(
        self, bench: Bench, synthesis: Path | None, text: str | None, prompt: Path | None, utt: str | None
    ) -> Job[Facts]:
        """The clip's row, as a run would hold it, with the benchmark's floor and anchor."""
        if synthesis is None:
            raise InputError("Add the synthesis first: upload a clip, record one, or take an example.")
        output, item = checked_clip(synthesis, "The synthesis"), _task(bench, text, prompt, utt)
        scale = yield from self.benches.scale(bench)

        def measure(evaluator: Evaluator) -> pd.DataFrame:
            scorer, passage = copy(evaluator.scorer), bench.benchmark.has_passages
            scorer.references = References(scorer.listener, on_disk=False)  # nothing of a visitor's is kept
            scorer.references.measure(reference_tasks([item]))
            heard = list(scorer.listener.hear(output_tasks([output], [item], passage)))
            rows = scorer.rows([item], heard)
            return rows.assign(**passage_columns(scorer, [item], heard, rows)) if passage else rows

        utt = utt if item is bench.items.get(item.utt) else None
        people = self.people(bench, utt) if utt else {}
        people.pop("sim_anchor", None)  # the benchmark's stands on the line, being steadier than one pair's
        rows = self.benches.run(bench, measure).assign(**people)
        row = _first(diagnose(rows, scale["sim_floor_p95"]).drop(columns="speaker_id"))
        return row | scale | {"utt": utt, "lang": item.lang, "signature": str(self.signature(bench))}

    def people(self, bench: Bench, utt: str) -> Facts:
        """What the item's own recordings score."""
        item = bench.item(utt)
        anchors = self.benches.run(bench, lambda own: measure_anchors(own.scorer, bench.benchmark, [item], False))
        return _first(pd.DataFrame(anchors.columns).filter(like="anchor"))

    def score_system(
        self, bench: Bench, uploads: Sequence[Path], name: str | None, limit: int | None, visitor: str | None
    ) -> Job[Scored]:
        name = (name or "").strip() or next((f.stem for f in uploads if f.suffix.lower() == ".zip"), "my system")
        with self.storage.scratch() as scratch:
            found = gather_outputs(uploads, bench.benchmark, scratch, self.storage)
            evaluator = self.benches.run(bench, lambda shared: shared.fork(bench.limit(limit)))
            if not (items := [item for item in evaluator.items if item.utt in found.by_utt]):
                expected = some_of((item.utt for item in evaluator.items), 3)
                raise InputError(f"None of the clips is for an item of this subset, which has {expected}.")

            def add(some: Sequence[Item]) -> None:
                evaluator.add_files({item.utt: found.by_utt[item.utt] for item in some})

            for steps in (
                self.benches.in_steps(bench, "Scoring your clips", items, add),
                self.benches.measure_people(bench, evaluator, "Scoring the people, to compare with"),
            ):
                for progress in steps:
                    os.utime(scratch)  # or it would expire during a long job
                    yield progress
            run = self.benches.run(bench, lambda _: evaluator.compute(name[:MAX_NAME_CHARS]))
            if found.strays:
                run.summary["notes"].append(f"These files match no item and were not scored: {some_of(found.strays)}.")
            sounds = {i.utt: Sounds(found.by_utt.get(i.utt), i.prompt_audio, i.gt_audio) for i in evaluator.items}
            report = self._keep_report(html_page([run], audio=[sounds]), visitor)
            return Scored(run, self._zipped(run.save(scratch / "run"), run.summary["name"], visitor), report)

    def leaderboard(self, uploads: Sequence[Path], visitor: str | None) -> tuple[list[Run], Path]:
        """The uploaded runs and their report, for which no other file is opened."""
        with self.storage.scratch() as scratch:
            runs = gather_runs(uploads, scratch, self.storage)
        if len(runs) < 2:
            raise InputError(f"It takes two runs or more to compare, and there {'is one' if runs else 'are none'}.")
        return runs, self._keep_report(html_page(runs), visitor)

    def export(self, bench: Bench, limit: int | None, visitor: str | None) -> Path:
        """A zip of the texts and their prompts."""
        self.storage.check_room(0)
        items = [replace(i, gt_audio=None, sim_ref_audio=None) for i in bench.benchmark.subset(bench.limit(limit))]
        with self.storage.scratch() as scratch:
            msbench.export(scratch, replace(bench.benchmark, items=items), progress=False)
            return self._zipped(scratch, f"to-say-{bench.benchmark.lang}-{bench.split}", visitor)

    def lend(self, clip: Clip | None, name: str, visitor: str | None) -> Path | None:
        """A copy of a benchmark's recording, where a visitor can fetch it."""
        if not (clip and clip.path):
            return None
        return shutil.copyfile(clip.path, self.storage.new_folder(visitor) / f"{name}{clip.path.suffix}")

    def _keep_report(self, page: str, visitor: str | None) -> Path:
        file = self.storage.new_folder(visitor) / REPORT
        file.write_text(page, encoding="utf-8")
        return file

    def _zipped(self, folder: Path, name: str, visitor: str | None) -> Path:
        stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:50] or "run"
        return Path(shutil.make_archive(str(self.storage.new_folder(visitor) / stem), "zip", folder))


def _task(bench: Bench, text: str | None, prompt: Path | None, utt: str | None) -> Item:
    """The benchmark's item, with whatever the visitor has changed, or else the visitor's own."""
    item = bench.item(utt) if utt else Item("clip", "", bench.benchmark.lang)
    text = (text or "").strip()
    if text and text != item.text.strip():
        if len(text) > MAX_TEXT_CHARS:
            raise InputError(f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARS:,}.")
        item = Item(item.utt, text, item.lang, prompt_text=item.prompt_text, prompt_audio=item.prompt_audio)
    if not item.text:
        raise InputError("Type the text that the synthesis should say, or choose a benchmark item.")
    if prompt and not (item.prompt_audio and Clip(prompt).digest == item.prompt_audio.digest):
        item = replace(item, prompt_audio=checked_clip(prompt, "The prompt"), prompt_text=None, gt_same_speaker=False)
    return item


def _first(rows: pd.DataFrame) -> Facts:
    """The first row, in JSON's types."""
    return dict(json.loads(rows.to_json(orient="records", double_precision=15))[0]) if len(rows.columns) else {}
