"""All the faults that can befall a step, in the order in which they are tried."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from unearned.checks.accidents import machine_faults, tree_faults
from unearned.checks.accidents.arrivals import arrival_faults
from unearned.checks.accidents.dead_settings import dead_settings_faults
from unearned.checks.accidents.fault import Fault
from unearned.checks.accidents.levels import with_levels
from unearned.checks.accidents.stale_names import stale_name_faults
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.jobs.observation import Observation, uses_the_network
from unearned.checks.knowledge.tools import advice_on_an_empty_run
from unearned.checks.model.causes import NOTHING_SELECTED
from unearned.checks.model.settings import StepSettings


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
