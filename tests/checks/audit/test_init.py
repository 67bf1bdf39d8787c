"""`init`: what it switches on, what it keeps of a step, and that it runs nothing."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path
from textwrap import indent

import pytest
from probing import APP, CAREFUL, NOT_ROOT, on_path, repository, under
from support import EXAMPLES, assert_as_stored, cli, cli_json, refused, tool, write

from unearned.checks.audit.search import discover

WORKFLOW = ".github/workflows/ci.yml"


def workflow(*steps, job="", top=""):
    """The first step is on line 4, if there is no `top` or `job`."""
    listed = "".join(f"      - {indent(step, ' ' * 8).lstrip()}\n" for step in steps)
    job = indent(job, "    ") + "\n" if job else ""
    return f"{top}jobs:\n  build:\n{job}    steps:\n{listed}"


def running(script):
    return f"run: {json.dumps(script)}"


def written(files):
    """The checks that `init` switches on."""
    repository(files, ".")
    assert cli("init").returncode == 0
    return tomllib.loads(Path("unearned.toml").read_text(encoding="utf-8")).get("check", [])


def reasons(files):
    repository(files, ".")
    found = discover(".")
    assert found.unread == []
    return {each.name: each.why_off for each in found.candidates}


def test_from_an_ordinary_workflow_to_the_step_that_cannot_fail(monkeypatch):
    shutil.copytree(EXAMPLES / "tiny-repo", "repo", ignore=shutil.ignore_patterns("unearned.toml"))
    for program in ("pip", "twine"):
        on_path(monkeypatch, program, f"touch {Path('ran').absolute()}")
    listed = cli("init", cwd="repo").words
    assert "Install: it installs (pip install) - Publish: it deploys or publishes" in listed
    assert "actions/checkout" in Path("repo/unearned.toml").read_text()
    audit = cli_json("audit", cwd="repo")
    lint, test = audit["checks"]
    assert (audit["exit_code"], lint["status"], test["cannot_fail"]) == (2, "earned", True)
    assert test["location"] == {"file": WORKFLOW, "line": 12}
    assert Path("repo", WORKFLOW).read_text().split("\n")[11].strip() == "- name: Test"
    assert not Path("ran").exists()


def test_it_runs_nothing():
    files = {
        WORKFLOW: workflow("run: make test"),
        "Makefile": "NOW := $(shell touch ran)$(shell which curl)\ntest:\n\t+touch ran\n",
        "package.json": '{"scripts": {"test": "touch ran"}}',
    }
    assert [check["step"] for check in written(files)] == ["make test", "npm test"]
    assert not Path("ran").exists()


def scripts(**lines):
    return {"package.json": json.dumps({"scripts": lines})}


CHECKS = [
    "pytest -q",
    "python -m pytest tests/docker -k 'not publish'",
    "ruff format --check .",
    "go vet ./... && cargo clippy",
    "find . -name '*.sh' -exec shellcheck {} +",
    "git ls-files | xargs yamllint",
    "! grep -r 'curl | sh' src",
    'test -z "$(gofmt -l .)"',
    "git diff --exit-code",
    'for f in *.sh; do bash -n "$f"; shellcheck "$f"; done',
    '. "$VENV/bin/activate"; $PYTHON -m pytest',
    "# pip install ruff\nruff check || { echo 'run: pip install ruff'; exit 1; }",
    "command -v docker; pytest",
    "uv run --no-sync pytest",
    'pytest >> "$GITHUB_STEP_SUMMARY"',
    "pytest --base-url=http://localhost:8000",
    "pytest || die 'See https://example.invalid/help'",
    'pytest || fail "Run chmod +x $f to make it executable"',
    "pytest || cat >&2 <<EOF\nsee https://example.invalid, then make it so\nEOF",
    "sphinx-build -W docs out",
    "mkdocs build --strict",
    "coverage report --fail-under=90",
]


@pytest.mark.parametrize("step", CHECKS)
def test_a_check_is_switched_on(step):
    assert list(reasons({WORKFLOW: workflow(running(step))}).values()) == [""]


PUSH = "\tgit push\n"
UNSAFE = [
    ("pip3.12 install . && pytest", {}, "installs (pip install)"),
    ("python -m pip -q \\\n install .; pytest", {}, "installs (pip install)"),
    (".venv/bin/pip install .; pytest", {}, "installs"),
    ("bash -c 'npm ci && jest'", {}, "installs (npm ci)"),
    ("yarn --frozen-lockfile; jest", {}, "installs (yarn)"),
    ("npm clean-install; jest", {}, "installs (npm clean-install)"),
    ("make test-docker", {"Makefile": "test-docker:\n\t$(RUN) x\n"}, "name of the target test-d"),
    ("make test", {"Makefile": "test: $(addprefix a-,b)\na-b:\n" + PUSH}, "with $(addprefix"),
    ("twine upload -p ${{ secrets.A }} a", {}, "publishes (twine upload)"),
    ("tox -e ship", {"tox.ini": "[testenv:ship]\ncommands = twine upload a"}, "in tox's ship"),
    ("pytest; cat <<EOF | sh\ncurl x\nEOF", {}, "network (curl)"),
    ("python check.py", {"check.py": "print(run(['git', 'push']))"}, "git push"),
    ("uv run pytest", {}, "installs what it runs (uv run)"),
    ("tox -e lint", {}, "installs what it runs (tox)"),
    ("go run example.invalid/lint@v1", {}, "installs"),
    ("npx eslint .", {}, "npx would download eslint"),
    ("pytest && git -C . push", {}, "publishes (git push)"),
    ("pytest; bash <(curl -s x)", {}, "network (curl)"),
    ('echo "$(curl x)"; pytest', {}, "network (curl)"),
    ("echo 'git push' | sh; pytest", {}, "git push"),
    ("# it's\ncurl x # it's\npytest", {}, "network (curl)"),
    ("linter --rules=https://example.invalid/r", {}, "network"),
    ("echo x > ~/.lintrc; linter", {}, "home folder"),
    ("pytest " + "a " * 1001, {}, "too long"),
    ("sh test.sh", {"test.sh": "#" * 200_000 + "\ncurl x"}, "too long"),
    ("pytest; unearned audit", {}, "an audit or a probe itself"),
    ('pytest; for s in ci/*; do bash -e "$s"; done', {}, "which script $s names"),
    ('pytest; ls ci | while read -r s; do "ci/$s"; done', {}, "which script ci/$s names"),
    ('pytest; bash -eo pipefail "$s"', {}, "which script $s names"),
    ("pytest; find ci -exec sh {} +", {}, "which script {} names"),
    ("just test", {}, "runs just"),
    ("make test", {}, "no Makefile here"),
    ("make test", {"Makefile": "test: a\na: b\nb:\n" + PUSH}, "git push, in the target b"),
    ("make -j 2 test", {"Makefile": "P = pip\nI := $(P) install\ntest:\n\t@$(I) x\n"}, "installs"),
    ("make test", {"Makefile": "D = b\ntest: | $(D)\n$(D):\n" + PUSH}, "git push"),
    ("make test", {"Makefile": "test: a.up\n%.up: %.c\n" + PUSH}, "git push"),
    ("make test", {"Makefile": "test: $(addsuffix .up,a)\n%.up:\n" + PUSH}, "git push"),
    ("make test", {"Makefile": "test: ; git push\n"}, "git push"),
    ("make test", {"Makefile": "test: \\\r\n  b\r\nb:\r\n\tgit push\r\n"}, "git push"),
    ("make test", {"Makefile": "test:\nifdef CI\n" + PUSH + "endif\n"}, "git push"),
    ("make test", {"Makefile": "define f\ngit push\nendef\ntest:\n\t$(call f,a)\n"}, "git push"),
    ("make test", {"Makefile": "V := $(shell curl x)\ntest:\n"}, "curl"),
    ("make test", {"Makefile": "include *.mk\ntest: b\n", "a.mk": "b:\n" + PUSH}, "git push"),
    ("make test", {"Makefile": "include gone.mk\ntest:\n"}, "includes gone.mk"),
    ("make test", {"Makefile": "test: deploy\ndeploy:\n\tship\n"}, "name of the target deploy"),
    ("make; pytest", {"Makefile": "all:\n" + PUSH + "test:\n"}, "git push"),
    ("make test", {"Makefile": "test:\n\t$(MAKE) -C a b\n", "a/Makefile": "b:\n" + PUSH}, "push"),
    ("cd a; make test", {"Makefile": "test:\n", "a/Makefile": "test:\n" + PUSH}, "git push"),
    ("cd $d; cd a; make test", {"a/Makefile": "test:\n"}, "no Makefile here"),
    ("cd $d; npm test", scripts(test="jest"), "no package.json here"),
    ("pytest; bash -l ci.sh", {"ci.sh": "curl x"}, "in ci.sh"),
    ("for d in a; do cd $d; make test; done", {"Makefile": "test:\n"}, "no Makefile here"),
    ('cd "$ROOT/a"; make test', {"Makefile": "test:\n", "a/Makefile": "test:\n" + PUSH}, "push"),
    ("make -f a.mk test", {"Makefile": "test:\n", "a.mk": "test:\n" + PUSH}, "git push"),
    ("make -j$(nproc) test", {"Makefile": "all:\ntest:\n" + PUSH}, "git push"),
    ("make -j `nproc` test", {"Makefile": "all:\ntest:\n" + PUSH}, "git push"),
    ("npm run $TASK; jest", scripts(ship="curl x"), "$TASK"),
    ("$PIP install .; pytest", {}, "installs"),
    ("./gradlew check publishPlugin", {}, "publishes"),
    ("make test $GOAL", {"Makefile": "test:\nship:\n" + PUSH}, "$GOAL"),
    ("npm test", scripts(test="jest", pretest="npm ci"), "npm ci, in the script pretest"),
    ("yarn test", scripts(test="npm run a", a="x", posta="codecov"), "in the script posta"),
    ("npm t; jest", scripts(test="run-s 'a:*'", **{"a:b": "curl x"}), "in the script a:b"),
    ("npm --prefix a test", {"a/package.json": '{"scripts": {"test": "curl x"}}'}, "curl"),
    ("npm test --workspaces", scripts(test="jest"), "workspaces"),
    ("npm test", {"package.json": "{"}, "not valid JSON"),
    ("ci/test", {"ci/test": '#!/bin/sh\n. "$(dirname "$0")/a.sh"\n', "ci/a.sh": "curl x"}, "curl"),
    ("bash -e test.sh", {"test.sh": "$ROOT/ci/a", "ci/a": "#!/bin/sh\ncurl x"}, "in ci/a"),
    ("python check.py", {"check.py": "run(['pip', 'install', name])"}, "installs"),
    ("python check.py", {"check.py": "import requests"}, "requests, in check.py"),
    ("pytest --cov=${{ matrix.a }}", {}, "${{ matrix.a }}"),
    ('git diff --exit-code "$GITHUB_BASE_REF"', {}, "$GITHUB_BASE_REF"),
    ("cargo build --tests", {}, "does not look like a check"),
    ("cp -r tests out; pytest --version", {}, "does not look like a check"),
    ("exit 1", {}, "does not look like a check"),
]


@pytest.mark.parametrize(("step", "files", "reason"), UNSAFE, ids=lambda each: str(each)[:30])
def test_a_step_that_must_not_be_repeated_is_off_with_its_reason(step, files, reason):
    repository({WORKFLOW: workflow(f"name: It\n{running(step)}"), **files}, ".")
    assert reason in discover(".").candidates[0].why_off


@pytest.mark.parametrize(
    ("step", "job", "reason"),
    [
        ("name: Publish\nrun: ./ship --check", "", "by its name"),
        ("name: Update snapshots\nrun: jest -u", "", "does not look like"),
        ("run: pytest\nenv: {A: '${{ secrets.A }}'}", "", "${{ secrets.A }}"),
        ("run: pytest $A", "env: {A: '${{ matrix.a }}'}", "needs $A"),
        ("run: pytest", "env: ${{ matrix.env }}", "${{ matrix.env }}"),
        ("run: pytest\nworking-directory: gone", "", "no such folder"),
        ("run: pytest\nworking-directory: ..", "", "outside the repository"),
        ("run: pytest\nshell: no-such-shell {0}", "", "is not installed"),
        ("run: pytest", "runs-on: windows-latest", "written for pwsh"),
        ("run: pytest", "runs-on: [self-hosted, Windows]", "written for pwsh"),
        ("run: pytest", "runs-on: {group: a, labels: [windows]}", "written for pwsh"),
        ("run: pytest", "environment: production", "deploys"),
        ("run: pytest\nif: failure()", "", "healthy build"),
    ],
)
def test_what_the_workflow_says_of_a_step_can_switch_it_off(step, job, reason):
    (why,) = reasons({WORKFLOW: workflow(step, job=job)}).values()
    assert reason in why


def test_a_step_keeps_its_settings_and_the_most_specific_default():
    top = "env: {A: top, B: top, S: '${{ secrets.S }}'}\n"
    top += "defaults: {run: {shell: bash, working-directory: a}}\n"
    job = "env: {B: job, C: 3.10}\ndefaults: {run: {working-directory: ./b/}}"
    own = "name: Own\nrun: mypy\nshell: sh\nworking-directory: .\nenv: {C: own}"
    text = workflow("run: pytest", own, job=job, top=top)
    inherits, overrides = written({WORKFLOW: text, "b/x": ""})
    assert inherits == {
        "name": "pytest",
        "source": f"{WORKFLOW}:8",
        "step": "pytest",
        "in": "b",
        "shell": "bash",
        "env": {"A": "top", "B": "job", "C": "3.10"},
    }
    assert (overrides["shell"], overrides.get("in"), overrides["env"]["C"]) == ("sh", None, "own")
    assert "Only GitHub knows the value of S" in Path("unearned.toml").read_text()


@pytest.mark.parametrize(("job", "shell"), [("", None), ("container: node", "sh")])
def test_the_default_shell(job, shell):
    assert written({WORKFLOW: workflow("run: pytest", job=job)})[0].get("shell") == shell


def test_shell_bash_adds_pipefail(monkeypatch):
    on_path(monkeypatch, "linter", "! grep debugger src/app.js")
    step = "run: linter | cat"
    written(
        {**APP, WORKFLOW: workflow(f"name: Lint\n{step}", f"name: Lint 2\n{step}\nshell: bash")}
    )
    assert [check["cannot_fail"] for check in cli_json("audit")["checks"]] == [True, False]


@pytest.mark.parametrize(
    "text",
    ["a 'b' \"c\" \\d", "a\n'''\nb\n", "a\nb'", "a\nb''", "\x1b\u202e\x7f\r\xe9\t", "\na\n\n"],
)
def test_any_text_is_written_back_as_it_is_and_a_comment_can_be_switched_on(text):
    named = f"name: {json.dumps('x' + text + 'x')}\nenv: {{{json.dumps(text)}: {json.dumps(text)}}}"
    steps = (f"{named}\n{running(f'{program} {text}x')}" for program in ("pytest", "curl"))
    (check,) = written({WORKFLOW: workflow(*steps)})
    assert (check["step"], check["env"]) == (f"pytest {text}x", {text: text})
    draft = Path("unearned.toml").read_text(encoding="utf-8")
    assert not set(draft) & set("\x1b\u202e\x7f")
    _, other = tomllib.loads(re.sub("(?m)^# ", "", draft))["check"]
    assert (other["step"], other["env"]) == (f"curl {text}x", {text: text})
    assert other["name"] != check["name"]


def test_a_step_is_probed_once_and_names_are_unique():
    text = "jobs:\n" + "".join(
        f"  {job}:\n    steps:\n    - {{name: Test, run: {run}}}\n"
        for job, run in (("a", "make test"), ("b", "make test"), ("c", "pytest"))
    )
    checks = written({WORKFLOW: text, "Makefile": "test: lint\nlint:\n\tx\ncheck:\n\ty\n"})
    assert [check["name"] for check in checks] == ["Test (a)", "Test (c)", "make check"]


def test_a_task_is_off_if_a_workflow_runs_just_that():
    files = {WORKFLOW: workflow("name: Lint\nrun: make -s lint"), "Makefile": "lint:\n\tx\n"}
    assert reasons(files) == {"Lint": "", "make lint": "the check 'Lint' already runs it"}


def test_the_whole_report_and_file():
    shutil.copytree(EXAMPLES / "tiny-repo", "repo", ignore=shutil.ignore_patterns("unearned.toml"))
    assert_as_stored("init.txt", cli("init", cwd="repo").stdout)
    assert_as_stored("init.toml", Path("repo/unearned.toml").read_text())


def test_task_files():
    hooks = "repos:\n- repo: local\n  hooks:\n  - {id: a, entry: b, language: system}\n"
    tox = "[testenv]\ncommands = pytest {posargs:tests}\nsetenv =\n  A = b\n"
    tox += "[testenv:lint]\nchangedir = src\ncommands =\n  ruff check \\\n  .\n  - mypy\n"
    tox += "[testenv:docs]\ncommands = doctest {envtmpdir}\n"
    files = {
        "Makefile": "all:\n\tcc\n.PHONY: lint\nlint:\n\tx\nlint-fix:\n\tx\ntest.o:\n\tcc\n",
        "package.json": '{"test": 1,\n"scripts": {"pretest": "a",\n"test": "b", "start": "c"}}',
        "yarn.lock": "",
        "tox.ini": tox,
        ".pre-commit-config.yaml": hooks,
        "src/a": "",
    }
    checks = written(files)
    assert [(check["source"], check["step"]) for check in checks] == [
        ("Makefile:4", "make lint"),
        ("package.json:3", "yarn test"),
        ("tox.ini:1", "pytest tests"),
        ("tox.ini:5", "ruff check  .\nmypy || true"),
        (".pre-commit-config.yaml:4", "pre-commit run --all-files a"),
    ]
    assert (checks[3]["in"], checks[3]["env"]) == ("src", {"A": "b"})
    assert "{envtmpdir}, which only tox understands" in Path("unearned.toml").read_text()
    remote = hooks + "- repo: https://example.invalid/hooks\n  hooks: [{id: c}]\n"
    assert "downloads its hooks" in reasons({".pre-commit-config.yaml": remote})["pre-commit a"]


def test_a_message_and_a_warning_are_only_text():
    check = 'print("See https://example.invalid")\nraise SystemExit("to make it executable")'
    check += '\nRULE = {"why": "Use the short form: " + link("https://example.invalid")}'
    makefile = "ifeq (a,b)\n$(warning no linter: please install test tools)\nendif\ntest:\n"
    files = {WORKFLOW: workflow("run: python check.py"), "check.py": check, "Makefile": makefile}
    assert reasons(files) == {"python check.py": "", "make test": ""}
    assert discover(".").candidates[1].notes == ("No workflow was seen to run it.",)


def test_the_spellings_of_npm_test_are_one_check():
    files = {WORKFLOW: workflow("run: npm test", "run: npm run test"), **scripts(test="jest")}
    assert [check["step"] for check in written(files)] == ["npm test"]


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        (
            '[tool.tox.env.a]\nignore_outcome = true\ncommands = [["mypy", '
            '{replace = "posargs", default = ["src"], extend = true}]]',
            2,
        ),
        (
            '[tool.tox]\nlegacy_tox_ini = """\n[testenv:a]\nignore_outcome = True\n'
            'commands = mypy {posargs:src}\n"""',
            4,
        ),
    ],
)
def test_tox_in_pyproject_keeps_ignore_outcome(settings, line):
    (check,) = written({"pyproject.toml": f"[project]\n{settings}\n"})
    assert (check["step"], check["source"]) == ("mypy src || true", f"pyproject.toml:{line}")


