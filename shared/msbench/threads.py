"""Work on several threads, in order and without running far ahead."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

CORES = os.process_cpu_count() or 1  # on a cluster, the job's share


def map_ahead[A, B](function: Callable[[A], B], inputs: Iterable[A], workers: int = min(4, CORES)) -> Iterator[B]:
    """`map` on worker threads, only a few inputs ahead so that audio cannot pile up."""
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(function, inputs, buffersize=workers)


def one_ahead[A](values: Iterator[A]) -> Iterator[A]:
    """The next value is made on another thread while this one is used. None is no value."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, values, None)
        while (value := coming.result()) is not None:
            coming = pool.submit(next, values, None)
            yield value
