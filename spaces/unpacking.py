"""From uploads to clips and runs. Whatever could swell is measured before it is read."""

import io
import shutil
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

from msbench import InputError, Run
from msbench.audio import Clip, ClipError
from msbench.audio.clips import MAX_SECONDS, SUFFIXES
from msbench.errors import some_of
from msbench.formats.outputs import Outputs, find_outputs
from msbench.formats.zips import ZIP_ERRORS, is_folder, member_path
from msbench.items import Benchmark
from msbench_space.storage import MEGABYTE, Storage, megabytes

MAX_CLIP_MINUTES = 5
MAX_FILES = 20_000
MAX_RUNS = 20

_MAX_CLIP_SAMPLES = MAX_CLIP_MINUTES * 60 * 2 * 48_000
_MAX_DEPTH = 20
_MAX_INDEX_BYTES = 500 * MAX_FILES
_MAX_RUN_BYTES = 50 * MEGABYTE
_SUMMARY, _ROWS = "summary.json", "rows.parquet"


def checked_clip(file: Path, what: str) -> Clip:
    """A clip that is fit to score."""
    _check_length(file)
    try:
        return Clip(decoded=Clip(file).read())
    except ClipError as error:
        raise InputError(f"{ClipError(error.reason, f'{what}, {file.name},')}.") from None


def gather_outputs(uploads: Sequence[Path], benchmark: Benchmark, folder: Path, storage: Storage) -> Outputs:
    """Loose clips and those in zips, brought into `folder` and matched to items."""
    if not uploads:
        raise InputError("Add your system's clips first: the files themselves, or a zip of them.")
    zips = [file for file in uploads if _is_zip(file)]
    utts = [item.utt for item in benchmark.items]
    with _without_path(folder, "the upload"):
        for own in _unzip(zips, SUFFIXES, folder / "zips", storage):
            top = _top_folder(own, utts, benchmark.lang)
            for file in _files(top):
                _place(file, folder / "clips" / file.relative_to(top))
        for file in uploads:
            if not _is_zip(file):
                _place(file, folder / "clips" / file.name)
    with _without_path(folder / "clips", "the upload"):
        outputs = find_outputs(folder / "clips", utts)
    for file in outputs.by_utt.values():
        _check_length(file)
    return outputs


def gather_runs(uploads: Sequence[Path], folder: Path, storage: Storage) -> list[Run]:
    """Every run in the zips. One without a name takes its folder's."""
    if loose := [file.name for file in uploads if not _is_zip(file)]:
        raise InputError(f"{loose[0]} is not a zip. Zip the folder that holds a run's {_SUMMARY} and {_ROWS}.")
    found: list[tuple[Path, str]] = []
    for upload, own in zip(uploads, _unzip(uploads, (_SUMMARY, _ROWS), folder, storage), strict=True):
        if not (tables := sorted(own.rglob(_ROWS))):
            raise InputError(f"{upload.name} holds no run: there is no {_ROWS} in it.")
        found += [(table.parent, str(upload.name / table.parent.relative_to(own))) for table in tables]
    if len(found) > MAX_RUNS:
        raise InputError(f"These are {len(found)} runs, and the limit is {MAX_RUNS}.")
    runs = []
    for path, shown in found:
        with _without_path(path, shown):
            _check_run_size(path)
            run = Run.load(path)
        runs.append(Run(run.summary | {"name": run.summary["name"] or PurePosixPath(shown).stem}, run.rows))
    return runs


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_file()]


