"""How near each accident is, in a live audit, and which are worth a run of every check."""

import os
from collections import Counter
from collections.abc import Sequence

from unearned.checks.model.result import When
from unearned.checks.probe.defects.candidates import is_for_a_known_tool
from unearned.checks.probe.defects.cures import WHOLE_HISTORY
from unearned.checks.probe.faults.dead_settings import SHARED_FILES
from unearned.checks.probe.faults.fault import Fault
from unearned.checks.probe.kinds import File, Role
from unearned.checks.probe.observation import Observation

_REMOTE = ("git_absent", "stale_outputs")
_OF_EVERYTHING = ("all_gone", "all_emptied")
_OF_SETTINGS = ("files_gone", "files_emptied", "key_misspelt", "list_emptied", "sources_ignored")
_WHAT_IT_RELIES_ON = (Role.RULES, Role.SCHEMA, Role.KEY, Role.MANIFEST, Role.ENV, Role.VENDORED)
# So many of a kind are always tried. The rest are tried if the check has runs to spare.
_MOST_OF_A_KIND = {
    "program_killed": 0,
    "files_emptied": 0,
    "sibling_unparsable": 0,
    "program_missing": 3,
}
_MOST_OF_ANY_KIND = 2
_MOST_IN_ALL = 10


def _is_remote(fault: Fault, seen: Observation, files: dict[str, File]) -> bool:
    if fault.kind in _OF_EVERYTHING:  # but a report is made anew in each run, and may well be empty
        return not any(file.role is Role.REPORT for file in seen.read)
    if fault.kind not in _OF_SETTINGS:
        return fault.kind in _REMOTE
    # What a known tool does without its settings, it does for all its users. None would act on it.
    is_by_design = all(is_for_a_known_tool(seen, defect) for defect in fault.defects)
    if fault.kind == "sources_ignored":
        return is_by_design
    file = files.get(fault.culprit)
    if file is None or fault.subject == "test_data" or os.path.basename(file.path) in SHARED_FILES:
        return True
    if file.role in _WHAT_IT_RELIES_ON or file.role is Role.REPORT:
        return False
    is_settings = file.role is Role.CONFIG or not fault.kind.startswith("files_")
    return is_by_design or not is_settings


def with_levels(faults: Sequence[Fault], seen: Observation) -> list[Fault]:
    """The optional ones come last, and of those the remote."""
    files = {file.path: file for file in seen.read}
    counts: Counter[str] = Counter()
    found = []
    for fault in faults:
        if _is_remote(fault, seen, files):
            fault = fault._replace(when=When.REMOTE, is_optional=True)
        elif counts[fault.kind] >= _MOST_OF_A_KIND.get(fault.kind, _MOST_OF_ANY_KIND):
            fault = fault._replace(is_optional=True)
        else:
            fault = fault._replace(is_optional=counts.total() >= _MOST_IN_ALL)
            counts[fault.kind] += 1
        if fault.kind == "git_shallow" and seen.git.has_one_commit:
            accident = "the clone has one commit, as its job's checkout leaves it"
            fault = fault._replace(when=When.NOW, accident=accident, advice=WHOLE_HISTORY)
        found.append(fault)
    return sorted(found, key=lambda each: (each.is_optional, each.when is When.REMOTE))
