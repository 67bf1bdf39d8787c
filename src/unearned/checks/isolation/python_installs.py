"""Finds the Pythons that a step may use, in which the checkout's own project is installed."""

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
    # The modules that a Python may import as they were when installed, such as `calc/sums.py`.
    snapshot: frozenset[str] = frozenset()

    @property
    def exist(self) -> bool:
        return self.editable or bool(self.snapshot)


def _texts(site: Path, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        for path in site.glob(pattern):
            with suppress(OSError):
                yield os.fsdecode(path.read_bytes())


def _sites(program_folders: Iterable[str]) -> Iterator[Path]:
    for prefix in {Path(folder).parent for folder in program_folders if os.path.isabs(folder)}:
        for pattern in _SITE_FOLDERS:
            with suppress(OSError):  # a folder on `PATH` may be another user's
                yield from prefix.glob(pattern)


def find_installs(root: str, program_folders: Iterable[str], is_relocated: bool) -> Installs:
    """At the checkout's own path, an editable install leads to the private tree by itself."""
    names_root = re.compile(re.escape(root) + r"(?![\w.+@~-])").search
    editable = False
    snapshot: set[str] = set()
    for site in _sites(program_folders):
        if is_relocated and not is_within(os.path.realpath(site), root):
            editable |= any(map(names_root, _texts(site, _POINTERS)))
        with suppress(OSError):
            for package in (name for name in os.listdir(site) if name.endswith(".dist-info")):
                if not os.path.exists(f"{site}/{package}/direct_url.json"):
                    continue
                origin = "".join(_texts(site / package, ["direct_url.json"]))
                if names_root(unquote(origin)) and '"editable": true' not in origin:
                    record = "".join(_texts(site / package, ["RECORD"]))
                    snapshot.update(re.findall(r'(?m)^"?(\w[^"\n]*\.py)"?,', record))
    return Installs(editable, frozenset(snapshot))
