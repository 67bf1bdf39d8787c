"""All the faults that can befall a step, in the order in which they are tried."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from unearned.checks.model.edits import Remove
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.defects.defect import Trial
from unearned.checks.probe.faults import machine_faults, tree_faults
from unearned.checks.probe.faults.fault import Fault
from unearned.checks.probe.observation import Observation
from unearned.system.paths import is_within


def _takes_away(fault: Fault, files: Sequence[str]) -> bool:
    removed = {path for edit in fault.edits if isinstance(edit, Remove) for path in edit.paths}
    return all(path in removed or fault.moved(path) != path for path in files)


def _named_by_set_up(seen: Observation) -> Iterator[list[str]]:
    """The files of each path or glob that has any."""
    for operand in seen.set_up_operands:
        under = (path for path in seen.plain_paths if is_within(path, operand))
        if files := [*under, *fnmatch.filter(seen.plain_paths, operand)]:
            yield files


def faults_for(seen: Observation, settings: StepSettings, rejected: Sequence[Trial]) -> list[Fault]:
    """The likeliest first. The sorts take turns, so that none uses up the runs of the others."""
    sorts: list[Iterable[Fault]] = [
        machine_faults.git_faults(seen, rejected),
        tree_faults.rename_faults(seen, rejected),
        tree_faults.nothing_left_faults(seen, rejected),
        machine_faults.program_faults(seen, rejected),
        tree_faults.helper_faults(seen, rejected),
        tree_faults.lost_file_faults(seen, rejected),
        machine_faults.variable_faults(settings, rejected),
        tree_faults.unparsable_faults(seen, rejected),
        machine_faults.stale_output_faults(seen, settings, rejected),
    ]
    by_name: dict[str, Fault] = {}
    for fault in filter(None, chain.from_iterable(zip_longest(*sorts))):
        first = by_name.setdefault(fault.name, fault)
        if (
            first.edits == fault.edits
            and first.defects != fault.defects
            and first.defects[0].is_users
        ):
            by_name[fault.name] = first._replace(defects=(*first.defects, *fault.defects))
    # After `test -d src` as set-up, a green with src renamed is one that CI would never show.
    needed = list(_named_by_set_up(seen))
    return [f for f in by_name.values() if not any(_takes_away(f, files) for files in needed)]
