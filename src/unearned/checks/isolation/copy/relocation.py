"""With no sandbox: the copy at a path of its own, with the checkout's path rewritten to it."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from unearned.checks.isolation import kernel
from unearned.checks.isolation.copy import python_hook
from unearned.checks.isolation.copy.inventory import Inventory, git_folder_named_in
from unearned.checks.isolation.copy.spellings import replacer
from unearned.checks.isolation.place import Entrance, Place
from unearned.checks.isolation.sandbox.relay import start_loopback
from unearned.checks.isolation.scenario import EditFailed
from unearned.checks.isolation.variables import of_a_fresh_runner
from unearned.checks.model.result import COPY
from unearned.checks.model.settings import StepSettings

_MAX_REWRITTEN_BYTES = 8 << 20
# Scripts and build files, and what tools generate with absolute paths in it.
_HOLDS_PATHS = re.compile(
    r"(?i)(\.(pth|egg-link|cmake|make|mk|ninja|(ba)?sh)|/(pyvenv\.cfg|CMakeCache\.txt|(GNU)?makefile"
    r"|package\.json|compile_commands\.json|__editable__[^/]*\.py|(bin|\.bin|hooks)/[^/]+))$"
)
_WORK_TREE = re.compile(rb"(?im)^(\s*worktree\s*=\s*)(.*?)\s*$")


def _leave_the_network() -> None:
    kernel.unshare(kernel.NEW_NETWORK)
    start_loopback()


class OtherPath(Place):
    name = COPY

    def __init__(self, inventory: Inventory, base: str, settings: StepSettings) -> None:
        self._inventory, self._base = inventory, base
        self.root = f"{base}/{inventory.top}"
        self._inherited = (
            of_a_fresh_runner(os.environ) if settings.of_a_workflow else dict(os.environ)
        )
        variables = {**self._inherited, **settings.env}
        as_typed = os.path.join(os.environ.get("PWD", ""), settings.folder)
        texts = (settings.step, *settings.defects, *variables.values(), as_typed)
        home = variables.get("HOME") or "/nowhere"
        self._in_bytes = replacer(inventory, texts, home, self._moved)
        self._hook = Path(base).with_name("python")
        self._hook.mkdir()
        shutil.copyfile(python_hook.__file__, self._hook / "sitecustomize.py")

    def _moved(self, original: str) -> bytes:
        """What was not copied gets a path that leads nowhere, and never the real one."""
        return os.fsencode(f"{self._base}/{self._inventory.place_of(original) or 'not-copied'}")

    def link_text(self, path: str, text: str) -> str:
        target = self._inventory.redirected.get(path)
        return os.path.join(self._base, target) if target else text

    def rewrites(self, path: str, size: int) -> bool:
        inventory = self._inventory
        if size > _MAX_REWRITTEN_BYTES:
            return False
        if path.endswith("/.git") or inventory.is_git_setting(path) or _HOLDS_PATHS.search(path):
            return True
        return not inventory.is_dependency(path) and not inventory.is_git_data(path)

    def _git_setting(self, original: str, content: bytes) -> bytes:
        folder, name = os.path.split(original)

        def moved(target: bytes) -> bytes:
            return self._moved(os.path.realpath(os.path.join(folder, os.fsdecode(target))))

        if name in ("commondir", "gitdir"):
            return moved(content.strip()) + b"\n"
        content = _WORK_TREE.sub(
            lambda match: b'%s"%s"' % (match[1], moved(match[2].strip(b'"'))), content
        )
        return self._in_bytes(content)  # as in `core.hooksPath`

    def in_file(self, path: str, content: bytes) -> bytes:
        original = self._inventory.original_of(path)
        if path.endswith("/.git"):
            folder = git_folder_named_in(original)
            return b"gitdir: " + self._moved(folder) + b"\n" if folder else content
        if self._inventory.is_git_setting(path):
            return self._git_setting(original, content)
        # Outside a script, a path as short as /app is likelier to be a route or an import.
        is_short = self._inventory.root.count("/") == 1
        is_script = content.startswith(b"#!") or _HOLDS_PATHS.search(path)
        if b"\0" in content or (is_short and not is_script):
            return content
        return self._in_bytes(content)

    def in_text(self, text: str) -> str:
        return os.fsdecode(self._in_bytes(os.fsencode(text)))

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        """With those that make an editable Python install import the copy."""
        moved = {name: self.in_text(value) for name, value in variables.items()}
        return moved | {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(self._hook), moved.get("PYTHONPATH")))),
            "UNEARNED_HOOK": str(self._hook),
            "UNEARNED_ORIGINAL": self._inventory.root,
            "UNEARNED_COPY": self.root,
        }

    def inherited(self) -> Mapping[str, str]:
        return self._inherited

    def require_own_network(self) -> None:
        try:
            kernel.libc()
            subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=_leave_the_network, check=True)
        except (AttributeError, OSError, subprocess.SubprocessError):
            raise EditFailed("the network can be taken away only in a namespace") from None

    def entrance(self, folder: str, is_offline: bool) -> AbstractContextManager[Entrance]:
        return nullcontext(Entrance(_leave_the_network if is_offline else None))
