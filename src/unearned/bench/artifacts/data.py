"""What a suite's loader is given: its files, parsed once a run."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from unearned.errors import UnearnedError
from unearned.protocol import Source

T = TypeVar("T")
# From `--column`. By artifact: for a name that a suite wants, the one that the file has.
Renamings = Mapping[str, Mapping[str, str]]


class Memo:
    """Calls a function once for each set of arguments, however many threads ask."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, Any] = {}

    def once(self, function: Callable[..., T], *arguments: Hashable) -> T:
        key = (function, arguments)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = function(*arguments)
            value: T = self._values[key]
            return value


class Data:
    """The files of a suite's `needs`, by artifact id. The harness makes it; loaders only use it."""

    def __init__(
        self, found: Mapping[str, Mapping[str, Path]], memo: Memo, columns: Renamings | None = None
    ) -> None:
        self._found = found
        self._memo = memo
        self._columns = columns or {}
        self._renamed: dict[str, str] = {}
        self._noted: Counter[str] = Counter()
        self._from_interpreter: dict[str, Source] = {}

    def files(self, artifact: str) -> Mapping[str, Path]:
        """Paths by their names within the artifact, sorted. Empty for an absent, optional one."""
        if artifact not in self._found:
            raise UnearnedError(
                f"the suite reads {artifact!r}. Add Need({artifact!r}) to its needs"
            )
        return self._found[artifact]

    def parse(self, parser: Callable[[Path], T], artifact: str, name: str | None = None) -> T:
        """`parser(path)` of the named or only file. Suites share the result: do not change it."""
        files = self.files(artifact)
        if name is None and len(files) != 1:
            raise UnearnedError(
                f"{artifact} should be one file, but holds {', '.join(files)}. Point its variable "
                "at the one to use"
            )
        return self._memo.once(parser, files[name or next(iter(files))])

    def note(self, what: str, count: int = 1) -> None:
        """Count something that the report must mention, such as "blank rows left out"."""
        self._noted[what] += count


def from_interpreter(data: Data, source: Source, build: Callable[[], T]) -> T:
    """Use something that the interpreter supplies in place of an artifact, and record that."""
    data._from_interpreter[source.artifact] = source
    return data._memo.once(build)


def for_another_pass(data: Data) -> Data:
    """The same files, for a loader whose notes have been counted once already."""
    return Data(data._found, data._memo, data._columns)


def take_renamings(data: Data, artifact: str) -> Mapping[str, str]:
    """What `--column` says of a corpus that is about to be read. That it applied is recorded."""
    names = data._columns.get(artifact, {})
    data._renamed |= {f"{artifact}:{wanted}": name for wanted, name in names.items()}
    return names


def renamings_taken(data: Data) -> Mapping[str, str]:
    return dict(sorted(data._renamed.items()))


def remarks(data: Data) -> tuple[tuple[str, ...], tuple[Source, ...]]:
    """What the loaders noted, and what they took from the interpreter."""
    notes = tuple(f"{what}: {count:,}" for what, count in data._noted.items() if count)
    return notes, tuple(data._from_interpreter.values())
