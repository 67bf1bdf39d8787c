"""Each tool answers for itself, and a job is accused only once the rest of it has run."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from jobs import job, run, workflow
from mapping import CODE, RUFF, TEST, guarded, levels, reasons
from probing import APP, CAREFUL, CARELESS, git, on_path, repository
from support import beside_the_data, cli, cli_json, tool, write

pytestmark = pytest.mark.usefixtures("sandbox")
CI = ".github/workflows/ci.yml"
PYTHON = {**RUFF, "src/a.py": CODE}
TESTS = {"tests/test_a.py": TEST}
RUSTUP = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))  # tests have another home
UNITTEST = "python3 -m unittest discover -s tests"


def project(files, *steps, **jobs):
    text = workflow("pull_request", **(jobs or {"ci": job(*steps)}))
    return repository({**files, CI: text}, committed=True)


def audited(files, *steps, options=(), **jobs):
    return cli_json("audit", *options, cwd=project(files, *steps, **jobs))


def verdicts(report):
    """The cause for each check that has a finding, and otherwise its status."""
    found = {}
    for check in report["checks"]:
        passes = (c for c in check["cases"] if c["scored"] and c["outcome"] == "passed")
        own = check["cause"] or "cannot-fail" if check["cannot_fail"] else check["status"]
        found[check["name"]] = next((case["cause"] for case in passes), own)
    return found


def causes(report):
    return [each["cause"] for each in report["workflow_findings"]]


def roles(report):
    return {step["name"]: step["role"] for step in report["steps"]}


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("ruff check src", "earned"),
        ("ruff check src || true", "cannot-fail"),
        ("ruff check src | cat; ruff format --check src", "status-lost"),
        ("ruff check src || true; ruff format --check src", "status-lost"),
        ("ruff check --exit-zero src", "only-warns"),
        ("ruff check --exit-zero src; ruff format --check src", "only-warns"),
        ("ruff check --select F821 src; ruff check --exit-zero src", "earned"),
        ("ruff format src", "mends"),
        ("ruff format src; git diff --exit-code", "earned"),
        ("ruff check src; ruff format src", "mends"),
    ],
)
def test_what_a_tool_does_with_its_own_defect(script, verdict):
    report = audited({"src/a.py": CODE}, run(script, name="It"))
    assert (verdicts(report), report["exit_code"]) == ({"It": verdict}, int(verdict != "earned"))


def test_a_warning_is_told_with_its_place_and_its_repair(monkeypatch):
    on_path(monkeypatch, "oxlint", 'grep -Hn debugger src/*.js | sed "s/$/ no-debugger/"')
    on_path(monkeypatch, "oxfmt", "! grep -l '^// planted' src/*.js")
    repo = project(APP, run("oxlint src && oxfmt --check src", name="Lint"))
    words = cli("audit", cwd=repo).words
    assert "Lint (ci.yml:9): With a lint error in src/app.js, oxlint only warns" in words
    assert "Repair: Give oxlint `--deny-warnings`." in words
    write(
        repo / "unearned.toml", 'live = true\n[[check]]\nname = "Lint"\naccept.only-warns = "So."'
    )
    assert cli_json("audit", cwd=repo)["checks"][0]["status"] == "accepted"


def test_a_check_that_cannot_fail_is_accepted_by_its_cause():
    word = 'live = true\n[[check]]\nname = "It"\naccept.only-warns = "It informs."'
    steps = run("ruff check --exit-zero src", name="It"), run(CAREFUL, name="Lint")
    report = audited({**APP, "src/a.py": CODE, "unearned.toml": word}, *steps)
    assert (report["exit_code"], report["checks_audited"]) == (0, 1)
    assert report["not_audited"][0]["reason"].endswith("has accepted: It informs")


WARNS = """import pathlib, sys
for path in pathlib.Path("data").iterdir():
    lines = path.read_text().splitlines()
    if len(set(lines)) < len(lines):
        print(path, "has a line twice")
        sys.exit({})
