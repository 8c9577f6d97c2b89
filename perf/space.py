"""Time the Space with its default models, and watch its memory.

Usage: python perf/space.py [clip] [page] [memory]

Needs the `dev` extra, and Chromium for `page`.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil
import soundfile
from gradio_client import handle_file

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium, visit
from material import ENTRIES, PIPER, SAMPLE
from space_server import Server, serving

SPACE = ("-m", "msbench", "space")
VISITORS, REQUESTS = 8, 200


def seconds(call: Callable[..., Any], *arguments: Any, **named: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **named)
    return time.perf_counter() - start


def show(what: str, times: Iterable[float]) -> None:
    times = list(times)
    print(f"{what}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s, of {len(times)}", flush=True)


def megabytes(server: Server) -> int:
    return psutil.Process(server.process.pid).memory_info().rss // 10**6


def synthesis(entry: dict[str, str]) -> Path:
    return PIPER / f"{entry['utt']}.ogg"


def clip(home: Path) -> None:
    """From the call to the answer, uploads included."""
    with serving(home, *SPACE) as server, closing(server.client()) as client:

        def own(file: Path, entry: dict[str, str]) -> float:
            prompt = handle_file(SAMPLE / entry["prompt_audio"])
            return seconds(client.predict, handle_file(file), entry["text"], prompt, api_name="/try_clip")

        def of_item(entry: dict[str, str]) -> float:
            return seconds(client.predict, handle_file(synthesis(entry)), item=entry["utt"], api_name="/try_clip")

        show("Piper, own text and prompt", (own(synthesis(entry), entry) for entry in ENTRIES))
        show("people, own text and prompt", (own(SAMPLE / entry["gt_audio"], entry) for entry in ENTRIES))
        show("Piper, an item's first use", map(of_item, ENTRIES))
        show("Piper, an item again", map(of_item, ENTRIES))


def page(home: Path) -> None:
    """From the click to the scores, with Chromium on the same cores."""
    with serving(home, *SPACE) as server, chromium() as browser:

        def answer(entry: dict[str, str]) -> float:
            own, _ = visit(browser, server.url)
            for where, file in (("#synthesis", synthesis(entry)), ("#prompt", SAMPLE / entry["prompt_audio"])):
                own.locator(f"{where} input[type=file]").set_input_files(file)
                own.locator(f"{where} a[download]").wait_for(state="attached")
            own.get_by_label("Text it should say").fill(entry["text"])
            own.wait_for_timeout(500)  # for the waveforms
            clicking = seconds(own.get_by_role("button", name="Score this clip").click)
            waiting = seconds(own.wait_for_function, "() => document.querySelector('[data-key=mos]')")
            own.context.close()
            return clicking + waiting

        show("Piper, in the page", map(answer, ENTRIES))


def memory(home: Path) -> None:
    """Each request is a new visitor, with a clip and a prompt that the server has not seen."""
    with serving(home, *SPACE) as server, ThreadPoolExecutor(VISITORS) as pool:

        def request(number: int) -> bool:
            entry, files = ENTRIES[number % len(ENTRIES)], [home / f"{number}-{kind}.wav" for kind in "ab"]
            for source, file in zip((synthesis(entry), SAMPLE / entry["prompt_audio"]), files, strict=True):
                samples, rate = soundfile.read(source)
                soundfile.write(file, samples[number:], rate)
            with closing(server.client()) as client:
                row = client.predict(handle_file(files[0]), entry["text"], handle_file(files[1]), api_name="/try_clip")
            return row["text"] == entry["text"] and abs(row["duration"] - soundfile.info(files[0]).duration) < 1e-4

        print(f"at the start: {megabytes(server)} MB")
        own = 0
        for done, is_own in enumerate(pool.map(request, range(REQUESTS)), 1):
            own += is_own
            if done % 25 == 0:
                print(f"after {done} requests: {megabytes(server)} MB", flush=True)
        print(f"{own} of {REQUESTS} answers were the visitor's own; {len(server.files())} files are left")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clip, page, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["MSBENCH_CACHE"] = f"{scratch}/cache"
            parts[name](Path(scratch))
