"""Where a step finds its private tree. `namespace` and `copy.relocation` each give one answer."""

from collections.abc import Callable, Mapping
from typing import Protocol


class Place(Protocol):
    """A `path` is one of the copy, as the inventory has it."""

    name: str  # `OWN_PATH` or `COPY`
    root: str  # of the tree, as the step sees it

    def link_text(self, path: str, text: str) -> str:
        """What the copy of a link with this text should hold."""

    def rewrites(self, path: str, size: int) -> bool:
        """Whether a file must go through `in_file`."""

    def in_file(self, path: str, content: bytes) -> bytes: ...

    def in_text(self, text: str) -> str:
        """A step or an edit, in which the checkout's path leads to the tree."""

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]: ...

    def entrance(self, folder: str) -> Callable[[], None] | None:
        """What a new process must do before its program starts in that folder, if anything."""