IGNORED = 'name: Lint\nid: lint\nrun: touch "$RAN"; linter\ncontinue-on-error: true'


@pytest.mark.parametrize(
    "text",
    [workflow(IGNORED), workflow(IGNORED.rpartition("\n")[0], job="continue-on-error: True")],
)
def test_continue_on_error_is_a_step_that_cannot_fail(text):
    write(WORKFLOW, text)
    assert "Cannot fail: Lint" in cli("init").words
    (check,) = cli_json("audit", env={"RAN": Path("ran").absolute()})["checks"]
    assert (check["cannot_fail"], check["exit_code"], Path("ran").exists()) == (True, 2, False)


@pytest.mark.parametrize(
    "text",
    [
        workflow(IGNORED, "if: steps.lint.outcome == 'failure'\nrun: exit 1"),
        workflow(IGNORED.replace("true", "${{ matrix.experimental }}")),
        workflow(IGNORED.replace("true", "false")),
    ],
)
def test_continue_on_error_is_no_finding_if_the_step_may_still_fail_the_job(text):
    assert "continue_on_error" not in written({WORKFLOW: text})[0]
    assert ("continue-on-error" in Path("unearned.toml").read_text()) == ("false" not in text)


LINT = f"name: Lint\n{running(CAREFUL)}"


