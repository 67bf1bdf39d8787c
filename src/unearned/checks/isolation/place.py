"""Where a step finds its private tree: at its own path, at another, or in the sandbox."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TypeVar

from unearned.checks.isolation.scenario import EditFailed

T = TypeVar("T")


class Place(ABC):
    """A `path` is one of the copy, as the inventory has it. By default nothing is rewritten."""

    name: str  # `OWN_PATH`, `COPY` or `SANDBOX`
    root: str  # of the tree, as the step sees it
    head: str = ""  # the hash of the commit, if the step's job was told it
    # The files that set-up steps read, and the paths or globs that they name, from the top of the
    # tree. Without one of these, CI might stop before it came to the check.
    set_up_inputs: frozenset[str] = frozenset()
    set_up_operands: frozenset[str] = frozenset()

    @abstractmethod
    def link_text(self, path: str, text: str) -> str:
        """What the copy of a link with this text should hold."""

    @abstractmethod
    def entrance(self, folder: str) -> Callable[[], None] | None:
        """What a new process must do before its program starts in that folder, if anything."""

    def offline_entrance(self, folder: str) -> Callable[[], None]:
        raise EditFailed("the network can be taken away only in a namespace")

    def rewrites(self, path: str, size: int) -> bool:
        """Whether a file must go through `in_file`."""
        return False

    def in_file(self, path: str, content: bytes) -> bytes:
        return content

    def in_text(self, text: str) -> str:
        """A step or an edit, in which the checkout's path leads to the tree."""
        return text

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        return dict(variables)

    def inherited(self) -> Mapping[str, str]:
        """The variables that a step has besides its own."""
        return os.environ

    def look(self, question: Callable[[], T]) -> T:
        """Calls a function that reads the machine's files, where it sees them as the step does."""
        return question()

    def restore(self) -> None:
        """Undoes what a run wrote outside the copy, where that can be done."""
        return
