"""Downloads, from a server on the loopback address only."""

import hashlib
import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from layouts import FILES
from probing import git, repository
from support import UNEARNED, cli, cli_json, real_data, tool, wait_for, write

from unearned import run
from unearned.bench.artifacts import fetch as fetching
from unearned.bench.artifacts import locate
from unearned.bench.artifacts.fetch import retry_after
from unearned.bench.artifacts.locate import pins_for
from unearned.bench.artifacts.pins import PINS, Pin
from unearned.bench.suites import BUILT_IN

BODY = b"0123456789" * 1000
TARGET = Path("data/demo/file.txt")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        kind, _, rest = urlsplit(self.path).path[1:].partition("/")
        body = {"wrong": BODY[::-1], "long": BODY * 50}.get(kind, BODY)
        if kind == "real" and (real_data() / unquote(rest)).is_file():
            body = (real_data() / unquote(rest)).read_bytes()
        tries = self.server.requests.count(self.path)
        if kind == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.over.wait(0.05):
                self.wfile.write(b"x")
        if kind == "dropped" and tries == 1:
            return
        if kind in ("429", "503") and (tries == 1 or rest != "1"):
            self.send_response(int(kind))
            self.send_header("Retry-After", rest)
            self.end_headers()
            return
        if kind == "together":
            self.server.barrier.wait(20)
        self.send_response({"missing": 404, "moved": 302}.get(kind, 200))
        self.send_header("Location", "/good")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if kind in ("cut", "stall") else body)
        if kind == "stall":
            self.wfile.flush()
            self.server.over.wait(60)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.over, server.barrier = [], threading.Event(), threading.Barrier(2)
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that hangs up is what several tests want
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def fetch(server, monkeypatch):
    """Fetches made-up pins whose only URLs are on the server."""
    monkeypatch.delenv("UNEARNED_MIRROR")

    def fetch(*kinds, names=("file.txt",), digest=None, size=10_000, timeout=10):
        urls = tuple(f"{server.url}/{kind}" for kind in kinds)
        digest = digest or hashlib.sha256(BODY).hexdigest()
        pins = [Pin(f"demo/{name}", digest, size, urls, "") for name in names]
        return fetching.fetch(pins, timeout, lambda _: None)

    return fetch


def left_behind():
    return sorted(path.name for path in Path("data").rglob("*") if path.is_file())


@pytest.mark.parametrize("kind", ["good", "moved"])
def test_a_verified_file_is_moved_into_place(fetch, server, kind):
    assert fetch(kind)[0].state == "fetched"
    assert (TARGET.read_bytes(), left_behind()) == (BODY, ["file.txt"])
    server.requests.clear()
    assert (fetch(kind)[0].state, server.requests) == ("present", [])


@pytest.mark.parametrize(
    ("kind", "why"),
    [
        ("missing", "HTTP 404"),
        ("cut", "cut short"),
        ("wrong", "not the pinned one"),
        ("long", "larger than the limit"),
        ("stall", "timed out"),
        ("drip", "timed out"),
    ],
)
def test_a_bad_download_leaves_nothing_and_the_next_url_is_tried(fetch, kind, why):
    (result,) = fetch(kind, timeout=2)
    assert (result.state, why in result.detail, left_behind()) == ("failed", True, [])
    assert fetch(kind, "good", timeout=2)[0].state == "fetched"
    assert TARGET.read_bytes() == BODY


@pytest.mark.parametrize(
    ("kind", "state", "waits"),
    [
        ("429/1", "fetched", [1]),
        ("503/1", "fetched", [1]),
        ("429/7", "failed", [7, 7, 7]),
        ("503/soon", "failed", [0.25, 0.5, 1]),
        ("429/3600", "failed", []),
        ("dropped", "fetched", [0.25]),
        ("missing", "failed", []),
    ],
)
def test_a_busy_server_is_tried_again_when_it_says(fetch, server, monkeypatch, kind, state, waits):
    slept = []
    monkeypatch.setattr(fetching, "sleep", slept.append)
    assert (fetch(kind)[0].state, slept, len(server.requests)) == (state, waits, len(waits) + 1)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 12 ", 12),
        ("Thu, 01 Jan 1970 00:02:00 GMT", 20),
        ("Thu, 01 Jan 1970 00:00:05 GMT", 0),
        ("Thu, 01 Jan 99999 00:00:05 GMT", None),
        ("-1", None),
        ("", None),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after(header, now=100) == seconds


