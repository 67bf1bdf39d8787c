"""Holds the YAML reader to PyYAML and, where YAML 1.2 differs, to the npm package `yaml`.

For real files, after .ci/setup: python tests/scripts/yaml_peer.py FILE...
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from unearned.errors import UnearnedError
from unearned.system.yaml_subset import parse_yaml

NPM_YAML = Path(__file__).resolve().parents[2] / ".cache/yaml"
# Each text's value, with every scalar as text, or null if it is refused.
_READ_ALL = """
const yaml = require(process.argv[1]);
const plain = (value) => {
  if (value instanceof Map) return Object.fromEntries([...value].map(([k, v]) => [k, plain(v)]));
  return Array.isArray(value) ? value.map(plain) : (value ?? "");
};
const read = (text) => {
  try {
    return plain(yaml.parse(text, { schema: "failsafe", mapAsMap: true, logLevel: "error" }));
  } catch {
    return null;
  }
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(read)));
"""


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


def _by_pyyaml(text):
    import yaml

    try:
        return _theirs(yaml.compose(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError):
        return None


def compare(text):
    """`same` (values, order and the lines of keys), `both refuse`, `refused` or `DIFFERENT`."""
    theirs = _by_pyyaml(text)
    try:
        ours = _ours(parse_yaml(text, "file"))
    except UnearnedError as error:
        assert str(error).startswith("file, line ")
        return "both refuse" if theirs is None else "refused"
    return "same" if ours == theirs else "DIFFERENT"


def compare_all(texts, npm_yaml=NPM_YAML):
    """What we read otherwise than PyYAML is the same if the other peer reads it as we do.

    It is `lenient` if they both refuse it.
    """
    results = {text: compare(text) for text in texts}
    disputed = [text for text, result in results.items() if result == "DIFFERENT"]
    # The other peer supplies a last line end itself, and miscounts the margin after a lone tab.
    ended = [re.sub(r"(?<=[\r\n])\t+(?=[\r\n])", "", text + "\n") for text in disputed]
    argv = ["node", "-e", _READ_ALL, npm_yaml]
    values = json.loads(subprocess.check_output(argv, input=json.dumps(ended), text=True))
    for text, value in zip(disputed, values, strict=True):
        if value == parse_yaml(text + "\n", "file"):
            results[text] = "same"
        elif value is None and _by_pyyaml(text) is None:
            results[text] = "lenient"
    return results


if __name__ == "__main__":
    texts = {path: Path(path).read_text(encoding="utf-8-sig") for path in sys.argv[1:]}
    by_text = compare_all(texts.values())
    results = {path: by_text[text] for path, text in texts.items()}
    for path, result in results.items():
        if result != "same":
            print(result, path)
    print(dict(Counter(results.values())))
    sys.exit("DIFFERENT" in results.values() or "same" not in results.values())
