"""Where the relay may go: to the public web, and to what the user's own settings name."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from unearned.checks.isolation.sandbox.user_files import PROXY_LINE
from unearned.checks.isolation.variables import PROXY_VARIABLE, is_for_packages

Endpoint = tuple[str, int]

_WEB_PORTS = {"http": 80, "https": 443}
# `is_private` also has the ranges that are kept for examples and tests. No network is made of
# those, but some proxies and package caches give them out in place of a public address.
_NOT_PUBLIC = """
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
    192.168.0.0/16 224.0.0.0/3 168.63.129.16/32 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8
"""  # 168.63.129.16 is the host of every machine in Azure, and so of GitHub's runners
_NETWORKS = [ip_network(each) for each in _NOT_PUBLIC.split()]
_TRANSLATED = ip_network("64:ff9b::/96")
_URL = re.compile(r"""https?://[^\s"'<>,|]+""")


class Routes(NamedTuple):
    """What the user's settings say."""

    indexes: Collection[Endpoint] = ()
    proxies: Mapping[str, str] = {}  # under `http`, `https` and `no`, as urllib has them

    @property
    def loopback_indexes(self) -> list[Endpoint]:
        """A tool asks for these directly, so the relay stands in for each at its own address."""
        return sorted(each for each in self.indexes if _is_loopback(each[0]))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "::1" or IPv4Address(host).is_loopback
    return host == "localhost"


def endpoint_of(url: SplitResult) -> Endpoint:
    """A wrong port raises `ValueError`."""
    return url.hostname or "", url.port or _WEB_PORTS.get(url.scheme, 0)


def _endpoints(texts: Iterable[str]) -> Iterator[Endpoint]:
    for text in texts:
        for url in _URL.findall(re.sub(r"(?m)^\s*[#;].*", "", PROXY_LINE.sub("", text))):
            with suppress(ValueError):
                yield endpoint_of(urlsplit(url))


def routes_in(variables: Mapping[str, str], files: Collection[str]) -> Routes:
    """`files` are the texts of the user's package settings. A repository's own have no say."""
    named = {name.lower(): text for name, text in sorted(variables.items()) if text}
    others = [text for name, text in named.items() if PROXY_VARIABLE.fullmatch(name)]
    others = [text for text in others if "://" in text]
    others += (found for text in files for found in PROXY_LINE.findall(text) if ":" in found)
    proxies = {"no": named.get("no_proxy", "")}
    for scheme in _WEB_PORTS:
        if proxy := named.get(f"{scheme}_proxy") or next(iter(others), ""):
            proxies[scheme] = proxy if "://" in proxy else f"http://{proxy}"
    of_packages = (n for n in variables if is_for_packages(n) and not PROXY_VARIABLE.fullmatch(n))
    own = [variables[name] for name in of_packages]
    return Routes(set(_endpoints([*own, *files])), proxies)


def _plain(text: str) -> IPv4Address | IPv6Address:
    """An address of version 6 may only wrap one of version 4."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in _TRANSLATED:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def why_refused(
    endpoint: Endpoint, addresses: Iterable[str], routes: Routes, is_own: Callable[[str], bool]
) -> str:
    """`addresses` are those of its host. `is_own` says whether this machine has one."""
    if endpoint in routes.indexes:
        return ""
    if endpoint[1] not in _WEB_PORTS.values():
        return "only the ports 80 and 443 are open"
    for address in map(_plain, addresses):
        if any(address in network for network in _NETWORKS) or is_own(str(address)):
            return "it lies on this machine or in a private network"
    return ""
