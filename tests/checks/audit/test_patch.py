"""`audit --patch`: each repair is applied with git, and the audit is then run again."""

from pathlib import Path

import pytest
from jobs import project
from mapping import TEST
from probing import git, on_path, snapshot
from support import cli, cli_json, refused, tool, write

pytestmark = pytest.mark.usefixtures("sandbox")
CI = ".github/workflows/ci.yml"
TOP = "# Our checks.\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n"
CHECKOUT = "      - uses: actions/checkout@v4  # pinned later\n"
SEEK = 'test -e "$1" && ! grep -r debugger "$@"'


def patched(text, files=(), options=()):
    """The lines that the patch takes out and puts in, and the report that came with it."""
    repo, patch = project(text, files), Path("fix.patch").absolute()
    before = snapshot(repo)
    report = cli_json("audit", "--patch", patch, *options, cwd=repo)
    assert (report["exit_code"], snapshot(repo)) == (1, before)
    if patch.read_bytes():
        git(repo, "apply", patch)
    lines = git(repo, "diff", "-U0").splitlines()
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")], report


def causes_left(*options):
    report = cli_json("audit", *options, cwd="repo")
    cases = [case for check in report["checks"] for case in check["cases"] if case["scored"]]
    assert not any(check["cannot_fail"] for check in report["checks"])
    causes = {case["cause"] for case in cases if case["outcome"] == "passed"}
    return causes | {each["cause"] for each in report["workflow_findings"]}


@pytest.mark.parametrize(
    ("value", "change"),
    [
        (
            " seek src | tee log  # keep it",
            [
                "-        run: seek src | tee log  # keep it",
                "+        run: set -o pipefail; seek src | tee log  # keep it",
            ],
        ),
        (
            ' "seek src | tee log"',
            [
                '-        run: "seek src | tee log"',
                '+        run: "set -o pipefail; seek src | tee log"',
            ],
        ),
        (" |\n          # Search.\n          seek src | tee log", ["+          set -o pipefail"]),
        (
            " >\n          seek src\n          | tee log",
            ["-          seek src", "+          set -o pipefail; seek src"],
        ),
    ],
)
def test_pipefail(monkeypatch, value, change):
    on_path(monkeypatch, "seek", SEEK)
    assert patched(f"{TOP}      - name: Lint\n        run:{value}\n")[0] == change
    assert causes_left() == set()


def test_pipefail_in_a_script_with_no_last_line_end_and_in_a_workflow_with_returns(monkeypatch):
    on_path(monkeypatch, "seek", SEEK)
    text = f"{TOP}      - run: ./lint.sh\n      - run: seek src/app.js | cat\n        name: Check\n"
    changes, _ = patched(text.replace("\n", "\r\n"), {"lint.sh": "#!/bin/bash\nseek src | cat"})
    assert [each for each in changes if each[0] == "+"] == [
        "+      - run: set -o pipefail; seek src/app.js | cat",
        "+set -o pipefail",
    ]
    assert Path("repo", CI).read_bytes().count(b"\r\n") == text.count("\n")


@pytest.mark.parametrize(
    ("step", "line"),
    [
        (
            "for f in src/*; do seek $f | cat; done",
            "+        run: set -o pipefail; for f in src/*; do seek $f | cat; done",
        ),
        ("seek src | cat\n        shell: sh", "+        shell: bash"),
        ("make", "+lint: SHELL := bash"),
    ],
)
def test_pipefail_in_a_loop_under_sh_and_under_make(monkeypatch, step, line):
    on_path(monkeypatch, "seek", SEEK), tool("make")
    files = {"Makefile": ".PHONY: lint\nlint:\n\tseek src | cat\n", "src/z.js": ""}
    assert line in patched(f"{TOP}      - name: Lint\n        run: {step}\n", files)[0]


def test_a_repair_that_turns_the_healthy_tree_red_is_left_out(monkeypatch):
    on_path(monkeypatch, "seek", SEEK)
    changes, report = patched(
        f"{TOP}      - name: Lint\n        run: false | true; seek src | cat\n"
    )
    assert (changes, [each["proved"] for each in report["repairs"]]) == ([], [False])


RUNNER = """import glob, sys
files = [name for each in sys.argv[1:] for name in glob.glob(each, recursive=True)]
sys.exit(not files or any("debugger" in open(name).read() for name in files))
"""
GLOBBING = "python3 tools/lint.py src/**/*.js"


@pytest.mark.parametrize(
    ("step", "files", "line"),
    [
        (GLOBBING, {}, "+      - run: python3 tools/lint.py 'src/**/*.js'"),
        (
            GLOBBING,
            {"src/inner/b.js": "let b;\n"},
            "+      - run: python3 tools/lint.py 'src/**/*.js'",
        ),
        (
            "npm run lint",
            {"package.json": f'{{"scripts": {{"lint": "{GLOBBING}"}}}}\n'},
            '+{"scripts": {"lint": "python3 tools/lint.py \\"src/**/*.js\\""}}',
        ),
    ],
    ids=["one file away", "today", "in a package"],
)
def test_an_unquoted_glob(step, files, line):
    tool("npm")
    options = [] if "src/inner/b.js" in files else ["--accidents"]
    assert patched(f"{TOP}      - run: {step}\n", {"tools/lint.py": RUNNER, **files}, options)[0][
        1:
    ] == [line]


