"""A system's folder of clips, matched to a benchmark's items by name."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from babel import localedata

from msbench.audio.clips import names_audio
from msbench.errors import InputError, some_of
from msbench.languages import get_language, is_language


@dataclass(frozen=True)
class Outputs:
    by_utt: dict[str, Path]
    strays: list[str]  # audio files that match no item


def check_outputs_folder(folder: Path) -> None:
    if not os.path.isdir(folder):
        raise InputError(f"The outputs folder {folder} {'is a file' if os.path.exists(folder) else 'does not exist'}.")


def language_folders(folder: Path) -> list[str]:
    """Where a folder holds no clips itself, its subfolders that are named after a language and do."""
    if not folder.is_dir() or _holds_clips(folder):
        return []
    named = [own for own in sorted(folder.iterdir()) if is_language(own.name) and own.is_dir()]
    # Nearly any three letters are some language's code, such as wav, so CLDR must know it too.
    return [own.name for own in named if localedata.exists(get_language(own.name).base) and _holds_clips(own)]


def _holds_clips(folder: Path) -> bool:
    return bool(_audio_files(folder) or _audio_files(folder / "wavs"))


def find_outputs(folder: Path, utts: Sequence[str]) -> Outputs:
    """Clips are `<utt>.wav`, or another audio suffix, in `folder` or its `wavs/`."""
    names = {_plain(utt): utt for utt in utts}
    # An id that ends in .wav also answers to its stem, unless that is another item's id.
    names = {name[: name.rindex(".")]: utt for name, utt in names.items() if names_audio(name)} | names
    subfolders = {PurePosixPath(name).parent for name in names}
    matches: dict[str, set[Path]] = defaultdict(set)
    strays = []
    for root in (folder, folder / "wavs"):
        for file in (file for subfolder in subfolders for file in _audio_files(root / subfolder)):
            if utt := names.get(_plain(file.relative_to(root).with_suffix("").as_posix())):
                matches[utt].add(file)
            else:
                strays.append(file.relative_to(folder).as_posix())
    for utt, files in matches.items():
        if len(files) > 1:
            raise InputError(f"Item {utt!r} has more than one output: {some_of(sorted(files))}. Keep one.")
    if not matches:
        expected = (utt if names_audio(utt) else f"{utt}.wav" for utt in utts)
        raise InputError(
            f"No file in {folder} matches an item of the benchmark. Name each clip after its item's id.\n"
            f"Expected: {some_of(expected, 3)}\nFound: {some_of(sorted(strays), 3) or 'no audio files'}"
        )
    return Outputs({utt: file for utt, (file,) in matches.items()}, sorted(strays))


def _audio_files(folder: Path) -> list[Path]:
    try:
        entries = list(folder.iterdir())
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise InputError(f"Cannot list the outputs in {folder}: {error.strerror}.") from None
    # macOS writes a ._ file beside each real one.
    return [file for file in entries if names_audio(file.name) and not file.name.startswith("._")]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