def test_one_failed_connection_does_not_write_a_host_off(monkeypatch):
    monkeypatch.delenv("UNEARNED_MIRROR")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as late:
        late.requests = []
        late.server_bind()  # it refuses connections until it listens

        def come_up(_):
            late.server_activate()
            threading.Thread(target=late.handle_request, daemon=True).start()

        monkeypatch.setattr(fetching, "sleep", come_up)
        urls = (f"http://127.0.0.1:{late.server_port}/good",)
        pin = Pin("demo/file.txt", hashlib.sha256(BODY).hexdigest(), len(BODY), urls, "")
        assert fetching.fetch([pin], 10, lambda _: None)[0].state == "fetched"


def test_a_git_blob_id_is_a_pin_too(fetch, monkeypatch):
    blob = subprocess.check_output(
        [tool("git"), "hash-object", write("body", BODY)], text=True
    ).strip()
    assert fetch("wrong", digest=blob, size=None)[0].state == "failed"
    monkeypatch.setattr(fetching, "MAX_UNSIZED_BYTES", 20_000)
    assert "larger than the limit" in fetch("long", digest=blob, size=None)[0].detail
    assert fetch("good", digest=blob, size=None)[0].state == "fetched"


@pytest.fixture
def served(isolated):
    """The address of a plain file server over the test's folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=str(Path.cwd()))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_commit_is_a_pin_too_and_its_checkout_serves_as_a_mirror(served, monkeypatch):
    prefix = "untrace-techniques/"
    files = {
        name.removeprefix(prefix): FILES[name]
        for name in FILES
        if prefix in name and ".bin" not in name
    }
    upstream = repository(files, "origin/untrace-techniques", committed=True)
    commit = subprocess.check_output(["git", "-C", upstream, "rev-parse", "HEAD"], text=True)
    write(upstream / "testdata/cases/payload-tags/in/later.txt", "added since")
    git(upstream, "add", "-A")
    git(upstream, "commit", "-qm", "Later")
    git(upstream, "update-server-info")
    pin = Pin(prefix, commit.strip(), None, (), "commit abc")
    monkeypatch.setattr(locate, "PINS", [pin])

    def fetched(mirror, folder, wanted=pin):
        monkeypatch.setenv("UNEARNED_MIRROR", f"{served}/{mirror}")
        monkeypatch.setenv("UNEARNED_DATA", folder)
        return fetching.fetch([wanted], 10, lambda _: None)[0].state

    def edition():
        (outcome,) = run(select="untrace-*").outcomes
        return outcome.population, outcome.sources[0].edition, outcome.sources[0].pinned

    assert (fetched("origin", "none", pin._replace(digest="1" * 40)), os.listdir("none")) == (
        "failed",
        [],
    )
    assert [fetched("origin", "first"), fetched("origin", "first")] == ["fetched", "present"]
    assert (fetched("first", "second"), edition()) == ("fetched", (5, "commit abc", True))
    write("second/untrace-techniques/testdata/cases/mixed-script/in/russian.txt", "mine")
    assert (fetched("first", "second"), edition()[2]) == ("differs", False)


def test_what_the_user_placed_is_left_alone(fetch, server):
    write(TARGET, "mine")
    assert (fetch("good")[0].state, TARGET.read_text(), server.requests) == ("differs", "mine", [])


def test_files_download_in_parallel(fetch):
    assert [result.state for result in fetch("together", names=("a", "b"))] == ["fetched"] * 2


def test_two_fetches_of_one_file_at_once(fetch):
    with ThreadPoolExecutor() as pool:
        assert [results[0].state for results in pool.map(fetch, ["together"] * 2)] == [
            "fetched"
        ] * 2
    assert (TARGET.read_bytes(), left_behind()) == (BODY, ["file.txt"])


def test_run_fetches_what_the_selection_needs_and_no_more(server):
    real_data()
    mirror = {"UNEARNED_MIRROR": f"{server.url}/missing {server.url}/real"}
    report = cli_json(
        "--run",
        "--fetch",
        "--only-available",
        "--select",
        "icann-*",
        "--select",
        "ucd-scripts",
        env=mirror,
    )
    assert [(o["suite"], o["artifacts"][0]["pinned"]) for o in report["outcomes"]] == [
        ("icann-lgr-latin", True)
    ]
    assert len(server.requests) == 2


def test_fetch_fills_the_data_folder_through_a_proxy(server):
    real_data()
    proxied = {"UNEARNED_MIRROR": "http://127.0.0.1:1/real", "http_proxy": server.url}
    done = cli("fetch", "--tier", "normative", "--tier", "dataset", env=proxied)
    assert (done.returncode, "0 failed" in done.words) == (0, True)
    assert all(request.startswith("http://127.0.0.1:1/") for request in server.requests)
    assert all(suite["available"] for suite in cli_json("--list", "--tier", "normative")["suites"])
    assert "UNEARNED_BITABUSE" in done.words


def test_nothing_is_fetched_unasked_or_over_an_override(server):
    mirror = {"UNEARNED_MIRROR": f"{server.url}/good", "UNEARNED_UTS39": "."}
    cli("--run", "--select", "icann-*", env=mirror)
    cli(
        "fetch",
        "--select",
        "icann-*",
        "--select",
        "meajor",
        env={**mirror, "UNEARNED_ICANN_LGR": "."},
    )
    write("data/youtube-spam/my_export.jsonl", "")
    cli("fetch", "--select", "youtube-spam", env=mirror)
    assert server.requests == []


def test_with_no_network_it_says_so_once_and_runs_what_can_run(small_library):
    done = cli("--run", "--fetch")
    assert (done.returncode, done.stderr.count("no network"), done.stderr.count("\n")) == (0, 1, 2)
    assert "2 of 42 external suites run" in done.words
    assert cli("fetch").returncode == 1


def test_ctrl_c_leaves_no_partial_file(server):
    environment = {**os.environ, "UNEARNED_MIRROR": f"{server.url}/stall"}
    with subprocess.Popen(
        [*UNEARNED, "fetch", "--tier", "normative", "--timeout", "600"], env=environment
    ) as process:
        wait_for(lambda: len(server.requests) > 2)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), left_behind()) == (130, [])


def test_the_pins_are_those_of_the_manifest():
    entries = []
    for name in ("MANIFEST.json", "MANIFEST-more.json", "MANIFEST-prompts.json"):
        manifest = json.loads((real_data() / name).read_text(encoding="utf-8"))
        entries += manifest["here"] + manifest["pinned_but_not_here"]
    unread = ("ucd/PropertyValueAliases.txt", "ucd/DerivedNormalizationProps.txt")
    entries = [each for each in entries if "/" in each["path"] and each["path"] not in unread]
    expected = {
        each["path"]: (each["sha256"], each["bytes"], tuple(each["urls"])) for each in entries
    }
    # The manifest has only the mirror of these. Unicode's own site comes first, as for its others.
    for path, own in {
        "uts39/intentional.txt": "security/intentional.txt",
        "uts39/IdentifierType.txt": "security/IdentifierType.txt",
        "ucd/NormalizationTest.txt": "ucd/NormalizationTest.txt",
    }.items():
        digest, size, urls = expected[path]
        expected[path] = (digest, size, (f"https://www.unicode.org/Public/17.0.0/{own}", *urls))
    assert {pin.path: pin[1:4] for pin in PINS if len(pin.digest) == 64} == expected


def test_each_suite_finds_the_pins_of_its_data():
    counts = {need.artifact: len(pins_for(need)) for suite in BUILT_IN for need in suite.needs}
    expected = {"trojan-source": 51, "special-char-attack": 3, "tokenizers": 2, "bad-characters": 1}
    expected |= {"youtube-spam": 5, "gutenberg": 3, "bitabuse": 0, "udhr": 40, "gcg-suffixes": 2}
    assert {name: counts[name] for name in expected} == expected


def test_no_file_is_pinned_that_no_suite_reads():
    read = {pin for suite in BUILT_IN for need in suite.needs for pin in pins_for(need)}
    # Unicode 16 is for the figures that were first measured on it, and is never fetched.
    assert [pin.path for pin in PINS if pin not in read] == ["ucd-16/UnicodeData.txt"]
