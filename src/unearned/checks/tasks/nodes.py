"""Takes values from a YAML file. One that is absent, or of another kind, counts as empty."""

from pathlib import Path

from unearned.checks.tasks.limits import MAX_CHARACTERS
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import Mapping, Node, Text, parse_yaml, read_yaml


def top_mapping(path: Path, text: str | None = None) -> Mapping:
    top = read_yaml(path) if text is None else parse_yaml(text, path)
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
