"""Time and peak memory of one job, and the table row that holds two of them against each other."""

import ctypes
import gc
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

HEADER = (
    "| work | fastest peer | peer | msbench | ratio | goal | memory, peer / msbench | agreement |\n" + "|---" * 8 + "|"
)


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: int  # at the peak, above what the process or the GPU held before
    result: Any


def timed(job: Callable[[], Any], repeats: int = 1, device: str = "cpu") -> Timed:
    """The best time of several. Memory is that of the first, before the allocator holds any for it."""
    gc.collect()
    times, peak = [], [0]
    with (_process_peak if device == "cpu" else _gpu_peak)(peak):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    for _ in range(repeats - 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return Timed(min(times), peak[0] // 2**20, result)


def report(work: str, peers: Mapping[str, Timed], ours: Timed, goal: float, agreement: str) -> None:
    name, best = min(peers.items(), key=lambda peer: peer[1].seconds)
    ratio = best.seconds / ours.seconds
    cells = [work, name, f"{best.seconds:.3g} s", f"{ours.seconds:.3g} s", f"{ratio:.2f}x"]
    cells += [f"{goal:g}x" + ", missed" * (ratio < goal), f"{best.megabytes} / {ours.megabytes} MB", agreement]
    print(f"| {' | '.join(cells)} |", flush=True)


def status_bytes(status: str, field: str) -> int:
    return int(status.split(f"{field}:")[1].split()[0]) * 1024


@contextmanager
def _process_peak(peak: list[int]) -> Iterator[None]:
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = status_bytes(Path("/proc/self/status").read_text(), "VmRSS")
    yield
    peak[0] = max(0, status_bytes(Path("/proc/self/status").read_text(), "VmHWM") - before)


@contextmanager
def _gpu_peak(peak: list[int]) -> Iterator[None]:
    """By asking the driver, since torch's counters do not see CTranslate2."""
    torch.cuda.empty_cache()
    free, done = [torch.cuda.mem_get_info()[0]], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            free.append(torch.cuda.mem_get_info()[0])

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    peak[0] = free[0] - min(free)
