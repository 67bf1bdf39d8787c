"""Finds and ends the processes that a run left behind, even those that left its session."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

MARK = "UNEARNED_PROBE"  # a variable that each process of a run inherits
_PATIENCE_SECONDS = 2


def marked_processes(mark: str) -> list[int]:
    """It needs `/proc`. Elsewhere, only the run's process group is ended."""
    needle = os.fsencode(f"{MARK}={mark}\0")
    found = []
    with suppress(OSError):
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if needle in Path("/proc", name, "environ").read_bytes():
                    found.append(int(name))
    return found


def outlive(mark: str, seconds: float) -> bool:
    """Whether any is still there after a wait. A step's last child may be about to exit."""
    deadline = monotonic() + seconds
    while marked_processes(mark):
        if monotonic() > deadline:
            return True
        sleep(0.02)
    return False


def end_all(mark: str) -> None:
    deadline = monotonic() + _PATIENCE_SECONDS
    while (processes := marked_processes(mark)) and monotonic() < deadline:
        for process in processes:
            with suppress(OSError):
                os.kill(process, signal.SIGKILL)
        sleep(0.005)
