"""The sandbox as a place: the checkout's own path, inside walls."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from unearned.checks.isolation import kernel
from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.namespace import OwnPath
from unearned.checks.isolation.sandbox import machine
from unearned.checks.isolation.sandbox.entering import Mount, Walls, enter
from unearned.checks.isolation.sandbox.layers import Layer
from unearned.checks.isolation.scenario import NoSandbox
from unearned.checks.model.result import SANDBOX
from unearned.system.paths import is_within

T = TypeVar("T")

# Told this, these tools use their caches, and do not try the network again and again.
_OFFLINE = {
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "PIP_RETRIES": "0",
}
# Each setting of the kernel, the value with which it forbids a sandbox, and one that allows it.
_SETTINGS = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "10000"),
)
_USUAL_FIX = (
    "On Ubuntu 24.04, run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Start "
    "a container with --privileged"
)


def _refusal(error: OSError) -> NoSandbox:
    fix = _USUAL_FIX
    for name, forbids, allows in _SETTINGS:
        setting = Path("/proc/sys", *name.split("."))
        if os.access(setting, os.R_OK) and setting.read_text("ascii").strip() == forbids:
            fix = f"Run `sudo sysctl -w {name}={allows}`"
    if "overlay" in str(error.filename):
        fix = "Set TMPDIR to a folder on a tmpfs or a local disk, and not in a container's image"
    what = error.filename or "a namespace"
    return NoSandbox(f"no sandbox can be made: the kernel refused {what} ({error.strerror}). {fix}")


def _answer_within(entrance: Callable[[], None], question: Callable[[], T]) -> T:
    def answer() -> None:
        try:
            entrance()
            result: object = question()
        except OSError as error:
            result = error
        with open(1, "wb") as stream:
            pickle.dump(result, stream)
        os._exit(0)

    # Its program never starts: the answer is given in the new process, before that.
    done = subprocess.run(["/bin/sh"], preexec_fn=answer, stdout=subprocess.PIPE, check=True)
    result: T = pickle.loads(done.stdout)
    if isinstance(result, OSError):
        raise _refusal(result)
    return result


class Sandbox(OwnPath):
    """`base` holds the copy. The folder above it is the step's to write in, but for `tmp`."""

    name = SANDBOX

    def __init__(self, inventory: Inventory, base: str) -> None:
        if sys.platform != "linux":
            raise NoSandbox("no sandbox can be made, since that needs Linux. Run this on Linux")
        if not os.path.exists("/proc/self/mountinfo"):
            raise _refusal(FileNotFoundError(0, "it is not mounted", "/proc"))
        super().__init__(inventory, base)
        kernel.libc()
        self.is_online = False
        self.variables: Mapping[str, str] = {}  # of the job that the step is in
        self.alias = ""  # a second path for the tree
        self._home = os.path.dirname(base)
        self._store = f"{self._home}-layers"
        self.temporary = f"{self._home}/tmp"
        for folder in (f"{self._store}/view", self.temporary):
            os.makedirs(folder)
        self._count = 0
        folders = machine.writable_folders(self.root)
        self._machine = [self._layer(folder, folder, is_optional=True) for folder in folders]
        self._temporary = self._layer(self.temporary, self.temporary, is_optional=False)
        self._shared: dict[str, Layer] = {}  # by their paths in the copy
        for path in inventory.shared:
            self.share(path, inventory.original_of(path))
        sockets = (s for s in machine.sockets() if not is_within(s, self.root))
        self._hidden = [Mount(path, [os.devnull], is_optional=True) for path in sorted(sockets)]
        self._hidden += [self._stand_in(*each) for each in machine.credential_files().items()]
        _answer_within(
            self._entrance("/", []), os.getpid
        )  # so that a refusal comes before any work

    def _new_name(self) -> str:
        self._count += 1
        return str(self._count)

    def new_path(self) -> str:
        """One at which to keep something, out of the step's reach."""
        return f"{self._store}/{self._new_name()}"

    def _layer(self, target: str, real: str, is_optional: bool) -> Layer:
        return Layer(self._store, self._new_name(), target, real, is_optional)

    def _stand_in(self, path: str, content: bytes | None) -> Mount:
        if content is None:
            return Mount(path, is_optional=True)
        name = self._new_name()
        Path(self._store, name).write_bytes(content)
        return Mount(path, [name], is_optional=True)

    def share(self, path: str, real: str) -> None:
        """A large folder of the tree gets a layer, so that it need not be copied or scanned."""
        target = self._inventory.original_of(path)
        self._shared[path] = self._layer(target, real, is_optional=False)
        if path.endswith("/node_modules") and os.path.lexists(f"{real}/.cache"):
            self._shared[path].hide(".cache")  # it could carry a verdict over from the checkout

    def _shared_in_place(self) -> Iterable[Layer]:
        """An edit may have moved the folder that one of them lies in."""
        for path, layer in self._shared.items():
            point = f"{self._base}/{path}"
            if os.path.isdir(point) and os.path.realpath(point) == point:
                yield layer

    def _entrance(self, folder: str, tree: list[Mount]) -> Callable[[], None]:
        mounts = [layer.mount() for layer in self._machine]
        mounts += self._hidden
        mounts += [Mount(os.path.dirname(self._home)), Mount(self._home, [self._home])]
        mounts += [self._temporary.mount(), *tree]
        walls = Walls(self._store, mounts, self.is_online, (self.root, self.alias))
        return partial(enter, walls, folder)

    def entrance(self, folder: str) -> Callable[[], None]:
        tree = [Mount(original, [copy]) for copy, original in self.covers()]
        return self._entrance(folder, tree + [layer.mount() for layer in self._shared_in_place()])

    def offline_entrance(self, folder: str) -> Callable[[], None]:
        was_online, self.is_online = self.is_online, False
        try:
            return self.entrance(folder)
        finally:
            self.is_online = was_online

    def inherited(self) -> Mapping[str, str]:
        offline = {} if self.is_online else _OFFLINE
        return {**machine.without_credentials(os.environ), **self.variables, **offline}

    def look(self, question: Callable[[], T]) -> T:
        return _answer_within(self.entrance("/"), question)

    def keep(self, with_dependencies: bool) -> None:
        """What the runs since the last `restore` wrote stays for all later ones."""
        shared = self._shared.values() if with_dependencies else ()
        for layer in (*self._machine, self._temporary, *shared):
            layer.keep()

    def restore(self) -> None:
        for layer in (*self._machine, self._temporary, *self._shared.values()):
            layer.restore()

    def mark(self) -> Callable[[], None]:
        """Gives a function that brings back the layers and the settings that it has now."""
        shared = dict(self._shared)
        lowers = [
            (each, list(each.lower)) for each in (*self._machine, self._temporary, *shared.values())
        ]
        settings = self.is_online, self.variables, self.set_up_inputs, self.set_up_operands

        def go_back() -> None:
            self._shared = dict(shared)
            for layer, lower in lowers:
                layer.lower = list(lower)
            self.is_online, self.variables, self.set_up_inputs, self.set_up_operands = settings

        return go_back
