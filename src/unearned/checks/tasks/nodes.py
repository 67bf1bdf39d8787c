"""Takes values from a YAML file, and limits how much one file may describe.

A value that is absent, or of another kind, counts as empty.
"""

from pathlib import Path

from unearned.errors import UnearnedError
from unearned.system.files import read_text
from unearned.system.yaml_subset import Mapping, Node, Text, parse_yaml

MAX_STEPS = 2000
MAX_CHARACTERS = 2_000_000  # of all its steps, each with what it inherits


class Allowance:
    """Counts the steps of one file before any work on them, since aliases can repeat a step."""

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


def top_mapping(path: Path, text: str | None = None) -> Mapping:
    top = parse_yaml(read_text(path) if text is None else text, path)
    if not isinstance(top, Mapping):
        raise UnearnedError(f"{path}, line 1: expected keys at the top, as in `name: value`")
    return top


def text_at(node: Mapping, key: str) -> Text:
    value = node.get(key)
    return value if isinstance(value, Text) else Text()


def texts_at(node: Mapping, key: str) -> list[Text]:
    """One text, or those of a list. It looks no deeper, since aliases can multiply a value."""
    value = node.get(key)
    items = value if isinstance(value, list) else [value]
    return [each for each in items if isinstance(each, Text)]


def mapping_at(node: Mapping, key: str) -> Mapping:
    value = node.get(key)
    return value if isinstance(value, Mapping) else Mapping()


def mappings_at(node: Mapping, key: str) -> list[Mapping]:
    value = node.get(key)
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []


def size_of(node: Node | str, depth: int) -> int:
    """About how many characters it has, down to that depth. It stops counting past the limit."""
    if isinstance(node, str):
        return len(node) + 1
    size = len(node)
    for inner in ((*node, *node.values()) if isinstance(node, dict) else node) if depth else ():
        size += size_of(inner, depth - 1)
        if size > MAX_CHARACTERS:
            break
    return size
