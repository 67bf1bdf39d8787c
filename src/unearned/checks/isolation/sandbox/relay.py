"""The one way out of the sandbox's network: a web proxy, whose port lies inside it.

A new process opens that port in its own network, and hands the socket back to us. So no other
program of the machine can use the relay. While it is closed, it only notes what was asked for.
"""

import fcntl
import re
import selectors
import socket
import struct
from array import array
from contextlib import suppress
from threading import Thread
from typing import Self
from urllib.parse import urlsplit

from unearned.checks.isolation.sandbox import web
from unearned.checks.isolation.sandbox.addresses import Endpoint, Routes, endpoint_of

_ADDRESS = ("127.0.0.1", 61080)  # above the ports that the kernel gives out by itself
_MOST_NAMED = 3
_SET_INTERFACE, _UP = 0x8914, 1
_URL, _DIRECT = "http://{}:{}".format(*_ADDRESS), "localhost,127.0.0.1,::1,0.0.0.0"
_PROXY = {"http_proxy": _URL, "https_proxy": _URL, "no_proxy": _DIRECT}
_PROXY |= {name.upper(): value for name, value in _PROXY.items()}
_FOR_JAVA = " ".join(
    f"-D{scheme}.proxyHost={_ADDRESS[0]} -D{scheme}.proxyPort={_ADDRESS[1]}"
    for scheme in ("http", "https")
)
# These are put before the options that a step has there.
JAVA_OPTIONS = {
    "GRADLE_OPTS": _FOR_JAVA,
    "MAVEN_OPTS": f"{_FOR_JAVA} -Daether.connector.http.useSystemProperties=true",
}
# Node's own `fetch`, and so corepack, and Yarn pass over the usual variables.
OPEN_VARIABLES = _PROXY | {
    "NODE_USE_ENV_PROXY": "1",
    "YARN_HTTP_PROXY": _URL,
    "YARN_HTTPS_PROXY": _URL,
}
# Told this, these tools use their caches, and do not try the network again and again.
CLOSED_VARIABLES = _PROXY | {
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "PIP_RETRIES": "0",
}


# What those tools then say, in place of asking the relay.
_WAS_HELD_BACK = re.compile(
    r"ENOTCACHED|NO_OFFLINE_|disabled by GOPROXY=off|[Nn]etwork (was|connectivity is) disabled"
    r"|--offline was specified|using offline mode"
)


def start_loopback() -> None:
    """In a new network namespace."""
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE, struct.pack("16sH22x", b"lo", _UP))


class Relay:
    """For one run. Leaving it ends every connection."""

    def __init__(self, routes: Routes, is_open: bool) -> None:
        """A closed one listens too, to see what is asked for."""
        self._routes = routes if is_open else None
        # By the address in the sandbox, the index that it stands for. The first is the proxy.
        self._ports: dict[Endpoint, Endpoint | None] = {_ADDRESS: None}
        for host, port in routes.loopback_indexes:
            address = host.replace("localhost", "127.0.0.1")
            if web.is_own(address):  # a machine may have no IPv6
                self._ports.setdefault((address, port), (host, port))
        self._ours, self._theirs = socket.socketpair()
        self._clients: set[socket.socket] = set()
        self._accepting = Thread(target=self._accept, daemon=True)
        self._refused: dict[str, str] = {}  # each host, with the reason unless the relay is closed

    def make_network(self) -> None:
        """Between fork and exec, in the new namespace."""
        start_loopback()
        listeners = [
            socket.create_server(address, family=web.family_of(address[0]), backlog=1024)
            for address in self._ports
        ]
        numbers = array("i", [listener.fileno() for listener in listeners])
        self._theirs.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])

    def told(self, output: str) -> str:
        """`output` is that of a run that was red."""
        refused = sorted(self._refused.items())[:_MOST_NAMED]
        if not refused:
            is_held_back = self._routes is None and _WAS_HELD_BACK.search(output)
            return (
                "It wanted a package that no cache has, and had no network" if is_held_back else ""
            )
        if self._routes is None:
            return f"It asked for {', '.join(host for host, _ in refused)}, and had no network"
        return f"It could not reach {'; '.join(f'{host}, since {why}' for host, why in refused)}"

    def _refuse(self, client: socket.socket, endpoint: Endpoint, reason: str) -> None:
        host, port = endpoint
        self._refused.setdefault(host if port in (80, 443) else f"{host}:{port}", reason)
        text = f"unearned's sandbox did not let this through: {reason or 'the run has no network'}"
        head = f"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: {len(text)}"
        client.sendall(f"{head}\r\n\r\n{text}".encode("ascii", "replace"))

    def _as_proxy(self, client: socket.socket) -> None:
        (request, *headers), rest = web.head_from(client)
        method, target, version = request.split(" ")
        url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
        try:
            if self._routes is None:
                raise web.Refused
            if method == "CONNECT":
                server = web.tunnel(endpoint_of(url), self._routes)
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server = web.plain_request(method, url, version, headers, self._routes)
        except web.Refused as reason:
            self._refuse(client, endpoint_of(url), str(reason))
            return
        with server:
            server.sendall(rest)
            web.join(client, server)

    def _serve(self, client: socket.socket, index: Endpoint | None) -> None:
        with client, suppress(OSError, ValueError):  # the step sees its connection end
            if index is None:
                self._as_proxy(client)
            elif self._routes is None:
                self._refuse(client, index, "")
            else:
                with socket.create_connection(index) as server:
                    web.join(client, server)
        self._clients.discard(client)

    def _accept(self) -> None:
        numbers = socket.recv_fds(self._ours, 1, len(self._ports))[1]
        listeners = [socket.socket(fileno=number) for number in numbers]
        with selectors.PollSelector() as selector:
            selector.register(self._ours, selectors.EVENT_READ)
            for listener, index in zip(listeners, self._ports.values(), strict=False):
                selector.register(listener, selectors.EVENT_READ, (listener, index))
            while all(ready := [key.data for key, _ in selector.select()]):
                for listener, index in ready:
                    with suppress(OSError):
                        client = listener.accept()[0]
                        self._clients.add(client)
                        Thread(target=self._serve, args=(client, index), daemon=True).start()
        for listener in listeners:
            listener.close()

    def __enter__(self) -> Self:
        self._accepting.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._theirs.shutdown(socket.SHUT_RDWR)  # other forks may hold it too
        self._accepting.join()
        for each in list(self._clients):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._ours.close()
        self._theirs.close()
