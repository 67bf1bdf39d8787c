"""Where the user keeps credentials and package settings, outside the checkout."""

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from unearned.system import git, secrets
from unearned.system.paths import work_tree_of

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


def homes() -> set[str]:
    """ssh goes by the user's entry, and most others by the variable."""
    found = {os.environ.get("HOME", "")}
    with suppress(KeyError):
        found.add(pwd.getpwuid(os.geteuid()).pw_dir)
    return {os.path.realpath(home) for home in found if home}


def settings_folders() -> set[str]:
    named = filter(os.path.isabs, [os.environ.get("XDG_CONFIG_HOME", "")])
    return set(map(os.path.realpath, [*named, *(f"{home}/.config" for home in homes())]))


def existing(names: str) -> list[str]:
    """Each is from a home folder, or from wherever `.config` has been moved to."""
    places = {"": homes(), ".config/": settings_folders()}
    paths = {
        os.path.join(folder, name.removeprefix(start))
        for start, folders in places.items()
        for name in names.split()
        if name.startswith(start)
        for folder in folders
    }
    return sorted(filter(os.path.exists, paths))


def of_packages() -> list[str]:
    named = (path for name, path in os.environ.items() if _NAMES_SUCH_A_FILE.fullmatch(name))
    return [*existing(_OF_PACKAGES), *filter(os.path.isabs, named)]


def credentials() -> list[str]:
    return existing(_CREDENTIALS)


def entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as found:
        yield from found


def learn_secrets(folder: str) -> None:
    """Those that a program which runs there may come upon, and print."""
    secrets.learn_settings([*os.environ.items(), *git.settings_of(folder)])
    kept = credentials()
    within = (entry.path for path in kept for entry in entries(path))
    beside = (f"{escape(each)}/.env*" for each in {folder, work_tree_of(folder)})
    own = (path for pattern in beside for path in glob(pattern) if not path.endswith(_SAMPLES))
    secrets.learn_files([*kept, *within, *of_packages(), *own])
