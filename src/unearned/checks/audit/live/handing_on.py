"""Finds the later step that fails for a check, as after `lint || echo BAD=1 >>$GITHUB_ENV`.

Such a check is green by design, so it must not be reported as one that cannot fail.
"""

import re
from collections.abc import Iterable

from unearned.checks.pipelines.purpose import can_fail_on_purpose
from unearned.checks.pipelines.walk import Task, tells_of

_FILE_WRITTEN = re.compile(
    r"""(?:>|\btee(?: +-a)?|--?(?:o|out\w*|report\w*)[ =]) *["']?([\w./-]+)"""
)
_ASSIGNED = re.compile(r"(\w+)(?:=|<<).*GITHUB_ENV")


def _is_linked(check: Task, later: Task) -> bool:
    names = {*_FILE_WRITTEN.findall(check.script), *_ASSIGNED.findall(check.script)} - {"/dev/null"}
    is_named = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", later.written) for name in names)
    return is_named or any(tells_of(each, later.written) for each in check.ids)


def step_that_may_fail_for(check: Task, tasks: Iterable[Task]) -> Task | None:
    after = (task for task in tasks if task.key > check.key and not task.is_hidden)
    linked = (task for task in after if _is_linked(check, task))
    return next(
        (t for t in linked if can_fail_on_purpose(t.script) or "setFailed" in t.written), None
    )
