"""Finds a Python, outside the checkout, in which the checkout's own project is installed."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from unearned.system.paths import is_within

_SITE_FOLDERS = ("lib/python*/site-packages", "versions/*/lib/python*/site-packages")
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py")


class Installs(NamedTuple):
    editable: bool = False  # a Python that ignores its environment would import the checkout
    # The names of the files that a Python may import as they were when they were installed.
    snapshot: frozenset[str] = frozenset()

    @property
    def exist(self) -> bool:
        return self.editable or bool(self.snapshot)


def _texts(site: Path, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        for path in site.glob(pattern):
            with suppress(OSError):
                yield os.fsdecode(path.read_bytes())


def find_installs(root: str, program_folders: Iterable[str]) -> Installs:
    names_root = re.compile(re.escape(root) + r"(?![\w.+@~-])").search
    prefixes = {Path(folder).parent for folder in program_folders if os.path.isabs(folder)}
    editable = False
    snapshot: set[str] = set()
    for prefix in prefixes:
        for site in (site for pattern in _SITE_FOLDERS for site in prefix.glob(pattern)):
            if not is_within(os.path.realpath(site), root):
                editable |= any(map(names_root, _texts(site, _POINTERS)))
            for package in site.glob("*.dist-info"):
                origin = "".join(_texts(package, ["direct_url.json"]))
                if names_root(unquote(origin)) and '"editable": true' not in origin:
                    record = "".join(_texts(package, ["RECORD"]))
                    snapshot.update(re.findall(r'([^/"\n]+\.py)"?,', record))
    return Installs(editable, frozenset(snapshot))
