"""Work in threads, and how many cores there are to do it on."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from math import ceil
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(cgroup: str = "/sys/fs/cgroup") -> int:
    """The affinity mask, capped by a container's CPU quota."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or the quota is "max"
            words = []
            for name in names:
                with open(os.path.join(cgroup, name), encoding="ascii") as stream:
                    words += stream.read().split()
            quota, period = map(int, words)
            if quota > 0:
                cores = min(cores, ceil(quota / period))
    return cores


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


def map_in_threads(work: Callable[[T], R], values: Iterable[T], jobs: int) -> list[R]:
    with thread_pool(jobs) as pool:
        futures = [pool.submit(work, value) for value in values]
        return list(map(result_of, futures))
