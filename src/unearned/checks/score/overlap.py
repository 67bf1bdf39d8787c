"""Whether a command's runs may overlap. In doubt they do not, since that only costs time."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from stat import S_ISDIR, S_ISREG
from time import monotonic
from typing import NamedTuple

from unearned.checks.model.cases import NEGATIVE, POSITIVE, SOUND, Case
from unearned.checks.score.plan import Settings
from unearned.checks.score.running import CaseRunner
from unearned.checks.score.selection import DEFAULT_SOURCE
from unearned.system.shell.syntax import shell_words

# Runs that are shorter than both can miss each other by chance, and gain little from overlap.
_LEAST_CPU_SECONDS = 0.012
_LEAST_WAITING_SECONDS = 0.25


class _FileState(NamedTuple):
    changed: int
    size: int


class _Watched(NamedTuple):
    cpu: float  # seconds
    clock: float
    wrote: bool  # to a disk, or made or removed something in its current folder


class SoloRun(NamedTuple):
    """What the first control showed when it ran alone."""

    length: float | None  # the least seconds that a run takes; `None` if runs must not overlap
    rewritten: str | None = None  # a file that every run writes anew


def takes_a_lock(command: str) -> bool:
    return any(os.path.basename(word) == "flock" for word in shell_words(command))


def _files_at_hand(settings: Settings) -> dict[str, _FileState]:
    """Where a command would keep a scratch file: on its line, in its folder, or in `TMPDIR`."""
    paths = [os.path.join(settings.folder or "", word) for word in shell_words(settings.command)]
    for folder in (settings.folder or "", tempfile.gettempdir()):
        with suppress(OSError), os.scandir(folder or ".") as entries:
            paths += (os.path.join(folder, entry.name) for entry in entries if entry.is_file())
    states = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            if S_ISREG(status.st_mode) or S_ISDIR(status.st_mode):
                states[path] = _FileState(status.st_ctime_ns, status.st_size)
    return states


def _children_usage() -> tuple[float, int]:
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_oublock


def _watched(runner: CaseRunner) -> _Watched:
    settings = runner.plan.settings
    folder = settings.folder or "."
    folder_before = os.stat(folder).st_mtime_ns
    (cpu_before, blocks_before), started = _children_usage(), monotonic()
    (result,) = runner.run_afresh(runner.plan.families[0].of(POSITIVE)[:1])
    (cpu, blocks), clock = _children_usage(), monotonic() - started
    if not result.attempt.answered:  # its length says nothing of the others'
        return _Watched(cpu=0, clock=0, wrote=False)
    return _Watched(
        cpu=(cpu - cpu_before) / settings.repeat,
        clock=clock / settings.repeat,
        wrote=blocks > blocks_before or os.stat(folder).st_mtime_ns != folder_before,
    )


def run_alone(runner: CaseRunner) -> SoloRun:
    """CPU time is the better guide to a run's length, since a busy machine adds none."""
    settings = runner.plan.settings
    before = _files_at_hand(settings)
    first = _watched(runner)
    computes = first.cpu >= _LEAST_CPU_SECONDS
    if not computes and first.clock < _LEAST_WAITING_SECONDS:
        return SoloRun(None)
    once = _files_at_hand(settings)
    if computes and once == before and not first.wrote:
        return SoloRun(min(first.cpu, first.clock))

    # A second run tells a scratch file from a log or a cache, and waiting from being kept waiting.
    second = _watched(runner)
    for path, now in _files_at_hand(settings).items():
        then = once.get(path, now)
        if then != before.get(path) and now != then and now.size <= then.size:
            return SoloRun(None, rewritten=path)
    # What it writes may be a scratch file out of sight. Whoever sets --jobs knows better.
    if first.wrote and second.wrote and not settings.jobs:
        return SoloRun(None)
    clock = min(first.clock, second.clock)
    if computes:
        return SoloRun(min(first.cpu, clock))
    return SoloRun(clock if clock >= _LEAST_WAITING_SECONDS else None)


def _right_when_together(runner: CaseRunner, cases: Sequence[Case], length: float) -> bool:
    runner.launcher.launches.clear()
    results = runner.run_afresh(cases)
    launches = sorted(runner.launcher.launches)
    # On a busy machine one run may be over before the next begins, and that shows nothing.
    if max(after for _, after in launches) - launches[0][0] > length / 2:
        return False
    return all(r.passed != (r.case.category == NEGATIVE) and not r.unstable for r in results)


def survives_overlap(runner: CaseRunner, length: float) -> bool:
    """Runs two valid inputs beside each other, and beside a broken one.

    A command that holds a lock then rejects a valid input, and one that works in a fixed file gets
    one of the three wrong.
    """
    families = runner.plan.families
    accepted = runner.accepted_shapes(families[:1]) or runner.accepted_shapes(families)
    if not accepted:
        return False
    shape = accepted[0]
    control, broken = shape.of(POSITIVE)[0], shape.of(NEGATIVE)[0]
    one, other = [*shape.of(SOUND), control, control][:2]  # the sound ones have to run anyway
    groups = [[one, other, broken]] if runner.jobs > 2 else [[one, other], [broken, control]]
    return all(_right_when_together(runner, group, length) for group in groups)


def run_ahead(runner: CaseRunner) -> None:
    """A check seldom reads more than one of the default families, so the others' controls wait.

    They run beside the closing control, which would otherwise leave the other cores idle.
    """
    first, *others = runner.plan.families
    if runner.plan.settings.source == DEFAULT_SOURCE and runner.accepted_shapes([first]):
        runner.run(first.cases)
        valid = (case for family in others for case in family.of(POSITIVE))
        runner.run_closing(first.of(POSITIVE)[:1], beside=runner.not_yet_run(valid))
