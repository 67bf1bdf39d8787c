"""`--run`: the selected suites against the subjects, across the cores.

`concurrent.futures` is slow to import, so only this wing uses it.
"""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Semaphore
from typing import NamedTuple

from unearned.bench.artifacts.columns import parse_renamings
from unearned.bench.artifacts.data import Memo, Renamings
from unearned.bench.artifacts.locate import data_folder_warnings
from unearned.bench.declarations import Subject, Suite
from unearned.bench.registry import Selection, matching, registered, selected
from unearned.bench.subjects.pool import WorkerPool
from unearned.bench.subjects.spec import parse_subject
from unearned.bench.suite_run import RunContext, blank_outcome, require_columns, run_suite
from unearned.errors import (
    ExitCode,
    Interrupted,
    UnearnedError,
    as_names,
    require_count,
    require_timeout,
)
from unearned.protocol import Outcome
from unearned.system.processes import Supervisor
from unearned.system.progress import Progress
from unearned.system.threads import usable_cores

TIMEOUT = 30.0
MAX_SHOWN = 1000
_OF_LONG_TEXTS = ("model", "dataset")
INTERRUPTED = "the run was interrupted before it finished"


class RunReport(NamedTuple):
    registered: int  # how many suites there are, selected or not
    suites: Sequence[Suite]  # those that were selected
    outcomes: tuple[Outcome, ...]  # one for each suite and subject, in that order
    interrupted: bool = False  # Ctrl-C came, so the unfinished suites are skipped
    subject_seconds: float = 0.0  # the time inside the subjects' calls, over all their workers
    warnings: tuple[str, ...] = ()  # sentences about the set-up, such as a missing data folder
    uses: Sequence[str] = ()  # those that `--use` asked for
    gate: ExitCode = ExitCode.OK  # what `--fail-on-worse` made of its drift

    @property
    def exit_code(self) -> ExitCode:
        return max(self.own_code, self.gate)

    @property
    def own_code(self) -> ExitCode:
        statuses = {outcome.status for outcome in self.outcomes}
        if self.interrupted or statuses <= {"SKIPPED"}:
            return ExitCode.NO_RESULT
        return ExitCode.FAILED if any(each.errors for each in self.outcomes) else ExitCode.OK


class Plan(NamedTuple):
    """What a run will do, checked before anything starts."""

    registered: Sequence[Suite]
    suites: Sequence[Suite]
    subjects: Sequence[Subject]
    limit: int | None = None
    jobs: int = 0
    timeout: float = TIMEOUT
    show: int = 0
    columns: Renamings | None = None
    uses: Sequence[str] = ()


def make_plan(
    suites: Sequence[Suite],
    specs: Sequence[str],
    selection: Selection,
    limit: int | None,
    jobs: int,
    timeout: float,
    show: int = 0,
    columns: Sequence[str] = (),
) -> Plan:
    if limit is not None:
        require_count("limit", limit, 1)
    require_count("jobs", jobs, 0)
    require_timeout(timeout)
    require_count("show", show, 0)
    if show > MAX_SHOWN:
        raise UnearnedError(f"show may be at most {MAX_SHOWN:,}. JSON has the id of every miss")
    if not specs:
        raise UnearnedError("there is no subject to run. Name at least one")
    subjects = [parse_subject(spec, suites) for spec in dict.fromkeys(specs)]
    needs = (need for suite in matching(suites, selection) for need in suite.needs)
    renamings = parse_renamings(columns, dict.fromkeys(need.artifact for need in needs))
    chosen = selected(suites, selection, subjects)
    for suite in chosen:
        require_columns(suite, renamings)
    return Plan(suites, chosen, subjects, limit, jobs, timeout, show, renamings, selection.uses)


@contextmanager
def _thread_pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """Leaving it waits for nothing, so that Ctrl-C gets to end the children at once."""
    pool = ThreadPoolExecutor(size)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _tuned_for_batches() -> Iterator[None]:
    """Tunes the interpreter for threads that make millions of tuples, and feed other processes."""
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    # The tuples form no cycles, so to look for those as often as usual only costs time.
    gc.set_threshold(max(thresholds[0], 1_000_000) if thresholds[0] else 0)
    # After each system call a thread waits this long for a busy one, and its worker with it.
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)


