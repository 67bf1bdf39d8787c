"""The user's credentials and settings outside the checkout, and what a step gets to see of them."""

import os
import pwd
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from unearned.system import git, secrets
from unearned.system.paths import is_within, work_tree_of

_CREDENTIALS = """
    .ssh .gnupg .netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .aws
    .azure .config/gcloud .kube .docker/config.json .config/containers/auth.json .vault-token
    .terraform.d/credentials.tfrc.json .pypirc .config/pypoetry/auth.toml .cargo/credentials
    .cargo/credentials.toml .gem/credentials .local/share/gem/credentials .cache/huggingface/token
    .pgpass .password-store .local/share/keyrings .local/share/uv/credentials
    .config/composer/auth.json .composer/auth.json
"""
# These say which index to use, so only their tokens and their proxies are taken out.
_OF_PACKAGES = """
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .pip/pip.conf .config/pip/pip.conf
    .config/uv/uv.toml .config/pypoetry/config.toml .condarc .cargo/config .cargo/config.toml
    .config/go/env .gemrc .m2/settings.xml .gradle/gradle.properties
    /etc/pip.conf /etc/xdg/pip/pip.conf /etc/uv/uv.toml /etc/npmrc
"""
_NAMES_SUCH_A_FILE = re.compile(r"(?i)(PIP|UV)_CONFIG_FILE|npm_config_(user|global)config")
_SAMPLES = (".example", ".sample", ".template")  # of a `.env`, with made-up values
_OF_GIT = ".gitconfig .config/git/config"
_CREDENTIAL_LINE = re.compile(
    r"(?im)^[^=\n]*(_auth|npmAuth|(password|token|extraheader)[ \t]*[=:]).*\n?"
    r"|<password>[^<]*</password>"
)
PROXY_LINE = re.compile(r"""(?im)^[ \t]*(?:https?[-_]?)?proxy[ \t=:"']+([^\s"']+).*\n?""")
_CHOOSES_A_TOOL = re.compile(r"\.(tool-versions|\w+-version|nvmrc|asdfrc|mise\.toml)|mise|nvm|asdf")
# Checkers look for these in each folder above the project.
_IS_SETTINGS = re.compile(r"\..*|.*(rc|\.(toml|ini|cfg|json|ya?ml|[cm]?js))|conftest\.py")


def homes() -> set[str]:
    """ssh goes by the user's entry, and most others by the variable."""
    found = {os.environ.get("HOME", "")}
    with suppress(KeyError):
        found.add(pwd.getpwuid(os.geteuid()).pw_dir)
    return {os.path.realpath(home) for home in found if home}


def _settings_folders() -> set[str]:
    named = filter(os.path.isabs, [os.environ.get("XDG_CONFIG_HOME", "")])
    return set(map(os.path.realpath, [*named, *(f"{home}/.config" for home in homes())]))


def _existing(names: str) -> list[str]:
    """Each is from a home folder, or from wherever `.config` has been moved to."""
    places = {"": homes(), ".config/": _settings_folders()}
    paths = {
        os.path.join(folder, name.removeprefix(start))
        for start, folders in places.items()
        for name in names.split()
        if name.startswith(start)
        for folder in folders
    }
    return sorted(filter(os.path.exists, paths))


def _of_packages() -> list[str]:
    named = (path for name, path in os.environ.items() if _NAMES_SUCH_A_FILE.fullmatch(name))
    return [*_existing(_OF_PACKAGES), *filter(os.path.isabs, named)]


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as found:
        yield from found


def learn_secrets(folder: str) -> None:
    """Those that a program which runs there may come upon, and print."""
    secrets.learn_settings([*os.environ.items(), *git.settings_of(folder)])
    kept = _existing(_CREDENTIALS)
    within = (entry.path for path in kept for entry in _entries(path))
    beside = (f"{escape(each)}/.env*" for each in {folder, work_tree_of(folder)})
    own = (path for pattern in beside for path in glob(pattern) if not path.endswith(_SAMPLES))
    secrets.learn_files([*kept, *within, *_of_packages(), *own])


def _texts(paths: Collection[str]) -> dict[str, str]:
    readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))
    return {os.path.realpath(path): os.fsdecode(Path(path).read_bytes()) for path in readable}


def package_settings() -> list[str]:
    return list(_texts(_of_packages()).values())


def stand_ins() -> dict[str, bytes | None]:
    """What a step is to find in each file. `None` stands for a folder, which it finds empty."""
    found: dict[str, bytes | None] = {}
    for path in map(os.path.realpath, _existing(_CREDENTIALS)):
        found[path] = None if os.path.isdir(path) else b""
    for path, text in _texts([*_of_packages(), *_existing(_OF_GIT)]).items():
        # A tool would go to its own proxy, and not to the relay, which goes there in its place.
        plain = secrets.without_logins(PROXY_LINE.sub("", _CREDENTIAL_LINE.sub("", text)))
        if plain != text:
            found[path] = os.fsencode(plain)
    return found


def personal_settings(root: str, named: Collection[str]) -> list[str]:
    """What git or a checker may read, and a fresh runner lacks. `named` are paths that stay."""
    above = {*homes(), *map(str, Path(root).parents)}
    beside = (entry for folder in above for entry in _entries(folder))
    found = [each.path for each in beside if _IS_SETTINGS.fullmatch(each.name) and each.is_file()]
    found += (entry.path for folder in _settings_folders() for entry in _entries(folder))
    settings = "\n".join(package_settings())  # they may name a certificate
    kept = [root, *named, *_of_packages(), *re.findall(r"""(?<=[\s="'])/[^\s"']+""", settings)]
    kept += map(os.path.realpath, list(kept))
    return sorted(
        path
        for path in set(found)
        if not _CHOOSES_A_TOOL.fullmatch(os.path.basename(path))
        and not is_within(path, root)
        and not any(is_within(each, path) for each in kept)
    )
