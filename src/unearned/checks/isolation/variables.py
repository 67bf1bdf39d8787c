"""The variables that a step gets in a private tree."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from unearned.checks.isolation.leftovers import MARK
from unearned.system import git
from unearned.system.secrets import is_credential, without_logins

# GOPROXY names an index, and has no `_`.
PROXY_VARIABLE = re.compile(r"(?i)\w*(_proxy|_noproxy)|proxy")
_FOR_PACKAGES = re.compile(
    r"(?i:UV|PIP|PIPX|PDM|POETRY|CONDA|MAMBA|npm_config|PNPM|YARN|COREPACK|BUN|CARGO|RUSTUP|GEM"
    r"|BUNDLE|COMPOSER|MAVEN|HF)_\w+|GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE|TOOLCHAIN)"
)
_OF_ANY_LOGIN = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+")
_FINDS_A_TOOL = re.compile(
    r"\w+_(HOME|ROOT|PREFIX)|(PYENV|RBENV|NVM|FNM|VOLTA|ASDF|MISE|SDKMAN|NIX)_\w+|VIRTUAL_ENV"
    r"|GO(PATH|ROOT|BIN|CACHE|MODCACHE)|(LD_LIBRARY|LIBRARY|PKG_CONFIG)_PATH|CPATH"
)
_FINDS_A_CERTIFICATE = re.compile(r"\w*(CERT|CA_BUNDLE|SSL_CA|SSL_ROOTS)\w*")


def is_for_packages(name: str) -> bool:
    return bool(_FOR_PACKAGES.fullmatch(name))


def without_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not is_credential(name)}


def of_a_fresh_runner(variables: Mapping[str, str]) -> dict[str, str]:
    """Only those that find tools, certificates, proxies and indexes, less their tokens."""
    kinds = (_OF_ANY_LOGIN, _FINDS_A_TOOL, _FINDS_A_CERTIFICATE, PROXY_VARIABLE, _FOR_PACKAGES)
    return {
        name: without_logins(value)
        for name, value in without_credentials(variables).items()
        if any(kind.fullmatch(name) for kind in kinds)
    }


def in_tree(variables: Mapping[str, str], root: str, folder: str, home: Path) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if name not in git.PLACE_VARIABLES}
    if "CARGO_TARGET_DIR" in kept:  # it goes by times, and a restored file's is an old one
        kept["CARGO_TARGET_DIR"] = str(home / "tmp/cargo")
    return kept | {
        "PWD": folder,
        "TMPDIR": str(home / "tmp"),
        "GIT_CEILING_DIRECTORIES": os.path.dirname(root),
        MARK: str(home),
    }


def without_git_hooks(variables: Mapping[str, str]) -> dict[str, str]:
    """For edits: a planted commit, or a change to the clone, must set off none of the user's."""
    count = variables.get("GIT_CONFIG_COUNT", "")
    number = int(count) if count.isdecimal() else 0
    return {
        **variables,
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": "core.hooksPath",
        f"GIT_CONFIG_VALUE_{number}": os.devnull,
    }
