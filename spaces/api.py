"""The named endpoints. A call's uploads are deleted as soon as it is answered."""

import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gradio import FileData
from gradio.events import api

import msbench
from msbench import InputError, Item
from msbench_space import browsing
from msbench_space.benches import SPLITS, finish, watched
from msbench_space.hosting import friendly_errors
from msbench_space.jobs import Jobs

type Json = dict[str, Any]

# Gradio counts the page's events and these together where they share a name.
CLIPS: Json = {"concurrency_id": "clips", "concurrency_limit": 4}
SYSTEMS: Json = {"concurrency_id": "systems", "concurrency_limit": 2}
FILES: Json = {"concurrency_id": "files", "concurrency_limit": 1}


def add_endpoints(jobs: Jobs) -> None:
    benches = jobs.benches

    @contextmanager
    def call(uploads: Sequence[Any] = (), texts: Sequence[Any] = (), limit: Any = None) -> Iterator[list[Any]]:
        """Gradio checks no argument of an endpoint that has no components."""
        caller = secrets.token_hex()
        try:
            with friendly_errors():
                if not (isinstance(uploads, list | tuple) and all(map(_is_upload, filter(None, uploads)))):
                    raise InputError("Pass each file as handle_file(path), and several as a list.")
                files = [jobs.storage.claim([own["path"]], caller)[0] if own else None for own in uploads]
                if not all(isinstance(text, str | None) for text in texts):
                    raise InputError("Texts, names, ids, languages and splits are strings.")
                if not (limit is None or (isinstance(limit, int) and limit > 0)):
                    raise InputError(f"limit must be a whole number, 1 or more; got {limit!r}.")
                yield files
        finally:
            jobs.storage.forget(caller)

    def about(lang: str | None = None, split: str | None = None) -> Json:
        """The languages and splits on offer, and the models that score one of them."""
        with call(texts=[lang, split]):
            signature = jobs.signature(benches.get(lang, split))
            models = {"asr": signature.asr, "encoder": signature.encoder, "mos": signature.mos}
            return {"langs": benches.langs, "splits": SPLITS, **models, "signature": str(signature)}

    def try_clip(
        synthesis: FileData | None = None,
        text: str | None = None,
        prompt: FileData | None = None,
        item: str | None = None,
        lang: str | None = None,
        split: str | None = None,
    ) -> Json:
        """Score one clip against a text and a prompt, or against a benchmark item."""
        with call([synthesis, prompt], [text, item, lang, split]) as (output, voice):
            return finish(jobs.try_clip(benches.get(lang, split), output, text, voice, item))

    def items(
        search: str | None = None, filters: list[str] | None = None, lang: str | None = None, split: str | None = None
    ) -> list[Json]:
        """The items that hold the words of `search` and pass filters such as "speaker: speaker_01"."""
        chosen = filters if isinstance(filters, list) else [filters] if filters else []
        with call(texts=[search, lang, split, *chosen]):
            found = browsing.matching(benches.get(lang, split).items.values(), search or "", [*filter(None, chosen)])
            return [_described(own) for own in found]

    def item(item: str, lang: str | None = None, split: str | None = None) -> Json:
        """An item with its recordings, and what they score."""
        with call(texts=[item, lang, split]):
            bench = benches.get(lang, split)
            own = bench.item(item)
            files = {name: _file(jobs.lend(clip, name, None)) for name, clip in own.clips.items()}
            return _described(own) | jobs.people(bench, item) | files

    def export(limit: int | None = None, lang: str | None = None, split: str | None = None) -> FileData:
        """A zip of the texts and prompts to synthesise from."""
        with call(texts=[lang, split], limit=limit):
            return _file(jobs.export(benches.get(lang, split), limit, None))  # type: ignore[no-any-return]

    def score_system(  # type: ignore[misc]  # Gradio takes the annotation for that of each answer
        files: list[FileData],
        name: str | None = None,
        limit: int | None = None,
        lang: str | None = None,
        split: str | None = None,
    ) -> Json:
        """Score clips named after their items, or zips of them. Progress comes first, and the run last."""
        with call(files, [name, lang, split], limit) as uploads:
            job = jobs.score_system(benches.get(lang, split), [*filter(None, uploads)], name, limit, None)
            scored = yield from watched(job, asdict)
        yield {"summary": scored.run.summary, "run": _file(scored.archive), "report": _report(scored.report)}

    def compare(runs: list[FileData]) -> Json:
        """Paired differences and verdicts for zipped runs, as msbench compare --json gives them."""
        with call(runs) as uploads:
            loaded, report = jobs.leaderboard([*filter(None, uploads)], None)
            return {**msbench.compare(*loaded).to_dict(), "report": _report(report)}

    for quick in (about, try_clip, items, item):
        api(quick, **CLIPS)
    api(score_system, **SYSTEMS)
    api(export, **FILES)
    api(compare, **FILES)


def _is_upload(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str)


def _described(item: Item) -> Json:
    return {name: getattr(item, name) for name in ("utt", "text", "readings", "speaker_id", "prompt_text")} | dict(
        item.extra
    )


def _file(path: Path | None) -> Any:
    return path and FileData(path=str(path), orig_name=path.name).model_dump()


def _report(page: Path) -> Any:
    return _file(Path(shutil.move(page, page.with_name("report.html"))))
