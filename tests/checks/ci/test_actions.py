"""Which actions are checks, and what the known ones run."""

import os
import subprocess

import pytest
from probing import repository
from support import cli, tool, write

from unearned.checks.audit.work import Options, work_of
from unearned.checks.ci.github import actions
from unearned.checks.ci.github.expressions.values import Unknown
from unearned.checks.ci.github.known_actions import KNOWN, NoCommand
from unearned.checks.ci.github.walk import Task
from unearned.checks.guards.advice import swallowing_hints
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings, shell_argv

HASH = "1234567" + "a" * 33
RUFF, LYCHEE = "astral-sh/ruff-action", "lycheeverse/lychee-action"
SHELLCHECK, HADOLINT = "ludeeus/action-shellcheck", "hadolint/hadolint-action"
MARKDOWNLINT, TRIVY = "DavidAnson/markdownlint-cli2-action", "aquasecurity/trivy-action@v0.36.0"
RETRY, GRADLE = "nick-fields/retry@v3", "gradle/gradle-build-action@v2"
CODESPELL = "codespell-project/actions-codespell@v2"
HOOKS = "run --show-diff-on-failure --color=always"


def step(uses, inputs=(), name="", **fields):
    uses = uses if "@" in uses else f"{uses}@v1"
    name = name or uses.partition("@")[0]
    return Task((0,), Location("ci.yml", 2), name, uses=uses, inputs=dict(inputs), **fields)


def project(*steps, files=()):
    listed = ", ".join(f"{{{each}}}" for each in ("uses: actions/checkout@v4", *steps))
    text = f"on: pull_request\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [{listed}]\n"
    return repository({".github/workflows/ci.yml": text, **dict(files)}, committed=True)


def ran(task, program, body='echo "$@"'):
    """With a stand-in for the tool."""
    stand_in = write(f"bin/{program}", f"#!/bin/sh\n{body}\n")
    stand_in.chmod(0o755)
    task = actions.as_command(task)
    env = {"PATH": f"{stand_in.parent}:{os.defpath}", **task.env}
    argv = shell_argv(task.shell, str(write("bin/step.txt", task.script)))
    return subprocess.run(argv, env=env, capture_output=True, text=True, timeout=60)


