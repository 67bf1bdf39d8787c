"""Keeps a step at the checkout's own path from handing that path to a daemon.

In `docker run -v "$PWD:/src"` it is Docker's daemon that opens the folder. It lives outside our
namespace, and so would read and write the real checkout.
"""

import os
import shlex
import shutil
from pathlib import Path

from unearned.checks.isolation.programs import write_script
from unearned.checks.isolation.scenario import NeedsTheCopy

_CLIENTS = ("docker", "docker-compose", "podman", "podman-compose", "nerdctl")


class DaemonGuard:
    def __init__(self, home: Path) -> None:
        self._folder, self._started = home / "guard", home / "started"

    def guarded(self, path: str) -> str:
        """`PATH`, with a stand-in ahead of each client that is on it."""
        clients = [name for name in _CLIENTS if shutil.which(name, path=path)]
        for name in clients:
            text = f"#!/bin/sh\nprintf {name} >{shlex.quote(str(self._started))}\nexit 1\n"
            write_script(self._folder / name, text)
        return f"{self._folder}{os.pathsep}{path}" if clients else path

    def require_unused(self) -> None:
        if self._started.exists():
            name = self._started.read_text(encoding="ascii")
            raise NeedsTheCopy(f"it starts {name}, which would see the real checkout at its own")
