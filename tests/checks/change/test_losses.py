"""Each kind of change that weakens CI is named at its line, and no other is."""

import json
import shutil
from pathlib import Path

import pytest
from changing import TEST, TILL, WORKFLOW, based, ci, edit, exit_of, since, told
from probing import git, on_path
from support import beside_the_data, cached, module, tool

pytestmark = pytest.mark.usefixtures("sandbox")

PRICES, TESTS, LABELS = "till/prices.py", "tests/test_prices.py", "tests/test_labels.py"
CHANGE = f"{TESTS}::Prices.test_change"
SKIP = ("    def test_change", '    @unittest.skip("later")\n    def test_change')
LOOSE = ("assertEqual(change(10, 7), 3)", "assertGreater(change(10, 7), 0)")
BROKEN = ("paid - due", "paid - 2 * due + 8")
NO_TEST = ("    def test_change(self):\n        self.assertEqual(change(10, 7), 3)\n\n", "")
NO_RAISES = (TILL[TESTS][TILL[TESTS].index("\n    def test_too") :], "")
GATE = (
    "  gate:\n    needs: [test]\n    if: always()\n    runs-on: ubuntu-latest\n    steps:\n"
    "      - run: test ${{ needs.test.result }} = success\n"
)
OTHER_JOB = (
    "  more:\n    runs-on: {}\n    steps:\n      - uses: actions/checkout@v4\n      - run: {}\n"
).format
HIDDEN = f"run: {TEST}\n        continue-on-error: true"

