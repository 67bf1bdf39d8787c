"""The part that a file plays in a step."""

import pytest
from supposing import having_read

from unearned.checks.isolation.scenario import Call
from unearned.checks.jobs.scripts import with_scripts_marked
from unearned.checks.knowledge.kinds import classify


@pytest.mark.parametrize(
    ("path", "head", "kind"),
    [
        ("src/app.py", "", "python plain"),
        ("src/contest.py", "", "python plain"),
        ("src/schema.py", "", "python plain"),
        ("bin/tool", "#!/usr/bin/env bash\n", "shell plain"),
        ("bin/tool", "#!/usr/bin/python3.12\n", "python plain"),
        ("README", "", "text plain"),
        ("docs/A.MD", "", "markdown plain"),
        ("tests/helper.py", "", "python tests"),
        ("conftest.py", "", "python tests"),
        ("src/a.spec.ts", "", "typescript tests"),
        ("a_test.go", "", "go tests"),
        ("vendor/a/a_test.go", "", "go vendored"),
        ("GNUmakefile", "", "text build"),
        ("web/package.json", "", "json build"),
        ("setup.py", "", "python build"),
        ("eslint.config.mjs", "", "javascript config"),
        ("pyproject.toml", "", "toml config"),
        ("package-lock.json", "", "json bookkeeping"),
        (".gitignore", "", "text bookkeeping"),
        (".env", "", "text env"),
        ("keys/a.pem", "", "pem key"),
        ("api/schema.json", "", "json schema"),
        ("rules/a.yml", "", "yaml rules"),
        ("dist/SHA256SUMS", "", "text manifest"),
        ("out.xml", '<?xml version="1.0"?>\n<testsuites>', "junit report"),
        ("lcov.info", "TN:\nSF:a.c\n", "lcov report"),
        ("out.txt", "1..2\nok 1\n", "tap report"),
        ("tests/fixtures/out.xml", "<testsuite>", "xml tests"),
    ],
)
def test_language_and_role(path, head, kind):
    assert " ".join(classify(path, head.encode()).kind) == kind


@pytest.mark.parametrize(
    ("step", "files", "scripts"),
    [
        ("bash -l ci.sh", {"ci.sh": "", "a.sh": ""}, {"ci.sh"}),
        ("bash -n a.sh", {"a.sh": ""}, set()),
        ("shellcheck ./a.sh", {"a.sh": ""}, set()),
        ("timeout 5 ./a.sh", {"a.sh": ". ci/b.sh", "ci/b.sh": ""}, {"a.sh", "ci/b.sh"}),
        (
            "make",
            {"Makefile": "all: ci/b.sh\n\t@-ci/a.sh\n", "ci/a.sh": "", "ci/b.sh": ""},
            {"ci/a.sh"},
        ),
        ("npm t", {"package.json": '{"scripts": {"test": "./a.sh"}}', "a.sh": ""}, {"a.sh"}),
        (
            "node tools/a.js",
            {"tools/a.js": "", "tools/b.js": "", "c.js": ""},
            {"tools/a.js", "tools/b.js"},
        ),
        ("python tests/test_truncate.py", {"tests/test_truncate.py": ""}, set()),
        ("python tests/runtime/a.py", {"tests/runtime/a.py": ""}, set()),
        ("python tests/test_run.py", {"tests/test_run.py": "assert run()"}, set()),
        ("python tests/run_tests.py", {"tests/run_tests.py": "main()"}, {"tests/run_tests.py"}),
    ],
)
def test_the_scripts_that_a_step_runs(step, files, scripts):
    seen = having_read(files)
    name, *arguments = step.split()
    calls = [Call(name, 0, 0, "/r", tuple(arguments))]
    marked = with_scripts_marked(seen.read, calls, step, "/r", "/r", seen.text_of)
    assert {file.path for file in marked if file.role == "script"} == scripts