def _wait_for(future: Future[None], tell: Callable[[], None]) -> None:
    # Waking now and then lets the main thread see a signal that another thread received.
    while not future.done():
        wait([future], timeout=0.1)
        tell()
    future.result()


def execute(plan: Plan, progress: Progress = lambda _: None) -> RunReport:
    """Carry out a plan. Ctrl-C raises `Interrupted`, with the suites that had finished."""
    jobs = plan.jobs or usable_cores()
    finished: dict[str, list[Outcome]] = {}
    running: dict[str, int] = {}  # how many items each has sent

    def measure(suite: Suite, context: RunContext) -> None:
        running[suite.name] = 0
        finished[suite.name] = run_suite(suite, context)
        del running[suite.name]

    def tell() -> None:
        """From the waiting thread, since one batch of a slow subject may take long."""
        each = (f"; {name}: {items:,} items" for name, items in running.copy().items())
        progress(f"{len(finished)}/{len(plan.suites)} suites done{''.join(each)}")

    def report(interrupted: bool) -> RunReport:
        outcomes = []
        for suite in plan.suites:
            skipped = [
                blank_outcome(suite, each, "SKIPPED", INTERRUPTED, "rerun")
                for each in plan.subjects
            ]
            for outcome, workers in zip(finished.get(suite.name, skipped), subjects, strict=True):
                outcomes.append(outcome._replace(subject_version=workers.greeting.version or None))
        return RunReport(
            registered=len(plan.registered),
            suites=plan.suites,
            outcomes=tuple(outcomes),
            interrupted=interrupted,
            subject_seconds=sum(workers.seconds for workers in subjects),
            warnings=data_folder_warnings(),
            uses=plan.uses,
        )

    # One more thread than workers, so that no worker stands idle while answers are judged, or
    # a table is parsed.
    threads = jobs + 1 if jobs > 1 else 1
    slots = Semaphore(jobs)
    # Suites wait for their batches, so the two kinds of work cannot share a pool.
    with (
        _tuned_for_batches(),
        Supervisor() as supervisor,
        _thread_pool(threads) as batch_pool,
        _thread_pool(threads) as suite_pool,
    ):
        subjects = [
            WorkerPool(subject, supervisor, plan.timeout, slots) for subject in plan.subjects
        ]
        try:
            # The first suites load their data while the subjects start.
            starts = [batch_pool.submit(workers.start) for workers in subjects]
            context = RunContext(
                subjects, batch_pool, jobs, Memo(), plan.limit, plan.show, plan.columns, running
            )
            # Long texts keep the subjects busy while the other suites' tables are parsed.
            first = _OF_LONG_TEXTS if jobs > 1 else ()
            in_turn = sorted(plan.suites, key=lambda suite: suite.tier not in first)
            runs = [suite_pool.submit(measure, suite, context) for suite in in_turn]
            for future in starts + runs:
                _wait_for(future, tell)
            for workers in subjects:
                workers.stop()
        except KeyboardInterrupt:
            raise Interrupted(report(interrupted=True)) from None
    return report(interrupted=False)


def run(
    subjects: str | Iterable[str] = "stdlib",
    *,
    select: str | Iterable[str] = (),
    tiers: str | Iterable[str] = (),
    only_available: bool = False,
    include_introspective: bool = False,
    sample: int | None = None,
    seed: int | None = None,
    plugins: str | Iterable[str] = (),
    limit: int | None = None,
    jobs: int = 0,
    timeout: float = TIMEOUT,
    uses: str | Iterable[str] = (),
    show: int = 0,
    columns: str | Iterable[str] = (),
) -> RunReport:
    """Score subjects on suites, as `unearned --run` does. It never touches the network."""
    selection = Selection(
        select=as_names(select),
        tiers=as_names(tiers),
        only_available=only_available,
        include_introspective=include_introspective,
        sample=sample,
        seed=seed,
        uses=as_names(uses),
    )
    suites = registered(as_names(plugins))
    specs = as_names(subjects)
    plan = make_plan(suites, specs, selection, limit, jobs, timeout, show, as_names(columns))
    return execute(plan)
