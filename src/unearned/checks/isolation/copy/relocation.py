"""Makes the files that name the checkout by its path name the copy instead."""

import os
import re

from unearned.checks.isolation.copy.inventory import Inventory, git_folder_named_in

_MAX_REWRITTEN_BYTES = 8 << 20
# Files that tools generate with absolute paths in them, and scripts that may hold one.
_HOLDS_PATHS = re.compile(
    r"(\.(pth|egg-link|cmake|make|mk|ninja|sh)|/(pyvenv\.cfg|CMakeCache\.txt|Makefile"
    r"|compile_commands\.json|__editable__[^/]*\.py|(bin|\.bin)/[^/]+))$"
)
_GIT_SETTINGS = ("config", "config.worktree", "commondir", "gitdir")
_WORK_TREE = re.compile(rb"(?im)^(\s*worktree\s*=\s*)(.*?)\s*$")
# A copy has new inodes and change times. Git would read every file to see that none has changed.
_COPY_CONFIG = b"\n[core]\n\ttrustctime = false\n\tcheckStat = minimal\n\tfsmonitor = false\n"


class Relocation:
    def __init__(self, inventory: Inventory, base: str) -> None:
        self._inventory, self._base = inventory, base
        sources = sorted(map(os.fsencode, inventory.places), key=len, reverse=True)
        names = b"|".join(map(re.escape, sources))
        self._originals = re.compile(rb"(?<![\w.])(?:" + names + rb")(?![\w.+@~-])")

    def _moved(self, original: str) -> bytes:
        """What was not copied gets a path that leads nowhere, and never the real one."""
        return os.fsencode(f"{self._base}/{self._inventory.place_of(original) or 'not-copied'}")

    def _in_bytes(self, content: bytes) -> bytes:
        return self._originals.sub(lambda match: self._moved(os.fsdecode(match[0])), content)

    def in_text(self, text: str) -> str:
        return os.fsdecode(self._in_bytes(os.fsencode(text)))

    def _is_git_setting(self, path: str) -> bool:
        is_named = os.path.basename(path) in _GIT_SETTINGS and "/refs/" not in path
        return is_named and self._inventory.is_git_data(path)

    def concerns(self, path: str, size: int) -> bool:
        if size > _MAX_REWRITTEN_BYTES:
            return False
        return bool(
            path.endswith("/.git") or self._is_git_setting(path) or _HOLDS_PATHS.search(path)
        )

    def _git_setting(self, original: str, content: bytes) -> bytes:
        folder, name = os.path.split(original)

        def moved(target: bytes) -> bytes:
            return self._moved(os.path.realpath(os.path.join(folder, os.fsdecode(target))))

        if name in ("commondir", "gitdir"):
            return moved(content.strip()) + b"\n"
        content = _WORK_TREE.sub(
            lambda match: b'%s"%s"' % (match[1], moved(match[2].strip(b'"'))), content
        )
        return content + _COPY_CONFIG

    def in_file(self, path: str, content: bytes) -> bytes:
        original = self._inventory.original_of(path)
        if path.endswith("/.git"):
            folder = git_folder_named_in(original)
            return b"gitdir: " + self._moved(folder) + b"\n" if folder else content
        if self._is_git_setting(path):
            return self._git_setting(original, content)
        return content if b"\0" in content else self._in_bytes(content)