# fmt: off
@pytest.mark.parametrize(("uses", "inputs", "script"), [
    (f"{RUFF}@v3", {}, "ruff check ."),
    (f"{RUFF}@v3", {"args": "format --check", "version": "1"}, "ruff format --check ."),
    (f"{RUFF}@v3", {"args": "check; id", "src": "$HOME"}, "ruff 'check;' id '$HOME'"),
    (f"{RUFF}@v1", {"src": "'a b' c", "changed-files": "false"}, "ruff check 'a b' c"),
    ("chartboost/ruff-action", {"src": "*.py"}, "ruff check '*.py'"),
    ("psf/black@stable", {"options": "-q", "src": "a b*"}, "black -q a 'b*'"),
    ("isort/isort-action", {"sortpaths": "a b"}, "isort --check-only --diff a b"),
    ("isort/isort-action", {"sort-paths": "a", "configuration": "-c"}, "isort -c a"),
    ("pre-commit/action@v3.0.1", {"extra_args": "-a $HOOK"}, f"pre-commit {HOOKS} -a $HOOK"),
    ("j178/prek-action", {"extra_args": "$HOOK"}, f"prek {HOOKS} '$HOOK'"),
    ("j178/prek-action", {}, f"prek {HOOKS} --all-files"),
    ("crate-ci/typos", {"files": "a/*.md $b", "isolated": "yes"}, "typos a/*.md '$b'"),
    (CODESPELL, {"check_hidden": "false"}, "codespell --count --check-hidden --skip ./.git"),
    (CODESPELL, {"skip": "", "path": "a b"}, "codespell --count a b"),
    (f"{MARKDOWNLINT}@v24", {"fix": "false"}, "markdownlint-cli2 '*.{md,markdown}'"),
    (f"{MARKDOWNLINT}@v23", {"fix": "false", "globs": "a"}, "markdownlint-cli2 --fix a"),
    (f"{MARKDOWNLINT}@v24", {"globs": "a b.md\n#c\n"}, "markdownlint-cli2 'a b.md' '#c'"),
    (f"{MARKDOWNLINT}@v24", {"globs": "a,b", "separator": ","}, "markdownlint-cli2 a b"),
    ("ibiqlik/action-yamllint@v3", {"strict": "true"}, "yamllint -f parsable --strict ."),
    ("golangci/golangci-lint-action@v9", {"only-new-issues": "false"}, "golangci-lint run"),
    ("dominikh/staticcheck-action", {"checks": "all", "install-go": "false"},
     "staticcheck -checks all ./..."),
    ("jakebailey/pyright-action@v2", {"python-version": "3.9", "warnings": "true"},
     "pyright --warnings --pythonversion 3.9"),
    ("EmbarkStudios/cargo-deny-action@v2", {"command": "check bans"},
     "cargo-deny --manifest-path ./Cargo.toml --all-features check bans"),
    ("reviewdog/action-actionlint", {"fail_level": "any", "fail_on_error": "false"},
     "actionlint -oneline"),
    ("zizmorcore/zizmor-action", {"advanced-security": "false"}, "zizmor -- ."),
    (TRIVY, {"scan-type": "fs", "exit-code": "1", "severity": "HIGH"},
     "trivy fs --exit-code 1 --severity HIGH ."),
    (TRIVY, {"scan-type": "fs", "exit-code": "1", "severity": "HIGH", "format": "sarif"},
     "trivy fs --exit-code 1 ."),
    (f"{HADOLINT}@v1.5.0", {"ignore": "A B"}, "hadolint --ignore=A --ignore=B -t info Dockerfile"),
    ("actions-rs/cargo", {"command": "clippy", "toolchain": "+beta", "args": "-- -D warnings"},
     "cargo +beta clippy -- -D warnings"),
    (GRADLE, {"arguments": "check\n--scan\n"}, "./gradlew check --scan"),
    (GRADLE, {"arguments": "build", "gradle-version": "8.0"}, "gradle build"),
    (RETRY, {"command": "pytest | tee log", "timeout_minutes": "5"}, "pytest | tee log"),
    ("coactions/setup-xvfb", {"run": "npm test\nnpm run a && b\n"},
     "xvfb-run --auto-servernum npm test\nxvfb-run --auto-servernum npm run a '&&' b"),
    ("andresz1/size-limit-action", {"github_token": "a"},
     "npm install\nnpm run build\nnpx size-limit --json"),
    ("andresz1/size-limit-action", {"skip_step": "build"}, "npx size-limit --json"),
])
def test_a_known_action_becomes_its_command(uses, inputs, script):
    assert not actions.is_passed_over(step(uses, inputs))
    assert actions.as_command(step(uses, inputs)).script == script


@pytest.mark.parametrize(("uses", "inputs", "reason"), [
    ("pre-commit/action@v3.0.1", {"extra-args": "a"}, "its input `extra-args`"),
    ("pre-commit/action@v2.0.3", {"token": "a"}, "it may push what its hooks mend"),
    ("golangci/golangci-lint-action@v9", {"only-new-issues": "true"}, "`only-new-issues`"),
    (f"{SHELLCHECK}@1.1.0", {"ignore_paths": "a"}, "its input `ignore_paths`"),
    ("gitleaks/gitleaks-action@v1.6.0", {}, "an older gitleaks"),
    ("psf/black@stable", {"src": "'a"}, "a quote is not closed"),
    ("BSFishy/meson-build", {"action": "tidy"}, "its input `action`"),
    ("actions-rs/cargo", {"command": "test", "use-cross": "true"}, "`use-cross`"),
    (RETRY, {"command": "pytest", "new_command_on_retry": "true"}, "`new_command_on_retry`"),
    (TRIVY, {"trivy-config": "a.yml"}, "its input `trivy-config`"),
    (TRIVY, {"exit-code": "${{ vars.CODE }}"}, "inputs that are not known here"),
    (f"{LYCHEE}@{HASH}", {}, "Give it the input `fail: true`"),
])
def test_what_cannot_be_told_is_counted_and_not_run(uses, inputs, reason):
    assert not actions.is_passed_over(step(uses, inputs))
    with pytest.raises(NoCommand, match=reason):
        actions.as_command(step(uses, inputs))


