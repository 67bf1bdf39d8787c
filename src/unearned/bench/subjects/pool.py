"""A subject's worker processes, and how a crash or a hang is narrowed down to one item."""

import threading
from contextlib import suppress

from unearned.bench.declarations import SURFACES, Subject
from unearned.bench.subjects.client import Answers, Greeting, Worker, WorkerLost
from unearned.errors import UnearnedError, redacted
from unearned.system.processes import Supervisor

RESTART_BUDGET = 25
_LEAST_START_SECONDS = 15.0
_GIVEN_UP = "it had failed too often"


class WorkerPool:
    """Starts workers as they are needed. `slots` bounds how many of a run's are at work."""

    def __init__(
        self, subject: Subject, supervisor: Supervisor, timeout: float, slots: threading.Semaphore
    ) -> None:
        self.subject = subject
        self.greeting = Greeting("", ())
        self._supervisor = supervisor
        self._timeout = timeout
        self._slots = slots
        self._idle: list[Worker] = []
        self._started: list[Worker] = []

    @property
    def seconds(self) -> float:
        """The time spent inside the subject's own functions."""
        return sum(worker.seconds for worker in self._started)

    def _start_worker(self) -> Worker:
        worker = Worker(self.subject, self._supervisor)
        self._started.append(worker)
        try:
            self.greeting = worker.greet(max(self._timeout, _LEAST_START_SECONDS))
        except UnearnedError:
            worker.end()
            raise
        return worker

    def start(self) -> None:
        """Start the first worker, which shows that the subject can be run at all."""
        with self._slots:
            self._idle.append(self._start_worker())

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().end()

    def _ask(self, worker: Worker, surface: str, function: str, texts: list[str]) -> Answers:
        try:
            answers = worker.call(surface, function, texts, self._timeout)
        except (WorkerLost, UnearnedError):
            worker.end()
            raise
        self._idle.append(worker)
        return answers

    def call(self, surface: str, function: str, texts: list[str]) -> Answers:
        with self._slots:
            return self._call(surface, function, texts)

    def _call(self, surface: str, function: str, texts: list[str]) -> Answers:
        worker = None
        with suppress(IndexError):
            worker = self._idle.pop()
        if worker:
            try:
                return self._ask(worker, surface, function, texts)
            except WorkerLost as lost:
                # It may have exited after its last answer. Only a new worker can blame these texts.
                if lost.hung:
                    raise
        return self._ask(self._start_worker(), surface, function, texts)


def _unanswered(surface: str, texts: list[str], why: str) -> Answers:
    return Answers([SURFACES[surface]() for _ in texts], dict.fromkeys(texts, why), {})


class Caller:
    """One suite's calls to one subject, with a restart budget for each surface."""

    def __init__(self, pool: WorkerPool, functions: dict[str, str]) -> None:
        self._pool = pool
        self._functions = functions
        self._lock = threading.Lock()
        self._losses: dict[str, list[str]] = {surface: [] for surface in functions}
        self._message_size = 1 << 30
        self._answered: dict[str, bool] = {}

    @property
    def was_called(self) -> bool:
        return bool(self._answered)

    @property
    def silent_surfaces(self) -> list[str]:
        """Those that were called, and failed every time."""
        return sorted(surface for surface, answered in self._answered.items() if not answered)

    def why_given_up(self, surface: str) -> str | None:
        """Once it has used up its budget, a surface is asked no more."""
        losses = self._losses[surface]
        if len(losses) <= RESTART_BUDGET:
            return None
        return (
            f"the subject failed on more than {RESTART_BUDGET} items, which is the restart budget "
            f"of its {surface} in a suite. It {max(sorted(losses), key=losses.count)}. Fix that, "
            "or try fewer items with --limit"
        )

    def _call_one(self, surface: str, text: str) -> Answers:
        if self.why_given_up(surface):
            return _unanswered(surface, [text], _GIVEN_UP)
        try:
            return self._pool.call(surface, self._functions[surface], [text])
        except WorkerLost as lost:
            self._losses[surface].append(redacted(str(lost), text))
            return _unanswered(surface, [text], str(lost))

    def _call_many(self, surface: str, texts: list[str]) -> list[Answers]:
        if self.why_given_up(surface):
            return [_unanswered(surface, texts, _GIVEN_UP)]
        try:
            return [self._pool.call(surface, self._functions[surface], texts)]
        except WorkerLost as lost:
            # Replaying item by item finds a hang with one more time-out, where bisecting would
            # pay one at every level.
            replayed = [self._call_one(surface, text) for text in texts]
            if lost.hung and not any(answers.failures for answers in replayed):
                self._message_size = max(1, len(texts) // 10)  # it was only slow
            return replayed

    def call(self, surface: str, texts: list[str]) -> Answers:
        whole = Answers([], {}, {})
        while rest := texts[len(whole.values) : len(whole.values) + self._message_size]:
            parts = (
                self._call_many(surface, rest) if rest[1:] else [self._call_one(surface, rest[0])]
            )
            for part in parts:
                whole.values.extend(part.values)
                whole.failures.update(part.failures)
                whole.refusals.update(part.refusals)
        with self._lock:
            answered = len(whole.failures) < len(texts)
            self._answered[surface] = self._answered.get(surface, False) or answered
        return whole
