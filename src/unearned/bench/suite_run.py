"""One suite against every subject: its items are loaded once, and each subject gets each batch."""

import os
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from unearned.bench.artifacts.columns import NoSuchColumn
from unearned.bench.artifacts.data import (
    Data,
    Memo,
    Renamings,
    for_another_pass,
    remarks,
    renamings_taken,
)
from unearned.bench.artifacts.editions import content_digest, describe
from unearned.bench.artifacts.locate import (
    INTERPRETER_LIBRARY,
    ArtifactFiles,
    find,
    remedy_for,
    unread_entries,
    why_missing,
)
from unearned.bench.batching import Batch, batches
from unearned.bench.declarations import Item, Loader, Subject, Suite
from unearned.bench.measure import Verdicts, judge_batch
from unearned.bench.registry import usable_checks, why_no_data, why_no_surface
from unearned.bench.subjects.pool import Caller, WorkerPool
from unearned.bench.subjects.spec import built_from
from unearned.bench.tally import Tally
from unearned.errors import UnearnedError, explain
from unearned.protocol import Outcome, Remedy, Source, Status
from unearned.stats import stride


class RunContext(NamedTuple):
    """What all the suites of a run share."""

    subjects: Sequence[WorkerPool]
    threads: ThreadPoolExecutor
    jobs: int
    memo: Memo
    limit: int | None
    show: int
    columns: Renamings | None
    sent: dict[str, int]  # by suite, how many items so far


def blank_outcome(
    suite: Suite, subject: Subject, status: Status, reason: str | None, remedy: Remedy = None
) -> Outcome:
    """The runner fills in the subject's version, since the subject may still be starting."""
    return Outcome(
        suite=suite.name,
        tier=suite.tier,
        external=suite.external,
        subject=subject.name,
        subject_spec=subject.spec,
        status=status,
        reason=reason,
        revision=suite.revision,
        offered=subject.functions(suite.name),
        overridden=tuple(subject.overrides.get(suite.name, ())),
        remedy=remedy,
    )


class _SubjectRun:
    """One subject's part in the suite. Its `error` ends that part and no other."""

    def __init__(self, suite: Suite, workers: WorkerPool, show: int) -> None:
        self.workers = workers
        self.functions = workers.subject.functions(suite.name)
        self.caller = Caller(workers, self.functions)
        self.tallies = [Tally(check, show) for check in usable_checks(suite, workers.subject)]
        self.error: str | None = None

    def add(self, tallies: list[Tally], batch: Future[list[Verdicts]]) -> None:
        try:
            for tally, verdicts in zip(tallies, batch.result(), strict=True):
                tally.add(verdicts)
        except Exception as error:
            self.error = self.error or explain(error)

    @property
    def is_over(self) -> bool:
        surfaces = {surface for tally in self.tallies for surface in tally.check.surfaces}
        return bool(self.error) or all(map(self.caller.why_given_up, surfaces))

    def broken_surfaces(self) -> dict[str, str]:
        """Each with the reason. The figures of the other surfaces still hold."""
        broken = {}
        for surface in self.functions:
            if why := self.caller.why_given_up(surface):
                broken[surface] = why
            elif surface in self.caller.silent_surfaces:
                own = (t.first_failure for t in self.tallies if t.check.surfaces == (surface,))
                failure = next(filter(None, own), "it failed each time")
                broken[surface] = f"the subject's {surface} answered no item: {failure}"
        return broken


def _why_not_external(
    found: dict[str, ArtifactFiles], install_folders: Iterable[str]
) -> str | None:
    installs = list(map(os.path.realpath, install_folders))
    paths = (
        p for name, files in found.items() if name != INTERPRETER_LIBRARY for p in files.values()
    )
    for path, install in product(paths, installs):
        if Path(os.path.realpath(path)).is_relative_to(install):
            return (
                f"{path} lies inside the subject's own install ({install}), so it is no external "
                "benchmark. Use the publisher's copy"
            )
    return None


