"""Where a repository describes its steps."""

import os

WORKFLOWS = ".github/workflows"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks
PACKAGE, TOX, PRE_COMMIT_CONFIG = "package.json", "tox.ini", ".pre-commit-config.yaml"
COMPOSER = "composer.json"


def has_ci_files(root: str) -> bool:
    names = (WORKFLOWS, *MAKEFILES, PACKAGE, COMPOSER, TOX, "tox.toml", PRE_COMMIT_CONFIG)
    return any(os.path.exists(os.path.join(root, name)) for name in names)
