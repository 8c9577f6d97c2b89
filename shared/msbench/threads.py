"""Work on several threads, in order and without running far ahead."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

CORES = os.cpu_count() or 1


def map_ahead(function: Callable[[A], B], inputs: Iterable[A], workers: int = min(4, CORES)) -> Iterator[B]:
    """`map` on worker threads, only a few inputs ahead so that audio cannot pile up."""
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[B]] = deque()
        for value in inputs:
            running.append(pool.submit(function, value))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def one_ahead(values: Iterator[A]) -> Iterator[A]:
    """The next value is made on another thread while this one is used. None is no value."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, values, None)
        while (value := coming.result()) is not None:
            coming = pool.submit(next, values, None)
            yield value
