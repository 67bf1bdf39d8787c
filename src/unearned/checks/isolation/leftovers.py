"""Finds and ends the processes that a run left behind, even those that left its session."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic, sleep

from unearned.system.processes import kill_all, process_ids

MARK = "UNEARNED_PROBE"  # a variable that each process of a run inherits
_PATIENCE_SECONDS = 2


class Leftovers:
    """Made before a run starts, so that only the processes that are new need be looked into."""

    def __init__(self, mark: str) -> None:
        self._needle = os.fsencode(f"{MARK}={mark}\0")
        self._older = process_ids()

    def _found(self) -> list[int]:
        found = []
        for process in process_ids() - self._older:
            with suppress(OSError), open(f"/proc/{process}/environ", "rb") as stream:
                if self._needle in stream.read():
                    found.append(process)
        return found

    def outlive(self, seconds: float) -> bool:
        """Whether any is still there after a wait. A step's last child may be about to exit."""
        deadline = monotonic() + seconds
        while self._found():
            if monotonic() > deadline:
                return True
            sleep(0.02)
        return False

    def end(self) -> None:
        deadline = monotonic() + _PATIENCE_SECONDS
        while (processes := self._found()) and monotonic() < deadline:
            kill_all(processes)
            sleep(0.005)


class Strays:
    """For runs that share our own namespace of processes, in which all others are theirs."""

    def __init__(self) -> None:
        if os.getpid() != 2:  # the first only waits for us
            raise RuntimeError("this is no namespace of our own, and others' processes would end")
        self._older: dict[object, set[int]] = {}  # for each run that is going, those before it
        self._lock = threading.Lock()

    @contextmanager
    def ended_afterwards(self) -> Iterator[None]:
        """One that may be another run's is ended with that run."""
        run = object()
        with self._lock:
            self._older[run] = process_ids()
        yield
        with self._lock:
            del self._older[run]
            kill_all(process_ids().intersection(*self._older.values()) - {1, 2})
