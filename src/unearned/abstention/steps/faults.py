"""What a fault is, and the usual repair for each cause."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from unearned.abstention.steps.defects import Defect
from unearned.abstention.steps.survey import is_within
from unearned.abstention.steps.workspace import COMMIT, Edit, Scenario


class Rule(Enum):
    """When a green under the fault is an unearned pass."""

    ANY_MISSED = auto()  # any one of its defects is still there
    ALL_MISSED = auto()  # it misses the user's defect, or all of the others
    ALWAYS = auto()  # nothing is left to check, so it needs no defect
    NEVER = auto()  # it is advisory


class Cause(NamedTuple):
    """Findings with the same cause are shown as one."""

    name: str
    repair: str


NOTHING_SELECTED = Cause(
    "nothing selected",
    "Fail on an empty list: count the files or tests that were checked, and fail if there are "
    "none. Many tools have an option for that.",
)
GIT_STATE = Cause(
    "git state",
    "Fail when git does. Use `set -o pipefail`, put git's answer in a variable before you use it, "
    "and give it no `|| true`. If the base commit is missing, check everything.",
)
PARSE_ERROR = Cause(
    "parse error",
    "Treat a file that cannot be parsed as a failure: look at the tool's exit code, and not only "
    "at what it prints.",
)
STALE_OUTPUT = Cause(
    "stale output", "Remove the outputs before the step, or keep them out of CI's cache."
)


def broken_tool(name: str) -> Cause:
    return Cause(
        f"{name} did not run",
        f"Let the exit code of {name} reach the step. Use `set -o pipefail`, give it no `|| true`, "
        "put its output in a variable before you test it, and do not read 127 as "
        '"no match". If it is absent, fail instead of skipping it.',
    )


def lost_input(name: str) -> Cause:
    return Cause(
        f"no {name}",
        f"Fail when {name} is missing or empty, instead of skipping the check or using a default.",
    )


class Fault(NamedTuple):
    kind: str
    subject: str  # what it befalls. With the kind, it makes the case's name
    category: str
    accident: str  # completes "it passed when"
    cause: Cause
    defects: tuple[Defect, ...] = ()
    rule: Rule = Rule.ANY_MISSED
    edits: tuple[str, ...] = ()
    machine: Scenario = Scenario()  # its missing or killed program, or its unset variable
    moves: Mapping[str, str] = {}  # old and new paths, in the order of its edits
    is_committed: bool = True  # with the defect, where that is. A clone's state is not
    before: tuple[Edit, ...] = ()  # edits that precede the defect
    zero_items: bool = False
    further: str = ""  # an edit that removes whatever else the step may be checking

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else self.kind

    def _moved(self, path: str) -> str:
        for old, new in self.moves.items():
            if is_within(path, old):
                path = new + path[len(old) :]
        return path

    def scenario(self, defect: Defect | None) -> Scenario:
        if defect is None:
            commit = (COMMIT,) if self.is_committed else ()
            return self.machine._replace(edits=(*self.edits, *commit))
        edits = (*defect.edits, *self.edits)
        # One commit for both: a step may look at the last commit alone.
        if defect.committed and self.is_committed:
            edits = (defect.line, *self.edits, COMMIT)
        files = tuple(map(self._moved, defect.paths))
        return self.machine._replace(edits=(*self.before, *edits), defect_files=files)

    def first_scenario(self) -> Scenario:
        return self.scenario(self.defects[0] if self.defects else None)
