"""Where a step finds its private tree: in the sandbox, or in a copy at another path."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Entrance(NamedTuple):
    prepare: Callable[[], None] | None  # what a new process must do before its program starts
    told: Callable[[str], str] = lambda _: ""  # from its output, what it lacked of the network


class Place(ABC):
    """A `path` is one of the copy, as the inventory has it. By default nothing is rewritten."""

    name: str  # `SANDBOX` or `COPY`
    root: str  # of the tree, as the step sees it
    variables: Mapping[str, str]  # of the job that the step is in
    heads: Sequence[str] = ()  # the hashes of HEAD and of the change, if the job was told them

    @abstractmethod
    def link_text(self, path: str, text: str) -> str:
        """What the copy of a link with this text should hold."""

    @abstractmethod
    def entrance(self, folder: str, is_offline: bool) -> AbstractContextManager[Entrance]:
        """For one run, which starts in that folder."""

    def inherited(self) -> Mapping[str, str]:
        """The variables that a step has besides its own."""
        return self.variables

    def require_own_network(self) -> None:
        """Raises `EditFailed` if the network cannot be taken away."""
        return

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

    def look(self, question: Callable[[], T]) -> T:
        """Calls a function that reads the machine's files, where it sees them as the step does."""
        return question()

    def restore(self) -> None:
        """Undoes what a run wrote outside the copy, where that can be done."""
        return
