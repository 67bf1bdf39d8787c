"""Helpers for running the real program, and for finding the real data and tools."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from functools import cache
from itertools import cycle
from pathlib import Path
from textwrap import dedent

import pytest
from warm_start import WarmStart

from unearned.version import VERSION

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
PYTHON = shlex.quote(sys.executable)
UNEARNED = [sys.executable, "-m", "unearned"]
VACUOUS = f"{PYTHON} -S {shlex.quote(str(EXAMPLES / 'vacuous_checker.py'))} {{input}}"
GATE = f"sh {shlex.quote(str(ROOT / 'tests/graph_gate.sh'))} {{input}}"

# Read before the tests clear the environment. `.ci/run` provides both.
_DATA = os.environ.get("UNEARNED_TEST_DATA")
_CACHE = Path(os.environ.get("UNEARNED_TEST_CACHE", ROOT / ".cache")).absolute()
_REWRITE = os.environ.get("UNEARNED_TEST_REWRITE")
_DATA = _DATA and Path(_DATA).absolute()


def need(found, what):
    """Nothing measured is never a pass: what a user's machine may lack, CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def real_data():
    return need(_DATA and (_DATA / "ucd").is_dir() and _DATA, "UNEARNED_TEST_DATA")


def beside_the_data(name):
    return need((real_data().parent / name).is_dir() and real_data().parent / name, name)


def cached(name):
    return need((_CACHE / name).exists() and _CACHE / name, f"{name}, which .ci/run installs")


def tool(name):
    return need(shutil.which(name), f"the program {name}")


def module(name):
    try:
        return __import__(name, fromlist=["_"])
    except ImportError:
        return need(False, f"{name}, from the `tools` extra")


def disarm(version="0.17.2"):
    """The SPEC of a real release."""
    if version == "0.17.2":
        assert module("disarm").__version__ == version
        return "disarm"
    return f"disarm@{cached(f'disarm-{version}')}"


def _read_by_python(environment):
    """The variables that count only as an interpreter starts."""
    read = {n: v for n, v in environment.items() if n.startswith(("PYTHON", "LC_", "LANG"))}
    return read | {"PYTHONDONTWRITEBYTECODE": ""}


_AS_WE_STARTED = _read_by_python(os.environ)


@cache
def _warm_starts():
    """Two take turns, so that results that depend on the order of a set still differ."""
    return cycle([WarmStart(), WarmStart()])


def without_progress(text):
    """On a busy machine, any run may be long enough to say how far it is."""
    return re.sub(r"(?m)^unearned: \d+/\d+ suites done.*\n", "", text)


def cli(*args, env=None, cwd=".", **options):
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    arguments = list(map(str, args))
    if arguments[:1] == ["audit"] and "--plan" in arguments and "--budget" not in arguments:
        arguments.insert(1, "--budget=300")  # a busy machine must not cut a plan short
    is_usual = not options and _read_by_python(environment) == _AS_WE_STARTED
    if not is_usual or threading.current_thread() is not threading.main_thread():
        options |= {"env": environment, "cwd": cwd, "timeout": 300}
        done = subprocess.run([*UNEARNED, *arguments], capture_output=True, text=True, **options)
    else:
        done = next(_warm_starts()).run(arguments, environment, cwd, timeout=300)
    done.stderr = without_progress(done.stderr)
    assert "Traceback" not in done.stderr
    assert "internal error" not in done.stderr
    # Terminal output is wrapped, so phrases are looked for in this.
    done.words = " ".join((done.stdout + done.stderr).split())
    return done


def cli_json(*args, **options):
    done = cli(*args, "--json", **options)
    assert done.stdout, done.stderr
    document = json.loads(done.stdout, parse_constant=pytest.fail)
    assert document["schema"] == 1
    assert document.get("exit_code", 0) == done.returncode
    return document


def refused(*args, **options):
    """The message of a command that must end in a usage error."""
    done = cli(*args, **options)
    assert done.returncode == 2
    assert "error:" in done.stderr
    return done.stderr


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path.absolute()


def script(path, source):
    return write(path, dedent(source).lstrip())


def assert_as_stored(name, text):
    """A whole report, against tests/expected. UNEARNED_TEST_REWRITE=1 stores it, to be reviewed."""
    stored = ROOT / "tests/expected" / name
    text = (
        text.replace(str(Path.cwd()), "{here}")
        .replace(str(ROOT), "{root}")
        .replace(VERSION, "{version}")
    )
    if _REWRITE:
        write(stored, text)
    assert text == stored.read_text(encoding="utf-8")


def figures(outcome):
    """`key: (count, of)`, from an outcome or from its JSON."""
    if isinstance(outcome, dict):
        assert outcome["status"] == "OK", outcome["reason"]
        return {each["key"]: (each["count"], each["of"]) for each in outcome["measurements"]}
    assert outcome.status == "OK", outcome.reason
    return {each.key: (each.count, each.of) for each in outcome.measurements}


def passes(report):
    return {result.case.name for result in report.findings}


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def alive(pid):
    done = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return done.stdout.strip()[:1] not in ("", "Z")


def peak_megabytes(*args):
    """Runs the program, and gives its exit code and the peak memory of its largest process."""
    # From a small parent, since a child's peak starts at that of the process that forked it.
    measure = (
        "import resource, subprocess, sys;"
        "code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode;"
        "print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", measure, *UNEARNED, *map(str, args)])
    code, peak = map(int, printed.split())
    return code, peak / (1e6 if sys.platform == "darwin" else 1e3)


def words_plugin(path="words.py", words=("alpha", "beta", "gamma", "delta"), revision=1):
    """A plugin with one suite, `words`, in which a transform should upper-case each word."""
    return script(
        path,
        f"""
        from unearned import Item, Provenance, Suite, equals
        SUITES = [Suite(
            "words", "dataset", "Upper case?", Provenance("a test"),
            load=lambda data: [Item(word, word, word.upper()) for word in {list(words)!a}],
            checks=[equals("upper", "upper-cased", better="higher")],
            revision={revision},
        )]
        """,
    )
