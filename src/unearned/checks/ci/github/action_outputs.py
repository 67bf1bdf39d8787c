"""What the outputs of an action are taken to be, since it is not run."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from unearned.checks.ci.github.expressions.values import Unknown, Value
from unearned.checks.knowledge.settings_files import parsed

# No cache is ever hit, so the step that would fill it runs.
OUTPUTS_OF_ANY_ACTION: dict[str, Value] = {"cache-hit": "", "python-path": "python"}


def outputs_of_a_filter(
    action: str, inputs: Mapping[str, str], root: str, answer: Value
) -> dict[str, Value]:
    """Each filter of paths-filter gives that `answer`. It is empty if they are not known."""
    text = inputs.get("filters", "") if action == "dorny/paths-filter" else ""
    if text and os.path.isfile(file := os.path.join(root, text)):
        text = Path(file).read_text("utf-8-sig", "replace")
    filters = parsed("filters.yml", text) if text and "${{" not in text else None
    if not isinstance(filters, dict):
        return {}
    outputs: dict[str, Value] = {
        "changes": answer if isinstance(answer, Unknown) else json.dumps(list(filters))
    }
    for name in filters:
        details = {
            f"{name}_count": Unknown("a count"),
            f"{name}_files": Unknown("the changed files"),
        }
        outputs |= {name: answer, **details}
    return outputs
