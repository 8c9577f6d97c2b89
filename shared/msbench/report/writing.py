"""`msbench report`: saved runs into a folder of files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msbench.analysis.systems import Given, System, systems_of
from msbench.errors import InputError, some_of
from msbench.files import user_path, write_files
from msbench.formats import StrPath
from msbench.report.boards import boards_of
from msbench.report.document import document
from msbench.report.latex import latex
from msbench.report.markup import csv
from msbench.report.page import examples_of, page_of
from msbench.report.sheets import sheets
from msbench.report.sounds import Finder
from msbench.scoring.run import Run, runs_within

PAGE = "report.html"

_OUR_MARK = b'<meta name="generator" content="msbench '


def write_report(
    runs: Given | Sequence[Given],
    out: StrPath,
    *,
    audio: bool = True,
    outputs: StrPath | Sequence[StrPath] = (),
    benchmark: StrPath | None = None,
    prompt_benchmark: StrPath | None = None,
    audio_root: StrPath | None = None,
    by: str | Sequence[str] = (),
    clips: int | None = None,
) -> Path:
    """Write the page, the Markdown, the LaTeX and the CSV files, in place of an earlier report. Returns the page.

    Audio is looked for where it lay when it was scored, or in `outputs`, a folder for each run, and in `benchmark`.
    """
    given = [runs] if isinstance(runs, Run | str | os.PathLike | Mapping) else list(runs)
    folders = [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs)
    parts = [own for each in given for own in _parts(each)]
    if folders and len(folders) != len(parts):
        raise InputError(f"There are {len(parts)} runs and {len(folders)} --outputs. Give one for each, in order.")
    systems = [system for own in parts for system in own]
    located = {system.source: folder for own, folder in zip(parts, folders, strict=False) for system in own}
    boards = boards_of(systems, [by] if isinstance(by, str) else by)
    examples, finder = examples_of(boards, clips), Finder(benchmark, prompt_benchmark, audio_root)
    sounds = {
        system.source: finder.sounds(system.runs[0], [example.utt for example in own], located.get(system.source))
        for system, own in (examples.items() if audio else ())
    }
    files = {
        PAGE: page_of(boards, examples, sounds),
        "report.md": document(boards, examples),
        "scores.tex": latex(boards),
    }
    files |= {f"{name}.csv": csv(table) if table else "" for name, table in sheets(boards).items()}
    return _write(user_path(out), files) / PAGE


def _parts(given: Given) -> Iterator[list[System]]:
    """The systems of each thing that was named. A folder may hold a run for each language."""
    if isinstance(given, str | os.PathLike) and (within := runs_within(Path(given))):
        yield systems_of(within)
    else:
        yield from ([system] for system in systems_of([given]))


def _write(folder: Path, files: Mapping[str, str]) -> Path:
    """A file with nothing to say is removed, or an earlier report's would be taken for this one's."""
    try:
        taken = [name for name in files if os.path.lexists(folder / name)]
        if taken and not (PAGE in taken and _OUR_MARK in (folder / PAGE).read_bytes()):
            raise InputError(f"{folder} holds {some_of(taken)}, but no report of msbench's. Choose another --out.")
        write_files(folder, {name: text for name, text in files.items() if text})
        for name in taken:
            if not files[name]:
                (folder / name).unlink()
    except OSError as error:
        raise InputError(f"Cannot write the report in {folder}: {error.strerror}.") from error
    return folder
