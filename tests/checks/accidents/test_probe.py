"""`probe`: its controls, its faults, its options and its reports."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from probing import (
    APP,
    CAREFUL,
    CARELESS,
    DEFECT,
    advisories,
    counting,
    faults,
    findings,
    git,
    on_path,
    probed,
    repository,
    scratch,
)
from support import assert_as_stored, cli, cli_json, refused, tool, write

from unearned import UnearnedError, clopper_pearson, probe

NOTHING_TO_SEARCH = {"folder_renamed:src", "all_gone"}


def pasted(command):
    tool("unearned")
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


def test_a_finding_is_a_green_on_a_defect_that_the_step_rejects():
    report = probed(repository(), CARELESS)
    assert (report["kind"], report["exit_code"], report["cannot_fail"]) == ("probe", 1, False)
    assert findings(report) == NOTHING_TO_SEARCH
    assert (report["unearned_passes"], report["cases_scored"]) == (2, 4)
    assert report["ci95_clopper_pearson"] == pytest.approx(clopper_pearson(2, 4))
    assert report["observed"] == {"files_read": ["src/app.js"], "programs": {"grep": [1]}}
    first = report["defects"][0]
    assert (first["name"], first["file"], first["rejected"]) == (
        "lint_error:javascript",
        "src/app.js",
        True,
    )
    case = faults(report)["folder_renamed:src"]
    assert (case["fault"], case["defect"]) == ("folder_renamed", first["name"])
    assert scratch() == []


def test_a_careful_step_is_earned():
    report = probed(repository(), CAREFUL)
    assert (report["status"], report["exit_code"], report["cases_scored"]) == ("earned", 0, 4)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("careless", [CARELESS]),
        ("careful", [CAREFUL, "--defect", DEFECT]),
        ("cannot-fail", ["bash -c '! grep debugger src/app.js' || true"]),
        ("red", ["echo broken; exit 3"]),
    ],
)
def test_the_whole_reports(name, arguments, sandbox):
    tool("unearned")
    done = cli("probe", *arguments, "--report", "../r.md", "--json", "../r.json", cwd=repository())
    assert_as_stored(f"probe-{name}.txt", done.stdout)
    if name == "careless":
        assert_as_stored(f"probe-{name}.md", Path("r.md").read_text(encoding="utf-8"))
        assert_as_stored(f"probe-{name}.json", Path("r.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["app.js", 'it\'s "a" $(touch x)!.js', "-caf\u00e9\n.js"])
def test_the_replay_commands_can_be_pasted(name):
    repo = repository({f"src/{name}": "let a = 1;"}, name="my repo", committed=True)
    report = probed(repo, f'git status >/dev/null\n{CARELESS} # it\'s "all"', "--env", "A=b c")
    command = faults(report)["folder_renamed:src"]["reproduce"]
    assert pasted(command).returncode == 0
    assert pasted(command.replace("mv src src_moved", "true")).returncode == 1


def test_replay_exits_as_the_step_does():
    done = cli(
        "replay", "echo $A; git --version", "--in", repository(), "--env", "A=b", "--missing", "git"
    )
    assert done.returncode == 127
    assert "| b" in done.stdout
    assert cli("replay", "git --version", "--in", "repo", "--killed", "git").returncode == 137


def test_replay_says_when_the_program_to_break_is_not_there():
    misspelt, right = (
        cli("replay", "true", "--in", repository(), "--missing", name) for name in ("gti", "git")
    )
    assert "No program named gti" in misspelt.words
    assert "No program" not in right.words


def test_red_is_right_even_with_exit_127(monkeypatch):
    on_path(monkeypatch, "lint", "! grep debugger src/*.js")
    case = faults(probed(repository(), "lint"))["program_missing:lint"]
    assert (case["category"], case["outcome"], case["exit_code"]) == (
        "tool_failure",
        "rejected",
        127,
    )


@pytest.mark.parametrize("folder", [".venv/bin", "node_modules/.bin"])
def test_programs_that_are_installed_in_the_tree_count(folder):
    tool("node")
    lint = '#!/usr/bin/env node\nconsole.log(fs.readFileSync("src/app.js", "utf8"))\n'
    lint = lint.replace("fs.", 'require("fs").')
    repo = repository({**APP, "node_modules/lint/cli.js": lint, ".venv/pyvenv.cfg": ""})
    (repo / folder).mkdir()
    (repo / folder / "lint").symlink_to("../../node_modules/lint/cli.js")
    report = probed(repo, f"if {folder}/lint | grep debugger; then exit 1; fi")
    assert report["observed"]["programs"]["lint"] == [0]
    assert {"program_missing:lint", "program_killed:lint"} <= findings(report)


def test_the_steps_own_scripts_get_no_defect():
    files = {**APP, "ci/check.sh": f"#!/bin/sh\n. ci/lib.sh\n{CARELESS}\n", "ci/lib.sh": "A=1\n"}
    report = probed(repository(files), "ci/check.sh")
    assert {each["file"] for each in report["defects"]} == {"src/app.js"}
    assert {"helper_missing:ci/check.sh", "helper_missing:ci/lib.sh"} <= faults(report).keys()


def test_a_program_with_two_jobs_gets_a_defect_for_each(monkeypatch):
    jobs = 'case $1 in lint) ! grep "import os" src/a.py;; format) ! grep "= \\[ " src/a.py;; esac'
    on_path(monkeypatch, "tidy", jobs)
    report = probed(
        repository({"src/a.py": "A = 1\n"}), "tidy lint; tidy format || :", "--allow-empty"
    )
    assert "With a format error in src/a.py, tidy began to fail" in report["open_questions"][0]


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        ("lint || true", "`||` hides"),
        ("set +e; lint; echo done", "After `set +e`"),
        ("lint & wait", "A bare `wait`"),
        (r"find src -type f -exec lint {} \;", "`find` ignores"),
        ("cat src/app.js # ||\ntrue --exit-zero", "`--exit-zero` hides"),
        ("sh -c 'lint || :'", "Look in the step"),
    ],
)
def test_the_first_hint_names_what_hides_the_failure(monkeypatch, step, hint):
    on_path(monkeypatch, "lint", "! grep debugger src/app.js")
    assert probed(repository(), step)["hints"][0].startswith(hint)


def test_an_unset_variable_is_a_fault():
    report = probed(repository(), f'[ -n "$LINT" ] || exit 0\n{CAREFUL}', "--env", "LINT=1")
    assert findings(report) == {"variable_unset:LINT"}


def test_a_parse_error_that_hides_the_defect_is_a_finding():
    tool("node")
    step = f"cat src/*.js >all.js; node --check all.js || exit 0\n{CAREFUL}"
    report = probed(repository({**APP, "src/more.js": "let b;\n"}), step, "--defect", DEFECT)
    assert {"sibling_unparsable:javascript", "file_unparsable:javascript"} <= findings(report)


def test_a_step_that_checks_only_what_changed_gets_its_defect_committed():
    repo = repository(committed=True)
    git(repo, "checkout", "-q", "-b", "topic")
    step = "for f in $(git diff --name-only main HEAD); do ! grep debugger $f || exit 1; done"
    for options in ([], ["--defect", DEFECT]):
        assert {"git_branches_gone", "git_shallow", "git_absent"} <= findings(
            probed(repo, step, *options)
        )


def test_missing_only_some_defects_is_advisory_and_leaves_nothing_open():
    files = {**APP, "docs/a.md": "# A\n", "words.cfg": "debugger\n"}
    step = (
        "cat src/*.js docs/*.md >/dev/null\n! grep AKIA docs/*.md || exit 1\n"
        "! grep -f words.cfg src/*.js"
    )
    report = probed(repository(files), step)
    assert advisories(report) == {"files_gone:words.cfg", "files_emptied:words.cfg"}
    assert report["status"] == "earned"
    assert "files_gone:words.cfg" in findings(probed("repo", step, "--defect", DEFECT))


def test_no_fault_brings_back_a_file_that_the_defect_removed():
    report = probed(repository(), "cat src/app.js", "--defect", "rm src/app.js")
    assert (report["status"], report["notes"]) == ("earned", [])


def test_allow_empty_allows_only_zero_items():
    report = probed(repository(), CARELESS, "--allow-empty")
    assert findings(report) == {"folder_renamed:src"}
    assert faults(report)["all_gone"]["category"] == "sound_pass"


@pytest.mark.parametrize(
    ("step", "options", "evidence"),
    [
        ("cat src/app.js", ["--defect", DEFECT], "It passed your defect"),
        ("sed -i /debugger/d src/app.js", [], "the step rewrote the file"),
        ("bash -c '! grep debugger src/app.js' || true", [], "bash began to fail"),
    ],
)
def test_a_step_that_cannot_fail_gets_no_score_and_the_evidence(step, options, evidence):
    report = probed(repository(), step, *options)
    assert (report["cannot_fail"], report["exit_code"], report["unearned_passes"]) == (
        True,
        1,
        None,
    )
    assert evidence in report["reasons"][0]


@pytest.mark.parametrize("step", ["true", "cat src/app.js", "sed -i s/absent// src/app.js"])
def test_without_evidence_a_step_is_not_said_to_be_unable_to_fail(step):
    report = probed(repository(), step)
    assert (report["verdict"], report["cannot_fail"]) == ("ABSTAIN", False)
    assert "--defect" in report["hints"][0]


def test_a_missed_defect_beside_a_rejected_one_leaves_the_step_undecided():
    report = probed(repository(), CAREFUL, "--defect", DEFECT, "--defect", "echo >> src/app.js")
    assert [each["rejected"] for each in report["defects"]] == [True, False]
    assert (report["status"], report["exit_code"]) == ("undecided", 0)
    assert "It passed your defect `echo >> src/app.js`" in report["open_questions"][0]


def test_a_step_that_swallows_one_of_its_tools_is_not_earned(monkeypatch):
    on_path(monkeypatch, "spell", "! grep recieve docs/*.md")
    repo = repository({**APP, "docs/a.md": "# A\n"})
    report = probed(repo, f"spell | cat\n{CAREFUL}", "--fail-undecided")
    assert (report["status"], report["exit_code"], findings(report)) == (
        "unearned",
        1,
        {"status_lost:spell"},
    )
    assert "spell began to fail" in faults(report)["status_lost:spell"]["why"]


def test_a_loop_that_heeds_only_its_last_file_is_not_said_to_be_unable_to_fail(monkeypatch):
    on_path(monkeypatch, "lint", '! grep debugger "$1"')
    repo = repository({**APP, "src/more.js": "let b;\n"})
    done = cli("probe", "for f in src/*.js; do lint $f; done", "--in", repo, "--shell", "bash {0}")
    assert "This step cannot fail" not in done.words
    assert "With a lint error in src/app.js, lint began to fail" in done.words


def test_a_defect_in_a_file_that_was_not_read_is_pointed_out():
    repo = repository({**APP, "README.md": ""})
    report = probed(repo, CAREFUL, "--defect", "echo hi >> README.md")
    assert "did not read README.md" in report["hints"][0]
    report = probed(repo, "cat src/app.js", "--defect", DEFECT)
    assert "did not read" not in " ".join(report["hints"])


def test_a_program_that_reads_only_its_first_file_leaves_the_step_undecided():
    repo = repository({"src/a.sh": "true\n", "src/b.sh": "true\n"})
    report = probed(repo, "bash -n src/*.sh")
    assert "in src/b.sh: bash reads only the first of its files" in report["open_questions"][0]
    assert (report["status"], advisories(report)) == ("undecided", {"all_gone"})
    assert probed(repo, "for f in src/*.sh; do bash -n $f; done")["status"] == "earned"


def test_a_program_that_starts_only_on_a_defect_gets_its_faults(monkeypatch):
    on_path(monkeypatch, "lint", '! grep debugger "$@"')
    repo = repository(committed=True)
    git(repo, "checkout", "-q", "-b", "topic")
    step = 'f=$(git diff --name-only main HEAD)\nif [ "$f" ] && command -v lint; then lint $f; fi'
    report = probed(repo, step)
    assert "lint" not in report["observed"]["programs"]
    assert "program_missing:lint" in findings(report)


def generated_project(monkeypatch):
    on_path(monkeypatch, "generate", "cp schema.txt src/app.js")
    return repository({**APP, "schema.txt": APP["src/app.js"]}, committed=True)


def test_a_step_that_regenerates_a_file_is_held_to_the_defect_that_it_rewrote(monkeypatch):
    repo = generated_project(monkeypatch)
    careless, careful = (
        findings(probed(repo, f"generate\n{check}", "--defect", DEFECT))
        for check in ('test -z "$(git status --porcelain)"', "git diff --exit-code")
    )
    assert {"git_absent", "program_missing:git"} <= careless
    assert careful.isdisjoint({"git_absent", "program_missing:git"})


def test_a_users_defect_is_committed_so_that_git_diff_does_not_reject_it_by_itself(monkeypatch):
    step = "generate || true\ngit diff --exit-code"
    report = probed(generated_project(monkeypatch), step, "--defect", "echo x >> schema.txt")
    assert "program_missing:generate" in findings(report)


def test_a_users_defect_that_shows_only_uncommitted_is_left_so():
    report = probed(
        repository(committed=True), "git diff --check HEAD", "--defect", "echo 'a ' >> src/app.js"
    )
    assert report["verdict"] == "SCORED"


def test_a_step_that_is_red_from_the_start_gets_no_score():
    assert cli("probe", "echo broken; exit 3", "--in", repository()).returncode == 2
    assert "nothing to plan" in refused("probe", "false", "--in", "repo", "--plan")


def test_a_workflow_expression_is_named_as_the_cause_of_a_red_start():
    assert "Put its value" in probed(repository(), "ls ${{ matrix.folder }}")["hints"][0]


def test_a_step_that_stays_red_at_the_end_gets_no_score(no_sandbox):
    report = probed(repository(), counting(f"[ $run -le 2 ]\n{CAREFUL}"), "--defect", DEFECT)
    assert (report["verdict"], report["control_failures"]) == ("ABSTAIN", ["untouched_again"])


def test_a_step_that_rejects_a_defect_only_once_is_not_accused(no_sandbox):
    report = probed(repository(), counting("[ $run != 2 ]"), "--defect", DEFECT)
    assert (report["verdict"], findings(report)) == ("ABSTAIN", set())
    assert "later passed it with no fault" in report["reasons"][0]


def test_only_a_timeout_is_no_answer():
    step = f"[ -d src ] || sleep 60\n{CAREFUL}"
    report = probed(repository(), step, "--timeout", 2, "--fail-undecided")
    assert faults(report)["folder_renamed:src"]["outcome"] == "timeout"
    assert (report["status"], report["unanswered"], report["exit_code"]) == ("undecided", 1, 2)


def test_a_defect_that_timed_out_keeps_a_step_from_being_earned():
    step, hang = f"[ ! -f src/hang ] || sleep 60\n{CAREFUL}", "touch src/hang"
    report = probed(repository(), step, "--timeout", 2, "--defect", DEFECT, "--defect", hang)
    assert report["status"] == "undecided"
    assert f"no answer: defect:{hang}" in report["open_questions"][0]


def test_a_timeout_on_a_committed_defect_is_no_evidence_that_a_step_cannot_fail():
    step = "if git show HEAD:src/app.js | grep debugger; then sleep 60; fi"
    report = probed(repository(committed=True), step, "--timeout", 2, "--defect", DEFECT)
    assert (report["verdict"], report["cannot_fail"]) == ("ABSTAIN", False)


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("limit", [5, 6, 7])
def test_the_runs_are_limited_and_what_was_left_out_is_named(no_sandbox, limit, jobs):
    whole = probed(repository(), CARELESS)
    report = probed("repo", counting(CARELESS), "--max-runs", limit, "--jobs", jobs)
    assert report["runs"] == len(Path("count").read_text()) <= limit
    assert report["left_out"]
    assert {*faults(report), *report["left_out"]} == faults(whole).keys()


def test_faults_that_were_left_out_keep_a_step_from_being_earned():
    assert probed(repository(), CAREFUL, "--max-runs", 5)["status"] == "undecided"
    assert probed("repo", CAREFUL, "--max-runs", 5, "--strict")["status"] == "no_score"


def test_a_fault_that_could_not_be_brought_on_keeps_a_step_from_being_earned():
    report = probed(repository({**APP, "src_moved/src/in-the-way": ""}), CAREFUL)
    assert (report["status"], report["left_out"]) == ("undecided", ["folder_renamed:src"])
    assert "could not be brought on" in report["notes"][0]


def test_a_step_whose_programs_could_not_be_seen_is_not_earned():
    report = probed(repository(), f'[ "$(command -v git)" = {tool("git")} ]\n{CAREFUL}')
    assert report["status"] == "undecided"
    assert report["left_out"] == ["program_missing", "program_killed"]
    assert "when its programs were logged" in report["notes"][0]


def test_jobs_change_no_result():
    alone, together = (probed(repository(), CARELESS, "--jobs", jobs) for jobs in (1, 3))
    assert together["cases"] == alone["cases"]


def test_a_step_that_holds_a_lock_runs_one_at_a_time(no_sandbox):
    lock = Path("lock").absolute()
    step = f"mkdir {lock}; sleep 0.4; rmdir {lock}\n{CARELESS}"
    report = probed(repository(), step, "--jobs", 2, "--defect", DEFECT)
    assert findings(report) == NOTHING_TO_SEARCH
    assert "one at a time" in report["notes"][0]


def test_plan_runs_the_step_once(no_sandbox):
    plan = cli_json("probe", counting(CARELESS), "--in", repository(), "--plan", "--no-sandbox")
    assert Path("count").read_text() == "\n"
    assert plan["kind"] == "plan"
    assert {each["name"] for each in plan["faults"]} >= NOTHING_TO_SEARCH
    words = cli("probe", CARELESS, "--in", "repo", "--plan", "--no-sandbox").words
    assert "It would take about" in words
    assert "With --no-sandbox, a step that deploys would deploy" in words


def test_the_step_runs_in_its_folder_in_a_copy_of_the_whole_work_tree():
    repo = repository({"web/src/app.js": "let a;\n", "top.txt": ""}, committed=True)
    report = probed(repo / "web", f"test -f ../top.txt\n{CARELESS}")
    assert findings(report) == {"folder_renamed:web/src", "all_gone"}


def test_the_jobs_files_are_scratch_files():
    real = write("real-output", "")
    step = f'echo a=1 | tee -a "$GITHUB_OUTPUT" "$GITHUB_ENV" "$GITHUB_STEP_SUMMARY"\n{CAREFUL}'
    assert probed(repository(), step, env={"GITHUB_OUTPUT": real})["status"] == "earned"
    assert real.read_text() == ""


def test_drift_names_the_faults_that_were_mended():
    options = ["--name", "lint", "--baseline", "base.json"]
    cli("probe", CARELESS, "--in", repository(), *options, "--update-baseline")
    (row,) = probed("repo", CAREFUL, *options)["drift"]
    assert row["status"] == "moved"
    assert row["changes"][0]["flips"]["better"] == ["step/all_gone", "step/folder_renamed:src"]


def audit_file(*checks):
    tables = ["[[check]]\n" + "\n".join(lines) for lines in checks]
    return write("unearned.toml", "\n".join(tables))


def test_an_audit_probes_steps_and_accepts_their_findings():
    repository()
    audit_file(
        [
            'name = "lint"\nin = "repo"\nshell = "bash"\nenv.WORD = "debugger"',
            f"step = {json.dumps(CARELESS.replace('debugger', '${WORD:?}'))}",
            f"defects = [{json.dumps(DEFECT)}]",
            'accept = {all_gone = "Fine.", "folder_renamed:src" = "Fine.", git_absent = "Old."}',
        ]
    )
    report = cli_json("audit")
    (check,) = report["checks"]
    assert (report["exit_code"], check["status"], check["unearned_passes"]) == (0, "accepted", 2)
    assert list(check["stale_acceptances"]) == ["git_absent"]
    assert "Accepted because: Fine." in cli("audit", "-v").words


def test_a_step_that_cannot_be_probed_loses_no_other_check():
    repository()
    common = ['in = "repo"', f"step = {json.dumps(CAREFUL)}"]
    audit_file(['name = "a"', 'defects = "false"', *common], ['name = "b"', *common])
    first, second = cli_json("audit")["checks"]
    assert (first["status"], second["status"]) == ("no_score", "earned")
    assert "`false` exited 1" in first["reasons"][0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('command = "true"', "both `command` and `step`"),
        ('family = "junit"', "family"),
        ('in = "absent"', "absent is not a folder"),
        ("env.CI = true", 'Write NAME = "text"'),
        ("defects = [1]", "'defects'"),
        ('shell = "absent-shell {0}"', "is not installed"),
    ],
)
def test_a_bad_step_check_is_refused_before_anything_runs(no_sandbox, line, message):
    audit_file(
        ['name = "a"', f"step = {json.dumps(counting('true'))}"],
        ['name = "b"', 'step = "true"', line],
    )
    assert message in refused("audit")
    assert not os.path.exists("count")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "the step must be text that is not empty"),
        (["--json", "true"], "before --json"),
        (["make", "lint"], "put all of it in quotes"),
        (["true", "--defect", "cat absent"], "`cat absent` exited 1"),
        (["true", "--defect", "sed -i s/absent// src/app.js"], "changed no file"),
        (["true", "--defect", 'rm -rf "$PWD"'], "removed the folder"),
        (["true", "--env", "A"], "NAME=VALUE"),
        (["true", "--max-runs", 1], "5 or more"),
        (["true", "--timeout", 0], "positive"),
        (["true", "--plan", "--update-baseline"], "measures nothing"),
        (['rm -rf "$PWD"'], "deletes the folder"),
        (["rm -rf ./*"], "deletes the folder"),
    ],
)
def test_bad_input_gets_a_clear_error_and_leaves_nothing(arguments, message):
    assert message in refused("probe", *arguments, cwd=repository())
    assert scratch() == []
    assert Path("repo/src/app.js").read_text() == APP["src/app.js"]


def test_a_step_with_windows_line_ends_is_the_same_step():
    step = f"true\n{CARELESS}\n"
    clean, saved = (
        probed(repository(), text, "--name", "a") for text in (step, step.replace("\n", "\r\n"))
    )
    assert saved == clean


def test_the_library_call():
    report = probe(CARELESS, folder=repository(), defects=DEFECT)
    assert (report.verdict, report.unearned, report.n, report.exit_code) == ("SCORED", 2, 4, 1)
    first = report.findings[0]
    assert first.detail.defect_in_words == f"your defect `{DEFECT}` in src/app.js"
    assert probe("cat src/app.js", folder="repo", defects=[DEFECT]).cannot_fail
    for bad in ({"folder": 1}, {"env": ["A"]}, {"defects": [None]}, {"jobs": "2"}):
        with pytest.raises(UnearnedError):
            probe("true", **bad)


def test_score_sends_a_step_to_probe():
    assert "unearned probe 'false lint'" in cli("score", "--subject", "false lint").words
    assert "unearned probe" not in cli("score", "--subject", "false {input}").words


def test_score_says_beside_a_finding_that_the_path_was_appended():
    tool("ruff")
    repository({"a.py": ""}, name="src")
    appended, placed = (
        cli("score", "--subject", f"ruff check --no-cache src{end}", "--family", "python-source")
        for end in ("", " {input}")
    )
    assert appended.words.count("path was appended") == appended.words.count("Unearned pass:") > 0
    assert "appended" not in placed.words
