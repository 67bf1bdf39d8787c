"""Work in threads, and how many cores there are to do it on."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import ceil
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(cgroup: str = "/sys/fs/cgroup") -> int:
    """The affinity mask, capped by a container's CPU quota."""
    has_mask = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_mask else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or the quota is "max"
            words = []
            for name in names:
                with open(os.path.join(cgroup, name), "rb") as stream:
                    words += stream.read().split()
            quota, period = map(int, words)
            if quota > 0:
                cores = min(cores, ceil(quota / period))
    return cores


def map_in_threads(work: Callable[[T], R], values: Iterable[T], jobs: int) -> list[R]:
    """An error or Ctrl-C waits for no thread, so that the children can be ended at once."""
    waiting = deque(enumerate(values))
    done: SimpleQueue[tuple[int, R] | BaseException] = SimpleQueue()
    count, results = len(waiting), dict[int, R]()

    def take_turns() -> None:
        with suppress(IndexError):  # none is left
            while True:
                at, value = waiting.popleft()
                try:
                    done.put((at, work(value)))
                except BaseException as error:
                    done.put(error)

    try:
        for _ in range(min(jobs, count)):
            Thread(target=take_turns).start()
        while len(results) < count:
            # Waking now and then lets the main thread see a signal that another thread received.
            with suppress(Empty):
                result = done.get(timeout=0.1)
                if isinstance(result, BaseException):
                    raise result
                results[result[0]] = result[1]
    finally:
        waiting.clear()
    return [results[at] for at in range(count)]
