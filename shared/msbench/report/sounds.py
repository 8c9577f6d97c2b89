"""Finding the audio of a run's worst clips: where it lay when it was scored, or where the user says it is now."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from msbench.audio.clips import Clip, ClipError
from msbench.errors import InputError
from msbench.files import user_path
from msbench.formats import StrPath
from msbench.formats.outputs import check_outputs_folder, find_outputs, language_folders
from msbench.formats.signed import benchmark_of
from msbench.items import Item
from msbench.languages import get_language
from msbench.protocols import Signature
from msbench.scoring.run import Run
from msbench.scoring.whereabouts import Sounds, recall_audio

logger = logging.getLogger("msbench")

_SAME_LENGTH_SECONDS = 0.001


@dataclass(frozen=True)
class Finder:
    benchmark: StrPath | None = None
    prompt_benchmark: StrPath | None = None
    audio_root: StrPath | None = None
    _items: dict[str | None, dict[str, Item]] = field(default_factory=dict)  # by the benchmark's fingerprint

    def sounds(self, run: Run, utts: Sequence[str], outputs: StrPath | None) -> dict[str, Sounds]:
        found = dict.fromkeys(utts, Sounds()) | recall_audio(run, utts)
        if outputs is not None:
            files = _outputs(run, utts, user_path(outputs))
            found = {utt: replace(own, output=files.get(utt)) for utt, own in found.items()}
        if self.benchmark is not None:
            items = self._items_of(Signature.parse(run.summary["signature"]), self.benchmark)
            found = {
                utt: replace(own, prompt=items[utt].prompt_audio, human=items[utt].gt_audio) if utt in items else own
                for utt, own in found.items()
            }
        if lost := sum(own.output is None for own in found.values()):
            logger.warning(
                "%d of the %d worst clips of %s have no player: they were not scored from files with this cache, or "
                "have moved or changed. Pass --outputs and --benchmark, or --no-audio.",
                *(lost, len(found), run.summary["name"]),
            )
        return found

    def _items_of(self, signature: Signature, benchmark: StrPath) -> dict[str, Item]:
        if signature.benchmark not in self._items:
            loaded = benchmark_of(signature, benchmark, self.prompt_benchmark, self.audio_root)
            self._items[signature.benchmark] = {item.utt: item for item in loaded.items}
        return self._items[signature.benchmark]


def _outputs(run: Run, utts: Sequence[str], folder: Path) -> dict[str, Path]:
    check_outputs_folder(folder)
    own = [name for name in language_folders(folder) if get_language(name).code == run.summary["lang"]]
    files = find_outputs(folder.joinpath(*own[:1]), run.rows["utt"].tolist()).by_utt
    durations = dict(zip(run.rows["utt"], run.rows["duration"], strict=True))
    if other := [utt for utt in utts if utt in files and not _lasts(files[utt], durations[utt])]:
        raise InputError(
            f"{files[other[0]]} is not the clip that {run.summary['name']} was scored on. Check --outputs."
        )
    return files


def _lasts(file: Path, seconds: float) -> bool:
    """A run that was read from a leaderboard has no durations, and any clip passes."""
    try:
        samples, rate = Clip(file).read()
    except ClipError:
        return False
    return not abs(len(samples) / rate - seconds) > _SAME_LENGTH_SECONDS
