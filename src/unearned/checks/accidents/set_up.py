"""The faults that a job's set-up would meet first. A green under one is none that CI would show."""

import fnmatch
from collections.abc import Iterator, Sequence

from unearned.checks.accidents.fault import Fault
from unearned.checks.jobs.observation import Observation
from unearned.checks.model.edits import Overwrite, Remove, Replace, Splice
from unearned.system.paths import is_within


def _named_by_set_up(seen: Observation) -> Iterator[list[str]]:
    """The files of each path or glob that has any, as in `chmod +x scripts/*.sh`."""
    for operand in seen.set_up_operands:
        under = (path for path in seen.plain_paths if is_within(path, operand))
        if files := [*under, *fnmatch.filter(seen.plain_paths, operand)]:
            yield files


def _takes_away_any(fault: Fault, groups: Sequence[Sequence[str]]) -> bool:
    removed = {path for edit in fault.edits if isinstance(edit, Remove) for path in edit.paths}
    return any(all(p in removed or fault.moved(p) != p for p in files) for files in groups)


def _spoils_its_settings(fault: Fault, seen: Observation) -> bool:
    """What was installed from such a file would not be there without it."""
    lost = [p for edit in fault.edits if isinstance(edit, Remove | Overwrite) for p in edit.paths]
    lost += (edit.path for edit in fault.edits if isinstance(edit, Replace | Splice))
    return fault.category == "no_anchor" and bool(lost) and seen.set_up_inputs.issuperset(lost)


def met_by_set_up(seen: Observation, faults: Sequence[Fault]) -> list[Fault]:
    named = list(_named_by_set_up(seen))
    return [f for f in faults if _takes_away_any(f, named) or _spoils_its_settings(f, seen)]
