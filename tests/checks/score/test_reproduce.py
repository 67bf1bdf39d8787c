"""The commands under "To reproduce it" run as they are printed, one after another."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import GATE, cli, write

SAFE = "safe: no deadlock"
LINES = {
    "plain": GATE,
    "tab": f"test \"$(printf '\\t')\" = '\t' && {GATE}",
    "cd": f"test -f marker && cd {{dir}} && {GATE}",
    "exit": f"set -e; {GATE}; exit",
    "our variable": f"CASES=1; {GATE}",
    "exec": f"exec {GATE}",
    "stdin": f"cat; {GATE} # it's done",
    "quoted document": f"sh <<'END'\n{GATE}\nEND",
    "document": f"cat <<-END | sh\n\t{GATE}\n\tEND",
    "appended": f"sh -s <<'END'\n{GATE.replace('{input}', '$1')}\nEND",
    "not ascii": f'test caf\u00e9\u202e = "$(cat marker)" && {GATE}',
    "log commands": f"test '##[error]!x' = \"#\"'#[error]!x' && : <<END && {GATE}\n::error::\nEND",
}


def pasted(commands):
    """Into one shell, by its stdin. Gives what they printed, and the folder that it ends in."""
    script = "".join(f"{command}\n" for command in commands) + "pwd\n"
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert "No such file" not in done.stderr
    return done.stdout.count(SAFE), done.stdout.splitlines()[-1]


def on_the_terminal(output):
    return re.findall(r"To reproduce it:\n(.*?)\n\n", output, re.DOTALL)


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_each_kind_of_line(line):
    write("marker", "caf\u00e9\u202e")
    done = cli("score", "--subject", line, "--report", "r.md", "--json", "r.json")
    commands = on_the_terminal(done.stdout)
    assert pasted(commands) == (2, str(Path.cwd()))
    report = Path("r.md").read_text(encoding="utf-8")
    assert re.findall(r"```sh\n(.*?)\n```", report, re.DOTALL) == commands
    cases = json.loads(Path("r.json").read_text())["cases"]
    assert [case["reproduce"] for case in cases if case["reproduce"]] == commands


def test_an_audit_in_another_folder_with_examples_of_odd_names():
    write("my\tci/g\u00f6od one.json", '["fine"]'), write("my\tci/bad.json", '["BAD"]')
    line = f"! grep -qs BAD {{input}} && echo {SAFE}"
    check = {"name": "c", "command": line, "good": "g\u00f6od one.json", "bad": "bad.json"}
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in check.items())
    done = cli("audit", "-v", write("my\tci/a.toml", f"[[check]]\n{keys}").relative_to(Path.cwd()))
    assert pasted(on_the_terminal(done.stdout)) == (5, str(Path.cwd()))
