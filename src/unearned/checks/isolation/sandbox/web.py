"""The relay's outer side: a connection to a host, directly or through the user's own proxy."""

import socket
import threading
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from urllib.parse import SplitResult, unquote, urlsplit

from unearned.checks.isolation.sandbox.addresses import Endpoint, Routes, endpoint_of, why_refused

_LONGEST_HEAD = _CHUNK = 1 << 16
_SECONDS_TO_CONNECT = 20


class Refused(Exception):
    """By our rules, or by the other side. The text says why."""


def head_from(peer: socket.socket) -> tuple[list[str], bytes]:
    """The lines of a request or an answer, and what came after them."""
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = peer.recv(_CHUNK)
        if not chunk or len(received) > _LONGEST_HEAD:
            raise ValueError("this is no HTTP")
        received += chunk
    head, _, rest = received.partition(b"\r\n\r\n")
    return head.decode("latin-1").split("\r\n"), rest


def _send_head(peer: socket.socket, *lines: str) -> None:
    peer.sendall("\r\n".join([*lines, "", ""]).encode("latin-1"))


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def is_own(address: str) -> bool:
    """Only an address of this machine can be bound to. Nothing is sent."""
    with suppress(OSError), socket.socket(family_of(address), socket.SOCK_DGRAM) as trial:
        trial.bind((address, 0))
        return True
    return False


@cache
def _looked_up(host: str) -> list[str]:
    """An install opens hundreds of connections, and a resolver drops some of so many questions."""
    return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _addresses_of(host: str) -> list[str]:
    """Behind a proxy, the names of the web may have none."""
    with suppress(OSError, UnicodeError):
        return _looked_up(host)
    return []


def _proxy_for(scheme: str, endpoint: Endpoint, routes: Routes) -> SplitResult | None:
    if scheme not in routes.proxies:
        return None
    from urllib import request

    # It is public on every system, though the stubs lack it.
    is_direct = request.proxy_bypass_environment  # type: ignore[attr-defined]
    if is_direct("{}:{}".format(*endpoint), routes.proxies):
        return None
    proxy = urlsplit(routes.proxies[scheme])
    if proxy.scheme != "http":
        raise Refused(f"your proxy speaks {proxy.scheme}, and the relay needs one with http://")
    return proxy


def _login_for(proxy: SplitResult) -> list[str]:
    if proxy.username is None:
        return []
    login = unquote(f"{proxy.username}:{proxy.password or ''}")
    return [f"Proxy-Authorization: Basic {b64encode(login.encode()).decode('ascii')}"]


def _connect(endpoint: Endpoint, proxy: SplitResult | None, routes: Routes) -> socket.socket:
    """To one of the very addresses that were judged, since a second look-up might give others."""
    addresses = _addresses_of(endpoint[0])
    if reason := why_refused(endpoint, addresses, routes, is_own):
        raise Refused(reason)
    reason = "its name has no address"
    for address in [endpoint_of(proxy)] if proxy else [(a, endpoint[1]) for a in addresses]:
        try:
            server = socket.create_connection(address, _SECONDS_TO_CONNECT)
        except OSError as error:
            reason = f"{'your proxy' if proxy else 'it'} did not answer ({error.strerror or error})"
        else:
            server.settimeout(None)
            return server
    raise Refused(reason)


def tunnel(endpoint: Endpoint, routes: Routes) -> socket.socket:
    proxy = _proxy_for("https", endpoint, routes)
    server = _connect(endpoint, proxy, routes)
    if proxy:
        host, port = endpoint
        target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        _send_head(server, f"CONNECT {target} HTTP/1.1", f"Host: {target}", *_login_for(proxy))
        answer = head_from(server)[0][0].partition(" ")[2]
        if not answer.startswith("2"):
            server.close()
            raise Refused(f"your proxy answered {answer:.60}")
    return server


def plain_request(
    method: str, url: SplitResult, version: str, headers: Sequence[str], routes: Routes
) -> socket.socket:
    """The connection ends with its answer, since the next request might be for another host."""
    proxy = _proxy_for("http", endpoint_of(url), routes)
    server = _connect(endpoint_of(url), proxy, routes)
    target = url if proxy else url._replace(scheme="", netloc="", path=url.path or "/")
    kept = [line for line in headers if not line.lower().startswith(("proxy-", "connection:"))]
    login = _login_for(proxy) if proxy else []
    _send_head(server, f"{method} {target.geturl()} {version}", *kept, *login, "Connection: close")
    return server


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def join(client: socket.socket, server: socket.socket) -> None:
    """Passes on what each of them sends, until both have ended."""
    sending = threading.Thread(target=_copy, args=(client, server), daemon=True)
    sending.start()
    _copy(server, client)
    sending.join()
