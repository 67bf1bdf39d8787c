"""Holds the YAML reader to PyYAML. For real files: python tests/scripts/yaml_peer.py FILE..."""

import sys
from collections import Counter
from pathlib import Path

from unearned.errors import UnearnedError
from unearned.system.yaml_subset import parse_yaml


def _ours(node):
    if isinstance(node, dict):
        return [(str(key), key.line, _ours(value)) for key, value in node.items()], "mapping"
    return list(map(_ours, node)) if isinstance(node, list) else str(node)


def _theirs(node):
    if node is None:
        return ""
    if node.id == "mapping":
        pairs = [(_theirs(k), k.start_mark.line + 1, _theirs(v)) for k, v in node.value]
        return pairs, "mapping"
    return list(map(_theirs, node.value)) if node.id == "sequence" else node.value


def compare(text):
    """`same` (values, order and the lines of keys), `both refuse`, `refused` or `DIFFERENT`."""
    import yaml

    try:
        theirs = _theirs(yaml.compose(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError):
        theirs = None
    try:
        ours = _ours(parse_yaml(text, "file"))
    except UnearnedError as error:
        assert str(error).startswith("file, line ")
        return "both refuse" if theirs is None else "refused"
    return "same" if ours == theirs else "DIFFERENT"


if __name__ == "__main__":
    results = {path: compare(Path(path).read_text(encoding="utf-8-sig")) for path in sys.argv[1:]}
    for path, result in results.items():
        if result != "same":
            print(result, path)
    print(dict(Counter(results.values())))
    sys.exit("DIFFERENT" in results.values() or "same" not in results.values())