def test_an_audit_follows_a_step_that_moved():
    written({**APP, WORKFLOW: workflow(LINT)})
    write(WORKFLOW, workflow("uses: a/b@v1", LINT))
    (check,) = cli_json("audit")["checks"]
    assert (check["status"], check["location"]["line"]) == ("earned", 5)


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (f"name: Lint\n{running(CAREFUL + ' || true')}", "its script has changed"),
        (LINT + "\nshell: sh", "its shell has changed"),
        (LINT + "\nworking-directory: src", "its folder has changed"),
        (LINT + "\nenv: {SKIP: 1}", "its variables have changed"),
        ("uses: a/b@v1", "it is gone"),
    ],
)
def test_an_old_copy_of_a_step_gets_no_score(changed, reason):
    written({**APP, WORKFLOW: workflow(LINT, job="env: {SKIP: 0}")})
    write(WORKFLOW, workflow(changed, job="env: {SKIP: 0}"))
    (check,) = cli_json("audit")["checks"]
    assert (check["status"], check["cannot_fail"], check["runs"]) == ("no_score", False, 0)
    assert f"In the workflow, {reason}" in check["reasons"][0]
    assert "init --force" in check["hints"][0]


def test_a_check_that_no_longer_has_continue_on_error_is_out_of_date():
    written({WORKFLOW: workflow(IGNORED)})
    write(WORKFLOW, workflow(IGNORED.rpartition("\n")[0]))
    (check,) = cli_json("audit")["checks"]
    assert "its `continue-on-error` has changed" in check["reasons"][0]


