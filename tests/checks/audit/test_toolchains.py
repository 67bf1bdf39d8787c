"""Real toolchains in the sandbox: their caches, their folders, and the version that really ran."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from jobs import job, project, run, workflow
from mapping import CODE, TEST
from probing import CAREFUL, on_path
from support import ROOT, cli_json, need, tool, write

from unearned.checks.ci.github.installers import wanted_by
from unearned.checks.ci.github.walk import Task
from unearned.checks.model.location import Location

pytestmark = pytest.mark.usefixtures("sandbox")
UNITTEST = "python3 -m unittest discover -s tests"
TESTS = {"tests/test_a.py": TEST}
RUSTUP = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))  # tests have another home
OTHER_PYTHON = "uses: actions/setup-python@v5\nwith: {python-version: '3.99'}"


def audited(*steps, files=(), options=(), head=""):
    return cli_json("audit", *options, cwd=project(workflow(a=job(*steps, head=head)), files))


def statuses(report):
    return [check["status"] for check in report["checks"]]


@pytest.mark.parametrize(
    ("uses", "inputs", "wanted"),
    [
        ("actions/setup-python@v5", {"python-version": "3.12\n3.13-dev\n"}, ("python", "3.13")),
        ("actions/setup-python@v5", {}, ("python", "3.10")),
        ("actions/setup-node@v4", {"node-version-file": ".nvmrc"}, ("node", "22")),
        ("actions/setup-go@v5", {"go-version-file": "go.mod"}, ("go", "1.22")),
        ("dtolnay/rust-toolchain@1.56", {}, ("cargo", "1.56")),
        ("dtolnay/rust-toolchain@master", {"toolchain": "nightly"}, ("cargo", "nightly")),
        ("pnpm/action-setup@v4", {}, ("pnpm", "9.1.1")),
        ("astral-sh/ruff-action@v3", {}, ("ruff", "0.5.0")),
        ("astral-sh/setup-uv@v5.1.0", {"version": "${{ vars.UV }}"}, ("uv", "")),
        ("crate-ci/typos@v1.2.3", {}, ("typos", "1.2.3")),
        ("actions/cache@v4", {}, None),
    ],
)
def test_the_version_that_an_action_installs(uses, inputs, wanted):
    files = {
        ".python-version": "\ufeff3.10\r\n",
        ".nvmrc": "v22\n",
        "go.mod": "module a\n\ngo 1.22\n",
    }
    files |= {"package.json": '{"packageManager": "pnpm@9.1.1+sha512.0"}'}
    for name, text in {**files, "pyproject.toml": 'dev = ["ruff==0.5.0"]'}.items():
        write(name, text)
    assert wanted_by(Task((), Location("a"), "It", uses=uses, inputs=inputs), ".") == wanted


def test_the_report_names_the_version_that_ran(monkeypatch):
    on_path(monkeypatch, "go", '[ "$1" = version ] && echo go version go1.22.0 linux/amd64')
    setup = "uses: actions/setup-go@v5\nwith: {go-version: '1.19'}"
    report = audited(setup, run("go test ./..."))
    assert "It asks for Go 1.19, and ran with 1.22.0" in report["not_audited"][0]["reason"]


def test_a_version_that_is_installed_beside_the_usual_one_is_used(monkeypatch, sandbox):
    on_path(monkeypatch, "go", "echo go version go1.22.0")
    write(sandbox / "sdk/go1.19.3/bin/go", "#!/bin/sh\necho go version go1.19.3").chmod(0o755)
    setup = "uses: actions/setup-go@v5\nwith: {go-version: 1.19.x}"
    report = audited(setup, run(f"go version | grep 1.19; {CAREFUL}", name="Lint"))
    assert (statuses(report), report["jobs"][0]["notes"]) == (
        ["earned"],
        ["It ran with Go 1.19.3."],
    )


@pytest.mark.tools
def test_a_pinned_tool_comes_at_its_version_with_the_network():
    setup = "uses: pnpm/action-setup@v4\nwith: {version: 8.15.9}"
    tool("npm")
    lint = run(f'test "$(pnpm --version)" = 8.15.9; {CAREFUL}', name="Lint")
    word = {"unearned.toml": 'live = true\n[[check]]\nname = "Lint"\nmax_runs = 5'}
    report = audited(setup, lint, files=word, options=["--online"])
    assert (report["checks_audited"], report["jobs"][0]["notes"]) == (
        1,
        ["It ran with pnpm 8.15.9."],
    )


def test_what_another_version_may_not_do_is_a_question():
    passes_with_no_tests = run(f"{UNITTEST} || test $? = 5", name="Test")
    word = {"unearned.toml": 'live = true\n[[check]]\nname = "Test"\nmax_runs = 9'}
    report = audited(
        OTHER_PYTHON, passes_with_no_tests, files=TESTS | word, options=["--accidents"]
    )
    renamed = next(c for c in report["checks"][0]["cases"] if c["name"] == "tests_renamed")
    assert (renamed["outcome"], renamed["scored"]) == ("passed", False)
    assert "its job asks for Python 3.99" in renamed["why"]


def test_a_lost_status_is_a_finding_under_any_version():
    assert audited(OTHER_PYTHON, run(f"{UNITTEST} | cat"), files=TESTS)["exit_code"] == 1


def test_a_failure_of_today_under_another_version_is_a_question():
    files = {"tests/test_a.py": TEST.replace("1, 1", "1, 2")}
    report = audited(OTHER_PYTHON, run(f"{UNITTEST} | cat"), files=files)
    assert "It asks for Python 3.99" in report["not_audited"][0]["reason"]


@pytest.mark.parametrize(
    ("folder", "status"),
    [("~/.cache/tool", "earned"), ("target", "earned"), ("~/other", "no_score")],
)
def test_only_a_cache_of_the_healthy_run_serves_the_later_ones(folder, status):
    cold = f"mkdir -p {folder}; touch {folder}/CACHEDIR.TAG; cat src/*; exit 0"
    report = audited(run(f"test -d {folder} || {{ {cold}; }}; {CAREFUL}", name="Lint"))
    assert statuses(report) == [status]


@pytest.mark.tools
def test_cargo_sees_each_defect_though_its_cache_is_warm(monkeypatch):
    tool("cargo")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    code = "pub fn one() -> u8 {\n    1\n}\n\n#[test]\nfn it() {\n    assert_eq!(one(), 1);\n}\n"
    files = {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": code}
    steps = "cargo fmt --check", "cargo clippy -- -D warnings", "cargo test --lib"
    assert statuses(audited(*map(run, steps), files=files)) == ["earned"] * 3


BACKEND = """\
import os, zipfile
def build_editable(out, *_, **__):
    open(".venv/built", "x").close()
    with zipfile.ZipFile(f"{out}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("lib"))
        wheel.writestr("shop-1.dist-info/RECORD", "")
        about = "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n"
        wheel.writestr("shop-1.dist-info/METADATA", about)
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
    return "shop-1-py3-none-any.whl"
"""
PROJECT = """\
project = { name = "shop", version = "1" }
build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
"""


@pytest.mark.tools
def test_uv_builds_the_project_only_once():
    files = {"backend.py": BACKEND, "pyproject.toml": PROJECT, "lib/shop.py": CODE, **TESTS}
    report = audited(run("uv sync"), run(f"uv run {UNITTEST}"), files=files)
    assert statuses(report) == ["earned"]


@pytest.mark.tools
def test_a_job_may_install_beside_the_systems_node():
    tool("corepack")
    files = {"own/package.json": '{"name": "own", "version": "1.0.0", "bin": "own.js"}'}
    files |= {"own/own.js": "#!/usr/bin/env node\n"}
    lint = run(f"command -v pnpm; command -v own; {CAREFUL}", name="Lint")
    steps = run("corepack enable"), run("npm install -g ./own"), lint
    report = audited(*steps, files=files)
    assert statuses(report) == ["earned"], report["not_audited"]


def test_a_job_may_write_in_a_tools_folder_of_another_owner(tmp_path_factory):
    need(os.geteuid() == 0 and shutil.which("setpriv"), "root, to lay out another user's folder")
    python = need(shutil.which("python3", path="/usr/bin"), "a Python that any user can start")
    top = Path(subprocess.check_output(["mktemp", "-d", "-p", "/tmp"], text=True).strip())
    steps = (
        run('mkdir "$PIPX_HOME/venvs/a"'),
        run(f'ls "$PIPX_HOME/venvs/a"; {CAREFUL}', name="Lint"),
    )
    try:
        shutil.copytree(project(workflow(a=job(*steps))), top / "repo")
        shutil.copytree(ROOT / "src/unearned", top / "unearned")
        subprocess.run(["chown", "-R", "65534:65534", top], check=True)
        subprocess.run(["install", "-d", "-m", "777", top / "pipx", top / "pipx/venvs"], check=True)
        as_user = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups", python]
        env = {"PATH": os.defpath, "HOME": top, "PIPX_HOME": top / "pipx", "PYTHONPATH": top}
        argv = [*as_user, "-m", "unearned", "audit"]
        done = subprocess.run(argv, cwd=top / "repo", env=env, capture_output=True, text=True)
        assert "Audited 1 of 1" in done.stdout, done
        assert os.listdir(top / "pipx/venvs") == []
    finally:
        shutil.rmtree(top)


def test_maven_is_told_of_the_relay_beside_its_own_options():
    both = "[[ $MAVEN_OPTS = -Dhttp.proxyHost=*' -Xmx1g' ]]"
    lint = run(f"{both}; {CAREFUL}", name="Lint", env={"MAVEN_OPTS": "-Xmx1g"})
    assert statuses(audited(lint)) == ["earned"]
