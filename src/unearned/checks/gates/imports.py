"""The files of a repository that its tests import, by the text of their imports."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from unearned.checks.knowledge.planting import Source

_PYTHON = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +import +(\([^)]*|.*)|import +([\w.]+))")
_JAVASCRIPT = re.compile(r"""(?:\bfrom|\bimport|\brequire) *\(? *["'](\.\.?/[^"'\n]*)""")
_GO = re.compile(r'(?m)^(?:import|\t) *(?:[\w.]+ +)?"([\w./-]+)"')
_GO_MODULE = re.compile(r"(?m)^module +(\S+)")
_PYTHON_ROOTS = ("", "src", "lib")


def _module_of(source: Source) -> str:
    """The path by which it is imported."""
    if source.family == "go":
        return os.path.dirname(source.name)
    return re.sub(r"(/(__init__|index))?\.\w+$", "", source.name)


def _of_python(name: str, text: str) -> Iterator[str]:
    folder = os.path.dirname(name)
    for package, members, module in _PYTHON.findall(text):
        dotted = package or module
        dots = len(dotted) - len(dotted.lstrip("."))
        # The tests of a part of the repository lie one or two folders below its code.
        near = [os.path.join(folder, up, root) for up in (".", "..") for root in _PYTHON_ROOTS]
        roots = [os.path.join(folder, *[".."] * (dots - 1))] if dots else [*_PYTHON_ROOTS, *near]
        for root in roots:
            path = os.path.join(root, dotted.lstrip(".").replace(".", "/"))
            yield from (path, *(f"{path}/{member}" for member in re.findall(r"\w+", members)))


class Imports:
    def __init__(self, root: str, sources: Sequence[Source]) -> None:
        self._root = root
        self._by_module: dict[tuple[str, str], list[Source]] = {}
        for source in sources:
            if not source.name.endswith("_test.go"):
                self._by_module.setdefault((source.family, _module_of(source)), []).append(source)
        found = _GO_MODULE.search(self._text("go.mod"))
        self._go_module = f"{found[1]}/" if found else None

    def _text(self, name: str) -> str:
        path = Path(self._root, name)
        return path.read_text("utf-8", "replace") if path.is_file() else ""

    def _modules(self, source: Source) -> Iterator[str]:
        folder, text = os.path.dirname(source.name), self._text(source.name)
        if source.family == "python":
            yield from _of_python(source.name, text)
        elif source.family == "javascript":
            for path in _JAVASCRIPT.findall(text):
                yield re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", os.path.join(folder, path))
        elif source.family == "go":
            yield folder
            for path in _GO.findall(text):
                if self._go_module and f"{path}/".startswith(self._go_module):
                    yield f"{path}/".removeprefix(self._go_module)

    def of(self, source: Source) -> Iterator[Source]:
        for module in self._modules(source):
            path = os.path.normpath(module)
            yield from self._by_module.get((source.family, "" if path == "." else path), ())

    def reached_from(self, tests: Iterable[Source]) -> list[Source]:
        waiting = list(tests)
        reached = dict.fromkeys(waiting)
        while waiting:
            for source in self.of(waiting.pop()):
                if source not in reached:
                    reached[source] = None
                    waiting.append(source)
        return list(reached)