@pytest.mark.parametrize(("uses", "inputs", "name", "is_a_check"), [
    (f"{RUFF}@v4.1.0", {"args": "--version"}, "", False),
    (f"{RUFF}@v4.1.0", {}, "Get ruff", True),
    ("golangci/golangci-lint-action@v9", {"install-only": "true"}, "", False),
    ("j178/prek-action", {"install-only": "true"}, "", False),
    (GRADLE, {}, "", False),
    (GRADLE, {"arguments": "test"}, "", True),
    ("gradle/actions/setup-gradle@v3", {"arguments": "build"}, "", True),
    (RETRY, {"command": "npm ci"}, "", False),
    ("actions-rs/cargo", {"command": "install", "args": "cargo-audit"}, "", False),
    ("goreleaser/goreleaser-action", {"args": "release --clean"}, "", False),
    ("goreleaser/goreleaser-action", {"args": "check"}, "", True),
    ("mikepenz/action-junit-report", {"fail_on_failure": "true"}, "", True),
    ("dorny/test-reporter", {"fail-on-error": "false"}, "", False),
    ("coverallsapp/github-action", {"fail-on-error": "true"}, "", False),
    ("actions/github-script", {"script": "github.rest.issues.create({})"}, "", False),
    ("actions/github-script", {"script": "if (a) core.setFailed('no')"}, "", True),
    ("example/thing", {}, "Install the linter", False),
    ("example/thing", {}, "Notify the team", False),
    ("example/thing", {}, "Install and test", True),
    ("example/thing", {}, "Release check", True),
])
def test_inputs_and_the_steps_name_decide(uses, inputs, name, is_a_check):
    assert actions.is_passed_over(step(uses, inputs, name)) is not is_a_check
# fmt: on


NO_CHECKS = """
    jlumbroso/free-disk-space sigstore/cosign-installer actions/create-github-app-token
    coverallsapp/github-action codecov/test-results-action test-summary/action release-plz/action
    terraform-linters/setup-tflint xt0rted/markdownlint-problem-matcher hendrikmuhs/ccache-action
    github/codeql-action/init github/codeql-action/upload-sarif mikepenz/action-junit-report
    EnricoMi/publish-unit-test-result-action dessant/lock-threads actions/first-interaction
    peter-evans/repository-dispatch vedantmgoyal9/winget-releaser ossf/scorecard-action
    pre-commit-ci/lite-action actions/cache/restore ./.github/actions/setup
"""
CHECKS = """
    super-linter/super-linter actions/dependency-review-action github/codeql-action/analyze
    pypa/cibuildwheel google/oss-fuzz/infra/cifuzz/actions/run_fuzzers cypress-io/github-action
    gradle/actions/wrapper-validation dorny/test-reporter mheap/github-action-required-labels
    example/lock-file-lint example/check-release-notes example/cache-validator example/publish-check
    example/commit-message-checker example/job-results example/merge-gatekeeper release-team/vale
"""


def test_an_action_that_is_not_known_goes_by_its_name():
    names = (NO_CHECKS + CHECKS).split()
    assert [name for name in names if actions.is_passed_over(step(name))] == NO_CHECKS.split()


@pytest.mark.parametrize("uses", [TRIVY, "zizmorcore/zizmor-action", "reviewdog/action-actionlint"])
def test_an_action_that_by_design_does_not_fail_is_a_reporter(uses):
    assert actions.is_passed_over(step(uses))
    assert actions.reports(step(uses))


def test_only_checks_are_in_the_count():
    others = [f"uses: {name}@v1" for name in [*NO_CHECKS.split()[:-1], "zizmorcore/zizmor-action"]]
    installs = f"uses: {RUFF}@v4.1.0, with: {{args: --version}}"
    repo = project(*others, installs, "run: ruff check .")
    assert [check.name for check in work_of(str(repo), None, Options()).live] == ["ruff check ."]


