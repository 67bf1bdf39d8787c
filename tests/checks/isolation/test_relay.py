"""The relay of `--online`. Every server here is the test's own, on the loopback."""

import io
import json
import os
import socket
import ssl
import subprocess
import tarfile
import threading
import zipfile
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from probing import CAREFUL, DEFECT, replayed, repository, snapshot
from support import PYTHON, cli, need, tool, write

from unearned.checks.isolation.sandbox.addresses import Routes, routes_in, why_refused
from unearned.checks.isolation.sandbox.web import is_own
from unearned.checks.isolation.variables import is_for_packages

HOST = "packages.example.invalid"
PRIVATE = "it lies on this machine or in a private network"
PORTS = "only the ports 80 and 443 are open"
PUBLIC = "203.0.113.7"
PASSWORD = "made-up/Pa55word"
LOGIN = "dev:made-up%2FPa55word"
BASIC = b64encode(f"dev:{PASSWORD}".encode()).decode()


def refusal(*addresses, port=443, indexes=(), own=()):
    """Nothing is looked up, and no connection is made."""
    return why_refused((HOST, port), addresses, Routes(indexes), own.__contains__)


NOT_PUBLIC = {
    "loopback": "127.0.0.1 127.255.255.254 0.0.0.0 ::1 ::",
    "private": "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 fc00::1 fec0::1",
    "link-local": "169.254.0.1 fe80::1 fe80::1%eth0",
    "metadata": "169.254.169.254 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::254",
    "for many": "224.0.0.1 255.255.255.255 ff02::1",
    "mapped": "::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::10.0.0.1",
    "translated": "64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2002:c0a8:101::1",
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused(kind):
    for address in NOT_PUBLIC[kind].split():
        assert refusal(address) == refusal(PUBLIC, address, port=80) == PRIVATE, address


def test_a_public_address_is_open():
    beside_the_private = "172.15.255.255 172.32.0.0 100.128.0.0 169.255.0.1 198.18.0.1"
    wrapped = f"::ffff:{PUBLIC} 64:ff9b::{PUBLIC} 2002:cb00:7107::"
    for address in f"{PUBLIC} 2001:db8::1 {beside_the_private} {wrapped}".split():
        assert refusal(address) == refusal(address, port=80) == "", address


def test_a_public_address_of_this_machine_is_refused():
    assert refusal(PUBLIC, own=[PUBLIC]) == refusal(f"::ffff:{PUBLIC}", own=[PUBLIC]) == PRIVATE


def test_only_the_ports_of_the_web_are_open():
    assert {refusal(PUBLIC, port=port) for port in (0, 22, 5432, 8080)} == {PORTS}


def test_the_users_index_is_open_at_its_own_name_and_port_alone():
    assert refusal("10.0.0.1", port=3141, indexes=[(HOST, 3141)]) == ""
    assert refusal("10.0.0.1", port=3142, indexes=[(HOST, 3141)]) == PORTS
    assert refusal("10.0.0.1", port=443, indexes=[(HOST, 3141)]) == PRIVATE
    assert refusal("10.0.0.1", port=443, indexes=[("other.invalid", 443)]) == PRIVATE


@pytest.mark.parametrize(
    ("variables", "file", "indexes"),
    [
        ({"PIP_INDEX_URL": f"https://{LOGIN}@A.invalid/simple"}, "", {("a.invalid", 443)}),
        ({"PIP_EXTRA_INDEX_URL": "http://a http://b:81/"}, "", {("a", 80), ("b", 81)}),
        ({"UV_INDEX": "own=http://[::1]:3141/simple"}, "", {("::1", 3141)}),
        ({"npm_config_registry": "http://localhost:4873"}, "", {("localhost", 4873)}),
        ({"GOPROXY": "https://a,https://b|direct"}, "", {("a", 443), ("b", 443)}),
        ({}, "[global]\nindex-url = http://a:3141/simple\n", {("a", 3141)}),
        ({}, '[[index]]\nurl = "https://a"\n', {("a", 443)}),
        ({}, "@own:registry=http://a:4873/\n", {("a", 4873)}),
        ({}, "# index-url = http://a\n ; registry=http://b\n", set()),
        ({"API_URL": "http://localhost:8000"}, "", set()),
        ({"PIP_INDEX_URL": "http://a:port/ file:///wheels"}, "", set()),
        ({"PIP_PROXY": "http://a:3128"}, "https-proxy=http://b:3128\n", set()),
    ],
)
def test_the_indexes_are_those_of_the_users_package_settings(variables, file, indexes):
    assert routes_in(variables, [file]).indexes == indexes


@pytest.mark.parametrize(
    ("variables", "file", "http", "https"),
    [
        ({"HTTPS_PROXY": ""}, "", None, None),
        ({"HTTP_PROXY": "http://a:1", "HTTPS_PROXY": "b:2"}, "", "http://a:1", "http://b:2"),
        ({"HTTP_PROXY": "http://a:1", "http_proxy": "http://b:2"}, "", "http://b:2", "http://b:2"),
        ({"PIP_PROXY": "http://a:1"}, "", "http://a:1", "http://a:1"),
        ({}, "[global]\nproxy = a:1\n", "http://a:1", "http://a:1"),
        ({}, "proxy=false\n", None, None),
        ({"GOPROXY": "https://a", "NO_PROXY": "localhost"}, "", None, None),
    ],
)
def test_the_proxies_are_those_of_the_users_settings(variables, file, http, https):
    proxies = routes_in(variables, [file]).proxies
    assert (proxies.get("http"), proxies.get("https")) == (http, https)


@pytest.fixture(autouse=True)
def no_index_of_the_machine(sandbox, monkeypatch):
    for name in filter(is_for_packages, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("RES_OPTIONS", "attempts:0")  # no name server is asked for a made-up name


class Handler(BaseHTTPRequestHandler):
    """An index, and a proxy that has that index behind every name."""

    protocol_version = "HTTP/1.1"

    def parse_request(self):
        is_valid = super().parse_request()
        self.server.asked.append((f"{self.command} {self.path}", self.headers))
        return is_valid

    def answer(self, status, kind="text/plain", body=b""):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def do_GET(self):
        self.answer(200, *self.server.files.get(urlsplit(self.path).path, ()))

    do_HEAD = do_GET

    def do_CONNECT(self):
        if self.server.tls is None:
            self.answer(407)
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            Handler(inner, self.client_address, self.server)
        self.close_connection = True


class ServerOfVersion6(ThreadingHTTPServer):
    address_family = socket.AF_INET6


@contextmanager
def serving(kind=ThreadingHTTPServer, host="127.0.0.1"):
    with kind((host, 0), Handler) as server:
        server.asked, server.files, server.tls = [], {}, None
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with serving() as own:
        yield own


def requests_to(server):
    return [request for request, _ in server.asked]


def with_a_certificate(server, monkeypatch):
    """One for the made-up name, which pip, uv and npm are told to trust."""
    key, certificate = Path("key.pem"), Path("certificate.pem").absolute()
    line = f"req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={HOST}"
    line += f" -addext subjectAltName=DNS:{HOST} -addext basicConstraints=CA:FALSE"
    argv = [tool("openssl"), *line.split(), "-keyout", key, "-out", certificate]
    subprocess.run(argv, check=True, capture_output=True)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(certificate, key)
    for name in ("PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "npm_config_cafile"):
        monkeypatch.setenv(name, str(certificate))


def get(url, before=""):
    """A line of bash that fails unless that page is had."""
    code = "import sys, urllib.request as r; r.urlopen(sys.argv[1], timeout=20)"
    return f'{before} {PYTHON} -S -c "{code}" "{url}" 2>/dev/null'


def probe(step, *options, repo=None, **variables):
    arguments = ["--in", repo or repository(), "--defect", DEFECT, "--max-runs", 5, *options]
    return cli("probe", step, *arguments, env=variables)


def with_the_defect_caught(step, *options, **keywords):
    done = probe(f"{step}\n{CAREFUL}", *options, "--json", **keywords)
    report = json.loads(done.stdout)
    assert [case["outcome"] for case in report["cases"][:2]] == ["passed", "rejected"], done.stdout


ASKING_THE_RELAY = "no_proxy= NO_PROXY="
STATE = "$(grep -q debugger src/app.js && echo defect || echo healthy)"


@pytest.mark.parametrize("way_there", ["", ASKING_THE_RELAY], ids=["directly", "by the proxy"])
def test_only_the_index_is_reached_and_only_by_the_first_healthy_run(server, way_there):
    with serving() as other:
        lines = (get(f"http://{each.address}/{STATE}", way_there) for each in (server, other))
        step = "\n".join(f"{line} || true" for line in lines)
        with_the_defect_caught(step, "--online", PIP_INDEX_URL=f"http://{server.address}/simple")
    assert requests_to(server) == ["GET /healthy"]
    assert requests_to(other) == []


def test_a_server_that_no_setting_names_is_refused_with_the_reason(server):
    done = probe(get(f"http://{server.address}/", ASKING_THE_RELAY), "--online")
    assert done.returncode == 2
    assert f"It could not reach {server.address}, since {PORTS}" in done.words
    assert requests_to(server) == []


def test_a_repository_cannot_name_an_index(server):
    url = f"http://{server.address}/"
    repo = repository({"src/app.js": "", ".npmrc": f"registry={url}\n"})
    step = f"{get(url)} || {get(url, ASKING_THE_RELAY)}"
    assert PORTS in probe(step, "--online", "--env", f"PIP_INDEX_URL={url}", repo=repo).words
    assert requests_to(server) == []


def test_an_index_in_the_users_own_file_is_reached(server, sandbox):
    url = f"http://localhost:{server.server_port}/"
    write(sandbox / ".npmrc", f"registry={url}\n")
    with_the_defect_caught(f"{get(url)} || true", "--online")
    assert requests_to(server) == ["GET /"]


def test_an_index_on_the_loopback_of_version_6_is_reached():
    need(is_own("::1"), "a machine with IPv6")
    with serving(ServerOfVersion6, "::1") as server:
        url = f"http://[::1]:{server.server_port}/"
        step = f"{get(url, 'no_proxy=*')} || true"
        replayed(repository(), step, "--online", env={"PIP_INDEX_URL": url})
    assert requests_to(server) == ["GET /"]


def test_an_index_whose_address_cannot_be_had_stops_no_run():
    replayed(repository(), "true", "--online", env={"PIP_INDEX_URL": "http://127.0.0.256:3141/"})


def test_without_the_option_not_even_the_index_is_reached(server):
    url = f"http://{server.address}/"
    done = probe(f"{get(url)} || {get(url, ASKING_THE_RELAY)}", PIP_INDEX_URL=url)
    assert done.returncode == 2
    assert f"It asked for {server.address}, and had no network" in done.words
    assert "add --online" in done.words
    assert requests_to(server) == []


@pytest.mark.parametrize(
    ("scheme", "asked"), [("http", f"GET http://{HOST}/a"), ("https", f"CONNECT {HOST}:443")]
)
def test_the_users_proxy_gets_the_request_and_its_login(server, monkeypatch, scheme, asked):
    with_a_certificate(server, monkeypatch)
    monkeypatch.setenv(f"{scheme.upper()}_PROXY", f"http://{LOGIN}@{server.address}")
    # In capitals, the password would pass the mask. So the step must not have it at all.
    step = f"{get(f'{scheme}://{HOST}/a')} && env | grep -i proxy= | tr a-z A-Z; false"
    done = probe(step, "--online", "--json")
    request, headers = server.asked[0]
    assert (request, headers["Proxy-Authorization"]) == (asked, f"Basic {BASIC}")
    assert "HTTP_PROXY=HTTP://127.0.0.1" in done.stdout
    assert not [each for each in ("Pa55word", "PA55WORD", BASIC) if each in done.words]


def test_a_refusal_by_the_users_proxy_is_told_without_the_login(server):
    proxy = f"http://{LOGIN}@{server.address}"
    done = probe(get(f"https://{HOST}/"), "--online", HTTPS_PROXY=proxy)
    assert done.returncode == 2
    assert f"It could not reach {HOST}, since your proxy answered 407" in done.words
    assert "Pa55word" not in done.words


def test_the_users_proxy_opens_no_other_port(server):
    done = probe(get(f"http://{HOST}:5432/"), "--online", HTTP_PROXY=f"http://{server.address}")
    assert PORTS in done.words
    assert requests_to(server) == []


WHEEL, TARBALL = "/files/tiny-1.0-py3-none-any.whl", "/files/tiny-1.0.0.tgz"


def wheel():
    tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files = {
        "tiny.py": "",
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": tags,
        "tiny-1.0.dist-info/RECORD": "tiny.py,,\n",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarball(manifest):
    write("package/package.json", json.dumps(manifest))
    write("package/index.js", "")
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.add("package")
    return packed.getvalue()


def index_at(url):
    manifest = {"name": "tiny", "version": "1.0.0"}
    release = manifest | {"dist": {"tarball": url + TARBALL}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    return {
        "/simple/tiny/": ("text/html", f'<!DOCTYPE html><a href="{WHEEL}">tiny</a>'.encode()),
        WHEEL: ("application/zip", wheel()),
        "/tiny": ("application/json", json.dumps(listing).encode()),
        TARBALL: ("application/gzip", tarball(manifest)),
    }


IMPORT = ".venv/bin/python -c 'import tiny'"
VENV = f"{PYTHON} -m venv --without-pip .venv"
INSTALLS = {
    "pip": f"{VENV}\n{PYTHON} -m pip --python .venv/bin/python install tiny\n{IMPORT}",
    "uv": f"{VENV}\nuv pip install --no-config --python .venv/bin/python tiny\n{IMPORT}",
    "npm": "npm install --fetch-retries 0 --no-audit --no-update-notifier\nnode -r tiny -e 0",
}


@pytest.mark.tools
@pytest.mark.parametrize("where", ["on the loopback", "behind a proxy"])
@pytest.mark.parametrize("installer", INSTALLS)
def test_a_real_installer_gets_its_package(server, sandbox, monkeypatch, installer, where):
    tool(installer)
    url = f"http://{server.address}"
    if where == "behind a proxy":
        with_a_certificate(server, monkeypatch)
        monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}@{server.address}")
        url = f"https://{HOST}"
    server.files = index_at(url)
    manifest = json.dumps({"dependencies": {"tiny": "1.0.0"}})
    repo = repository({"package.json": manifest})
    before = snapshot(repo, sandbox)
    indexes = {"PIP_INDEX_URL": f"{url}/simple", "UV_DEFAULT_INDEX": f"{url}/simple"}
    indexes |= {"npm_config_registry": url, "PIP_DISABLE_PIP_VERSION_CHECK": 1}
    replayed(repo, INSTALLS[installer], "--online", env=indexes)  # its second run has no network
    assert f"GET {TARBALL if installer == 'npm' else WHEEL}" in requests_to(server)
    assert snapshot(repo, sandbox) == before
