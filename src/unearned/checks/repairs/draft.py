"""Files as they would be with some repairs. The real ones are never written."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, unified_diff
from pathlib import Path
from typing import NamedTuple

from unearned.checks.ci.github.workflows import read_workflow
from unearned.checks.ci.model import Pipeline

_LINE_END = re.compile(r"\r\n?|\n")


class Repair(NamedTuple):
    name: str  # of the check or the job
    file: str
    change: str
    why_not: str = ""  # it was not proved, and so is only advice. This completes "because"


class Patch(NamedTuple):
    diff: bytes
    repairs: Sequence[Repair]
    runs: int
    command: str  # that applies it from the current folder


class NotProved(Exception):
    """A repair stays advice. The text completes "since"."""


def _as_saved(path: str) -> str:
    return os.fsdecode(Path(path).read_bytes())


def _name(path: str, top: str) -> str:
    return os.path.relpath(os.path.realpath(path), top)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


class Draft(NamedTuple):
    """Its texts have plain line ends. A file's own are put back in the diff."""

    changed: Mapping[str, str] = {}  # by their paths, as the current folder sees them

    def text(self, path: str) -> str:
        return self.changed.get(path) or _LINE_END.sub("\n", _as_saved(path))

    def with_text(self, path: str, text: str) -> "Draft":
        return Draft({**self.changed, path: text})

    def to_save(self, path: str) -> str:
        """Each line keeps its own end, and a new one gets that of the line before it."""
        saved = _as_saved(path)
        old, ends = _LINE_END.split(saved), _LINE_END.findall(saved)
        new = self.text(path).split("\n")
        ends = [*ends, *ends[-1:]] or ["\n"]  # the last line has none
        new_ends: list[str] = []
        for kind, start, stop, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            own = ends[start:stop] if kind != "insert" else [ends[max(start - 1, 0)]]
            new_ends += (own[min(at, len(own) - 1)] for at in range(last - first))
        return "".join(line + end for line, end in zip(new, [*new_ends[:-1], ""], strict=True))

    def files(self, top: str) -> dict[str, bytes]:
        """By their paths in the work tree `top`."""
        return {_name(path, top): os.fsencode(self.to_save(path)) for path in self.changed}

    def pipeline(self, real: Pipeline) -> Pipeline:
        """A workflow that an edit has broken raises `UnearnedError`."""
        workflows = list(real.workflows)
        for at, file in enumerate(workflow.span.file for workflow in real.workflows):
            if file in self.changed:
                workflows[at] = read_workflow(file, self.changed[file].removeprefix("\ufeff"))
        return real._replace(workflows=workflows)

    def _diff_lines(self, top: str) -> Iterator[str]:
        for path in sorted(self.changed):
            name = _name(path, top)
            yield f"diff --git a/{name} b/{name}\n"
            old, new = _lines(_as_saved(path)), _lines(self.to_save(path))
            for line in unified_diff(old, new, f"a/{name}", f"b/{name}"):
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    def diff(self, top: str) -> bytes:
        """For `git apply` in the work tree `top`."""
        return os.fsencode("".join(self._diff_lines(top)))
