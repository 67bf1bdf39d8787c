"""What a step does not get to see of the user's own files."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from unearned.checks.isolation.sandbox import user_files
from unearned.system import secrets
from unearned.system.paths import is_within

_OF_GIT = ".gitconfig .config/git/config"
_CREDENTIAL_LINE = re.compile(
    r"(?im)^[^=\n]*(_auth|npmAuth|(password|token|extraheader)[ \t]*[=:]).*\n?"
    r"|<password>[^<]*</password>"
)
PROXY_LINE = re.compile(r"""(?im)^[ \t]*(?:https?[-_]?)?proxy[ \t=:"']+([^\s"']+).*\n?""")
_CHOOSES_A_TOOL = re.compile(r"\.(tool-versions|\w+-version|nvmrc|asdfrc|mise\.toml)|mise|nvm|asdf")
# Checkers look for these in each folder above the project.
_IS_SETTINGS = re.compile(r"\..*|.*(rc|\.(toml|ini|cfg|json|ya?ml|[cm]?js))|conftest\.py")


def _texts(paths: Collection[str]) -> dict[str, str]:
    readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))
    return {os.path.realpath(path): os.fsdecode(Path(path).read_bytes()) for path in readable}


def package_settings() -> list[str]:
    return list(_texts(user_files.of_packages()).values())


def stand_ins() -> dict[str, bytes | None]:
    """What a step is to find in each file. `None` stands for a folder, which it finds empty."""
    found: dict[str, bytes | None] = {}
    for path in map(os.path.realpath, user_files.credentials()):
        found[path] = None if os.path.isdir(path) else b""
    for path, text in _texts([*user_files.of_packages(), *user_files.existing(_OF_GIT)]).items():
        # A tool would go to its own proxy, and not to the relay, which goes there in its place.
        plain = secrets.without_logins(PROXY_LINE.sub("", _CREDENTIAL_LINE.sub("", text)))
        if plain != text:
            found[path] = os.fsencode(plain)
    return found


def personal_settings(root: str, named: Collection[str]) -> list[str]:
    """What git or a checker may read, and a fresh runner lacks. `named` are paths that stay."""
    above = {*user_files.homes(), *map(str, Path(root).parents)}
    beside = (entry for folder in above for entry in user_files.entries(folder))
    found = [each.path for each in beside if _IS_SETTINGS.fullmatch(each.name) and each.is_file()]
    found += (
        entry.path
        for folder in user_files.settings_folders()
        for entry in user_files.entries(folder)
    )
    settings = "\n".join(package_settings())  # they may name a certificate
    kept = [
        root,
        *named,
        *user_files.of_packages(),
        *re.findall(r"""(?<=[\s="'])/[^\s"']+""", settings),
    ]
    kept += map(os.path.realpath, list(kept))
    return sorted(
        path
        for path in set(found)
        if not _CHOOSES_A_TOOL.fullmatch(os.path.basename(path))
        and not is_within(path, root)
        and not any(is_within(each, path) for each in kept)
    )
