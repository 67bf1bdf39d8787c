"""What an audit runs with `--no-sandbox`, where nothing would hold a step back."""

import json

import pytest
from probing import repository

from unearned.checks.ci.github.walk import Task
from unearned.checks.jobs.plan.unwalled import why_it_needs_the_sandbox
from unearned.checks.model.location import Location


def why_not(step, files=()):
    root = repository({"README": "", **dict(files)})
    return why_it_needs_the_sandbox(Task((0,), Location("ci.yml", 1), "It", step), str(root))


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
def test_a_plain_check_is_run(step):
    assert why_not(step) == ""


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
    ('git diff --exit-code "$GITHUB_BASE_REF"', {}, "$GITHUB_BASE_REF"),
    ("cargo build --tests", {}, "does not look like a check"),
    ("cp -r tests out; pytest --version", {}, "does not look like a check"),
    ("exit 1", {}, "does not look like a check"),
]


@pytest.mark.parametrize(("step", "files", "reason"), UNSAFE, ids=lambda each: str(each)[:30])
def test_a_step_that_must_not_be_repeated_is_left_out_with_its_reason(step, files, reason):
    assert reason in why_not(step, files)


def test_variables_that_multiply_are_refused():
    doubling = "".join(f"V{n} = $(V{n + 1}) $(V{n + 1})\n" for n in range(60))
    assert "too long" in why_not("make test", {"Makefile": doubling + "test:\n\t$(V0)"})
