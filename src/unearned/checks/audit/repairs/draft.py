"""Files as they would be with some repairs. The real ones are never written."""

import os
import re
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from unearned.checks.pipelines.github import read_workflow
from unearned.checks.pipelines.model import Pipeline

_LINE_END = re.compile(r"\r\n?|\n")


def _as_saved(path: str) -> str:
    return os.fsdecode(Path(path).read_bytes())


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
        own = _LINE_END.search(_as_saved(path))
        return self.text(path).replace("\n", own[0] if own else "\n")

    def pipeline(self, real: Pipeline) -> Pipeline:
        """A workflow that an edit has broken raises `UnearnedError`."""
        workflows = list(real.workflows)
        for at, file in enumerate(workflow.span.file for workflow in real.workflows):
            if file in self.changed:
                workflows[at] = read_workflow(file, self.changed[file].removeprefix("\ufeff"))
        return real._replace(workflows=workflows)

    def _diff_lines(self, top: str) -> Iterator[str]:
        for path in sorted(self.changed):
            name = os.path.relpath(os.path.realpath(path), top)
            yield f"diff --git a/{name} b/{name}\n"
            old, new = _lines(_as_saved(path)), _lines(self.to_save(path))
            for line in unified_diff(old, new, f"a/{name}", f"b/{name}"):
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    def diff(self, top: str) -> bytes:
        """For `git apply` in the work tree `top`."""
        return os.fsencode("".join(self._diff_lines(top)))
