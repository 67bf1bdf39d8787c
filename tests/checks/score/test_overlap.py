"""Runs overlap only where that cannot change an answer."""

import contextlib
import itertools
import subprocess
import threading
from pathlib import Path

import pytest
from support import GATE, passes, tool, write

from unearned import score
from unearned.checks.score import overlap
from unearned.checks.score.launcher import Launcher

FINDINGS = {"empty_graph", "empty_json_object"}
ON_WORK = GATE.replace("{input}", "work.json")


@pytest.fixture
def by_the_clock(monkeypatch):
    """On a slow machine the gate's own CPU time would be taken for the length of a run."""
    monkeypatch.setattr(overlap, "_LEAST_CPU_SECONDS", 10)


def most_at_once(command, **options):
    logged = f"echo + >> log; {command}; code=$?; echo - >> log; exit $code"
    assert passes(score("x", logged, families="graph", sandbox=False, **options)) == FINDINGS
    marks = Path("log").read_text().split()
    return max(marks[:end].count("+") - marks[:end].count("-") for end in range(len(marks)))


@pytest.mark.parametrize("jobs", [2, 4])
def test_a_slow_command_overlaps_as_far_as_it_may(jobs, by_the_clock):
    assert most_at_once(f"sleep 1.5; {GATE}", jobs=jobs) == jobs


def test_a_quick_command_never_overlaps(monkeypatch, by_the_clock):
    monkeypatch.setattr(overlap, "_LEAST_WAITING_SECONDS", 10)  # a busy machine keeps it waiting
    passes_these = "$text == '{}' || $text == '{\"deploy'*'[]}' || $text == '{\"build\": []}'"
    # Long enough for an overlap to show in the log, and still quick.
    line = f"sleep 0.03; read -r text < {{input}}; [[ {passes_these} ]]"
    assert most_at_once(line, jobs=4) == 1


def test_a_slow_line_with_flock_never_overlaps():
    assert most_at_once(f"sleep 0.3; {tool('flock')} -s lk {GATE}", jobs=4) == 1


def test_a_slow_command_that_writes_to_a_disk_never_overlaps(monkeypatch):
    blocks = itertools.count()  # as the kernel would count them; on a tmpfs it does not
    monkeypatch.setattr(overlap, "_children_usage", lambda: (0, next(blocks)))
    assert most_at_once(f"sleep 0.3; {GATE}") == 1


@pytest.fixture
def busy_machine():
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    yield
    for loop in loops:
        loop.kill()
        loop.wait()


@pytest.mark.parametrize("line", [f"flock -n lk {GATE}", f"cp {{input}} work.json && {ON_WORK}"])
def test_a_quick_gate_with_a_lock_or_a_fixed_file_is_always_scored_rightly(line, busy_machine):
    tool("flock")
    write("hidden.sh", line.replace("{input}", '"$1"'))
    for command in [line, "sh hidden.sh"] * 4:
        assert passes(score("x", command, families="graph")) == FINDINGS


@pytest.mark.parametrize("work", ["work.json", "sub/work.json"])
def test_a_scratch_file_is_noticed_however_briefly_it_is_used(work):
    Path("sub").mkdir()
    line = f"sleep 0.3; cp {{input}} {work} && {GATE.replace('{input}', work)}"
    report = score("x", line, families="graph")
    assert passes(report) == FINDINGS
    assert report.hints[0].startswith(f"{work} was written anew in each run")


def test_a_scratch_file_that_is_removed_again_keeps_the_runs_apart(monkeypatch):
    monkeypatch.setattr(overlap, "_children_usage", lambda: (0, 0))  # as on a tmpfs
    line = f"cp {{input}} $$.json && {GATE.replace('{input}', '$$.json')}"
    assert most_at_once(f"sleep 0.3; ({line}; code=$?; rm $$.json; exit $code)") == 1


@pytest.mark.parametrize("jobs", [2, 4])
@pytest.mark.parametrize(
    "script",
    [
        f"mkdir sub/lock || exit 1; sleep 0.6; {GATE}; code=$?; rmdir sub/lock; exit $code",
        f"cd sub; cp {{input}} work.json; sleep 0.6; {ON_WORK}",
    ],
    ids=["lock", "fixed file"],
)
def test_a_lock_or_a_fixed_file_that_cannot_be_seen_shows_in_the_controls(
    script, jobs, overlapping
):
    Path("sub").mkdir()
    write("hidden.sh", script.replace("{input}", '"$1"'))
    report = score("x", "sh hidden.sh", families="graph", jobs=jobs)
    assert passes(report) == FINDINGS
    assert "--jobs 1" in report.hints[0]


def test_controls_that_happened_to_miss_each_other_prove_nothing(monkeypatch):
    attempt, turn, calls = Launcher.attempt, threading.Lock(), itertools.count()

    def as_on_a_busy_machine(launcher, command, case):
        # Two runs alone, then the three that should overlap.
        with turn if next(calls) < 5 else contextlib.nullcontext():
            return attempt(launcher, command, case)

    monkeypatch.setattr(Launcher, "attempt", as_on_a_busy_machine)
    assert most_at_once(f"sleep 0.3; {GATE}", jobs=4) == 1
