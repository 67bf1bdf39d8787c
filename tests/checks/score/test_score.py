"""`score` as users meet it."""

from pathlib import Path

import pytest
from support import GATE, ROOT, VACUOUS, assert_as_stored, cli, cli_json, passes, refused

import unearned
from unearned import UnearnedError, score


def test_the_worked_example():
    done = cli("score", "--subject", "python3 examples/vacuous_checker.py {input}", cwd=ROOT)
    assert done.returncode == 1
    assert_as_stored("score-worked-example.txt", done.stdout)


def test_the_json_of_a_score():
    report = cli_json("score", "--subject", VACUOUS)
    assert (report["verdict"], report["unearned_passes"], report["cases_scored"]) == (
        "SCORED",
        2,
        8,
    )
    assert report["unearned_pass_rate"] == 0.25
    assert report["ci95_clopper_pearson"] == pytest.approx([0.031854, 0.650856], abs=1e-6)
    assert (report["families_demonstrated"], report["control_failures"]) == (["graph"], [])
    by_category = {name: tuple(counts.values()) for name, counts in report["by_category"].items()}
    assert by_category == {"empty": (2, 5), "malformed": (0, 2), "out_of_distribution": (0, 1)}
    keys = {"name", "category", "family", "why", "scored", "outcome", "exit_code"}
    assert all(keys <= set(case) for case in report["cases"])


def test_a_command_that_passes_everything_gets_no_score():
    done = cli("score", "--subject", "true")
    assert done.returncode == 2
    assert_as_stored("score-passes-everything.txt", done.stdout)
    report = cli_json("score", "--subject", "true")
    nulls = ("unearned_passes", "cases_scored", "unearned_pass_rate", "ci95_clopper_pearson")
    assert [report[key] for key in nulls] == [None] * 4
    assert not any(case["scored"] for case in report["cases"])


def test_the_library():
    report = score("example", VACUOUS)
    assert (report.verdict, report.unearned, report.n, report.rate) == ("SCORED", 2, 8, 0.25)
    assert report.interval == unearned.clopper_pearson(2, 8)
    assert passes(report) == {"empty_graph", "empty_json_object"}
    report = score("always", "true")
    assert (report.verdict, report.rate, report.interval) == ("ABSTAIN", None, None)
    assert "cyclic_graph" in report.control_failures


def test_the_quick_gate_of_these_tests_agrees_with_the_worked_example():
    quick, real = (score("x", command).results for command in (GATE, VACUOUS))
    assert [(r.case, r.passed) for r in quick] == [(r.case, r.passed) for r in real]


@pytest.mark.parametrize("subject", [GATE, "true", f"echo {{input}}; {GATE}", "cat {input}; false"])
def test_reports_do_not_depend_on_jobs(subject):
    def reports(*jobs):
        done = cli("score", "--subject", subject, *jobs, "--report", "r.md", "--json", "r.json")
        return done.stdout, Path("r.md").read_bytes(), Path("r.json").read_bytes()

    assert reports("--jobs", 1) == reports() == reports("--jobs", 5)


def test_controls_run_first_and_unearned_families_are_not_scored():
    score(
        "x",
        f"(basename {{input}}; cat {{input}}) | tr -d '\\n' >> log; echo >> log; {GATE}",
        jobs=1,
        sandbox=False,
    )
    runs = Path("log").read_text().splitlines()
    assert len(runs) == 4 + 7 + 2 + 1  # the controls, the distinct scored inputs, the sound ones
    assert runs[-1] == runs[0]
    assert '"build": ["deploy"]' in runs[3]
    assert [run for run in runs if run.startswith("case.jsonl")] == [runs[1]]


def test_each_run_gets_a_fresh_copy_under_a_neutral_path():
    report = score(
        "x",
        f"echo {{input}} >> log; {GATE}; code=$?; rm -r {{dir}}; exit $code",
        repeat=2,
        sandbox=False,
    )
    paths = Path("log").read_text().splitlines()
    assert (report.unearned, report.n) == (2, 8)
    assert len(set(paths)) == len(paths)
    hints = {word for each in report.results for word in (each.case.name, each.case.category)}
    assert not [path for path in paths for hint in hints if hint in path]
    assert not any(Path(path).parent.parent.exists() for path in paths)


def test_a_named_family_that_is_not_earned_is_pointed_out():
    command = ("score", "--subject", GATE, "--family", "graph", "--family", "junit")
    done = cli(*command)
    assert "2/8" in done.stdout
    assert "These families were not measured: junit." in done.words
    assert "On the valid junit input valid_report, the check rejected it" in done.words
    assert cli_json(*command)["families_not_earned"] == ["junit"]
    assert cli_json(*command, "--strict")["control_failures"] == ["valid_report"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *((["--timeout", value], "positive, finite") for value in ("0", "-1", "nan", "inf")),
        (["--jobs", "-1"], "jobs must be"),
        (["--repeat", "0"], "repeat must be"),
        (["--family", "junt"], "Did you mean junit?"),
        (["--pass-pattern", "("], "not a regular expression"),
        (["--must-reject", "nonesuch"], "no case 'nonesuch'"),
        (["--must-reject", "one_node_graph"], "is a sound_pass, not an advisory case"),
        (["--good", "x"], "go together"),
        (["--format", "json"], "Add --good and --bad"),
        (["--subject", "other"], "takes one --subject"),
        (["--report", ""], "a path is empty"),
        (["--report", "no/such/folder.md"], "cannot write"),
        (["--json", "."], "cannot write"),
        (["--json", "same", "--report", "same"], "would be overwritten"),
    ],
)
def test_usage_errors_come_before_any_run(options, message):
    assert message in refused("score", "--subject", "touch ran", *options)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "options",
    [
        {"timeout": 0},
        {"families": None},
        {"families": [1]},
        {"pass_pattern": 5},
        {"good": 5},
        {"must_reject": [5]},
        {"command": " "},
    ],
)
def test_the_library_raises_on_bad_arguments(options):
    with pytest.raises(UnearnedError):
        score(**{"name": "x", "command": "true", **options})


def test_a_fault_of_the_harness_is_never_exit_1(monkeypatch, capsys):
    from unearned import cli as program
    from unearned.commands import console
    from unearned.commands import score as command

    monkeypatch.setattr(console, "catch_signals", lambda: None)
    monkeypatch.setattr(command, "run_score", lambda *_: 1 / 0)
    assert program.main(["score", "--subject", "true"]) == 2
    assert "internal error: ZeroDivisionError" in capsys.readouterr().err


def test_selftest_needs_no_data(small_library):
    done = cli("selftest")
    assert done.returncode == 0
    for claim in ("always-pass", "always-fail", "missing"):
        assert f"ok the {claim} check gets no score" in done.words
    assert "ok a sound graph check scores 0" in done.words
    assert "ok a check that passes an empty graph is caught" in done.words