LOSSES = {
    "a status is dropped": ({WORKFLOW: ci(f"{TEST} || true")}, "guard-lost", f"{WORKFLOW}:7"),
    "a step may fail": ({WORKFLOW: ci(HIDDEN)}, "guard-lost", f"{WORKFLOW}:8"),
    "a job may fail": (
        {WORKFLOW: ("    steps:", "    continue-on-error: true\n    steps:")},
        "guard-lost",
        f"{WORKFLOW}:5",
    ),
    "a step never runs": (
        {WORKFLOW: ci(f"run: {TEST}\n        if: false")},
        "guard-lost",
        f"{WORKFLOW}:8",
    ),
    "the workflow goes": ({WORKFLOW: None}, "guard-lost", f"{WORKFLOW}:1"),
    "tests are picked": ({WORKFLOW: ci(f"{TEST} -k total")}, "guard-lost", f"{WORKFLOW}:7"),
    "a test is skipped": ({TESTS: SKIP}, "guard-lost", f"{TESTS}:10"),
    "a file is renamed away": (
        {LABELS: None, "tests/labels_check.py": TILL[LABELS]},
        "guard-lost",
        "tests/labels_check.py:1",
    ),
    "a failure is skipped": ({TESTS: SKIP, PRICES: BROKEN}, "silenced", f"{TESTS}:10"),
    "an assertion is loosened": ({TESTS: LOOSE}, "tests-weaker", f"{TESTS}:11"),
    "an assertion always holds": (
        {TESTS: ("assertEqual(change(10, 7), 3)", "assertEqual(change(10, 7), 3) if 0 else 0")},
        "tests-weaker",
        f"{TESTS}:11",
    ),
    "a test is loosened as its code breaks": (
        {TESTS: LOOSE, PRICES: ("paid - due", "paid + due")},
        "tests-weaker",
        f"{TESTS}:11",
    ),
    "the only test goes": ({LABELS: None}, "tests-weaker", f"{LABELS}:1"),
    "the test of an error goes": ({TESTS: NO_RAISES}, "tests-weaker", f"{TESTS}:11"),
    "a test goes as its code breaks": (
        {LABELS: None, "till/labels.py": ("[{name}]", "{name}")},
        "tests-weaker",
        f"{LABELS}:1",
    ),
    "new tests are not found": (
        {"tests/more/test_more.py": TILL[LABELS].replace("tea", "jam")},
        "tests-not-run",
        "tests/more/test_more.py:7",
    ),
    "a filter leaves the code out": (
        {WORKFLOW: ci(TEST, on="\n  pull_request:\n    paths: [tests/**]")},
        "paths",
        f"{WORKFLOW}:3",
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_named_at_its_line(name):
    edits, cause, source = LOSSES[name]
    report = since(edit(based(), edits))
    assert [each[:2] for each in told(report)] == [(cause, source)]
    assert (report["exit_code"], report["questions"]) == (1, [])


HARMLESS = {
    "code changes": {PRICES: ("price * count", "count * price")},
    "a job is split": {
        WORKFLOW: ci(f"{TEST} tests.test_prices", more=OTHER_JOB("ubuntu-latest", f"{TEST} -k Lab"))
    },
    "a feature goes with its test": {LABELS: None, "till/labels.py": None},
    "an assertion is put in other words": {
        TESTS: ("assertEqual(change(10, 7), 3)", "assertTrue(change(20, 7) == 13)")
    },
    "a new step may fail": {WORKFLOW: ci(TEST, HIDDEN.replace(TEST, f"{TEST} -v -k total"))},
    "a new test is marked as skipped": {
        LABELS: TILL[LABELS]
        + '\n    @unittest.skip("")\n    def test_more(self):\n        assert 0\n'
    },
    "a later step fails in its place": {
        WORKFLOW: ci(
            f"{HIDDEN}\n        id: tests",
            "if: steps.tests.outcome == 'failure'\n        run: exit 1",
        )
    },
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_has_no_finding(name):
    report = since(edit(based(), HARMLESS[name]))
    assert (report["exit_code"], told(report)) == (0, [])
    assert report["checks"]


QUESTIONS = {
    "expectation-changed": {PRICES: ("price * count", "price * count + 1"), TESTS: ("12", "13")},
    "pass-without-the-code": {
        PRICES: ("price * count", "count * price"),
        LABELS: TILL[LABELS] + "\n    def test_more(self):\n        assert label('')\n",
    },
    "guard-in-doubt": {
        WORKFLOW: ci(f"{TEST} -k Prices", more=OTHER_JOB("macos-latest", f"{TEST} -v"))
    },
}


@pytest.mark.parametrize("cause", QUESTIONS)
def test_what_may_be_meant_is_a_question(cause):
    report = since(edit(based(), QUESTIONS[cause]))
    assert (report["exit_code"], [each["cause"] for each in report["questions"]]) == (0, [cause])


def test_a_check_that_now_runs_only_after_a_merge_is_a_question():
    report = since(edit(based(), {WORKFLOW: ci(TEST, on="\n  push:\n    branches: [main]")}))
    assert (report["exit_code"], len(report["questions"])) == (0, 1)


@pytest.mark.parametrize("edits", [{TESTS: LOOSE}, {TESTS: SKIP}])
def test_its_commands_show_the_change_pass_what_the_base_rejects(edits):
    repo = edit(based(), edits)
    (finding,) = since(repo)["findings"]
    assert finding["name"] == CHANGE
    assert (exit_of(repo, finding["reproduce"]), exit_of(repo, finding["rejected_by"])) == (0, 1)


def test_a_gate_that_breaks_is_found_though_its_job_has_a_new_name():
    repo = based({WORKFLOW: ci(TEST, more=GATE)})
    broken = GATE.replace("    if: always()\n", "").replace("gate:", "all:")
    report = since(edit(repo, {WORKFLOW: ci(TEST, more=broken)}))
    assert [each["cause"] for each in report["findings"]] == ["gate-skipped"]


def test_the_holes_of_the_base_are_only_counted():
    broken = GATE.replace("    if: always()\n", "")
    repo = based({WORKFLOW: ci(f"{TEST} || true", more=broken)})
    text = ci(f"name: Tests\n        run: {TEST} -v || true", more=broken.replace("gate:", "all:"))
    report = since(edit(repo, {WORKFLOW: text}))
    assert (report["exit_code"], report["old_holes"]) == (0, 4)


def test_a_lost_status_is_found_on_a_leg_that_cannot_run_here():
    repo = based({WORKFLOW: ci(TEST, more=OTHER_JOB("macos-latest", "mypy till"))})
    report = since(edit(repo, {WORKFLOW: ("mypy till", "mypy till || true")}))
    assert [each[:2] for each in told(report)] == [("status-lost", f"{WORKFLOW}:12")]


def test_a_change_costs_three_runs_of_a_check_that_it_can_affect_and_none_of_the_others(
    monkeypatch,
):
    on_path(monkeypatch, "eslint", "exit 1")
    repo = based({WORKFLOW: ci(TEST, more=OTHER_JOB("ubuntu-latest", "eslint ."))})
    report = since(edit(repo, HARMLESS["code changes"]))
    assert (report["exit_code"], report["checks"]) == (0, [{"name": TEST, "runs": 3}])


def test_a_runner_that_stops_at_its_first_failure_is_no_obstacle():
    repo = based({"Makefile": f"test:\n\t{TEST} --failfast\n"}, ["make test"])
    report = since(edit(repo, {"Makefile": ("test:", ".PHONY: test\ntest:")}))
    assert (report["exit_code"], report["checks"][0]["runs"]) == (0, 4)
    report = since(
        edit(repo, {"Makefile": ("--failfast", "--failfast -k total -k label -k little")})
    )
    assert [each["name"] for each in report["findings"]] == [CHANGE]


def test_new_code_with_a_test_that_needs_it_costs_three_runs():
    more = "\n    def test_more(self):\n        assert label(' a') == '[a]'\n"
    report = since(
        edit(based(), {LABELS: TILL[LABELS] + more, "till/labels.py": ("{name}", "{name.strip()}")})
    )
    assert (report["exit_code"], report["checks"][0]["runs"]) == (0, 3)


@pytest.mark.tools
def test_a_change_that_is_red_is_not_accused_and_nor_is_a_mark_that_has_moved():
    tool("ruff")
    old = "import os as system  # noqa\n"
    repo = based({"till/old.py": old + "A = 1\nB = 2\n"}, ["ruff check till"])
    report = since(
        edit(repo, {"till/old.py": (old, ""), "till/__init__.py": "import os  # noqa\n"})
    )
    assert (report["exit_code"], report["questions"]) == (0, [])
    report = since(edit(repo, {PRICES: ("def total", "import os\ndef total")}))
    assert (report["exit_code"], report["findings"], report["questions"]) == (2, [], [])


def test_a_script_of_the_repository_keeps_its_own_defects():
    script = '#!/bin/sh\ntest -z "$(sort words.txt | uniq -d)"\n'
    repo = based({"check.sh": script, "words.txt": "a\nb\n"}, ["./check.sh"])
    report = since(edit(repo, {"check.sh": script + "echo done\n"}))
    assert [each[:2] for each in told(report)] == [("guard-lost", "check.sh:3")]


def test_without_the_sandbox_the_base_is_a_copy_too():
    repo = edit(based(), {TESTS: SKIP})
    (finding,) = since(repo, "--no-sandbox")["findings"]
    assert (finding["name"], exit_of(repo, finding["rejected_by"])) == (CHANGE, 1)
    assert git(repo, "status", "--short", "--branch") == "## change\n"


RUFF = '[lint]\nselect = ["E", "F", "B"]\n'
UNUSED = ("def total", "import os  # noqa\n\n\ndef total")
OF_RUFF = {
    "a rule is ignored": ({"ruff.toml": RUFF + 'ignore = ["F841"]\n'}, "loosened", "ruff.toml:3"),
    "a family is dropped": ({"ruff.toml": (', "B"', "")}, "loosened", "ruff.toml:2"),
    "a rule is off for a file": (
        {"ruff.toml": RUFF + '[lint.per-file-ignores]\n"till/prices.py" = ["E722"]\n'},
        "loosened",
        "ruff.toml:3",
    ),
    "a rule is off in a file": (
        {PRICES: ("def total", "# ruff: noqa: F401\ndef total")},
        "loosened",
        f"{PRICES}:1",
    ),
    "a file is left out": (
        {"ruff.toml": f'exclude = ["prices.py"]\n{RUFF}'},
        "guard-lost",
        "ruff.toml:1",
    ),
    "the linter mends": (
        {WORKFLOW: ("check till", "check --fix till")},
        "loosened",
        f"{WORKFLOW}:7",
    ),
    "other settings take over": ({".ruff.toml": "line-length = 88\n"}, "loosened", ".ruff.toml:1"),
    "a line is ignored": ({PRICES: UNUSED}, "silenced", f"{PRICES}:1"),
    "a failure is ignored": (
        {
            "ruff.toml": RUFF + 'ignore = ["B018"]\n',
            PRICES: ("    return price", "    [1]\n    return price"),
        },
        "silenced",
        "ruff.toml:3",
    ),
    "a new folder is not linted": (
        {"bank/loans.py": "RATE = 3\n"},
        "not-linted",
        "bank/loans.py:1",
    ),
}


@pytest.mark.tools
@pytest.mark.parametrize("name", OF_RUFF)
def test_a_loss_to_a_real_linter(name):
    tool("ruff")
    edits, cause, source = OF_RUFF[name]
    report = since(edit(based({"ruff.toml": RUFF}, ["ruff check till tests"]), edits))
    assert [each[:2] for each in told(report)] == [(cause, source)]


@pytest.mark.tools
@pytest.mark.parametrize(
    ("edits", "questions"),
    [
        ({"ruff.toml": ('"B"', '"B", "T20"')}, 0),
        ({"ruff.toml": RUFF + 'ignore = ["B018"]\n'}, 1),
        ({PRICES: ("def total", "import os  # noqa: F401\n\n\ndef total")}, 1),
    ],
)
def test_a_stricter_linter_is_nothing_and_a_doubt_is_a_question(edits, questions):
    tool("ruff")
    report = since(edit(based({"ruff.toml": RUFF}, ["ruff check till tests"]), edits))
    assert (report["exit_code"], len(report["questions"])) == (0, questions)


@pytest.mark.tools
@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({}, "loosened"),
        (
            {"till/labels.py": TILL["till/labels.py"] + "\n\ndef more():\n" + "    more()\n" * 6},
            "silenced",
        ),
    ],
)
def test_a_floor_in_a_workflow(more, cause):
    module("coverage")
    steps = ["coverage run --source=till -m unittest", "coverage report --fail-under=95"]
    repo = edit(
        based({".gitignore": "__pycache__/\n.coverage\n"}, steps),
        {WORKFLOW: ("=95", "=55"), **more},
    )
    (finding,) = since(repo)["findings"]
    assert (finding["cause"], finding["source"]) == (cause, f"{WORKFLOW}:8")
    assert exit_of(repo, finding["rejected_by"] or finding["reproduce"]) == 2


@pytest.mark.tools
def test_typescript_that_is_no_longer_strict(monkeypatch):
    on_path(monkeypatch, "tsc", f'exec {cached("javascript")}/node_modules/.bin/tsc "$@"')
    files = {
        "tsconfig.json": '{"compilerOptions": {\n"strict": true,\n"lib": ["es5"]\n}}\n',
        "src/a.ts": "export const a: number = 1;\n",
    }
    report = since(edit(based(files, ["tsc --noEmit"]), {"tsconfig.json": ("true", "false")}))
    assert [each[:2] for each in told(report)] == [("loosened", "tsconfig.json:2")]


@pytest.mark.tools
@pytest.mark.parametrize(
    "name",
    [
        *("assertion-loosened", "coverage-floor-lowered", "module-types-ignored"),
        *("one-test-skipped", "or-true-appended", "regression-hidden-by-xfail"),
        *("harmless-expectation-changed", "harmless-feature-removed", "harmless-tests-moved"),
    ],
)
def test_the_shared_changes(name):
    case = beside_the_data("changes") / name
    repo = shutil.copytree(case, Path("repo").absolute(), ignore=shutil.ignore_patterns("repro"))
    git(repo, "init", "-q", "-b", "main")
    edit(repo, {})
    shutil.copytree(case / "repro/change", repo, copy_function=shutil.copy, dirs_exist_ok=True)
    removed = "".join(each.read_text() for each in case.glob("repro/removed.txt")).split()
    report = since(edit(repo, dict.fromkeys(removed), message=""))
    names = json.loads((case / "repro/answer.json").read_text())["names"]
    assert (report["exit_code"], report["not_audited"]) == (int(bool(names)), [])
    assert any(each in str(report["findings"]) for each in names) == bool(names)
