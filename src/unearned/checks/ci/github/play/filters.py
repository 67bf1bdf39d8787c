"""Whether a change to one file sets a workflow off, by its `paths` and `paths-ignore`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from unearned.checks.ci.github.contexts import MERGE_QUEUE, PULL_REQUEST, PUSH
from unearned.checks.ci.model import Workflow
from unearned.checks.tasks.nodes import texts_at
from unearned.system.yaml_subset import Mapping, Text

_PART = re.compile(r"(\*\*+/?|\*)|(\[[A-Za-z0-9-]+\]|\\.|.)([?+]?)", re.DOTALL)
_MOST_STARS = 8  # in a pattern. More could make matching take very long


class Filter(NamedTuple):
    """Of one trigger. With no patterns, every change passes it."""

    key: str = "paths-ignore"
    patterns: Sequence[Text] = ()

    def lets_through(self, path: str) -> bool:
        """The last pattern that fits decides."""
        if any(pattern.count("*") > 2 * _MOST_STARS for pattern in self.patterns):
            return True
        fitting = (
            each for each in reversed(self.patterns) if matches(each.removeprefix("!"), path)
        )
        is_listed = not next(fitting, "!").startswith("!")
        return is_listed == (self.key == "paths")


def _as_regex(part: re.Match[str]) -> str:
    stars, character, repeat = part.groups()
    if stars:
        return "[^/]*" if stars == "*" else "(?:.*/)?" if stars.endswith("/") else ".*"
    is_set = len(character) > 2
    return (character if is_set else re.escape(character[-1])) + repeat


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(_PART.sub(_as_regex, pattern), re.DOTALL)
    except re.error:  # a range such as [z-a]
        return re.compile(re.escape(pattern))


def matches(pattern: str, path: str) -> bool:
    """This is no fnmatch: `?` and `+` repeat the character before them."""
    return bool(_compiled(pattern).fullmatch(path))


def _reaches_pull_requests(event: str, filters: Mapping) -> bool:
    """A push to any branch shows on that branch's pull request."""
    if event != PUSH:
        return event.removesuffix("_target") in (PULL_REQUEST, MERGE_QUEUE)
    if "branches" in filters:
        return any(matches(pattern, "change") for pattern in texts_at(filters, "branches"))
    return "branches-ignore" in filters or {"tags", "tags-ignore"}.isdisjoint(filters)


def filters_before_a_merge(workflow: Workflow) -> dict[str, Filter]:
    """For each event that may run the workflow on a change which is not merged yet."""
    found = {}
    for event in workflow.triggers:
        filters = workflow.filters(event)
        if _reaches_pull_requests(event, filters):
            key = "paths" if "paths" in filters and event != MERGE_QUEUE else "paths-ignore"
            found[str(event)] = Filter(key, texts_at(filters, key))
    return found
