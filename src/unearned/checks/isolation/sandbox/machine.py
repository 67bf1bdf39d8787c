"""What this machine has that a step may write to in private, and what it must not reach."""

import os
import pwd
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from glob import glob
from pathlib import Path

from unearned.system.paths import is_within

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_NEVER_WRITABLE = re.compile(r"/(usr|run)?|/(proc|sys|dev(?!/shm))(/.*)?")
# Such as CARGO_HOME, PYENV_ROOT, UV_CACHE_DIR, npm_config_cache and GOPATH.
_NAMES_A_TOOLS_FOLDER = re.compile(r"(?i).*(_HOME|_ROOT|_DIR|CACHE|PREFIX)|GOPATH|VIRTUAL_ENV")
_CREDENTIAL_NAME = re.compile(
    r"(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE|(API|ACCESS|PRIVATE)_?KEY)"
    r"S?(?![a-z])|(^|_)(AUTH|ASKPASS)(_|$)|_(KEY|PAT|PASS)$"
)
_CREDENTIAL_FILES = """
    .ssh .gnupg .netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .aws
    .azure .config/gcloud .kube .docker/config.json .config/containers/auth.json .vault-token
    .terraform.d/credentials.tfrc.json .pypirc .config/pypoetry/auth.toml .cargo/credentials
    .cargo/credentials.toml .gem/credentials .local/share/gem/credentials .cache/huggingface/token
    .pgpass .password-store .local/share/keyrings .local/share/uv/credentials
"""
# These also say which registry to use, so only their credentials are taken out.
_MIXED_FILES = (".npmrc", ".yarnrc", ".yarnrc.yml")
_CREDENTIAL_LINE = re.compile(rb"(?im)^[^=\n]*(_auth|_password|npmAuth).*\n?")
_USUAL_SOCKETS = ("/run/*", "/run/*/*", "/run/user/*/*", "/run/user/*/*/*")


def without_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not _CREDENTIAL_NAME.search(name)}


def _homes() -> set[str]:
    """ssh goes by the user's entry, and most others by the variable."""
    homes = {os.environ.get("HOME", "")}
    with suppress(KeyError):
        homes.add(pwd.getpwuid(os.geteuid()).pw_dir)
    return {os.path.realpath(home) for home in homes if home}


def _mount_points() -> list[str]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    escaped = (line.split()[4] for line in lines)
    octal = re.compile(rb"\\([0-7]{3})")
    return [os.fsdecode(octal.sub(lambda m: bytes([int(m[1], 8)]), each)) for each in escaped]


def _is_own(folder: str) -> bool:
    return os.path.isdir(folder) and os.stat(folder).st_uid == os.geteuid()


def _around_mounts(folder: str, mount_points: list[str]) -> Iterator[str]:
    """An overlay cannot hold a mount. So a folder with one in it stays read-only itself."""
    if not any(point != folder and is_within(point, folder) for point in mount_points):
        yield folder
        return
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if not entry.is_symlink() and _is_own(entry.path):
                yield from _around_mounts(entry.path, mount_points)


def outermost(folders: Iterable[str], is_own: Callable[[str], bool] = _is_own) -> list[str]:
    """A layer serves the folders within it, but for those below one of another user's."""

    def serves(outer: str, folder: str) -> bool:
        between = (str(each) for each in Path(folder).parents if str(each).startswith(f"{outer}/"))
        return is_within(folder, outer) and all(map(is_own, between))

    found: list[str] = []
    for folder in sorted(set(folders)):
        if not any(serves(other, folder) for other in found):
            found.append(folder)
    return found


def writable_folders(root: str) -> list[str]:
    """The temporary ones, the user's home and tools, and the one that the checkout lies in."""
    programs = [each for each in os.get_exec_path() if os.path.isabs(each)]
    named = (value for name, value in os.environ.items() if _NAMES_A_TOOLS_FOLDER.fullmatch(name))
    beside = map(os.path.dirname, [root, *map(os.path.realpath, programs)])
    own = [*_homes(), *filter(os.path.isabs, named), *beside, os.environ.get("TMPDIR", "/tmp")]
    folders = map(os.path.realpath, [*filter(os.path.isdir, _TEMPORARY), *filter(_is_own, own)])
    allowed = (f for f in folders if not _NEVER_WRITABLE.fullmatch(f) and not is_within(f, root))
    mount_points = _mount_points()
    return outermost(part for folder in allowed for part in _around_mounts(folder, mount_points))


def credential_files() -> dict[str, bytes | None]:
    """What a step is to find in each file. `None` stands for a folder, which it finds empty."""
    found: dict[str, bytes | None] = {}
    for home in _homes():
        for name in (*_CREDENTIAL_FILES.split(), *_MIXED_FILES):
            path = os.path.realpath(os.path.join(home, name))
            if os.path.isdir(path):
                found[path] = None
            elif os.path.isfile(path) and os.access(path, os.R_OK):
                content = Path(path).read_bytes() if name in _MIXED_FILES else b""
                found[path] = _CREDENTIAL_LINE.sub(b"", content)
    return found


def _is_socket(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISSOCK(os.stat(path).st_mode)
    return False


def sockets() -> set[str]:
    """One that a container was handed, as Docker's often is, is not in the kernel's list."""
    listed = re.findall(rb"(?m) (/.*)$", Path("/proc/net/unix").read_bytes())
    usual = (path for pattern in _USUAL_SOCKETS for path in glob(pattern))
    named = (path for value in os.environ.values() for path in re.findall(r"/[^:,;]+", value))
    paths = {*map(os.fsdecode, listed), *usual, *named, *_mount_points()}
    return set(map(os.path.realpath, filter(_is_socket, paths)))
