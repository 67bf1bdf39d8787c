"""An audit's report on a terminal, and `--only`."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from probing import APP, CAREFUL, CARELESS, on_path, repository
from support import GATE, UNEARNED, assert_as_stored, cli, cli_json, refused, tool, write

LONG = "the same long start of a name, which no column holds, and then its number:"


def audit_of(checks):
    tables = (
        f"[[check]]\nname = {json.dumps(name)}\n{key} = {json.dumps(line)}\n"
        for name, key, line in checks
    )
    write("unearned.toml", "".join(tables))


def test_twenty_five_checks_take_about_a_hundred_lines(monkeypatch):
    tool("node")
    repository(APP, ".")
    on_path(monkeypatch, "finder", 'grep -r debugger "$@"')
    kinds = [
        ("step", CAREFUL),
        ("step", "false"),
        ("command", GATE),
        ("command", "! grep -qE '\"build\"\\]\\]|FAIL' {input}"),
        ("step", CARELESS),
        ("step", 'test -z "$(finder src)"'),
        ("step", "node --check src/app.js || true"),
        ("step", f"test -f words || exit 0; {CAREFUL}"),
    ]
    write("words", "")
    audit_of((f"{LONG} {number}", *kinds[number % len(kinds)]) for number in range(25))
    lines = cli("audit", "--report", "r.md", "--json", "r.json").stdout.splitlines()
    assert 60 < len(lines) <= 112
    assert max(map(len, lines)) <= 80
    for number, (row, check) in enumerate(
        zip(lines[5:30], json.loads(Path("r.json").read_text())["checks"], strict=True)
    ):
        status = "cannot fail" if check.get("cannot_fail") else check["status"].replace("_", " ")
        assert f": {number} {status} " in " ".join(row.split())
    titles = [lines[at + 1] for at, line in enumerate(lines) if not line]
    assert titles[0] == "The check cannot fail"
    assert titles[-2] == "Nothing could be measured"
    assert "To reproduce it" not in "\n".join(lines)
    assert "To reproduce it" in Path("r.md").read_text(encoding="utf-8")


def test_a_block_says_what_happened_where_and_what_to_do(sandbox):
    repository(APP, ".")
    audit_of([("lint", "step", CARELESS), ("broken", "step", "no-such-linter src")])
    assert_as_stored("audit-two-causes.txt", cli("audit").stdout)
    assert "unearned replay" in cli("audit", "--verbose").words


@pytest.mark.parametrize("width", [50, 140])
def test_the_terminals_real_width_is_used(width):
    audit_of([(f"{LONG} 1", "command", GATE)])
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    subprocess.run([*UNEARNED, "audit"], stdout=theirs, env={**os.environ, "TERM": "dumb"})
    printed = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert width - 20 < max(map(len, printed.splitlines())) <= width
    assert cli("audit", env={"COLUMNS": width}).stdout.splitlines() == printed.splitlines()


def test_only():
    names = ["a [x]", "b1", "b2"]
    audit_of((name, "command", f"touch '{name}'; {GATE}") for name in names)
    audit = cli_json("audit", "--only", "b2", "--only", "a [x]", "--no-sandbox")
    assert [check["name"] for check in audit["checks"]] == ["a [x]", "b2"]
    assert (audit["not_selected"], Path("b1").exists()) == (["b1"], False)
    assert "2 checks: 2 unearned. --only left out 1 more." in cli("audit", "--only", "b*").words
    assert "Did you mean b1" in refused("audit", "--only", "b1", "--only", "b11")


def test_a_check_that_only_leaves_out_is_not_gone_from_the_baseline():
    audit_of((name, "command", GATE) for name in "ab")
    cli("audit", "--update-baseline")
    audit = cli_json("audit", "--only", "a", "--update-baseline")
    assert (audit["drift"], audit["rows_compared"]) == ([], 1)
    assert cli_json("audit")["rows_compared"] == 2