"""


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        (WARNS.format(0), "only-warns"),
        (WARNS.format(1), "earned"),
        (
            "import pathlib\nfor p in pathlib.Path('data').iterdir(): print(p.read_text())",
            "no_score",
        ),
    ],
    ids=["warns", "fails", "prints"],
)
def test_a_script_of_the_repository_is_a_tool_too(script, verdict):
    files = {"tools/unique.py": script, "data/words.txt": "alpha\nbeta\n"}
    report = audited(files, run("python3 tools/unique.py", name="Check"))
    assert verdicts(report) == {"Check": verdict}


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("coverage report --fail-under=100 || true", "fails-today"),
        ("if coverage report --fail-under=100; then exit 1; fi", "earned"),
    ],
)
def test_a_tool_that_fails_today(monkeypatch, line, verdict):
    on_path(monkeypatch, "coverage", "exit 2")
    report = audited(TESTS, run(f"{UNITTEST}\n{line}", name="Test"))
    assert verdicts(report) == {"Test": verdict}


def test_a_failure_of_today_that_no_run_is_left_to_confirm_is_no_pass(monkeypatch):
    on_path(monkeypatch, "coverage", "exit 2")
    script = "ruff check src; ruff format --check src; coverage report --fail-under=100 || true"
    word = 'live = true\n[[check]]\nname = "It"\nmax_runs = 5'
    report = audited({"src/a.py": CODE, "unearned.toml": word}, run(script, name="It"))
    assert (verdicts(report), report["exit_code"]) == ({"It": "undecided"}, 2)
    assert report["checks"][0]["left_out"] == ["fails_today:coverage"]


def test_what_a_test_starts_may_fail():
    test = (
        TEST + '\n    def test_ruff(self):\n        __import__("os").system("ruff check none.py")\n'
    )
    assert verdicts(audited({"tests/test_a.py": test}, run(UNITTEST, name="T"))) == {"T": "earned"}


def test_an_earlier_step_that_mends_the_defect():
    steps = run("ruff format .", name="Tidy"), run("ruff format --check .", name="Format")
    report = audited({"src/a.py": CODE}, *steps)
    assert (verdicts(report), guarded(report)) == ({"Tidy": "mends", "Format": "mends"}, set())
    assert "the earlier step `Tidy` rewrote" in report["checks"][1]["reasons"][0]
    only = cli_json("audit", "--only", "Format", cwd="repo")
    assert verdicts(only) == {"Format": "mends"}


def test_a_job_that_commits_what_it_mends_is_only_a_question():
    report = audited({"src/a.py": CODE}, run("ruff format ."), run("git commit -am a; git push"))
    assert (report["checks"][0]["cannot_fail"], report["no_answer"]) == (False, [])


@pytest.mark.parametrize(
    ("first", "later", "verdict"),
    [
        (f"{UNITTEST} | tee log", "python3 -m json.tool conf.json | tee log", "cannot-fail"),
        (f"{UNITTEST} 2>&1 | tee log", "grep -x OK log", "earned"),
        (f"{UNITTEST} || true", UNITTEST, "earned"),
        (f"{UNITTEST} || true", "no-such-program log", "cannot-fail"),
        (f"{UNITTEST} || true", "mkdir ~/a; test ! -e ~/b; touch ~/b", "cannot-fail"),
    ],
)
def test_the_rest_of_the_job_decides(first, later, verdict):
    report = audited({**TESTS, "conf.json": "{}"}, run(first, name="Test"), run(later))
    assert verdicts(report)["Test"] == verdict


def test_a_later_step_that_is_red_for_want_of_an_install_catches_nothing(monkeypatch):
    on_path(monkeypatch, "pip", "touch ~/tool")
    steps = run("ruff check src/in", name="Lint"), run("pip install tool"), run("cat ~/tool")
    report = audited({**RUFF, "src/in/a.py": CODE, "src/b.py": CODE}, *steps)
    assert levels(report) == {"src/b.py": "finding"}


INSTALL = "rm -rf ~/site; mkdir ~/site; cp -r src/shop ~/site"
SHOP = {
    "src/shop/__init__.py": "def one():\n    return 1\n",
    "tests/test_a.py": "import shop\n" + TEST.replace("(1, 1)", "(shop.one(), 1)"),
    "unearned.toml": 'live = true\n[[check]]\nname = "Test"\n'
    'defects = "sed -i s/1/2/ src/shop/__init__.py"',
}


def test_an_install_is_run_again_with_the_defect(monkeypatch):
    on_path(monkeypatch, "pip", INSTALL)
    test = run(f"PYTHONPATH=~/site {UNITTEST}", name="Test")
    assert verdicts(audited(SHOP, run("pip install ."), test)) == {"Test": "earned"}
    replay = ["replay", "--check", "Test", "--edit", "sed -i s/1/2/ src/shop/__init__.py"]
    assert cli(*replay, cwd="repo").returncode == 1


@pytest.mark.parametrize(
    ("prepare", "place", "verdict"),
    [
        ("mkdir site; cp -r src/shop site", "site", "earned"),
        ("mkdir ~/s; cp -r src/shop ~/s", "~/s", "no_score"),
    ],
)
def test_a_step_that_cannot_run_twice_neither_earns_nor_accuses(prepare, place, verdict):
    test = run(f"PYTHONPATH={place} {UNITTEST}", name="Test")
    assert verdicts(audited(SHOP, run(prepare, name="Prepare"), test)) == {"Test": verdict}


def test_the_red_of_an_earlier_step_earns_a_check_nothing():
    prepare = run(f"{CAREFUL} || exit 1; cp src/app.js out.js", name="Prepare")
    steps = prepare, run("grep -q let out.js", name="Check")
    assert verdicts(audited(APP, *steps))["Check"] == "no_score"


def test_a_red_after_a_request_for_the_network_is_no_answer():
    fetch = "import urllib.request as r; r.urlopen('http://index.invalid')"
    step = run(f'if grep -q debugger src/app.js; then python3 -c "{fetch}"; fi', name="Lint")
    report = audited(APP, step)
    assert (verdicts(report), report["exit_code"]) == ({"Lint": "no_score"}, 2)
    assert report["checks"][0]["defects"][0]["outcome"] == "no_network"


def test_every_step_is_in_the_report_whatever_its_name():
    jobs = {
        "a": job(
            run("echo hello", name="Greet"),
            run(CAREFUL, name="Lint"),
            run(f"{UNITTEST} | tee log", name="Generate coverage"),
            run("python3 -c 'import shop'", name="Start it"),
            run("cp shop.py ~", name="Keep"),
            run("./notify ${{ vars.ROOM }}", name="Tell", id="tell"),
        ),
        "b": job(run("echo done", name="Say")),
    }
    report = audited({**APP, **TESTS, "shop.py": CODE}, **jobs)
    assert roles(report) == {
        **dict.fromkeys(["Greet", "Keep"], "set-up"),
        **dict.fromkeys(["Lint", "Generate coverage", "Start it"], "check"),
        **dict.fromkeys(["Tell", "Say"], "not run"),
    }
    assert verdicts(report) == {
        "Lint": "earned",
        "Generate coverage": "cannot-fail",
        "Start it": "earned",
    }
    words = cli("audit", "--verbose", "--only", "Lint", cwd="repo").words
    assert "Of 7 steps, 2 did not run." in words
    assert "Tell (ci.yml:19): not run, because it needs the value of vars.ROOM" in words


def test_a_gate_must_need_a_job_that_a_run_shows_to_be_a_check():
    failing = run(
        "exit 1", if_="contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')"
    )
    jobs = {
        "a": job(run(CAREFUL, name="Lint")),
        "smoke": job(run("python3 -c 'import shop'", name="Confirm")),
        "stamp": job(run("python3 -c 'print(1)'", name="Stamp")),
        "gate": job(failing, head="needs: a\nif: always()"),
    }
    report = audited({**APP, "shop.py": CODE}, options=["--patch", "../p"], **jobs)
    assert [(each["cause"], each["about"]) for each in report["workflow_findings"]] == [
        ("gate-leaves-out", "smoke")
    ]
    assert [(each["change"], each["proved"]) for each in report["repairs"]] == [
        ("smoke in its `needs`", True)
    ]


@pytest.mark.parametrize(("head", "code"), [("", 1), ("services: {db: {image: postgres}}", 2)])
def test_a_step_whose_tests_all_skip(head, code):
    files = {"tests/test_a.py": TEST.replace("class ", '@unittest.skip("later")\nclass ')}
    # From Python 3.12.1 on, some releases of unittest exit 5 when every test skips.
    report = audited(files, a=job(run(f"{UNITTEST} || test $? = 5", name="Test"), head=head))
    assert (verdicts(report), report["exit_code"]) == (
        {"Test": "tests-skip" if code == 1 else "no_score"},
        code,
    )


@pytest.mark.parametrize(
    ("more", "others", "is_found"),
    [
        ('    @unittest.skipUnless(os.getenv("DB"), "")\n    def test_db(self):', {}, True),
        ("    def test_it(self):", {}, True),  # it takes the place of the first
        ('    @unittest.skip("later")\n    def test_db(self):', {}, False),
        (
            '    @unittest.skipUnless(os.getenv("DB"), "")\n    def test_db(self):',
            {"b": job(run(f"DB=1 {UNITTEST}"))},
            False,
        ),
        (
            '    @unittest.skipUnless(os.getenv("DB"), "")\n    def test_db(self):',
            {"b": job(run(f"{UNITTEST} -v"), machine="macos-latest")},
            False,
        ),
    ],
    ids=["skips", "shadowed", "outright", "another job", "another system"],
)
def test_a_single_test_that_no_job_runs(more, others, is_found):
    first = "    def test_first(self):\n        pass\n\n    def test_it"
    text = "import os\n" + TEST.replace("    def test_it", first) + f"\n{more}\n        pass\n"
    report = audited({"tests/test_a.py": text}, a=job(run(UNITTEST, name="Test")), **others)
    assert (levels(report), report["exit_code"]) == (
        ({"tests/test_a.py": "finding"}, 1) if is_found else ({}, 0)
    )
    if is_found:
        assert "no check runs Case.test_" in reasons(report)["tests/test_a.py"]
        command = report["unguarded"][0]["reproduce"]
        assert (
            subprocess.run(["bash", "-c", command], cwd="repo", capture_output=True).returncode == 0
        )


def test_a_swallowed_command_between_two_others():
    files = {**RUFF, **{f"src/{name}/m.py": CODE for name in "abc"}}
    report = audited(files, run("ruff check src/a\nruff check src/b || true\nruff check src/c"))
    assert levels(report) == {"src/b/m.py": "finding"}


def test_a_build_that_checks_types_is_mapped(monkeypatch):
    error = "src/a.ts(2,7): error TS2322: not assignable"
    on_path(
        monkeypatch, "bundle-it", f'! grep -q ": string" src/a.ts || {{ echo "{error}"; exit 1; }}'
    )
    files = dict.fromkeys(["src/a.ts", "src/b.ts"], "export const a = 1;\n")
    report = audited(files, run("bundle-it build", name="Build"))
    assert (guarded(report, "type"), levels(report)) == ({"src/a.ts"}, {"src/b.ts": "finding"})


@pytest.mark.parametrize(
    ("files", "missing"),
    [
        (TESTS, ["tests/test_a.py"]),
        (PYTHON, ["ruff.toml"]),
        ({**PYTHON, ".pre-commit-config.yaml": "repos: [{repo: a, hooks: [{id: ruff}]}]"}, []),
        ({**TESTS, ".travis.yml": ""}, []),
        ({**PYTHON, "unearned.toml": 'accept."ruff.toml" = "It is for editors."'}, []),
        (RUFF, []),
    ],
    ids=["tests", "settings", "pre-commit", "other CI", "accepted", "no such code"],
)
def test_a_duty_that_is_set_up_and_not_performed(files, missing):
    repo = project({**APP, **files}, run(CAREFUL, name="Lint"))
    found = cli_json("audit", cwd=repo)["workflow_findings"]
    assert [(each["cause"], each["source"]) for each in found] == [
        ("not-performed", f"{file}:1") for file in missing
    ]


def test_a_job_of_a_release_guards_nothing():
    release = workflow("release", build=job(run("ruff check src")))
    report = audited(
        {**APP, **PYTHON, ".github/workflows/r.yml": release}, run(CAREFUL, name="Lint")
    )
    assert (causes(report), guarded(report)) == (["not-performed"], {"src/app.js"})
    assert causes(cli_json("audit", "--plan", cwd="repo")) == []  # words cannot tell what Lint does


def test_a_plan_finds_tests_that_no_job_runs():
    plan = audited({**TESTS, **PYTHON}, run("ruff check ."), options=["--plan"])
    assert (causes(plan), plan["exit_code"]) == (["not-performed"], 1)


@pytest.mark.parametrize(("code", "found"), [(2, ["switched-off"]), (0, [])])
def test_a_failure_whose_empty_answer_skips_a_later_check(monkeypatch, code, found):
    on_path(monkeypatch, "list-them", f"exit {code}")
    choose = run('echo "some=$(list-them | xargs)" >>"$GITHUB_OUTPUT"', id="choose")
    steps = run(CAREFUL, name="Lint"), choose, run("mypy .", if_="steps.choose.outputs.some != ''")
    assert causes(audited(APP, *steps)) == found


@pytest.mark.parametrize(("depth", "found"), [(1, ["switched-off"]), (0, [])])
def test_a_diff_that_fails_in_a_shallow_clone_skips_a_later_check(depth, found):
    checkout = f"uses: actions/checkout@v4\nwith: {{fetch-depth: {depth}}}"
    diff = run('echo "some=$(git diff origin/trunk | xargs)" >>"$GITHUB_OUTPUT"', id="diff")
    steps = run(CAREFUL, name="Lint"), diff, run("mypy .", if_="steps.diff.outputs.some != ''")
    assert causes(audited(APP, checkout, *steps)) == found


def test_a_tool_that_fails_today_is_not_said_to_warn():
    files = {"src/a.py": f"import os\n\n\n{CODE}"}
    report = audited(files, run("ruff check src || echo failed; ruff format --check src"))
    (check,) = report["checks"]
    assert [case["cause"] for case in check["cases"] if case["cause"]] == ["fails-today"]


def test_a_step_that_writes_a_report_does_not_mend_it():
    write_it = run("""echo '<testsuite><testcase name="a"/></testsuite>' >r.xml""")
    check = run("if grep -q '<failure' r.xml; then exit 1; fi", name="Check")
    assert verdicts(audited(APP, write_it, check)) == {"Check": "earned"}


def test_what_a_later_step_mends_is_not_laid_to_the_check():
    steps = run(CAREFUL, name="Lint"), run("git checkout -q -- src", name="Tidy")
    assert verdicts(audited(APP, *steps, options=["--accidents"]))["Lint"] == "earned"


@pytest.mark.parametrize("ending", ["raise SystemExit(0)", "sys.exit(0)"])
def test_a_script_that_ends_with_its_exit_is_checked_all_the_same(ending):
    files = {**PYTHON, "src/main.py": f"import sys\n\nprint(sys.argv)\n{ending}\n"}
    report = audited(files, run("ruff check src && ruff format --check src && mypy src"))
    assert (levels(report), report["exit_code"]) == ({}, 0)


def test_the_red_of_a_formatter_earns_the_linter_beside_it_nothing(monkeypatch):
    on_path(monkeypatch, "flake8", "! grep -ri planted src")
    on_path(monkeypatch, "black", "! grep -rE 'left = 1|# planted' src")
    report = audited({"src/a.py": CODE}, run("flake8 src || true; black --check src", name="It"))
    assert verdicts(report) == {"It": "status-lost"}


@pytest.mark.tools
def test_a_sound_cargo_fmt_is_earned(monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    tool("cargo")
    files = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn a() -> u8 {\n    1\n}\n",
    }
    assert verdicts(audited(files, run("cargo fmt -- --check", name="It"))) == {"It": "earned"}


def test_a_known_checker_is_a_check_whatever_its_words():
    lines = ["pip-audit -r requirements.txt", "deptry .", "interrogate src"]
    (planned,) = audited(APP, *map(run, lines), options=["--plan"])["jobs"]
    assert [step["name"] for step in planned["steps"] if step["role"] == "check"] == lines


def test_a_comparison_sees_a_finding_of_any_kind():
    gate = job(run("exit 1", if_="needs.a.result != 'success'"), head="needs: a\nif: always()")
    repo = project(APP, a=job(run(CAREFUL, name="Lint")), gate=gate)
    cli("audit", "--json", "../old.json", cwd=repo)
    write(repo / CI, (repo / CI).read_text().replace("if: always()", ""))
    cli("audit", "--json", "../new.json", cwd=repo)
    assert cli("compare", "old.json", "old.json", "--fail-on-worse").returncode == 0
    comparison = cli_json("compare", "old.json", "new.json", "--fail-on-worse")
    (change,) = comparison["drift"][0]["changes"]
    assert (comparison["exit_code"], change["key"]) == (1, "gate-skipped")
    assert change["flips"]["worse"] == ["gate of ci.yml"]


def test_accidents_are_tried_only_when_asked_for():
    word = 'live = true\n[[check]]\nname = "Lint"\naccept.git_absent = "Old."'
    (plain,) = audited({**APP, "unearned.toml": word}, run(CARELESS, name="Lint"))["checks"]
    assert (plain["verdict"], plain["status"], plain["stale_acceptances"]) == (
        "SCORED",
        "earned",
        {},
    )
    assert [case["name"] for case in plain["cases"]] == [
        "untouched",
        "defect:lint_error:javascript",
    ]
    (whole,) = cli_json("audit", "--accidents", cwd="repo")["checks"]
    assert (whole["status"], list(whole["stale_acceptances"])) == ("unearned", ["git_absent"])


def test_the_last_of_many_jobs_is_finished():
    jobs = {
        f"j{n}": job(run(f"! grep -r debugger src/app.js; : {n}; {CAREFUL}", name=f"Lint {n}"))
        for n in range(9)
    }
    words = "".join(f'[[check]]\nname = "Lint {n}"\nmax_runs = 8\n' for n in range(9))
    report = audited(
        {**APP, "unearned.toml": f"live = true\n{words}"}, options=["--accidents"], **jobs
    )
    assert [("untouched_again" in each["left_out"]) for each in report["checks"]] == [False] * 9


def test_the_latest_folder_of_github_path_comes_first():
    add = 'mkdir ~/{0}; printf "#!/bin/sh\\necho {0}" >~/{0}/git; chmod +x ~/{0}/git'
    add += "; echo ~/{0} >>$GITHUB_PATH"
    steps = run(add.format("one")), run(add.format("two")), run('test "$(git)" = two', name="Test")
    assert cli("replay", "--check", "Test", cwd=project(APP, *steps)).returncode == 0


def test_only_a_run_with_no_network_is_told_to_work_offline():
    offline = (
        'test "$UV_OFFLINE $npm_config_offline $CARGO_NET_OFFLINE $GOPROXY" = "1 true true off"'
    )
    steps = (
        run(f"if {offline}; then exit 1; fi; touch ~/online"),
        run(f"test -e ~/online; {offline}", name="Test"),
    )
    assert cli("replay", "--check", "Test", "--online", cwd=project(APP, *steps)).returncode == 0


def test_a_repair_after_which_the_check_still_passes_is_not_proved(monkeypatch):
    on_path(monkeypatch, "seek", "! grep -r debugger src")
    report = audited(
        APP, run("set +e; seek | cat; echo done", name="Lint"), options=["--patch", "../p"]
    )
    (repair,) = report["repairs"]
    assert (repair["why_not"], Path("p").read_text()) == (
        "the check then still does not fail where it should",
        "",
    )


@pytest.mark.tools
def test_a_sound_job_of_four_tools_takes_few_runs(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    test = "from shop.m{0} import add\n\n\ndef test_one() -> None:\n    assert add(1, 1) == 2\n"
    test += "\n\ndef test_two() -> None:\n    assert add(1, 2) == 3\n"
    files = {f"shop/m{n}.py": CODE for n in range(30)} | {"shop/__init__.py": ""}
    files |= {f"tests/test_m{n}.py": test.format(n) for n in range(30)}
    steps = ("ruff check .", "ruff format --check .", "mypy .", "python -m pytest")
    report = audited(files, *map(run, steps))
    assert (verdicts(report), report["exit_code"]) == (dict.fromkeys(steps, "earned"), 0)
    assert (report["runs"] <= 24, report["unguarded"], report["unknown"]) == (True, [], [])


def copy_of(folder):
    repo = Path(shutil.copytree(folder, "repo", copy_function=shutil.copyfile))
    subprocess.run(["chmod", "-R", "u+w", repo], check=True)
    shutil.move(repo / "repro", "repro")
    return repo, json.loads(Path("repro/answer.json").read_text())


def commit(repo):
    for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "All"]):
        git(repo, *words)


@pytest.mark.tools
@pytest.mark.parametrize(
    "name",
    [
        *("asserts-compiled-out", "checks-out-base-branch", "code-under-test-exits-zero"),
        *("custom-shell-without-errexit", "drift-check-misses-new-files"),
        *("duplicate-key-voids-workflow", "make-default-skips-tests"),
        *("selector-error-skips-job", "test-job-continues-on-error"),
    ],
)
def test_a_reported_hole_is_named_and_its_repair_passes(name, monkeypatch):
    tool("cmake"), tool("npm"), tool("make")
    on_path(monkeypatch, "pip", "true")  # this Python has all that they install
    repo, answer = copy_of(beside_the_data("reports") / name)
    commit(repo)
    done = cli("audit", cwd=repo)
    found = done.words.partition("Wrong now")[2].partition("The rest")[0]
    assert done.returncode == 1
    assert any(os.path.basename(each) in found for each in answer["names"])
    shutil.copytree("repro/fixed", repo, dirs_exist_ok=True)
    commit(repo)
    assert cli("audit", cwd=repo).returncode == 0


def test_a_filter_that_leaves_out_what_the_tests_were_seen_to_read():
    repo, answer = copy_of(beside_the_data("workflows") / "paths-omit-tested-folder")
    commit(repo)
    (finding,) = cli_json("audit", cwd=repo)["workflow_findings"]
    assert (finding["job"], "client/view.py" in finding["why"]) == (answer["job"], True)
    shutil.copyfile("repro/fixed.yml", repo / CI)
    assert causes(cli_json("audit", cwd=repo)) == []


@pytest.mark.parametrize(("shell", "verdict"), [("bash", "status-lost"), ("bash -e", "earned")])
def test_a_test_whose_output_is_compared_must_also_count_by_its_exit_code(shell, verdict):
    tool("gcc")
    files = {
        "tests/check.c": '#include <stdio.h>\n\nint main(void)\n{\n    puts("ok");\n}\n',
        "tests/golden.txt": "ok\n",
        "tests/run.sh": f"#!/bin/{shell}\ngcc check.c -o check\n./check > golden.txt\nrm check\n",
    }
    report = audited(files, run("cd tests; ./run.sh; git diff --exit-code", name="Test"))
    assert verdicts(report) == {"Test": verdict}


@pytest.mark.parametrize(
    ("condition", "step", "level"),
    [
        ('os.getenv("SLOW")', "true", "finding"),
        ('os.getenv("SLOW")', "echo SLOW=${{ matrix.slow }} >> $GITHUB_ENV", None),
        ("os.cpu_count() > 999", "true", None),
    ],
)
def test_other_legs_do_not_excuse_a_test_that_waits_for_a_switch(condition, step, level):
    slow = f"\n    @unittest.skipUnless({condition}, 'slow')\n    def test_slow(self): assert 1\n"
    legs = job(run(step), run(UNITTEST), head="strategy: {matrix: {slow: [''], n: [1, 2]}}")
    report = audited({"tests/test_a.py": f"import os\n{TEST}{slow}"}, ci=legs)
    assert levels(report).get("tests/test_a.py") == level


@pytest.mark.parametrize(("folder", "level"), [("tests", "finding"), ("types", "question")])
def test_settings_that_name_a_folder_by_nearly_its_name(monkeypatch, folder, level):
    on_path(monkeypatch, "tsc", "cat tsconfig.json; ! grep -H planted src/*.ts")
    files = dict.fromkeys(("src/a.ts", "test/b.ts"), "export const a = 1;\n")
    files["tsconfig.json"] = f'// Ours\n{{"include": ["src/**/*", "{folder}/**/*"]}}'
    assert levels(audited(files, run("tsc"))) == {"test/b.ts": level}


def test_a_file_that_the_job_itself_writes_anew_is_not_mended():
    point = 'test "$(cat .where)" = here || echo here >.where'
    steps = run("echo here >.where", name="Set up"), run(f"sh -c '{point}'", name="Test")
    assert not audited({}, ci=job(*steps))["checks"][0]["cannot_fail"]


@pytest.mark.tools
def test_a_go_test_that_skips_on_every_leg_and_may_return_early():
    tool("go")
    head = 'package a\n\nimport "testing"\n\n'
    waiting = "\tif !*slow {\n\t\tt.Skip()\n\t}\n\tif !*slow {\n\t\treturn\n\t}\n"
    files = {
        "go.mod": "module a\n",
        "a_test.go": head + "var slow = new(bool)\n\nfunc TestA(t *testing.T) {\n}\n",
        "b_test.go": head + f"func TestB(t *testing.T) {{\n{waiting}}}\n",
    }
    legs = job(run("go test ./..."), head="strategy: {matrix: {n: [1, 2]}}")
    assert levels(audited(files, ci=legs)) == {"b_test.go": "finding"}
