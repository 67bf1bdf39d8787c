"""Small repositories to probe, and what the tests ask of a probe's report."""

import os
import socket
import socketserver
import stat
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from support import UNEARNED, cli, cli_json, need, tool, write

# It finds `debugger` in src, but reads a failure of the search as "no match".
CARELESS = "if grep -r debugger src; then exit 1; fi"
# It fails on `debugger`, and also when there is nothing to search.
CAREFUL = 'text=$(cat src/*.js); test -n "$text"; ! grep debugger <<<"$text"'
DEFECT = "echo 'debugger;' >> src/app.js"
# It has the rights of an ordinary user, whoever runs the tests, and still owns their files.
NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"]
WAY = []  # the options that choose the isolation. The fixture `no_sandbox` sets them
APP = {"src/app.js": "let a = 1;\n"}


def git(folder, *args):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"]
    argv = ["git", *identity, "-c", "protocol.file.allow=always", *map(str, args)]
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout


def repository(files=APP, name="repo", committed=False):
    """A file that starts with `#!` is executable."""
    for path, content in files.items():
        written = write(Path(name, path), content)
        if content.startswith("#!"):
            written.chmod(0o755)
    if committed:
        git(name, "init", "-q", "-b", "main")
        git(name, "add", "-A")
        git(name, "commit", "-q", "-m", "First")
    return Path(name).absolute()


def on_path(monkeypatch, name, text):
    """A program of the machine, outside any repository."""
    program = write(Path("bin", name), f"#!/bin/sh\n{text}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


def counting(step):
    """`$run` is the number of this run. It needs `no_sandbox`."""
    return f"echo >> {Path('count').absolute()}; run=$(wc -l < {Path('count').absolute()})\n{step}"


def replayed(folder, step, *options, **keywords):
    done = cli("replay", step, "--in", folder, *WAY, *options, **keywords)
    assert done.returncode == 0, done.words
    return done


def under(wrapper, *args, **options):
    """The program, started by a command such as `unshare` that changes its rights."""
    works = subprocess.run([tool(wrapper[0]), *wrapper[1:], "true"], capture_output=True)
    need(works.returncode == 0, f"a machine that allows `{' '.join(wrapper[:2])}`")
    argv = [*wrapper, *UNEARNED, *map(str, args)]
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert "internal error" not in done.stderr
    return done


def probed(folder, step, *options, **keywords):
    return cli_json("probe", step, "--in", folder, *WAY, *options, **keywords)


def faults(report):
    return {case["name"]: case for case in report["cases"] if case["fault"]}


def findings(report):
    cases = faults(report).values()
    return {case["name"] for case in cases if case["scored"] and case["outcome"] == "passed"}


def advisories(report):
    return {name for name, case in faults(report).items() if case["category"] == "advisory"}


def snapshot(*folders):
    """Each path's mode, modification time and content."""
    state = {}
    for path in (each for folder in folders for each in (folder, *folder.rglob("*"))):
        status = path.lstat()
        content = None
        if stat.S_ISLNK(status.st_mode):
            content = os.readlink(path)
        elif stat.S_ISREG(status.st_mode):
            content = path.read_bytes()
        state[path] = status.st_mode, status.st_mtime_ns, content
    return state


def scratch():
    return os.listdir(os.environ["TMPDIR"])


@contextmanager
def listening(family=socket.AF_INET, address=("127.0.0.1", 0)):
    """A server of the test's own. It gives its address, and a list that grows with each visit."""
    visits = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            visits.append(self.request.recv(100))
            self.request.sendall(b"ok\n")

    kind = socketserver.TCPServer if family == socket.AF_INET else socketserver.UnixStreamServer
    with kind(address, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address, visits
        server.shutdown()


@contextmanager
def own_index(monkeypatch):
    """Like `listening`, but named as the user's package index, so that `--online` reaches it."""
    with listening() as (address, visits):
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{address[1]}/simple")
        yield address, visits


def visit(address, word="hello"):
    """A line of bash that fails unless that loopback server answers."""
    asking = f"exec 3<>/dev/tcp/127.0.0.1/{address[1]} && echo {word} >&3"
    return f'({asking} && read -r <&3 && test "$REPLY" = ok)'


def with_no_namespaces(denial):
    """A wrapper for `under`. The denial is a shell line that takes them away."""
    tool("setpriv")
    line = f'{denial} && exec setpriv --bounding-set -sys_admin "$@"'
    return ["unshare", "-Urm", "sh", "-c", line, "sh"]


# The first refuses `unshare`. The second lets it succeed and denies the rest, as Ubuntu 24.04 does.
DENIALS = ["echo 0 >/proc/sys/user/max_mnt_namespaces", "mount -t tmpfs none /proc"]
# With a part of /proc covered, as in a container, only the last of its mounts is denied.
SANDBOX_DENIALS = [*DENIALS, "mount -t tmpfs none /proc/sys"]
