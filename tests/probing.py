"""Small repositories to probe, and what the tests ask of a probe's report."""

import os
import stat
import subprocess
from pathlib import Path

from support import UNEARNED, cli, cli_json, need, tool, write

# It finds `debugger` in src, but reads a failure of the search as "no match".
CARELESS = "if grep -r debugger src; then exit 1; fi"
# It fails on `debugger`, and also when there is nothing to search.
CAREFUL = 'text=$(cat src/*.js); test -n "$text"; ! grep debugger <<<"$text"'
DEFECT = "echo 'debugger;' >> src/app.js"
# It has the rights of an ordinary user, whoever runs the tests, and still owns their files.
NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"]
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
    """`$run` is the number of this run."""
    return f"echo >> {Path('count').absolute()}; run=$(wc -l < {Path('count').absolute()})\n{step}"


def replayed(folder, step, *options, **keywords):
    done = cli("replay", step, "--in", folder, *options, **keywords)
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
    return cli_json("probe", step, "--in", folder, *options, **keywords)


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
