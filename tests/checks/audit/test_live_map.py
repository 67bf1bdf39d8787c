"""The map of a repository's own workflows: in an audit, by itself, and in each report."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jobs import CHECKOUT, job, run, workflow
from mapping import CODE, RUFF, TEST, guarded, levels, reasons
from probing import git, repository
from support import assert_as_stored, cli, cli_json, refused, write

from unearned.checks.audit.auditor import audit
from unearned.checks.audit.work import Options, work_of
from unearned.errors import Interrupted

pytestmark = pytest.mark.usefixtures("sandbox")
FILES = dict.fromkeys(["src/in/a.py", "src/out/b.py", "src/out/c.py"], CODE)
LINT = run("ruff check src/in", name="Lint")
MISSED = {"src/out/b.py": "finding", "src/out/c.py": "finding"}
UNITTEST = run("python -m unittest discover tests", name="Test")
SKIPS = TEST.replace("class ", 'import os\n@unittest.skipUnless(os.getenv("DB"), "")\nclass ')


def project(files=FILES, **jobs):
    text = workflow(**(jobs or {"lint": job(CHECKOUT, LINT)}))
    return repository({**RUFF, **files, ".github/workflows/ci.yml": text}, committed=True)


def mapped(repo, *options):
    return cli_json("map", *options, cwd=repo)


def test_the_whole_report():
    files = {"tests/test_a.py": TEST, "tests/test_db.py": SKIPS, "docs/conf.py": CODE}
    jobs = {
        "lint": job(CHECKOUT, LINT, run("ruff format --check src/in", name="Format")),
        "test": job(CHECKOUT, UNITTEST),
        "style": job(CHECKOUT, run("no-such-wrapper black --check src/out", name="Style")),
    }
    done = cli("map", cwd=project({**FILES, **files}, **jobs))
    assert done.returncode == 1
    assert_as_stored("map.txt", done.stdout)


def test_the_map_is_part_of_a_live_audit_and_sets_its_exit_code():
    repo = project()
    write(repo / "unearned.toml", 'live = true\n[[check]]\nname = "Lint"\nallow_empty = true\n')
    options = ["--json", "a.json", "--sarif", "a.sarif", "--junit", "a.xml", "--html", "a.html"]
    done = cli("audit", repo / "unearned.toml", *options)
    report = json.loads(Path("a.json").read_text())
    assert (done.returncode, levels(report)) == (1, MISSED)
    assert "lint: 1 of 3 files checked" in done.words
    assert report["runs"] == report["checks"][0]["runs"] + report["mapped_checks"][0]["runs"]
    results = json.loads(Path("a.sarif").read_text())["runs"][0]["results"]
    places = [r["locations"][0]["physicalLocation"] for r in results if r["ruleId"] == "not-linted"]
    assert [place["artifactLocation"]["uri"] for place in places] == list(MISSED)
    failure = ElementTree.parse("a.xml").find(".//testcase[@name='map: lint']/failure")
    assert "src/out/b.py" in failure.text
    assert '<section id="lint">' in Path("a.html").read_text()


def test_an_audit_file_that_is_not_live_gets_no_map_unless_it_is_asked_for():
    repo = project()
    write(repo / "unearned.toml", '[[check]]\nname = "Lint"\nstep = "ruff check src/in"\n')
    assert cli_json("audit", cwd=repo)["mapped_checks"] == []
    assert levels(mapped(repo)) == MISSED


def test_a_check_of_ones_own_guards_too():
    repo = project()
    write(
        repo / "unearned.toml", 'live = true\n[[check]]\nname = "B"\nstep = "ruff check */*/b.py"'
    )
    assert levels(mapped(repo)) == {"src/out/c.py": "finding"}


@pytest.mark.parametrize(
    ("other", "is_unknown"),
    [
        (job(CHECKOUT, run("ruff check src"), machine="windows-latest"), True),
        (job(CHECKOUT, run("ruff check src/in/a.py"), machine="windows-latest"), False),
        (job(CHECKOUT, run("mypy src"), machine="windows-latest"), False),
        (job(CHECKOUT, run("no-such-tool check")), True),
        (job(CHECKOUT, run("ruff check src", continue_on_error=True)), False),
        (job(CHECKOUT, "uses: example/super-linter@v1"), True),
        (job(CHECKOUT, "uses: example/markdown-lint@v1"), False),
        (job(CHECKOUT, "uses: github/codeql-action/analyze@v3"), False),
        ("uses: example/shared/.github/workflows/python.yml@v1", True),
    ],
    ids=range(9),
)
def test_a_file_that_a_check_which_was_not_audited_may_cover_is_unknown(other, is_unknown):
    report = mapped(project(lint=job(CHECKOUT, LINT), other=other))
    assert levels(report) == ({} if is_unknown else MISSED)
    assert set(reasons(report, "unknown")) == (set(MISSED) if is_unknown else set())


@pytest.mark.parametrize(("hook", "unknown"), [("flake8", 2), ("own-lint", 2), ("black", 0)])
def test_a_pre_commit_that_was_not_audited_may_cover_what_its_hooks_do(hook, unknown):
    files = {**FILES, ".pre-commit-config.yaml": f"repos: [{{repo: a, hooks: [{{id: {hook}}}]}}]"}
    hooks = job(CHECKOUT, run("pre-commit run -a"), machine="macos-latest")
    assert len(mapped(project(files, lint=job(CHECKOUT, LINT), hooks=hooks))["unknown"]) == unknown


def test_a_check_that_is_not_selected_may_cover_a_file():
    repo = project(lint=job(CHECKOUT, LINT), rest=job(CHECKOUT, run("ruff check src/out")))
    assert len(guarded(mapped(repo))) == 3
    report = mapped(repo, "--only", "lint")
    assert (levels(report), len(report["unknown"]), report["outcomes"]) == ({}, 2, [])


@pytest.mark.parametrize(
    ("steps", "head", "reason"),
    [
        ([], "strategy: {matrix: {db: [a, b]}}", "has other legs"),
        ([], "services: {db: {image: postgres}}", "was not set up in full"),
        ([run("exit 1", name="Install")], "", "was not set up in full"),
    ],
    ids=["legs", "services", "set-up"],
)
def test_tests_that_may_skip_only_here_are_unknown(steps, head, reason):
    files = {"tests/test_a.py": TEST, "tests/test_db.py": SKIPS, "tests/check_b.py": TEST}
    report = mapped(project(files, test=job(CHECKOUT, *steps, UNITTEST, head=head)))
    assert levels(report) == {"tests/check_b.py": "finding"}
    assert reason in reasons(report, "unknown")["tests/test_db.py"]


def test_the_tests_of_another_shard_are_unknown():
    step = run("python -m unittest discover tests 'test_${{ matrix.shard }}.py'", name="Test")
    files = {"tests/test_1.py": TEST, "tests/test_2.py": TEST}
    report = mapped(
        project(files, a=job(CHECKOUT, step, head="strategy: {matrix: {shard: [1, 2]}}"))
    )
    assert (levels(report), guarded(report)) == ({}, set(files) - set(reasons(report, "unknown")))


def test_tests_that_the_set_up_builds_are_built_again():
    steps = run("cp -r tests built", name="Prepare"), run("python -m unittest discover built")
    report = mapped(project({"tests/test_a.py": TEST}, a=job(CHECKOUT, *steps)))
    assert (guarded(report), report["exit_code"]) == ({"tests/test_a.py"}, 0)


def test_tests_that_the_set_up_cannot_build_again_are_unknown():
    once = run("mkdir ~/once; cp -r tests ~/once", name="Prepare")
    text = job(CHECKOUT, once, run("python -m unittest discover ~/once/tests"))
    report = mapped(project({"tests/test_a.py": TEST}, a=text))
    assert "an earlier step built" in reasons(report, "unknown")["tests/test_a.py"]
    assert (levels(report), report["exit_code"]) == ({}, 2)


def test_a_check_for_which_a_later_step_fails_misses_nothing():
    steps = (
        run("ruff check || touch bad; echo >out.txt", name="Lint"),
        run("cat out.txt; test ! -e bad || exit 1", name="Say"),
    )
    report = mapped(project(a=job(CHECKOUT, *steps)))
    assert (levels(report), guarded(report)) == ({}, set(FILES))


@pytest.mark.parametrize(
    "text",
    [
        'accept."src/out/b.py" = "Old."\naccept."src/**/c.*" = "Old."',
        '[accept]\n"./src/out/" = "Old."',
        '[[check]]\nname = "Lint"\naccept."src/out/*.py" = "Old."',
    ],
)
def test_a_file_or_a_glob_is_accepted_with_a_reason(text):
    repo = project()
    write(repo / "unearned.toml", f"live = true\n{text}\n")
    report = mapped(repo, "--sarif", "../a.sarif")
    assert (set(levels(report).values()), set(reasons(report).values())) == ({"accepted"}, {"Old."})
    assert (report["exit_code"], report["stale_acceptances"]) == (0, [])
    (log,) = json.loads(Path("a.sarif").read_text())["runs"]
    assert (log["results"], log["invocations"][0]["executionSuccessful"]) == ([], True)


def test_an_acceptance_that_is_not_needed_or_has_no_reason():
    repo = project()
    write(
        repo / "unearned.toml", 'live = true\naccept."src/in/a.py" = "Old."\naccept.gone = "Old."'
    )
    assert mapped(repo)["stale_acceptances"] == ["src/in/a.py", "gone"]
    write(repo / "unearned.toml", 'live = true\naccept."src/in" = ""')
    assert "needs a written reason" in refused("map", cwd=repo)
    write(repo / "unearned.toml", 'live = true\naccept.setup.py = "Old."')
    assert "in quotes" in refused("map", cwd=repo)


def test_a_baseline_names_the_files_that_have_newly_lost_their_guard():
    repo = project({**FILES, "src/in/d.py": CODE, "src/in/e.py": CODE})
    baseline = ["--baseline", Path("baseline.json").absolute()]
    cli("map", *baseline, "--update-baseline", cwd=repo)
    assert "Nothing moved" in cli("map", *baseline, cwd=repo).words
    write(repo / "ruff.toml", 'exclude = ["d.py"]\n[lint]\nselect = ["F"]\n')
    write(repo / "src/in/new.py", CODE)
    git(repo, "add", "-A")
    done = cli("map", *baseline, "--json", "../new.json", cwd=repo)
    assert "Files that have newly lost their guard - lint: src/in/d.py" in done.words
    (row,) = cli_json("compare", "baseline.json", "new.json")["drift"]
    assert row["changes"][0]["flips"] == {"better": [], "worse": ["src/in/d.py"]}


def test_after_ctrl_c_a_check_that_was_not_reached_may_cover_a_file():
    repo = project(lint=job(CHECKOUT, LINT), rest=job(CHECKOUT, run("ruff check src/out")))

    def progress(text):
        if "rest" in text:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        audit(work_of(str(repo), None, Options(only_maps=True)), progress)
    report = caught.value.report
    assert [entry.level for entry in report.map.entries] == ["guarded", "unknown", "unknown"]
    assert report.exit_code == 2
