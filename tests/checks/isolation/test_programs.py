"""A program behind its wrapper behaves as it does without one."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from probing import on_path, probed, repository

# What a step saw is read from a file outside its copy.
pytestmark = pytest.mark.usefixtures("no_sandbox")

# Its exit code says which signal it got, unless it is told to leave that one alone.
LISTENER = """\
import signal, sys, time

number, handles = int(sys.argv[1]), sys.argv[2] == "handles"
signal.signal(number, (lambda *_: sys.exit(40 + number)) if handles else signal.SIG_DFL)
print("ready", flush=True)
time.sleep(30)
"""
SENDER = """\
import subprocess, sys

child = subprocess.Popen(["listen", *sys.argv[1:]], stdout=subprocess.PIPE)
child.stdout.readline()
child.send_signal(int(sys.argv[1]))
print(child.wait())
"""


def first_output(step, files):
    """What the step prints in a probe's healthy run. It then fails, which ends the probe."""
    seen = Path("seen").absolute()
    probed(repository(files), f"[ -f {seen} ] || {{ {step}; }} >{seen}; false")
    return seen.read_text()


@pytest.mark.parametrize(
    ("name", "manner"),
    [(name, "handles") for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM")]
    + [("TERM", "dies"), ("INT", "dies")],
)
def test_a_signal_reaches_the_program(monkeypatch, name, manner):
    number = int(signal.Signals[f"SIG{name}"])
    on_path(monkeypatch, "listen", f'exec {sys.executable} listen.py "$@"')
    # Tests that were started with `&` ignore INT and QUIT, and so would each wrapper.
    step = f"env --default-signal {sys.executable} send.py {number} {manner}"
    code = int(first_output(step, {"listen.py": LISTENER, "send.py": SENDER}))
    assert code == (40 + number if manner == "handles" else -number)


@pytest.mark.parametrize("before", ["", "trap '' INT HUP; "])
def test_a_program_keeps_its_input_and_the_signals_that_it_ignores(before):
    script = f"{before}echo given | cat; cat <&- || echo closed; grep SigIgn /proc/self/status"
    step = f"env --default-signal bash -c {shlex.quote(script)}"
    bare = subprocess.run(["bash", "-c", step], capture_output=True, text=True).stdout
    assert bare.startswith("given\nclosed\nSigIgn")
    assert first_output(step, {"a.txt": ""}) == bare


def test_a_program_gets_the_variables_that_the_step_exports():
    names = "name folder depth first signal"
    step = f"for each in {names}; do export $each=kept; done; printenv {names}"
    assert first_output(step, {"a.txt": ""}) == "kept\n" * 5
