"""One suite against every subject: its items are loaded once, and each subject gets each batch."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

from unearned.bench.artifacts.data import Data, Memo, remarks
from unearned.bench.artifacts.editions import describe, sha256_of
from unearned.bench.artifacts.locate import INTERPRETER_LIBRARY, Files, find, passed_over
from unearned.bench.measure import Tally, Verdicts, batches, judge_batch
from unearned.bench.registry import usable_checks, why_no_data, why_no_surface
from unearned.bench.subjects.crew import Crew, Line
from unearned.bench.subjects.spec import built_from
from unearned.errors import UnearnedError, explain
from unearned.protocol import Item, Outcome, Source, Status, Suite
from unearned.stats import stride


class Bench(NamedTuple):
    """What all the suites of a run share."""

    crews: Sequence[Crew]
    pool: ThreadPoolExecutor
    jobs: int
    memo: Memo
    limit: int | None
    progress: Callable[[str, int], None]


def blank_outcome(suite: Suite, crew: Crew, status: Status, reason: str | None = None) -> Outcome:
    """The runner fills in the subject's version, since the subject may still be starting."""
    return Outcome(
        suite=suite.name,
        tier=suite.tier,
        external=suite.external,
        subject=crew.subject.name,
        subject_spec=crew.subject.spec,
        status=status,
        reason=reason,
        revision=suite.revision,
    )


class _Entry:
    """One subject's part in the suite. Its `error` ends that part and no other."""

    def __init__(self, suite: Suite, crew: Crew) -> None:
        self.crew = crew
        self.functions = crew.subject.functions(suite.name)
        self.line = Line(crew, self.functions)
        self.tallies = [Tally(check) for check in usable_checks(suite, crew.subject)]
        self.error: str | None = None


