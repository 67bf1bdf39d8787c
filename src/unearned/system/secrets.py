"""The secrets that are at hand, and the one function that keeps them out of what is shown."""

import os
import re
from binascii import a2b_base64
from collections.abc import Iterable, Iterator
from contextlib import suppress

MASK = "***"
_SHORTEST = 6  # a shorter value, such as `true` or `test`, would take ordinary words with it
_SHORTEST_TOKEN = 16  # a user name that is this long may be the token itself
_LARGEST_FILE = 1 << 16

_CREDENTIAL_NAME = re.compile(
    r"(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE|(API|ACCESS|PRIVATE)_?KEY)"
    r"S?(?![a-z])|(^|_)(AUTH|ASKPASS)(_|$)|_(KEY|PAT|PASS)$"
)
# What stands before the host of a URL. The `git@` of ssh is only a name.
_LOGIN = re.compile(r"""(?<=://)(?!git@)[^\s/"'<>]+(?=@)""")
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(\S+))"""
    r"|\b(password)[ \t]+(\S+)"
)

_known: list[str] = []  # the longest first, since one may hold another


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def without_logins(text: str) -> str:
    return re.sub(rf"{_LOGIN.pattern}@", "", text)


def _in_urls(text: str) -> Iterator[str]:
    for login in _LOGIN.findall(text):
        from urllib.parse import unquote

        user, _, password = login.partition(":")
        yield from (password, unquote(password))
        if len(user) >= _SHORTEST_TOKEN:
            yield user


def _in_header(value: str) -> Iterator[str]:
    """actions/checkout leaves `AUTHORIZATION: basic ...`, which is a login in base 64."""
    for word in value.split()[-1:]:
        yield word
        with suppress(ValueError):
            yield a2b_base64(word).decode("ascii").partition(":")[2]


def _only_points_to_one(value: str) -> bool:
    return value.startswith("${") or (os.path.isabs(value) and os.path.exists(value))


def _in_setting(name: str, value: str) -> Iterator[str]:
    yield from _in_urls(f"{name} {value}")
    if name.endswith(".extraheader"):
        yield from _in_header(value)
    elif name.startswith("credential."):  # a helper may be a line of shell that prints a password
        yield from _in_text(value.replace(";", " ").replace('"', " "))
    elif is_credential(name.rpartition(".")[2]) and not _only_points_to_one(value):
        yield from (value, *value.splitlines())  # a key of many lines may be shown in part


def _in_text(text: str) -> Iterator[str]:
    yield from _in_urls(text)
    for found in _SETTING.finditer(text):
        name, *value = filter(None, found.groups())
        yield from _in_setting(name, "".join(value))


def _learn(values: Iterable[str]) -> None:
    new = {value.strip() for value in values if len(value.strip()) >= _SHORTEST}
    _known[:] = sorted(new.union(_known), key=lambda value: (-len(value), value))


def learn_settings(settings: Iterable[tuple[str, str]]) -> None:
    """Variables, or git's settings, as names and values."""
    _learn(secret for name, value in settings for secret in _in_setting(name, value))


def learn_files(paths: Iterable[str]) -> None:
    """Such as `.env` and `.netrc`."""
    for path in filter(os.path.isfile, paths):
        with suppress(OSError):
            if os.path.getsize(path) <= _LARGEST_FILE:
                with open(path, "rb") as stream:
                    _learn(_in_text(os.fsdecode(stream.read())))


def masked(text: str) -> str:
    """It must come before a text is cut, wrapped or escaped, which would disguise a secret."""
    for secret in _known:
        text = text.replace(secret, MASK)
    return _LOGIN.sub(MASK, text) if "://" in text else text
