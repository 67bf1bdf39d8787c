"""All the faults that can befall a step, in the order in which they are tried."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.defects.defect import Trial
from unearned.checks.probe.faults import machine_faults, tree_faults
from unearned.checks.probe.faults.fault import Fault
from unearned.checks.probe.observation import Observation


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
    return list(by_name.values())
