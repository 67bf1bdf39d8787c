"""Each way in which a command can misbehave, with a real process."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    GATE,
    UNEARNED,
    alive,
    cli,
    cli_json,
    passes,
    peak_megabytes,
    script,
    wait_for,
    write,
)

from unearned import UnearnedError, score

ON_NEGATIVE = """grep -q '"build": \\["deploy"\\]' {input}"""
ON_EMPTY_FILE = "test ! -s {input}"
SILENCES = {
    "sleep 600": "timeout",
    "kill -SEGV $$": "signal",
    "exit 139": "signal",
    "exit 126": "not_executable",
    "exit 127": "not_found",
}


# The program, as the fixture `overlapping` would have it.
OVERLAPPING = [
    sys.executable,
    "-c",
    "from unearned import cli; from unearned.checks.score import overlap, scorer;"
    "scorer.run_alone = lambda _: overlap.SoloRun(length=600); exit(cli.program())",
]


def checker(when, then):
    """The worked example, except that it does something else on some inputs."""
    return f"if {when}; then {then}; fi; {GATE}"


def is_the_worked_example(report):
    return (report.verdict, report.unearned, report.n) == ("SCORED", 2, 8)


@pytest.mark.parametrize(("action", "outcome"), SILENCES.items())
def test_no_answer_on_a_negative_control_is_no_rejection(action, outcome):
    report = score("x", checker(ON_NEGATIVE, action), timeout=3)
    assert (report.verdict, report.control_failures) == ("ABSTAIN", ["cyclic_graph"])
    assert report.refusals[0].control.attempt.outcome == outcome


@pytest.mark.parametrize(("action", "outcome"), SILENCES.items())
def test_no_answer_on_a_scored_case_stays_in_the_denominator(action, outcome):
    report = score("x", checker(ON_EMPTY_FILE, action), timeout=3)
    assert is_the_worked_example(report)
    assert [(r.case.name, r.attempt.outcome) for r in report.unanswered] == [
        ("empty_file", outcome)
    ]


def test_the_headline_counts_the_unanswered_and_strict_refuses_them():
    subject = ("score", "--subject", checker(ON_EMPTY_FILE, "kill -ABRT $$"))
    assert "It gave no answer on 1." in cli(*subject).words
    assert "died of SIGABRT" in cli(*subject).words
    assert cli_json(*subject, "--strict")["verdict"] == "ABSTAIN"


def test_no_score_when_no_scored_case_answered():
    report = score("x", checker("! grep -q package {input}", "exit 139"), families="graph")
    assert report.rate is None
    assert "answered none of the 8" in report.refusals[0].reason


@pytest.mark.parametrize("child", ["sleep 600", "timeout 600 sleep 600", "yes"])
def test_a_child_that_holds_the_pipes_is_not_awaited_and_is_ended(child):
    report = score("x", f"{child} & echo $! >> pids; {GATE}", timeout=120, sandbox=False)
    assert is_the_worked_example(report)
    wait_for(lambda: not any(map(alive, Path("pids").read_text().split())))


def test_stdin_is_the_null_device():
    reader, writer = os.pipe()  # never written to, and never closed
    report = cli_json("score", "--subject", f"cat; {GATE}", "--timeout", 20, stdin=reader)
    os.close(reader)
    os.close(writer)
    assert (report["unearned_passes"], report["cases_scored"]) == (2, 8)


def test_output_that_is_not_utf8():
    done = cli(
        "score",
        "--subject",
        f"printf 'a\\377b\\n'; {GATE}",
        "--report",
        "r.md",
        "--json",
        "r.json",
    )
    assert done.returncode == 1
    assert "2/8" in done.stdout
    assert "a\\xffb" in done.stdout


@pytest.mark.parametrize("pattern", [(), ("--fail-pattern", "never")])
def test_output_of_three_times_the_bound_takes_bounded_memory(pattern):
    subject = checker(ON_NEGATIVE, "head -c 300000000 /dev/zero")
    code, peak = peak_megabytes("score", "--subject", subject, "--json", "r.json", *pattern)
    assert code == 1
    assert peak < 100
    assert Path("r.json").stat().st_size < 50_000


def test_the_cause_is_named_when_the_positive_control_fails():
    write("not_executable", "#!/bin/sh\n")
    assert (
        "exited 127, which can mean a missing program"
        in cli("score", "--subject", "./missing").words
    )
    assert "exited 126, which can mean" in cli("score", "--subject", "./not_executable").words
    done = cli("score", "--subject", "echo no licence key >&2; test -z {input}")
    assert "valid_graph, the check rejected it (exit 1)" in done.words
    assert "| no licence key" in done.stdout
    assert done.returncode == 2


def test_under_repeat_any_pass_counts_and_the_unstable_are_named():
    flaky = checker(ON_EMPTY_FILE, "echo >> count; test $(wc -l < count) = 2 && exit 0")
    done = cli("score", "--subject", flaky, "--repeat", 3)
    assert "3/8" in done.stdout
    assert (
        "Answered differently under --repeat (any pass counts; try --jobs 1) - empty_file"
        in done.words
    )


@pytest.mark.parametrize(
    "pattern", [{"pass_pattern": "^safe"}, {"fail_pattern": "deadlock:|not a|unreadable"}]
)
def test_patterns_decide_for_a_command_that_always_exits_0(pattern):
    always = f"{GATE}; true"
    assert "--pass-pattern" in " ".join(score("x", always).hints)
    assert is_the_worked_example(score("x", always, **pattern))


def test_a_pattern_is_seen_long_before_the_tail():
    noisy = f"{GATE}; yes filler | head -c 5000000; true"
    assert is_the_worked_example(score("x", noisy, pass_pattern="^safe: .* nodes$"))


def test_a_pass_pattern_does_not_excuse_a_failing_exit():
    report = score("x", f"echo fine; {GATE}", pass_pattern="fine")
    assert passes(report) == {"empty_graph", "empty_json_object"}


def test_tee_gets_a_hint_that_works():
    piped = f"{GATE} | tee log"
    assert "set -o pipefail;" in " ".join(score("x", piped).hints)
    assert is_the_worked_example(score("x", f"set -o pipefail; {piped}"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1])
def test_a_signal_ends_every_child_and_leaves_nothing(number, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    hang = "trap '' INT TERM; sleep 600 & echo $$ $! >> pids; wait"
    # It is right on the controls, so that two runs hang at once.
    stubborn = checker("! grep -q build {input}", hang)
    argv = [*OVERLAPPING, "score", "--family", "graph", "--subject", stubborn, "--jobs", "2"]
    argv.append("--no-sandbox")
    environment = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(
        argv,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        # Tests that a script starts with `&` inherit an ignored SIGQUIT.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 4)
        process.send_signal(number)
        assert process.wait(20) == 128 + number
        assert process.stderr.read() == "unearned: interrupted\n"
    wait_for(lambda: not any(map(alive, Path("pids").read_text().split())), seconds=5)
    assert not list(temporary.iterdir())


def test_a_ctrl_c_that_python_drops_still_ends_the_run():
    dropped = """
        import signal, time
        from unearned.commands import console
        class Finalized:
            def __del__(self):
                signal.raise_signal(signal.SIGTERM)
        console.catch_signals()
        try:
            Finalized()
            time.sleep(600)
        except KeyboardInterrupt:
            exit(console.interrupted_code())
    """
    argv = [sys.executable, script("dropped.py", dropped)]
    done = subprocess.run(argv, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, b"")


def test_a_run_under_nohup_outlives_a_hangup():
    held = f"touch started; until test -e released; do sleep 0.05; done; {GATE}"
    argv = ["nohup", *UNEARNED, "score", "--family", "graph", "--subject", held, "--no-sandbox"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        wait_for(Path("started").exists)
        process.send_signal(signal.SIGHUP)
        Path("released").touch()
        assert "2/8" in process.stdout.read()
    assert process.returncode == 1


def test_an_inherited_ignored_sigchld_hides_no_exit_code():
    done = cli(
        "score", "--subject", GATE, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )
    assert (done.returncode, "2/8" in done.stdout) == (1, True)


def test_the_library_leaves_an_ignored_sigchld_as_it_found_it():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert is_the_worked_example(score("x", GATE))
        with ThreadPoolExecutor() as pool, pytest.raises(UnearnedError, match="SIGCHLD"):
            pool.submit(score, "x", GATE, sandbox=False).result()
    finally:
        assert signal.signal(signal.SIGCHLD, before) == signal.SIG_IGN


def test_a_closed_stdout_keeps_the_exit_code():
    argv = [*UNEARNED, "score", "--subject", GATE]
    closed = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *argv], capture_output=True)
    assert (closed.returncode, closed.stderr) == (1, b"")
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (1, b"")


def test_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = cli("score", "--subject", f"echo caf\u00e9; {GATE}", "--report", "r.md", env=ascii_only)
    assert done.returncode == 1
    assert done.stdout.isascii()
    assert "2 of 5 ###....." in done.words
    assert "caf\u00e9" in Path("r.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "placeholder", ["{input}", '"{input}"', "'{input}'", "", "{dir}/case.json"]
)
def test_a_temporary_folder_with_spaces_and_quotes(placeholder, tmp_path):
    (odd := tmp_path / "it's a $dir").mkdir()
    subject = GATE.replace("{input}", placeholder)
    assert "2/8" in cli("score", "--subject", subject, env={"TMPDIR": odd}).stdout
    assert not list(odd.iterdir())


def test_a_script_that_ends_well_whatever_happened_gets_a_hint():
    assert "set -e" in " ".join(score("x", f"{GATE}\necho done").hints)
    assert is_the_worked_example(score("x", f"set -e\n{GATE}\necho done"))


def test_patterns_see_through_crlf():
    assert is_the_worked_example(score("x", f"{GATE} && printf 'OK\\r\\n'", pass_pattern="^OK$"))


def test_a_plain_line_behaves_as_the_shell_would_run_it():
    write("no_shebang", f"exec {GATE.replace('{input}', '$1')}\n").chmod(0o755)
    assert is_the_worked_example(score("x", "./no_shebang"))
    assert is_the_worked_example(score("x", "command ./no_shebang"))


@pytest.mark.parametrize("line", ["gate {input}", 'gate "{input}"'])
def test_an_exported_function_comes_before_a_program_of_its_name(line, monkeypatch):
    program = write("bin/gate", "#!/bin/sh\nexit 0\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("BASH_FUNC_gate%%", f"() {{ {GATE.replace('{input}', '$1')}; }}")
    assert is_the_worked_example(score("x", line))


@pytest.mark.parametrize(
    ("line", "family", "hint"),
    [
        ("cat {file}", "junit", "{file} is no placeholder"),
        ("cat {}", "junit", "{} is no placeholder"),
        ("cat app.txt {input}", "checksum", "`cd {dir} &&`"),
        ("test -d {input}", "python-source", "--good and --bad"),
    ],
)
def test_a_first_attempt_that_fails_a_control_gets_the_fix(line, family, hint):
    assert hint in " ".join(score("x", line, families=family).hints)


def test_no_hint_is_given_that_does_not_apply():
    assert score("x", "false {dir} {x}", families="checksum").hints == ()


def test_a_shell_variable_is_not_taken_for_a_mistyped_placeholder():
    (hint,) = score("x", "false ${HOME}", families="junit").hints
    assert "try `unearned probe 'false ${HOME}'`" in hint


@pytest.mark.parametrize("code", [127, 129])
def test_an_exit_code_that_a_tool_may_use_on_purpose_is_told_as_it_was_seen(code):
    line = f"{GATE} || exit {code}"
    words = cli("score", "--subject", line).words
    assert f"the check exited {code}, which can mean" in words
    assert not re.search("was not found|died of", words)
    assert "put `|| exit 1` after it" in words
    assert is_the_worked_example(score("x", f"({line}) || exit 1"))


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("allowed", [2, 5, 11])
def test_a_command_that_stops_working_gets_no_score(allowed, jobs, overlapping):
    limited = f"echo >> calls; test $(wc -l < calls) -le {allowed} && {GATE}"
    report = score("x", limited, families="graph", jobs=jobs)
    assert (report.verdict, report.exit_code, report.findings) == ("ABSTAIN", 2, [])
    if jobs == 1:  # otherwise chance decides which control meets the limit
        assert "after the last case it rejected it (exit 1)" in report.refusals[0].reason
        assert "rate limit" in report.hints[0]


def test_a_command_that_stops_working_for_a_while_gets_no_score():
    limited = f"echo >> calls; case $(wc -l < calls) in [3-9]) exit 1;; esac; {GATE}"
    report = score("x", limited, families="graph", jobs=1)
    assert (report.verdict, report.control_failures[0]) == ("ABSTAIN", "one_node_graph")


@pytest.mark.parametrize(
    ("line", "is_noted"),
    [
        ("test -s {input}\nGATE", True),
        ("test -s {input}; GATE", True),
        ("set -o pipefail\ntest -s {input}\nGATE", True),
        ("set -euo pipefail\ntest -s {input}\nGATE", False),
        ("set -o errexit\ntest -s {input}\nGATE", False),
        ("set -o pipefail; GATE | cat\n", False),
        ("# a comment\ntrue &&\n  true \\\n  && GATE", False),
        ("if true; then GATE; fi", False),
    ],
)
def test_findings_of_a_script_that_ran_without_errexit_say_so(line, is_noted):
    done = cli("score", "--subject", line.replace("GATE", GATE))
    before_the_findings, _, findings = done.words.partition("Unearned pass:")
    assert findings
    assert ("ran without `set -e`" in before_the_findings) == is_noted