def test_a_variable_that_the_workflow_dropped_is_a_change():
    written({**APP, WORKFLOW: workflow(LINT + "\nenv: {STRICT: 1}")})
    write(WORKFLOW, workflow(LINT))
    assert "its variables have changed" in str(cli_json("audit")["checks"][0]["reasons"])


def test_a_twin_in_another_job_does_not_hide_a_change():
    twin = workflow(LINT).removeprefix("jobs:\n").replace("build:", "other:")
    assert len(written({**APP, WORKFLOW: workflow(LINT) + twin})) == 1
    write(WORKFLOW, workflow(f"name: Lint\n{running(CAREFUL + ' || true')}") + twin)
    assert "its script has changed" in str(cli_json("audit")["checks"][0]["reasons"])


def test_aliases_that_multiply_are_never_expanded():
    doubling = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    hooks = "repos:\n- repo: local\n  hooks: [{id: a, language: system, entry: b, args: *a60}]\n"
    job = "runs-on: *a60\ncontainer: *a60"
    repository({WORKFLOW: workflow("run: pytest", job=job, top=doubling)}, ".")
    write(".pre-commit-config.yaml", doubling + hooks)
    assert "It has 2 checks switched on" in cli("init").words


MANY = "[" + ",".join(["*s"] * 1900) + "]"
A_JOB = f"jobs:\n  a:\n    steps: {MANY}\n"
BOMBS = {
    "variables": "env:\n"
    + "".join(f"  A{n}: b\n" for n in range(2000))
    + f"s: &s {{run: a}}\n{A_JOB}",
    "script": f"s: &s {{run: {'pytest; ' * 1000}}}\n{A_JOB}",
    "inputs": f"s: &s {{uses: a, with: {{a: {'b' * 5000}}}}}\n{A_JOB}",
    "labels": f"s: &s {{run: a}}\n{A_JOB}    runs-on: [{'a,' * 2000}]\n",
}


