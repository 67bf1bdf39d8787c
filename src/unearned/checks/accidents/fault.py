"""What a fault is, and the kinds that there are."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from unearned.checks.guards.defects.defect import Defect
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.model import causes
from unearned.checks.model.cases import ADVISORY, TOOL_FAILURE
from unearned.checks.model.causes import Cause
from unearned.checks.model.edits import COMMIT, Edit, Move
from unearned.checks.model.result import When
from unearned.system.paths import is_within


class Kind(NamedTuple):
    category: str
    cause: Cause
    likely: int = 0  # how many faults of this kind a live audit tries before all others


_MOVED = "out_of_distribution"
# From the likeliest.
KINDS = {
    "git_shallow": Kind("no_anchor", causes.GIT_STATE, 1),
    "nested_file_added": Kind(_MOVED, causes.GLOB, 1),
    "target_shadowed": Kind(_MOVED, causes.NOT_PHONY, 1),
    "network_down": Kind(TOOL_FAILURE, causes.NETWORK_DOWN, 1),
    "tests_renamed": Kind(_MOVED, causes.NOTHING_SELECTED, 1),
    "folder_renamed": Kind(_MOVED, causes.NOTHING_SELECTED, 2),
    "program_missing": Kind(TOOL_FAILURE, causes.TOOL_DID_NOT_RUN, 2),
    "name_stale": Kind(_MOVED, causes.NOTHING_SELECTED, 2),
    "content_moved": Kind(_MOVED, causes.NOTHING_SELECTED, 1),
    "key_misspelt": Kind("no_anchor", causes.DEAD_SETTINGS, 1),
    "list_emptied": Kind("no_anchor", causes.DEAD_SETTINGS, 1),
    "schema_replaced": Kind("no_anchor", causes.DEAD_SETTINGS, 1),
    "file_renamed": Kind(_MOVED, causes.NOTHING_SELECTED, 1),
    "files_gone": Kind("empty", causes.INPUT_MISSING, 2),
    "all_emptied": Kind("empty", causes.NOTHING_SELECTED, 1),
    "helper_missing": Kind(TOOL_FAILURE, causes.TOOL_DID_NOT_RUN, 1),
    "sources_ignored": Kind(_MOVED, causes.NOTHING_SELECTED, 1),
    "program_killed": Kind(TOOL_FAILURE, causes.TOOL_DID_NOT_RUN),
    "git_absent": Kind("no_anchor", causes.GIT_STATE),
    "git_detached": Kind("no_anchor", causes.GIT_STATE),
    "git_branches_gone": Kind("no_anchor", causes.GIT_STATE),
    "variable_unset": Kind("no_anchor", causes.INPUT_MISSING),
    "files_emptied": Kind("empty", causes.INPUT_MISSING),
    "all_gone": Kind("empty", causes.NOTHING_SELECTED),
    "report_cut": Kind("truncated", causes.PARSE_ERROR),
    "sibling_unparsable": Kind("malformed", causes.PARSE_ERROR),
    "file_unparsable": Kind("malformed", causes.PARSE_ERROR),
    "set_up_lost": Kind("no_anchor", causes.SET_UP_LOST),
    "stale_outputs": Kind(ADVISORY, causes.STALE_OUTPUT),
}


class Rule(Enum):
    """When a green under the fault is an unearned pass."""

    ANY_MISSED = auto()  # any one of its defects is still there
    ALL_MISSED = auto()  # it misses the user's defect, or all of the others
    ALWAYS = auto()  # nothing is left to check, so it needs no defect
    NEVER = auto()  # it is advisory


class Fault(NamedTuple):
    kind: str
    subject: str  # what it befalls. With the kind, it makes the case's name
    category: str
    accident: str  # completes "it passed when"
    cause: Cause
    defects: tuple[Defect, ...] = ()
    rule: Rule = Rule.ANY_MISSED
    edits: tuple[Edit, ...] = ()
    machine: Scenario = Scenario()  # its missing or killed program, or its unset variable
    is_committed: bool = True  # with the defect, where that is. A clone's state is not
    before: tuple[Edit, ...] = ()  # edits that precede the defect
    zero_items: bool = False
    culprit: str = ""  # the program or input at fault. Findings that share it and a cause are one
    may_use_install: bool = False  # a green may come from an installed copy, and shows nothing
    further: Edit | None = None  # an edit that removes whatever else the step may be checking
    witnesses: tuple[Edit, ...] = ()  # defects in files that are left even then
    advice: str = ""  # in place of the cause's usual repair
    when: When = When.ONE_CHANGE
    is_optional: bool = False  # if there is no run to spare for it, nothing is left open

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else self.kind

    def moved(self, path: str) -> str:
        moves = (pair for edit in self.edits if isinstance(edit, Move) for pair in edit.pairs)
        for old, new in moves:
            if is_within(path, old):
                path = new + path[len(old) :]
        return path

    def scenario(self, defect: Defect | None) -> Scenario:
        if defect is None:
            commit = (COMMIT,) if self.is_committed else ()
            return self.machine._replace(edits=(*self.edits, *commit), whole=True)
        edits = (*defect.edits, *self.edits)
        # One commit for both: a step may look at the last commit alone.
        if defect.committed and self.is_committed:
            edits = (defect.edit, *defect.more, *self.edits, COMMIT)
        files = tuple(map(self.moved, defect.paths))
        return self.machine._replace(edits=(*self.before, *edits), defect_files=files, whole=True)

    def first_scenario(self) -> Scenario:
        return self.scenario(self.defects[0] if self.defects else None)


def fault_of(
    kind: str, subject: str, accident: str, defects: Iterable[Defect], *edits: Edit
) -> Fault:
    category, cause, _ = KINDS[kind]
    return Fault(kind, subject, category, accident, cause, tuple(defects), edits=edits)
