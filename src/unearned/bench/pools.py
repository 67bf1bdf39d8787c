"""The threads of a run. `concurrent.futures` is slow to import, so only this wing uses it."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

R = TypeVar("R")


@contextmanager
def thread_pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """Leaving it waits for nothing, so that Ctrl-C gets to end the children at once."""
    pool = ThreadPoolExecutor(size)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def tuned_for_batches() -> Iterator[None]:
    """Tunes the interpreter for threads that make millions of tuples, and feed other processes."""
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    # The tuples form no cycles, so to look for those as often as usual only costs time.
    gc.set_threshold(max(thresholds[0], 1_000_000) if thresholds[0] else 0)
    # After each system call a thread waits this long for a busy one, and its worker with it.
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)


def result_of(future: Future[R]) -> R:
    # Waking now and then lets the main thread see a signal that another thread received.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
