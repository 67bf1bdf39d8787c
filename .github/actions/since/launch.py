#!/usr/bin/env python3
"""Starts unearned from this checkout, for the action and the pre-commit hook.

An install would need a virtualenv or PYTHONPATH, and the audited steps would inherit either.
"""

import os
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 (no installer has checked it)
    print(
        f"error: unearned needs Python 3.11 or later, and python3 is {sys.version.split()[0]}. "
        "Put a newer one first on PATH: in a workflow, with actions/setup-python",
        file=sys.stderr,
    )
    sys.exit(2)

# The audit reads the work tree, so its pass would say nothing of a push of another branch.
pushed = os.environ.get("PRE_COMMIT_TO_REF")
if pushed:
    commits = subprocess.check_output(["git", "rev-parse", "HEAD", f"{pushed}^{{commit}}"]).split()
    if len(set(commits)) > 1:
        print(
            "error: unearned audits what is checked out, and you are pushing another commit. "
            "Check that out, or push with SKIP=unearned-since",
            file=sys.stderr,
        )
        sys.exit(2)

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "src"))

from unearned.cli import program  # noqa: E402
from unearned.system.shell import quoting  # noqa: E402

# Commands in a report get pasted elsewhere, where `python3 -m unearned` would not find this copy.
# No module that uses this is loaded yet.
quoting.program = lambda: "unearned"  # type: ignore[assignment]

sys.exit(program())