def _unzip(zips: Sequence[Path], endings: tuple[str, ...], folder: Path, storage: Storage) -> list[Path]:
    """A folder for each, with its files that have one of `endings`. The limits hold for all together."""
    size = count = 0
    for file in zips:
        with _opened(file) as archive:
            for member in archive.infolist():
                _checked_name(member, file)
                size, count = size + member.file_size, count + 1
        if size > storage.max_unpacked:
            limit = megabytes(storage.max_unpacked)
            raise InputError(f"With {file.name} the upload unpacks to {megabytes(size)}, and the limit is {limit}.")
        if count > MAX_FILES:
            raise InputError(f"With {file.name} the upload holds {count:,} files, and the limit is {MAX_FILES:,}.")
    storage.check_room(size)
    folders = [folder / str(number) for number in range(len(zips))]
    for file, own in zip(zips, folders, strict=True):
        with _opened(file) as archive:
            for member in archive.infolist():
                name = _checked_name(member, file)
                if name.name.lower().endswith(endings) and not (is_folder(member) or name.name.startswith("._")):
                    (own / name).parent.mkdir(parents=True, exist_ok=True)
                    # zipfile stops at the size that was declared. A link becomes a plain file that holds its target.
                    with archive.open(member) as packed, (own / name).open("xb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
    return folders


class _ZipStream(io.FileIO):
    """zipfile takes in a zip's whole index with one read, and millions of entries would fill the memory."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > _MAX_INDEX_BYTES:
            raise InputError(f"A zip may hold {MAX_FILES:,} files, and this one holds too many.")
        return super().read(size)


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with _ZipStream(file) as stream, zipfile.ZipFile(stream) as archive:
            yield archive
    except InputError:
        raise
    except ZIP_ERRORS:
        raise InputError(
            f"{file.name} cannot be unpacked: it is damaged, has a password, or holds one name twice. Zip it again."
        ) from None


def _checked_name(member: zipfile.ZipInfo, file: Path) -> PurePosixPath:
    path = member_path(member)
    if path.anchor or ".." in path.parts:
        raise InputError(f"{file.name} holds {path.as_posix()!r}, which points outside the zip. Zip the folder itself.")
    if len(path.parts) > _MAX_DEPTH:
        raise InputError(f"{file.name} has folders more than {_MAX_DEPTH} deep. Zip the innermost.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
        raise InputError(f"{file.name} is compressed in an unusual way. Zip it again with the default settings.")
    return PurePosixPath(*path.parts)


def _top_folder(folder: Path, utts: Collection[str], lang: str) -> Path:
    """People zip a folder, a folder within a folder, or one for each language."""
    looked_into = {"wavs", *(part for utt in utts for part in PureWindowsPath(utt).parts[:-1])}
    while (inner := sorted(folder.glob("*"))) and all(own.is_dir() and own.name not in looked_into for own in inner):
        if len(inner) > 1 and folder / lang not in inner:
            raise InputError(f"The zip has clips in several folders ({some_of(own.name for own in inner)}). Zip one.")
        folder = folder / lang if len(inner) > 1 else inner[0]
    return folder


def _place(file: Path, target: Path) -> None:
    """A link, so that a job keeps its clips when the upload expires."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.hardlink_to(file)
    except FileExistsError, NotADirectoryError:
        raise InputError(f"Two files are named {target.name}. Keep one.") from None


def _check_length(file: Path) -> None:
    """A few kilobytes of FLAC can hold gigabytes of samples. What the scorer fails without decoding is left to it."""
    with suppress(soundfile.SoundFileError, ClipError, OSError), file.open("rb") as stream:
        header = soundfile.info(stream)
        frames = header.frames or len(Clip(file).array)  # a streaming writer leaves the length out
        seconds = frames / header.samplerate
        if seconds <= MAX_SECONDS and (seconds > MAX_CLIP_MINUTES * 60 or frames * header.channels > _MAX_CLIP_SAMPLES):
            raise InputError(f"{file.name} is too long. The limit is {MAX_CLIP_MINUTES} minutes, at 48 kHz in stereo.")


def _check_run_size(folder: Path) -> None:
    """Parquet stores a repeated value once, so only reading it bit by bit tells its size."""

    def sizes() -> Iterator[int]:
        yield sum(file.stat().st_size for file in folder.iterdir())
        with pq.ParquetFile(folder / _ROWS) as table:
            groups = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
            chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
            yield sum(chunk.total_uncompressed_size + 8 * chunk.num_values for chunk in chunks)
            yield from (batch.nbytes for batch in table.iter_batches(16))

    total = 0
    with suppress(OSError, pa.ArrowException):  # `Run.load` says what is wrong with it
        for size in sizes():
            if (total := total + size) > _MAX_RUN_BYTES:
                raise InputError(f"{folder} is too large for this page. Use msbench compare on your own machine.")


@contextmanager
def _without_path(folder: Path, shown: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(f"{folder}/", "").replace(str(folder), shown)) from None