@pytest.mark.parametrize("kind", BOMBS)
def test_steps_that_aliases_multiply_are_refused(kind):
    write(WORKFLOW, BOMBS[kind])
    (reason,) = discover(".").unread
    assert "over 2,000,000 characters of steps" in reason


def test_so_are_hooks():
    write(".pre-commit-config.yaml", f"s: &s {{id: a}}\nrepos: [{{repo: local, hooks: {MANY}}}]")
    assert discover(".").unread == [".pre-commit-config.yaml has over 500 steps. Split it"]


def test_a_name_that_is_not_utf8_breaks_no_other_check():
    files = {
        os.fsdecode(b".github/workflows/pr\xfcfen.yml"): workflow("run: pytest"),
        "package.json": '{"scripts": {"test": "a", "lint:\\ud800": "b"}}',
    }
    assert [check["name"] for check in written(files)] == ["npm test"]
    assert Path("unearned.toml").read_text().count("is not UTF-8") == 2


@pytest.mark.parametrize(
    ("path", "mode"), [(".github", 0), (".github/workflows", 0), (".github/workflows", 0o400)]
)
def test_workflows_that_may_not_be_read_are_named(path, mode):
    repository({WORKFLOW: workflow("run: pytest"), "Makefile": "test:\n"}, ".")
    Path(path).chmod(mode)
    words = " ".join(under(NOT_ROOT, "init").stdout.split())
    Path(path).chmod(0o700)
    assert re.search(r"steps are missing - cannot read .*workflows.*: Permission denied", words)


