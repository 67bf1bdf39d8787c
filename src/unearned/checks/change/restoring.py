"""An edit that gives some files of the change the content that they had at the base."""

import os
import shlex
from collections.abc import Sequence

from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import ChangedFile
from unearned.checks.change.sides import GreenCheck
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.model.edits import Edit, Remove, Shell


def as_at_the_base(
    comparison: Comparison, files: Sequence[ChangedFile], check: GreenCheck
) -> Scenario:
    commit, inner = comparison.at.commit, check.seen.inner
    new = tuple(each.path for each in files if each.path != each.old_path)
    old = [each.old_path for each in files if each.old_path]
    edits: list[Edit] = [Remove(new)] if new else []
    if old:  # a job's clone is shallow, and its `origin` is a private copy
        fetch = f"git fetch -q --depth=1 origin {commit} && " if check.job else ""
        paths = shlex.join(os.path.relpath(path, inner) for path in old)
        edits.append(Shell(f"{fetch}git --literal-pathspecs restore --source={commit} -- {paths}"))
    return check.scenario(edits, ())
