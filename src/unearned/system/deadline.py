"""A limit on time that unwinds the work as Ctrl-C does."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
_AGAIN = 1.0
_LONGEST = 1e8  # seconds that a timer can be set to


class Deadline:
    """Its time counts from when it is made. With `None`, it never passes."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = None if seconds is None else monotonic() + min(seconds, _LONGEST)
        self.has_passed = False
        self.unreached: list[str] = []

    def part(self, share: float) -> "Deadline":
        """One for that share of the time that is left. What it does not reach is noted here."""
        part = Deadline(None if self._end is None else (self._end - monotonic()) * share)
        part.unreached = self.unreached
        return part

    def gather(self, what: str, make: Callable[[], Iterable[T]]) -> list[T]:
        """As many as come in time. If those are not all, `what` is noted."""
        items: list[T] = []
        try:
            if not self.has_passed:
                with self.watched():
                    items.extend(make())
                return items
        except KeyboardInterrupt:
            if not self.has_passed:
                raise
        self.unreached.append(what)
        return items

    def _ring(self, *_: object) -> None:
        """It rings until the work unwinds, since Python drops an exception in a finalizer."""
        error = sys.exception()
        while error and not isinstance(error, KeyboardInterrupt):
            error = error.__context__
        if error is None:
            self.has_passed = True
            raise KeyboardInterrupt

    @contextmanager
    def watched(self) -> Iterator[None]:
        """For the main thread."""
        if self._end is None:
            yield
            return
        before = signal.signal(signal.SIGALRM, self._ring)
        try:
            signal.setitimer(signal.ITIMER_REAL, max(self._end - monotonic(), 1e-3), _AGAIN)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)