def test_a_workflow_that_can_no_longer_be_read_earns_nothing():
    written({**APP, WORKFLOW: workflow(LINT)})
    write(WORKFLOW, workflow(LINT + "\n<<: {shell: sh}"))
    (check,) = cli_json("audit")["checks"]
    assert (check["status"], "line 6: merge keys" in check["reasons"][0]) == ("no_score", True)


def test_an_expression_may_be_filled_in():
    written({**APP, WORKFLOW: workflow(LINT.replace("debugger", "${{ matrix.word }}"))})
    assert "uncomment one" in refused("audit")
    draft = re.sub("(?m)^# ", "", Path("unearned.toml").read_text())
    write("unearned.toml", draft.replace("${{ matrix.word }}", "debugger"))
    assert cli_json("audit")["checks"][0]["status"] == "earned"


def test_an_existing_file_is_kept_unless_forced():
    write(WORKFLOW, workflow("run: pytest"))
    for name, text in (
        ("pyproject.toml", "[[tool.unearned.check]]\n"),
        ("unearned.toml", "# mine"),
    ):
        write(name, text)
        assert f"{name} already lists your checks" in refused("init")
        assert Path(name).read_text() == text
    assert cli("init", "--force").returncode == 0
    assert "pytest" in Path("unearned.toml").read_text()


