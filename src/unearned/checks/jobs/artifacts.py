"""What upload-artifact takes from one job, and download-artifact puts into another."""

import os
import re
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

from unearned.checks.ci.github.walk import Task
from unearned.system.paths import fits

UPLOAD, DOWNLOAD = "actions/upload-artifact", "actions/download-artifact"
Artifact = Mapping[str, bytes]  # by the path of each file within it
_MOST_BYTES = 1 << 30  # of one artifact. A larger one is left out


def name_of(upload: Task) -> str:
    return upload.inputs.get("name") or "artifact"


def _searched(pattern: str) -> str:
    """The folder from which the paths of its files are kept."""
    wildcard = re.search(r"[^/]*[*?\[]", pattern)
    if wildcard:
        return pattern[: wildcard.start()]
    return pattern if os.path.isdir(pattern) else os.path.dirname(pattern)


def uploaded(task: Task, top: str) -> Artifact:
    """It reads the files, and so must be called where it sees them as the job does."""
    wanted: list[str] = []
    excluded: list[str] = []
    for line in filter(None, map(str.strip, task.inputs.get("path", "").split("\n"))):
        path = os.path.normpath(os.path.join(top, os.path.expanduser(line.removeprefix("!"))))
        (excluded if line.startswith("!") else wanted).append(path)
    patterns = (each for path in wanted for each in (path, f"{path}/**"))
    found = {path for each in patterns for path in glob(each, recursive=True, include_hidden=True)}
    files = [f for f in found if os.path.isfile(f) and not any(fits(each, f) for each in excluded)]
    if not files or sum(map(os.path.getsize, files)) > _MOST_BYTES:
        return {}
    root, has_hidden = (
        os.path.commonpath(map(_searched, wanted)),
        task.inputs.get("include-hidden-files"),
    )
    names = {os.path.relpath(file, root): file for file in files}
    shown = (name for name in names if has_hidden == "true" or "/." not in f"/{name}")
    return {name: Path(names[name]).read_bytes() for name in shown}


def downloading(task: Task, artifacts: Mapping[str, Artifact], store: Path) -> str:
    """A script for that step. It copies from `store`, which is filled now."""
    name, pattern = task.inputs.get("name"), task.inputs.get("pattern") or "*"
    own = [each for each in artifacts if (each == name if name else fnmatchcase(each, pattern))]
    if not own:
        return "echo 'No job that ran here uploaded such an artifact.'; exit 1"
    # From its fifth version on, a single artifact gets no folder of its own.
    is_alone = len(own) == 1 and not re.search(r"@v[1-4]\b", task.uses)
    is_merged = name or is_alone or task.inputs.get("merge-multiple") == "true"
    for each in own:
        for path, content in artifacts[each].items():
            file = store / ("" if is_merged else each.replace("/", "_")) / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    target = shlex.quote(os.path.expanduser(task.inputs.get("path") or "."))
    return f"mkdir -p {target}; cp -R {shlex.quote(str(store))}/. {target}"