def _refusal(found: dict[str, Files], crew: Crew) -> str | None:
    """Why this subject may not be graded on these files: they are its own."""
    installs = [os.path.realpath(folder) for folder in crew.greeting.paths]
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
    def __init__(self, suite: Suite, entries: list[_Entry], bench: Bench) -> None:
        self._suite, self._entries, self._bench = suite, entries, bench
        self._found: dict[str, Files] = {}
        self._sources: list[Source] = []
        self._data = Data(self._found, bench.memo)
        for need in suite.needs:
            files = find(need)
            self._found.setdefault(need.artifact, {}).update(files)
            if files:
                hashes = {name: bench.memo.once(sha256_of, path) for name, path in files.items()}
                self._sources.append(describe(need, files, hashes))
            if others := passed_over(need, files):
                names = ", ".join(others[:5] + ["..."] * (len(others) > 5))
                self._data.note(f"entries of its folder that were not read ({names})", len(others))
        self._limited = False
        self._population = 0

    def _items(self, load: Callable[[Data], Iterable[Item]]) -> Iterable[Item]:
        limit = self._bench.limit
        # The stride needs the size. A pass that only counts keeps a large corpus out of memory.
        size = sum(1 for _ in load(Data(self._found, self._bench.memo))) if limit else 0
        if not limit or size <= limit:
            return load(self._data)
        self._limited = True
        chosen = set(stride(size, limit))
        return (item for index, item in enumerate(load(self._data)) if index in chosen)

    def _sweep(self, load: Callable[[Data], Iterable[Item]], controls: bool) -> int:
        """Put all that `load` yields to the checks of the items, or of the controls."""
        shares = [
            (entry, [tally for tally in entry.tallies if tally.check.on_controls == controls])
            for entry in self._entries
        ]
        if controls and not any(tallies for _, tallies in shares):
            return 0
        together = any(c.together and c.on_controls == controls for c in self._suite.checks)
        pending: deque[tuple[_Entry, list[Tally], Future[list[Verdicts]]]] = deque()

        def settle(leave: int) -> None:
            while len(pending) > leave:
                entry, tallies, task = pending.popleft()
                try:
                    for tally, verdicts in zip(tallies, task.result(), strict=True):
                        tally.add(verdicts)
                except Exception as error:
                    entry.error = entry.error or explain(error)

        size = 0
        stream = batches(self._items(load))
        for batch in [[item for part in stream for item in part]] if together else stream:
            size += len(batch)
            for entry, tallies in shares:
                if tallies and not entry.error:
                    checks = [tally.check for tally in tallies]
                    task = self._bench.pool.submit(judge_batch, checks, batch, entry.line.call)
                    pending.append((entry, tallies, task))
            settle(leave=self._bench.jobs + 1)
            self._bench.progress(self._suite.name, size)
            if all(entry.error for entry in self._entries):
                break
        settle(leave=0)
        if not size:
            read = ", ".join(name for files in self._found.values() for name in files)[:200]
            noted = "".join(f" ({note})" for note in remarks(self._data)[0])
            raise UnearnedError(
                f"{read or 'the loader'} yielded no {'controls' if controls else 'items'}{noted}. "
                "Check that the data is complete and in the publisher's layout"
            )
        return size

    def measure(self) -> None:
        self._population = self._sweep(self._suite.load, controls=False)
        if self._suite.controls:
            self._sweep(self._suite.controls, controls=True)

    def outcome(self, entry: _Entry) -> Outcome:
        suite, crew = self._suite, entry.crew
        notes, stand_ins = remarks(self._data)
        used = [tally for tally in entry.tallies if tally.seen]
        surfaces = dict.fromkeys(surface for tally in used for surface in tally.check.surfaces)
        sources = (*self._sources, *stand_ins)
        origins = built_from(crew.subject, crew.greeting.version)
        outcome = blank_outcome(suite, crew, "OK")._replace(
            sources=sources,
            functions={surface: entry.functions[surface] for surface in surfaces},
            built_from=tuple(source.artifact for source in sources if source.artifact in origins),
        )
        failure = next(filter(None, (tally.first_failure for tally in used)), None)
        if error := (suite.external and _refusal(self._found, crew)) or entry.error:
            return outcome._replace(status="ERROR", reason=error)
        if not used:
            reason = "no item here is one that the subject's surfaces are asked about"
            return outcome._replace(status="SKIPPED", reason=reason)
        if entry.line.silent_surfaces or not any(tally.answered for tally in used):
            who = " and ".join(entry.line.silent_surfaces) or "function"
            return outcome._replace(
                status="ERROR", reason=f"the subject's {who} answered no item: {failure}"
            )
        notes += tuple(
            f"no item to measure this cost on: {tally.check.label}"
            for tally in entry.tallies
            if tally.check.cost and not tally.seen
        )
        census = suite.census and not self._limited
        return outcome._replace(
            population=self._population,
            limit=self._bench.limit if self._limited else None,
            measurements=tuple(each for tally in used for each in tally.measurements(census)),
            notes=(*notes, f"the first unanswered item: {failure}") if failure else notes,
        ).fingerprinted()


def run_suite(suite: Suite, bench: Bench) -> list[Outcome]:
    """An outcome for each subject, whatever goes wrong."""
    unfit = [why_no_surface(suite, crew.subject) for crew in bench.crews]
    entries = [_Entry(suite, crew) for crew, why in zip(bench.crews, unfit, strict=True) if not why]
    try:
        missing = why_no_data(suite)
        measured: Iterator[Outcome] = iter(())
        if entries and not missing:
            run = _SuiteRun(suite, entries, bench)
            run.measure()
            measured = map(run.outcome, entries)
        return [
            blank_outcome(suite, crew, "SKIPPED", ". Also, ".join(filter(None, (missing, why))))
            if missing or why
            else next(measured)
            for crew, why in zip(bench.crews, unfit, strict=True)
        ]
    except (Exception, SystemExit) as error:
        return [blank_outcome(suite, crew, "ERROR", explain(error)) for crew in bench.crews]
