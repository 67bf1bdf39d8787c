"""How much one file may describe. Aliases can repeat a step without making the file longer."""

from unearned.errors import UnearnedError

MAX_STEPS = 2000
MAX_CHARACTERS = 2_000_000  # of all its steps, each with what it inherits


class Allowance:
    """Counts the steps of one file before any work is done on them."""

    def __init__(self, path: str, most_steps: int = MAX_STEPS) -> None:
        self._path, self._most_steps = path, most_steps
        self._steps = self._characters = 0

    def count_step(self, characters: int) -> None:
        self._steps += 1
        self.count_text(characters)

    def count_text(self, characters: int) -> None:
        self._characters += characters
        if self._steps > self._most_steps:
            raise UnearnedError(f"{self._path} has over {self._most_steps:,} steps. Split it")
        if self._characters > MAX_CHARACTERS:
            raise UnearnedError(
                f"{self._path} has over {MAX_CHARACTERS:,} characters of steps, once its aliases "
                "and the variables that each step inherits are written out. Split it"
            )