def test_an_unknown_value_matters_only_in_an_input_that_has_a_bearing():
    unknowns = (Unknown("vars.A"),)
    for name, left in {"token": (), "fail": unknowns}.items():
        task = step(f"{LYCHEE}@v2", {name: "${{ vars.A }}"}, unknowns=unknowns)
        assert actions.as_command(task).unknowns == left


@pytest.mark.parametrize(
    ("uses", "name", "words"),
    [
        (f"{RUFF}@v4.1.0", "src", "check src/a/b/deep.py src/top.py"),
        (f"{RUFF}@v4.0.0", "src", "check src/**/*.py"),
        ("ibiqlik/action-yamllint@v3", "file_or_dir", "-f parsable src/a/b/deep.py src/top.py"),
    ],
)
def test_a_glob_goes_as_deep_as_the_action_takes_it(uses, name, words):
    write("src/top.py", "")
    write("src/a/b/deep.py", "")
    program = "ruff" if RUFF in uses else "yamllint"
    assert ran(step(uses, {name: "src/**/*.py"}), program).stdout.strip() == words


@pytest.mark.parametrize(
    ("ref", "comment", "inputs", "fails"),
    [
        ("v1.10.0", "", {}, False),
        ("v1", "", {"fail": "true"}, True),
        ("v2", "", {}, True),
        ("master", "", {}, True),
        ("v2", "", {"fail": "false"}, False),
        ("v2.0.2", "", {"fail": "false"}, True),
        ("v2.0.2", "", {"fail": "false", "failifempty": "false"}, False),
        (HASH, " # v1.10.0", {}, False),
        (HASH, " # tag=v2.8.0", {}, True),
        (HASH, "", {"fail": "true"}, True),
    ],
)
def test_lychee_fails_as_its_version_does(ref, comment, inputs, fails):
    other = f"- uses: {LYCHEE}@{ref} # v{1 if fails else 2}"
    write("ci.yml", f"{other}\n- name: Links\n  uses: {LYCHEE}@{ref}{comment}\n")
    assert bool(ran(step(f"{LYCHEE}@{ref}", inputs), "lychee", "exit 2").returncode) is fails


@pytest.mark.parametrize("rest", ["\n  # v1", " # see issue 1", " # 2024-01-01"])
def test_another_comment_tells_no_version(rest):
    write("ci.yml", f"steps:\n- uses: {LYCHEE}@{HASH}{rest}\n")
    with pytest.raises(NoCommand, match="its version cannot be told"):
        actions.as_command(step(f"{LYCHEE}@{HASH}"))


@pytest.mark.parametrize(("ref", "links", "code"), [("v2", 0, 1), ("v2", 10, 0), ("v1", 0, 0)])
def test_from_v2_on_lychee_fails_if_it_finds_no_link(ref, links, code):
    task = step(f"{LYCHEE}@{ref}", {"fail": "true"})
    assert ran(task, "lychee", f"echo '| Total  | {links} |'").returncode == code


def test_an_action_whose_result_a_later_step_reads_is_not_accused():
    write("ci.yml", "- run: exit ${{ steps.links.outputs.exit_code }}")
    with pytest.raises(NoCommand, match="leaves the verdict to a later step"):
        actions.as_command(step(f"{LYCHEE}@v2", {"fail": "false"}))


def test_hadolint_gets_variables_which_lose_to_its_settings():
    task = step(f"{HADOLINT}@v3.3.0", {"ignore": "A,B", "no-fail": "true"}, env={"OWN": "1"})
    shown = 'echo "$@" $HADOLINT_FAILURE_THRESHOLD $HADOLINT_IGNORE $HADOLINT_NOFAIL $OWN'
    assert ran(task, "hadolint", shown).stdout == "Dockerfile info A,B true 1\n"
    write("a/b/Dockerfile", "")
    task = step(f"{HADOLINT}@v3.3.0", {"recursive": "true"})
    assert ran(task, "hadolint").stdout == "a/b/Dockerfile\n"


