"""All the faults that can befall a step: how near each is, and in what order they are tried."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from unearned.checks.accidents import machine_faults, tree_faults
from unearned.checks.accidents.arrivals import arrival_faults
from unearned.checks.accidents.dead_settings import SHARED_FILES, dead_settings_faults
from unearned.checks.accidents.fault import KINDS, Fault
from unearned.checks.accidents.stale_names import stale_name_faults
from unearned.checks.guards.defects.defect import Trial, is_for_a_known_tool
from unearned.checks.guards.evidence import WHOLE_HISTORY
from unearned.checks.jobs.observation import Observation, uses_the_network
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.knowledge.tools import advice_on_an_empty_run
from unearned.checks.model.causes import NOTHING_SELECTED
from unearned.checks.model.result import When
from unearned.checks.model.settings import StepSettings

_REMOTE = ("git_absent", "stale_outputs")
_OF_EVERYTHING = ("all_gone", "all_emptied")
_OF_SETTINGS = ("files_gone", "files_emptied", "key_misspelt", "list_emptied", "sources_ignored")
_WHAT_IT_RELIES_ON = (Role.RULES, Role.SCHEMA, Role.KEY, Role.MANIFEST, Role.ENV, Role.VENDORED)
_ALWAYS_TRIED = 6  # of the likely kinds. The rest are tried while the check has runs to spare


def _is_remote(fault: Fault, seen: Observation, files: dict[str, File]) -> bool:
    if fault.kind in _OF_EVERYTHING:  # but a report is made anew in each run, and may well be empty
        return not any(file.role is Role.REPORT for file in seen.read)
    if fault.kind == "tests_renamed":  # in Go, the language itself fixes their names
        return fault.defects[0].file.language == "go"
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


def _with_level(fault: Fault, seen: Observation, files: dict[str, File]) -> Fault:
    if fault.kind == "git_shallow" and seen.git.has_one_commit:
        accident = "the clone has one commit, as its job's checkout leaves it"
        return fault._replace(when=When.NOW, accident=accident, advice=WHOLE_HISTORY)
    return fault._replace(when=When.REMOTE) if _is_remote(fault, seen, files) else fault


def with_levels(faults: Sequence[Fault], seen: Observation) -> list[Fault]:
    """In the order in which to try them: the likely, the others, and the remote."""
    files = {file.path: file for file in seen.read}
    faults = [_with_level(fault, seen, files) for fault in faults]
    near = [fault for fault in faults if fault.when is not When.REMOTE]
    is_no_runner = any(tool.defect for tool in seen.tools) and all(
        tool.defect != "failing_test" for tool in seen.tools
    )
    likely = []
    for kind, (_, _, count) in KINDS.items():
        if kind != "tests_renamed" or not is_no_runner:
            likely += [fault for fault in near if fault.kind == kind][:count]
    others = [fault for fault in faults if fault not in likely]
    others.sort(key=lambda fault: fault.when is When.REMOTE)
    optional = [*likely[_ALWAYS_TRIED:], *others]
    return [*likely[:_ALWAYS_TRIED], *(fault._replace(is_optional=True) for fault in optional)]


def _with_advice(fault: Fault, seen: Observation) -> Fault:
    if fault.advice or fault.cause is not NOTHING_SELECTED:
        return fault
    return fault._replace(advice=advice_on_an_empty_run(seen.tools))


def faults_for(seen: Observation, settings: StepSettings, rejected: Sequence[Trial]) -> list[Fault]:
    """The likeliest first. The sorts take turns, so that none uses up the runs of the others."""
    needs_network = not settings.sandbox and uses_the_network(seen)
    sorts: list[Iterable[Fault]] = [
        arrival_faults(seen, rejected),
        stale_name_faults(seen, rejected),
        machine_faults.network_faults(rejected) if needs_network else (),
        machine_faults.git_faults(seen, rejected),
        tree_faults.rename_faults(seen, rejected),
        tree_faults.nothing_left_faults(seen, rejected),
        machine_faults.program_faults(seen, rejected),
        tree_faults.helper_faults(seen, rejected),
        dead_settings_faults(seen, rejected),
        tree_faults.lost_file_faults(seen, rejected),
        machine_faults.variable_faults(settings, rejected),
        tree_faults.unparsable_faults(seen, rejected),
        machine_faults.stale_output_faults(seen, settings.step, rejected),
    ]
    by_name: dict[str, Fault] = {}
    for fault in filter(None, chain.from_iterable(zip_longest(*sorts))):
        first = by_name.setdefault(fault.name, fault)
        is_for_another_defect = first.edits == fault.edits and first.defects != fault.defects
        if is_for_another_defect and first.defects[0].is_users:
            by_name[fault.name] = first._replace(defects=(*first.defects, *fault.defects))
    faults = [_with_advice(fault, seen) for fault in by_name.values()]
    return with_levels(faults, seen) if settings.of_a_workflow else faults
