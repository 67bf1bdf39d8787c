"""A small thread pool, sized to the cores that the process may use.

Its threads are daemons, unlike those of `concurrent.futures`, so Ctrl-C never waits for a slow
download or loader.
"""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from math import ceil
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar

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


class Stopped(BaseException):
    """Unwinds a thread whose run is over. No handler of a suite's errors should catch it."""


class Task(Generic[R]):
    def __init__(self, work: Callable[[], R]) -> None:
        self._work = work
        self._done = threading.Event()
        self._error: BaseException | None = None

    def perform(self, stopped: bool) -> None:
        try:
            if stopped:
                raise Stopped
            self._value = self._work()
        except BaseException as error:
            self._error = error
        self._done.set()

    def succeeded(self) -> bool:
        return self._done.is_set() and self._error is None

    def result(self) -> R:
        # Waking now and then lets the main thread see a signal that another thread received.
        while not self._done.wait(0.1):
            pass
        if self._error:
            raise self._error
        return self._value


class Pool:
    """Runs tasks in the order of their submission. Leaving it drops those not yet begun."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._queue: SimpleQueue[Task[Any] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self.stopped = False

    def submit(self, work: Callable[..., R], *arguments: object) -> Task[R]:
        task = Task(partial(work, *arguments))
        with self._lock:
            if self.stopped:
                raise Stopped
            self._queue.put(task)
            if len(self._threads) < self.size:
                thread = threading.Thread(target=self._serve, daemon=True)
                thread.start()
                self._threads.append(thread)
        return task

    def map(self, work: Callable[[T], R], values: Iterable[T]) -> list[R]:
        return [task.result() for task in [self.submit(work, value) for value in values]]

    def _serve(self) -> None:
        while task := self._queue.get():
            task.perform(self.stopped)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.stopped = True
            for _thread in self._threads:
                self._queue.put(None)
