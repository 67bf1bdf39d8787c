"""With no sandbox: the copy at a path of its own, with the checkout's path rewritten to it.

That path is found in each of the ways that people write it.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from unearned.checks.isolation import kernel
from unearned.checks.isolation.copy import python_hook
from unearned.checks.isolation.copy.inventory import Inventory, git_folder_named_in
from unearned.checks.isolation.place import Entrance, Place
from unearned.checks.isolation.sandbox.relay import start_loopback
from unearned.checks.isolation.scenario import EditFailed
from unearned.checks.isolation.variables import of_a_fresh_runner
from unearned.checks.model.result import COPY
from unearned.checks.model.settings import StepSettings
from unearned.system.paths import is_within

_HOME_WORDS = ("~", "$HOME", "${HOME}", '"$HOME"', '"${HOME}"', "$(HOME)")
_PATH = re.compile(r"""/(?:\\.|[^\s'"`;:|&<>()$\\])+""")
# With the checkout at /srv, each of these only ends as its path does: a/srv, ${TOP}/srv,
# "$TOP"/srv, */srv and http://srv. But -I/srv is the path.
_AT_A_START = rb"""(?:(?<![\w.})*~])(?<![\w})]["'])(?<!:/)|(?<=[\s"'=]-[A-Za-z]))"""
_AT_AN_END = rb"(?![\w.+@~-])"
_MAX_REWRITTEN_BYTES = 8 << 20
# Scripts and build files, and what tools generate with absolute paths in it.
_HOLDS_PATHS = re.compile(
    r"(?i)(\.(pth|egg-link|cmake|make|mk|ninja|(ba)?sh)|/(pyvenv\.cfg|CMakeCache\.txt|(GNU)?makefile"
    r"|package\.json|compile_commands\.json|__editable__[^/]*\.py|(bin|\.bin|hooks)/[^/]+))$"
)
_WORK_TREE = re.compile(rb"(?im)^(\s*worktree\s*=\s*)(.*?)\s*$")


def _paths_in(text: str, home: str) -> Iterator[str]:
    """A variable's whole value may be a path with spaces in it."""
    for word in _HOME_WORDS:
        text = text.replace(f"{word}/", f"{home}/")
    yield from (part for part in text.split(":") if part.startswith("/") and "\n" not in part)
    yield from re.findall(r"""(?<=["'])/[^"'\n]+""", text)
    yield from (re.sub(r"\\(.)", r"\1", path) for path in _PATH.findall(text))


def _spellings(inventory: Inventory, texts: Iterable[str], home: str) -> dict[str, str]:
    """The original that each one names. The texts show which links are used to reach them."""
    found = {original: original for original in inventory.places}
    for path in {path for text in texts for path in _paths_in(text, home)}:
        for start in (path[: name.end()] for name in re.finditer("[^/]+", path)):
            if not os.path.exists(start):
                break
            if inventory.place_of(real := os.path.realpath(start)):
                found[start] = real
                break
    for home_path in (home, os.path.realpath(home)):
        for spelling, original in list(found.items()):
            if is_within(spelling, home_path):
                found |= {word + spelling.removeprefix(home_path): original for word in _HOME_WORDS}
    return found


def _pattern_of(spelling: str) -> bytes:
    """A shell may have a backslash before a space or any other mark."""
    parts: list[bytes] = re.findall(rb"(?s)[A-Za-z0-9]+|.", os.fsencode(spelling))
    rest = (part if part.isalnum() else rb"\\?" + re.escape(part) for part in parts[1:])
    return b"(" + re.escape(parts[0]) + b"".join(rest) + b")"


def replacer(
    inventory: Inventory, texts: Iterable[str], home: str, moved: Callable[[str], bytes]
) -> Callable[[bytes], bytes]:
    """A function that puts `moved(original)` in the place of each spelling of an original."""
    found = _spellings(inventory, texts, home)
    longest_first = sorted(found, key=len, reverse=True)
    choices = b"|".join(map(_pattern_of, longest_first))
    pattern = re.compile(_AT_A_START + b"(?:" + choices + b")" + _AT_AN_END)

    def replacement(match: re.Match[bytes]) -> bytes:
        return moved(found[longest_first[(match.lastindex or 1) - 1]])

    return lambda content: pattern.sub(replacement, content)


def _leave_the_network() -> None:
    kernel.unshare(kernel.NEW_NETWORK)
    start_loopback()


class OtherPath(Place):
    name = COPY

    def __init__(self, inventory: Inventory, base: str, settings: StepSettings) -> None:
        self._inventory, self._base = inventory, base
        self.root = f"{base}/{inventory.top}"
        self.variables = of_a_fresh_runner(os.environ) if settings.of_a_workflow else {**os.environ}
        variables = {**self.variables, **settings.env}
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

    def require_own_network(self) -> None:
        try:
            kernel.libc()
            subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=_leave_the_network, check=True)
        except (AttributeError, OSError, subprocess.SubprocessError):
            raise EditFailed("the network can be taken away only in a namespace") from None

    def entrance(self, folder: str, is_offline: bool) -> AbstractContextManager[Entrance]:
        return nullcontext(Entrance(_leave_the_network if is_offline else None))
