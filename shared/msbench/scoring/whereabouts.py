"""Where a run's audio lay when it was scored.

That is noted in the scorer's cache and never in the run. So a run gives no path away when it is shared, and one from a
stranger cannot point a report at a file.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msbench.audio.clips import Clip
from msbench.cache import Cache
from msbench.items import Item, short_digest
from msbench.scoring.run import Run

Audio = Clip | Path | str | None

_HEARD = ("utt", "duration", "trimmed_s", "hyp_raw", "sim", "mos")


@dataclass(frozen=True)
class Sounds:
    """What there is to hear of one item."""

    output: Audio = None
    prompt: Audio = None
    human: Audio = None


def remember_audio(run: Run, items: Iterable[Item], outputs: Mapping[str, Path]) -> None:
    files = {
        item.utt: [outputs.get(item.utt), *(clip and clip.path for clip in (item.prompt_audio, item.gt_audio))]
        for item in items
    }
    stamps = {utt: [path and _stamp(path) for path in files[utt]] for utt in run.rows["utt"]}
    Cache(on_disk=True).store({_key(run): zlib.compress(json.dumps(stamps).encode())})


def recall_audio(run: Run, utts: Iterable[str]) -> dict[str, Sounds]:
    """The files of these items that have not changed since."""
    cache, key = Cache(on_disk=True), _key(run)
    cache.recall([key])
    if not isinstance(noted := cache.values.get(key), bytes):
        return {}
    stamps = json.loads(zlib.decompress(noted))
    return {
        utt: Sounds(*(own[0] if own and own == _stamp(Path(own[0])) else None for own in stamps[utt])) for utt in utts
    }


def _stamp(path: Path) -> list[str | int] | None:
    with suppress(OSError):
        status = path.stat()
        return [str(path.absolute()), status.st_size, status.st_mtime_ns]
    return None


def _key(run: Run) -> str:
    """By what was heard, so that a run may be moved and renamed."""
    heard = run.rows.filter(_HEARD).to_json(orient="values", double_precision=4)
    return f"audio|{short_digest([run.summary['signature'], heard])}"