@pytest.mark.parametrize(("target", "top"), [("lint", ""), ("lint", ".PHONY: all\n"), ("src", "")])
def test_phony(monkeypatch, target, top):
    on_path(monkeypatch, "seek", SEEK), tool("make")
    files = {"Makefile": f"{top}# Search.\n{target}:\n\tseek src\n"}
    options = [] if target == "src" else ["--accidents"]
    changes, _ = patched(f"{TOP}      - run: make {target}\n        name: Lint\n", files, options)
    assert changes[-1] == f"+{top.strip() or '.PHONY:'} {target}"
    assert "not-phony" not in causes_left(*options)


@pytest.mark.parametrize(
    ("base", "inputs", "change"),
    [
        ("origin/main", "", ["+        with:", "+          fetch-depth: 0"]),
        ("HEAD^", "        with:\n          lfs: false\n", ["+          fetch-depth: 0"]),
        (
            "origin/main",
            "        with: {fetch-depth: 1}\n",
            ["-        with: {fetch-depth: 1}", "+        with: {fetch-depth: 0}"],
        ),
    ],
)
def test_fetch_depth(base, inputs, change):
    script = f"for f in $(git diff --name-only {base} -- src); do ! grep debugger $f || exit; done"
    assert (
        patched(f"{TOP}{CHECKOUT}{inputs}      - name: Lint\n        run: {script}\n")[0] == change
    )


MACHINE = "    runs-on: ubuntu-latest\n"
BAD = "contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')"
STEP = ["+      - name: Fail if a needed job did", f"+        if: {BAD}", "+        run: exit 1"]
CHECKS = (
    f"{TOP}      - run: no-such-test\n  lint:\n{MACHINE}    steps:\n      - run: no-such-lint\n"
)
SOUND = f"    if: always()\n    steps:\n      - if: {BAD}\n        run: exit 1\n"
ALLS_GREEN = (
    "    steps:\n      - uses: re-actors/alls-green@v1\n"
    "        with:\n          jobs: ${{ toJSON(needs) }}\n"
)


@pytest.mark.parametrize(
    ("gate", "added"),
    [
        (
            "    needs: [test, lint]\n    steps:\n      - run: echo ok\n\n# The end.\n",
            ["+    if: always()", *STEP],
        ),
        (f"    needs: [test, lint]\n{ALLS_GREEN}", ["+    if: always()"]),
        (
            f"    needs: [test, lint]\n    if: success()  # why\n{ALLS_GREEN}",
            ["+    if: always()  # why"],
        ),
        (f"    needs: test  # why\n{SOUND}", ["+    needs: [test, lint]  # why"]),
        (f"    needs: [ test ]\n{SOUND}", ["+    needs: [ test, lint ]"]),
        (f"    needs:\n      [\n        test,\n      ]\n{SOUND}", ["+        test, lint,"]),
        (f"    needs:\n    - test\n{SOUND}", ["+    - lint"]),
        (
            f"    needs: [test, lint]\n{SOUND.replace(BAD, BAD.partition(' ||')[0])}",
            [f"+      - if: {BAD}"],
        ),
    ],
)
def test_a_gate(gate, added):
    changes, _ = patched(f"{CHECKS}  gate:\n{MACHINE}{gate}")
    assert [line for line in changes if line[0] == "+"] == added
    assert cli("audit", "--plan", cwd="repo").returncode == 0


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_gate_in_a_file_with_other_line_ends(line_end):
    patched(
        f"{CHECKS}  gate:\n{MACHINE}    needs: [test, lint]\n{ALLS_GREEN}".replace("\n", line_end)
    )
    assert f"{line_end}    if: always(){line_end}".encode() in Path("repo", CI).read_bytes()


def test_a_gate_is_allowed_to_skip_a_job_that_another_event_leaves_out():
    text = CHECKS.replace("on: pull_request", "on: [push, pull_request]")
    text += "    if: github.event_name == 'pull_request'\n"
    text += f"  gate:\n{MACHINE}    needs: test\n    if: always()\n{ALLS_GREEN}"
    changes, report = patched(text)
    assert [each["proved"] for each in report["repairs"]] == [True]
    assert any("allowed-skips: lint" in line for line in changes)


@pytest.mark.parametrize(
    ("filters", "change"),
    [
        ("paths:\n      - 'tests/**'  # why", ["+      - 'lib/**'"]),
        ('paths: ["tests/**"]', ['-    paths: ["tests/**"]', '+    paths: ["tests/**", "lib/**"]']),
        ("paths-ignore:\n      - lib/**\n      - docs/**", ["-      - lib/**"]),
    ],
)
def test_paths(filters, change):
    text = (
        TOP.replace(" pull_request", f"\n  pull_request:\n    {filters}")
        + f"{CHECKOUT}      - run: python3 -m unittest tests/test_a.py\n"
    )
    files = {"lib/a.py": "A = 1\n", "tests/test_a.py": f"import lib.a\n{TEST}"}
    assert patched(text, files)[0] == change


def test_a_patch_needs_a_live_audit():
    repo = project(CHECKS)
    assert "would be overwritten" in refused("audit", "--patch", CI, cwd=repo)
    write(repo / "unearned.toml", '[[check]]\nname = "a"\nstep = "true"\n')
    assert "live = true" in refused("audit", "--patch", "a.patch", cwd=repo)
