"""How long work says what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]


class Milestone(str):
    """A text of progress that stays in the log, as a verdict does."""
