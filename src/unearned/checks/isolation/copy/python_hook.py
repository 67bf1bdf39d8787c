"""Runs as `sitecustomize` in each Python of a probed step: an editable install must see the copy.

It is loaded by Pythons of any version, so it uses plain syntax and nothing of this package.
"""

import os
import sys


def _in_copy(path):  # type: (str) -> str
    original = os.environ["UNEARNED_ORIGINAL"]
    real = os.path.realpath(path)
    if not os.path.isabs(path) or not (real + os.sep).startswith(original + os.sep):
        return path
    return os.environ["UNEARNED_COPY"] + real[len(original) :]


def _redirect_finders():  # type: () -> None
    """Setuptools lists an editable project's packages in a module, and not on `sys.path`."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            for package in mapping:
                mapping[package] = _in_copy(mapping[package])
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_in_copy, paths)


def _run_the_real_one():  # type: () -> None
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours


if __name__ == "sitecustomize":
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    if "UNEARNED_ORIGINAL" in os.environ:
        sys.path[:] = map(_in_copy, sys.path)
        _redirect_finders()
    _run_the_real_one()
