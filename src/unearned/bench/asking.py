"""How the checks of one batch reach the subject, and what it failed on or refused."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, filterfalse, islice, repeat
from typing import Any, NamedTuple

from unearned.bench.batching import Distinct
from unearned.bench.declarations import SURFACES, Check
from unearned.bench.subjects.client import Answers
from unearned.errors import UnearnedError
from unearned.measurement import Exchange

Call = Callable[[str, list[str]], Answers]


class Failure(NamedTuple):
    reason: str
    text: str  # what the subject was asked about


def _are_distinct(texts: list[Any]) -> bool:
    return isinstance(texts, Distinct) or len({None, *texts}) > len(texts)


class _Surface:
    """One surface's answers in a batch. Each distinct text goes to the subject once."""

    def __init__(self, name: str, call: Call) -> None:
        self.failures: dict[Any, str] = {}  # why, by text
        self.refusals: dict[Any, str] = {}
        self._name, self._call = name, call
        self._known: dict[str | None, Any] = {None: SURFACES[name]()}
        # Most checks of a suite ask about the same texts, and two lists compare far faster than
        # their texts are looked up. So the first list is only indexed when another one comes.
        self._first_texts: list[Any] = []
        self._first_values: list[Any] = []
        self._indexed = False

    def _send(self, texts: list[str]) -> list[Any]:
        answers = self._call(self._name, texts)
        self.failures.update(answers.failures)
        self.refusals.update(answers.refusals)
        return answers.values

    def _by_text(self) -> dict[str | None, Any]:
        if not self._indexed:
            self._known.update(zip(self._first_texts, self._first_values, strict=True))
            self._indexed = True
        return self._known

    def answers(self, texts: list[Any]) -> list[Any]:
        if texts and not self._first_texts and not self._indexed and _are_distinct(texts):
            self._first_texts, self._first_values = texts, self._send(texts)
        if texts is self._first_texts or texts == self._first_texts:
            return self._first_values.copy()
        known = self._by_text()
        if new := list(dict.fromkeys(filterfalse(known.__contains__, texts))):
            known.update(zip(new, self._send(new), strict=True))
        return list(map(known.__getitem__, texts))

    def exchange(self, text: str) -> Exchange:
        for word, reasons in (("no answer", self.failures), ("refused", self.refusals)):
            if text in reasons:
                return Exchange(text, None, ": ".join(filter(None, (word, reasons[text]))))
        return Exchange(text, self._by_text()[text])


class Asker:
    """The `Ask` of one batch. What it records is of the current check, by the items' positions."""

    def __init__(self, call: Call) -> None:
        self._surfaces = {name: _Surface(name, call) for name in SURFACES}
        self.begin(None, 0)

    def begin(self, check: Check | None, size: int) -> None:
        self.failures: dict[int, Failure] = {}
        self.refused: set[int] = set()  # any of the item's texts was
        self.first_refused: set[int] = set()
        self._asked: list[tuple[_Surface, Sequence[Any]]] = []
        self._allowed = check.surfaces if check else ()
        self._size = size

    @property
    def unanswered(self) -> Collection[int]:
        return self.failures.keys()

    def _surface(self, name: str, entries: Sequence[Any]) -> _Surface:
        if name not in self._allowed:
            raise UnearnedError(f"a check asks {name!r}, which is not among its surfaces")
        if isinstance(entries, str) or len(entries) != self._size:
            raise UnearnedError("a check must give `ask` a list with one entry for each item")
        self._asked.append((self._surfaces[name], entries))
        return self._surfaces[name]

    def _record(self, surface: _Surface, texts: Iterable[Any], owners: Iterable[int]) -> None:
        if not surface.failures and not surface.refusals:
            return
        last_owner = None
        for owner, text in zip(owners, texts, strict=True):
            if text in surface.failures:
                self.failures.setdefault(owner, Failure(surface.failures[text], text))
            elif text in surface.refusals:
                self.refused.add(owner)
                if owner != last_owner and len(self._asked) == 1:
                    self.first_refused.add(owner)
            last_owner = owner

    def __call__(self, surface: str, texts: Sequence[str | None]) -> list[Any]:
        asked = self._surface(surface, texts)
        answers = asked.answers(texts if isinstance(texts, Distinct) else list(texts))
        self._record(asked, texts, range(self._size))
        return answers

    def many(self, surface: str, texts: Sequence[Sequence[str]]) -> list[list[Any]]:
        asked = self._surface(surface, texts)
        every, sizes = list(chain.from_iterable(texts)), list(map(len, texts))
        answers = iter(asked.answers(every))
        self._record(asked, every, chain.from_iterable(map(repeat, range(self._size), sizes)))
        return list(map(list, map(islice, repeat(answers), sizes)))

    def exchanges(self, position: int, rival: str | None) -> list[Exchange]:
        """What this check asked about one item, and about a text that it was compared with."""
        found: list[Exchange] = []
        for surface, entries in self._asked:
            entry = entries[position]
            found += map(surface.exchange, [entry] if isinstance(entry, str) else entry or ())
        if rival is not None:
            found.append(self._asked[0][0].exchange(rival))
        return found