class _SuiteRun:
    def __init__(self, suite: Suite, parts: list[_SubjectRun], context: RunContext) -> None:
        self._suite, self._parts, self._context = suite, parts, context
        self._found: dict[str, ArtifactFiles] = {}
        self._sources: list[Source] = []
        self._data = Data(self._found, context.memo, context.columns)
        for need in suite.needs:
            files = find(need)
            self._found.setdefault(need.artifact, {}).update(files)
            if files:
                hashes = {
                    n: context.memo.once(content_digest, n, path) for n, path in files.items()
                }
                self._sources.append(describe(need, files, hashes))
            if others := unread_entries(need, files):
                names = ", ".join([*others[:5], "..."] if len(others) > 5 else others)
                self._data.note(f"entries of its folder that were not read ({names})", len(others))
        self._limited = False
        self._population = 0

    def _items(self, load: Loader) -> Iterable[Item]:
        limit = self._context.limit
        # The stride needs the size. A pass that only counts keeps a large corpus out of memory.
        size = sum(1 for _ in load(for_another_pass(self._data))) if limit else 0
        if not limit or size <= limit:
            return load(self._data)
        self._limited = True
        chosen = set(stride(size, limit))
        return (item for index, item in enumerate(load(self._data)) if index in chosen)

    def _judge_all(self, load: Loader, controls: bool) -> int:
        """Put all that `load` yields to the checks of the items, or of the controls."""
        tallies_of = {
            part: [tally for tally in part.tallies if tally.check.on_controls == controls]
            for part in self._parts
        }
        if controls and not any(tallies_of.values()):
            return 0
        together = any(c.together and c.on_controls == controls for c in self._suite.checks)
        pending: deque[tuple[_SubjectRun, Future[list[Verdicts]]]] = deque()

        def add_oldest(leave: int) -> None:
            while len(pending) > leave:
                part, future = pending.popleft()
                part.add(tallies_of[part], future)

        size = 0
        stream = batches(self._items(load))
        for batch in [Batch(chain.from_iterable(stream))] if together else stream:
            size += len(batch)
            self._context.sent[self._suite.name] = size
            for part, tallies in tallies_of.items():
                if tallies and not part.is_over:
                    checks = [tally.check for tally in tallies]
                    future = self._context.threads.submit(
                        judge_batch, checks, batch, part.caller.call, self._context.show
                    )
                    pending.append((part, future))
            add_oldest(leave=self._context.jobs + 1)
            if all(part.is_over for part in self._parts):
                break
        add_oldest(leave=0)
        # Rows with no clean text have no controls, and no figure with a direction to balance.
        if not size and (not controls or self._has_directed_figure()):
            read = ", ".join(name for files in self._found.values() for name in files)[:200]
            noted = "".join(f" ({note})" for note in remarks(self._data)[0])
            raise UnearnedError(
                f"{read or 'the loader'} yielded no {'controls' if controls else 'items'}{noted}. "
                "Check that the data is complete and in the publisher's layout"
            )
        return size

    def _has_directed_figure(self) -> bool:
        return any(t.seen and t.check.better for part in self._parts for t in part.tallies)

    def measure(self) -> dict[WorkerPool, Outcome]:
        self._population = self._judge_all(self._suite.load, controls=False)
        if self._suite.controls:
            self._judge_all(self._suite.controls, controls=True)
        return {part.workers: self._outcome(part) for part in self._parts}

    def _outcome(self, part: _SubjectRun) -> Outcome:
        suite, subject, greeting = self._suite, part.workers.subject, part.workers.greeting
        notes, supplied = remarks(self._data)
        broken = part.broken_surfaces()
        used = [t for t in part.tallies if t.seen and broken.keys().isdisjoint(t.check.surfaces)]
        surfaces = dict.fromkeys(surface for tally in used for surface in tally.check.surfaces)
        sources = (*self._sources, *supplied)
        origins = built_from(subject, greeting.version)
        outcome = blank_outcome(suite, subject, "OK", None)._replace(
            sources=sources,
            functions={surface: part.functions[surface] for surface in surfaces},
            built_from=tuple(source.artifact for source in sources if source.artifact in origins),
            columns=renamings_taken(self._data),
        )
        failure = next(filter(None, (tally.first_failure for tally in used)), None)
        own_files = _why_not_external(self._found, greeting.paths) if suite.external else None
        if own_files or part.error:
            return outcome._replace(status="ERROR", reason=own_files or part.error)
        if not part.caller.was_called:
            reason = "no item here is one that the subject's surfaces are asked about"
            return outcome._replace(status="SKIPPED", reason=reason)
        if not any(tally.answered for tally in used):
            silent = f"the subject's function answered no item: {failure}"
            reason = "; ".join(broken.values()) or silent
            return outcome._replace(status="ERROR", reason=reason)
        unmeasured = (t.check.label for t in part.tallies if t.check.cost and not t.seen)
        notes += tuple(f"no item to measure this cost on: {label}" for label in unmeasured)
        census = suite.census and not self._limited
        return outcome._replace(
            broken=broken,
            population=self._population,
            limit=self._context.limit if self._limited else None,
            measurements=tuple(each for tally in used for each in tally.measurements(census)),
            notes=(*notes, f"the first unanswered item: {failure}") if failure else notes,
        ).fingerprinted()


def require_columns(suite: Suite, columns: Renamings) -> None:
    """Reads the first item, so that a mistyped `--column` is refused before anything runs."""
    if all(need.artifact not in columns for need in suite.needs):
        return
    found: dict[str, ArtifactFiles] = {}
    data = Data(found, Memo(), columns)
    try:
        if why_no_data(suite):
            return
        for need in suite.needs:
            found.setdefault(need.artifact, {}).update(find(need))
        next(iter(suite.load(data)), None)
    except NoSuchColumn:
        raise
    except (Exception, SystemExit):  # the run reports it, as this suite's error
        return
    taken = {option.partition(":")[0] for option in renamings_taken(data)}
    for artifact in columns:
        if found.get(artifact) and artifact not in taken:
            raise UnearnedError(f"--column names {artifact}, which has no columns. Drop it")


def run_suite(suite: Suite, context: RunContext) -> list[Outcome]:
    """An outcome for each subject, whatever goes wrong."""
    outcomes, parts = {}, []
    try:
        no_data = why_no_data(suite)
        for_data = remedy_for(next(filter(why_missing, suite.needs))) if no_data else None
        for workers in context.subjects:
            no_surface = why_no_surface(suite, workers.subject)
            if no_data or no_surface:
                why = ". Also, ".join(filter(None, (no_data, no_surface)))
                remedy = "surface" if no_surface else for_data
                outcomes[workers] = blank_outcome(suite, workers.subject, "SKIPPED", why, remedy)
            else:
                parts.append(_SubjectRun(suite, workers, context.show))
        if parts:
            outcomes |= _SuiteRun(suite, parts, context).measure()
    except (Exception, SystemExit) as error:
        why = explain(error)
        return [blank_outcome(suite, each.subject, "ERROR", why) for each in context.subjects]
    return [outcomes[workers] for workers in context.subjects]