def test_shellcheck_gets_the_files_that_the_action_gives_it():
    for name in ("a.sh", ".bashrc", "b.bats", "old/c.sh", "d.sh", "e.txt"):
        write(f"s/{name}", "")
    for name, text in {
        "f": "#!/usr/bin/env bash\n",
        "g": "\n#!/bin/sh\n",
        "mvnw": "#!/bin/sh",
    }.items():
        write(f"s/{name}", text).chmod(0o755)
    inputs = {"scandir": "s", "ignore_paths": "old s/d.sh", "additional_files": ".bats"}
    calls = ran(step(f"{SHELLCHECK}@2.0.0", inputs), "shellcheck").stdout.splitlines()
    assert sorted(calls) == [
        f"--format=gcc s/{name}" for name in (".bashrc", "a.sh", "b.bats", "f")
    ]


@pytest.mark.parametrize(("together", "fails"), [("", False), ("yes", True), ("false", True)])
def test_no_files_fail_shellcheck_only_if_they_are_given_together(together, fails):
    task = step(f"{SHELLCHECK}@2.0.0", {"scandir": "gone", "check_together": together})
    assert bool(ran(task, "shellcheck", "exit 3").returncode) is fails


def test_retry_has_the_actions_shell_in_which_only_the_last_command_counts():
    assert ran(step(RETRY, {"command": "pytest\ntrue"}), "pytest", "exit 1").returncode == 0
    assert ran(step(RETRY, {"command": "true\npytest"}), "pytest", "exit 1").returncode == 1
    assert not actions.brings_no_files(step(RETRY, {"command": "git clone a"}))


def test_meson_sets_up_a_folder_only_once():
    task = step("BSFishy/meson-build@v1.0.3", {"action": "test", "setup-options": "-Da=b"})
    assert ran(task, "meson").stdout == "setup build -Da=b\ntest -C build\n"
    write("build/build.ninja", "")
    assert ran(task, "meson").stdout == "test -C build\n"


def test_size_limit_takes_its_package_manager_from_the_lock_file():
    write("repo/web/pnpm-lock.yaml", "")
    task = step("andresz1/size-limit-action", {"directory": "web", "skip_step": "install"})
    task = actions.as_command(task._replace(location=Location("repo/.github/workflows/ci.yml")))
    assert (task.folder, task.script) == ("web", "pnpm run build\nnpx size-limit --json")


@pytest.mark.parametrize("name", sorted(KNOWN))
def test_no_command_earns_advice_on_a_line_that_the_workflow_lacks(name):
    inputs = {
        "aquasecurity/trivy-action": {"exit-code": "1"},
        "zizmorcore/zizmor-action": {"advanced-security": "false"},
        "reviewdog/action-actionlint": {"fail_level": "any"},
        "codespell-project/actions-codespell": {"only_warn": "false"},
        "bsfishy/meson-build": {"action": "test"},
        "gradle/gradle-build-action": {"arguments": "test"},
        "nick-fields/retry": {"command": "set -e; pytest", "continue_on_error": "true"},
    }.get(name, {"run": "pytest"} if "xvfb" in name else {})
    task = actions.as_command(step(f"{name}@main", inputs))
    hints = swallowing_hints(StepSettings(name, task.script, shell=task.shell))
    # Only an input that the workflow does have is blamed.
    blamed = [f"`{key}`" for key in inputs if key in ("only_warn", "continue_on_error")]
    assert [hint.split()[3] for hint in hints] == blamed


@pytest.mark.tools
@pytest.mark.usefixtures("sandbox")
def test_an_audit_of_ruff_with_a_deep_glob_finds_every_file_guarded():
    tool("ruff")
    files = dict.fromkeys(("lib/top.py", "lib/a/mid.py", "lib/a/b/deep.py"), "X = 1\n")
    action = f"uses: {RUFF}@v4.1.0, with: {{src: 'lib/**/*.py'}}"
    assert "lint: 3 of 3 files" in cli("audit", cwd=project(action, files=files)).words


@pytest.mark.tools
@pytest.mark.usefixtures("sandbox")
def test_an_audit_of_shellcheck_on_all_files_together_finds_no_accident():
    tool("shellcheck")
    action = f"uses: {SHELLCHECK}@2.0.0, with: {{scandir: scripts, check_together: 'yes'}}"
    repo = project(action, files={"scripts/a.sh": "#!/bin/sh\necho a\n"})
    assert "1 of 1 check: 1 earned" in cli("audit", "--accidents", cwd=repo).words
