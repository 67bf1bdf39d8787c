"""Finds the single tests that never run, in files whose other tests do.

Each test is made to fail with a mark of its own. A test whose mark is printed has run. The others
have not, if the check is green twice with only those made to fail.
"""

import re
from collections.abc import Collection, Mapping

from unearned.checks.guards.planting import Planting
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.planting import TEST_MARKER

Tests = Mapping[str, Collection[int]]  # by the path of each file, their places in it
MOST_TESTS = 2000  # in one run. A runner takes long to describe each failure
_WAITS_FOR_A_SWITCH = re.compile(
    r"""(?i)(?:skip(?:if|unless)\(|\bif )[(! ]*(?:not )?(?:\*(\w+)|process\.env\.(\w+)"""
    r"""|os\.(?:getenv|environ\.get)\(["'](\w+)["']\))(?: *[=!]==? *["']\w*["'])?\)? *[,:{]"""
)
_MOST_ROUNDS = 3  # a runner that stops at its first failure would need one for each test


def switch_of(test: str) -> str:
    """The flag or variable without which a test skips, if it opens with that alone."""
    found = _WAITS_FOR_A_SWITCH.search(test)
    is_first = found and not re.search(r"(?i)skip", test[: found.start()])
    name = "".join(found.groups("")) if found and is_first else ""
    return "" if name.startswith(("GITHUB_", "RUNNER_")) else name


def failing(planting: Planting, tests: Tests) -> Scenario:
    return planting.scenario(
        {path: planting.planter(path).failing(sorted(own)) for path, own in tests.items()}
    )


def never_run(planting: Planting, tests: Tests) -> Tests:
    """Empty in any doubt."""
    limit = planting.runs.settings.max_runs - planting.runs.count
    for _ in range(min(_MOST_ROUNDS, limit - 1)):
        if not tests:
            break
        scenario = failing(planting, tests)
        run = planting.run(scenario, "a mark in each test")
        if run.passed:
            again = planting.run(scenario._replace(again=True), "a mark in each test")
            return tests if again.passed and not run.is_stale else {}
        marks = set(TEST_MARKER.findall("\n".join(run.printed)))
        left = {}
        for path, own in tests.items():
            number = str(planting.sources[path].number)
            left[path] = [at for at in own if (number, str(at)) not in marks]
        if sum(map(len, left.values())) == sum(map(len, tests.values())):
            break
        tests = {path: own for path, own in left.items() if own}
    return {}