def test_another_folder():
    repository({**APP, WORKFLOW: workflow(LINT)}, "my repo")
    assert "unearned audit 'my repo/unearned.toml'" in cli("init", "my repo").words
    (check,) = cli_json("audit", "my repo/unearned.toml")["checks"]
    assert (check["status"], check["location"]["file"]) == ("earned", f"my repo/{WORKFLOW}")


def test_a_file_that_cannot_be_read_is_named_and_loses_no_other():
    write(WORKFLOW, workflow("run: echo a: b"))
    assert f"{WORKFLOW}, line 4" in refused("init")
    assert not Path("unearned.toml").exists()
    write("Makefile", "test:\n\tpytest\n")
    assert f"their steps are missing - {WORKFLOW}, line 4" in cli("init").words
    assert f"Not read: {WORKFLOW}, line 4" in Path("unearned.toml").read_text()


@pytest.mark.parametrize("text", ["jobs:\n  a:\n  steps: []\n", workflow("run: a", "run:pytest")])
def test_a_step_is_never_passed_over_in_silence(text):
    write(WORKFLOW, text)
    assert "needs `steps`" in refused("init")


def test_nothing_to_read():
    tool("git")
    assert "not a folder" in refused("init", "gone")
    assert "no step was found" in refused("init")
    repository(committed=True)
    assert "The top of this repository is .." in refused("init", cwd="repo/src")


def test_variables_that_multiply_are_refused():
    doubling = "".join(f"V{n} = $(V{n + 1}) $(V{n + 1})\n" for n in range(60))
    files = {
        WORKFLOW: workflow("name: It\nrun: make test"),
        "Makefile": doubling + "test:\n\t$(V0)",
    }
    assert "too long" in reasons(files)["It"]
