"""A live audit, from its set-up to its report."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import (
    APP,
    CAREFUL,
    CARELESS,
    NOT_ROOT,
    SANDBOX_DENIALS,
    faults,
    findings,
    git,
    own_index,
    repository,
    scratch,
    snapshot,
    under,
    visit,
    with_no_namespaces,
)
from support import PYTHON, assert_as_stored, cli, cli_json, refused, tool, write

from unearned.checks.audit.auditor import audit
from unearned.checks.audit.work import Options, work_of
from unearned.errors import Interrupted

pytestmark = pytest.mark.usefixtures("sandbox")
LINT = run(CAREFUL, name="Lint")
LAX = run(CARELESS, name="Lint")
# A set-up step that installs a program, which exits 0 if it finds `debugger`.
INSTALL = run(
    "mkdir ~/tools; printf '#!/bin/sh\\ngrep -r debugger src' >~/tools/seek\n"
    'chmod +x ~/tools/seek; echo ~/tools >>"$GITHUB_PATH"',
    name="Install",
)


def audited(repo, *options):
    return cli_json("audit", *options, cwd=repo)


def passes(*steps, files=(), **keys):
    """The last step, which is named Test, passes once the others have run."""
    *set_up, last = steps
    text = workflow(
        on=keys.pop("on", "pull_request"), a=job(*set_up, last + "\nname: Test", **keys)
    )
    repo = Path("repo") if Path("repo").exists() else project(text, files)
    write(repo / ".github/workflows/ci.yml", text)
    done = cli("replay", "--check", "Test", cwd=repo)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_whole_report():
    jobs = {
        "lint": job(CHECKOUT, run("echo no such package; exit 3", name="Install"), LAX),
        "test": job(CHECKOUT, run("npm test", continue_on_error=True), run("no-such-linter src")),
        "scan": job(CHECKOUT, "uses: example/scanner@v1"),
    }
    repo = project(workflow(**jobs), {"package.json": '{"scripts": {"test": "true"}}'})
    before = snapshot(repo)
    done = cli(
        "audit",
        "--accidents",
        "--json",
        "../a.json",
        "--junit",
        "../a.xml",
        "--sarif",
        "../a.sarif",
        cwd=repo,
    )
    assert_as_stored("live-audit.txt", done.stdout)
    assert (done.returncode, snapshot(repo), scratch()) == (1, before, [])
    report = json.loads(Path("a.json").read_text())
    assert (report["checks_audited"], report["checks_found"]) == (2, 4)
    probed_and_mapped = [*report["checks"], *report["mapped_checks"]]
    assert report["runs"] == sum(each["runs"] for each in (*probed_and_mapped, *report["jobs"]))
    assert [list(each) for each in report["not_audited"]] == [["name", "source", "reason"]] * 2
    suite = ElementTree.parse("a.xml").find("testsuite").attrib
    assert (suite["tests"], suite["failures"], suite["skipped"]) == ("5", "2", "1")
    assert suite["errors"] == "1"
    (invocation,) = json.loads(Path("a.sarif").read_text())["runs"][0]["invocations"]
    assert len(invocation["toolExecutionNotifications"]) == 2


def test_what_was_not_audited_fails_unless_it_never_can_be_here():
    jobs = {"a": job(LINT), "b": job(run("no-such-linter")), "c": job("uses: example/scanner@v1")}
    repo = project(workflow(**jobs))
    assert audited(repo)["exit_code"] == 2
    assert audited(repo, "--only", "a", "--only", "c")["exit_code"] == 0
    assert audited(repo, "--only", "a", "--only", "c", "--fail-undecided")["exit_code"] == 2
    assert audited(repo, "--only", "b", "--junit", "../a.xml")["exit_code"] == 2
    assert ElementTree.parse("a.xml").getroot().attrib["errors"] == "1"


def test_a_finding_is_repeated_by_its_command_with_the_set_up():
    repo = project(workflow(a=job(INSTALL, run("if seek; then exit 1; fi", name="Lint"))))
    (check,) = audited(repo / "src", "--accidents")["checks"]
    assert {"program_missing:seek", "program_killed:seek"} < findings(check)
    command = faults(check)["program_missing:seek"]["reproduce"]
    without_the_fault = command.rpartition(" \\\n")[0]
    for line, code in ((command, 0), (without_the_fault, 1)):
        assert subprocess.run(["bash", "-c", line], cwd=repo / "src").returncode == code


def test_so_it_is_for_a_user_who_is_not_root():
    repo = project(workflow(a=job(CHECKOUT, INSTALL, run("if seek; then exit 1; fi", name="Lint"))))
    (check,) = json.loads(under(NOT_ROOT, "audit", "--accidents", "--json", cwd=repo).stdout)[
        "checks"
    ]
    assert (check["isolation"], "program_missing:seek" in findings(check)) == ("sandbox", True)


def test_set_up_runs_once_and_every_run_starts_from_what_it_left():
    set_up = run("echo 1 | tee -a made ~/made $RUNNER_TEMP/made; rm old", name="Set up")
    places = "made ~/made $RUNNER_TEMP/made"
    check = (
        f'test "$(cat {places} | wc -l)" = 3; test ! -e old; echo 2 | tee -a {places}\n{CAREFUL}'
    )
    report = audited(project(workflow(a=job(set_up, run(check, name="Lint"))), {"old": ""}))
    assert (report["checks"][0]["status"], report["jobs"][0]["runs"]) == ("earned", 1)


def test_an_earlier_check_is_set_up_for_a_later_one():
    passes(
        run("cp src/app.js built.js; test -s built.js", name="Check it"), run("test -s built.js")
    )


def test_a_pipe_that_set_up_leaves_is_dropped_and_the_rest_is_kept():
    passes(run("mkfifo pipe; touch made", name="Set up"), run("test -e made -a ! -e pipe"))


def test_a_failed_install_does_not_take_away_what_was_installed():
    files = {"node_modules/a/index.js": "", ".gitignore": "node_modules"}
    failing = run("rm -r node_modules/*; touch partly; false", name="Install")
    done = passes(failing, run("test -e node_modules/a/index.js -a -e partly"), files=files)
    assert "The set-up step `Install` exited 1" in done.words


def test_a_large_folder_that_set_up_makes_is_there_for_the_check():
    making = run(
        "mkdir -p node_modules/a; cd node_modules/a; seq 10001 | xargs touch", name="Install"
    )
    passes(
        making,
        run("rm node_modules/a/1", name="Remove"),
        run("test $(ls node_modules/a | wc -l) = 10000"),
    )


def test_variables_and_outputs_carry_from_step_to_step():
    action = (
        "inputs: {word: {}}\noutputs: {said: {value: '${{ steps.say.outputs.it }}'}}\n"
        "runs:\n  using: composite\n  steps:\n  - id: say\n    shell: bash\n    run: echo "
        '"it=${{ inputs.word }}-$(basename "$GITHUB_ACTION_PATH")" >>"$GITHUB_OUTPUT"\n'
    )
    values = (
        "$A $B $C $D $E $F ${{ env.B }} ${{ steps.one.outputs.said }} $CI $RUNNER_OS ${PWD##*/}"
    )
    passes(
        run('echo B=later >>"$GITHUB_ENV"; echo C=later >>"$GITHUB_ENV"', name="Set up"),
        "id: one\nuses: ./say\nwith: {word: '${{ env.C }}'}",
        run("exit 9", name="Set up more", if_="steps.one.outputs.said == 'never'"),
        run(
            f'test "{values}" = "3.1 later own true  image later later-say true Linux src"',
            env={"C": "own"},
        ),
        head="""
            env: {A: 3.10, B: first, D: True, E: ~}
            container: {image: debian, env: {F: image}}
            defaults: {run: {working-directory: src}}
        """,
        files={"say/action.yml": action},
    )


def test_a_step_goes_on_without_root_and_system_packages():
    passes(run("sudo -E apt-get install -y no-such-package && sudo A=1 sh -c 'test $A = 1'"))


COUNT = "test $(git rev-list --count HEAD)"
SAME = 'test $(git rev-parse HEAD) = "$GITHUB_SHA"; test -z "$(git status --porcelain)"'


@pytest.mark.parametrize(
    ("on", "inputs", "step"),
    [
        ("pull_request", {}, f'{COUNT} = 1; test -z "$(git branch --show-current)"; {SAME}'),
        ("pull_request", {}, 'test -z "$(git for-each-ref refs/remotes/origin refs/heads)"'),
        (
            "pull_request",
            {},
            "git fetch -q --unshallow origin main; test $(git rev-parse @~) = $BASE",
        ),
        ("pull_request", {"fetch-depth": 2}, f"{COUNT} = 3; test $GITHUB_BASE_REF = main"),
        (
            "pull_request",
            {"fetch-depth": 0},
            "test $(git rev-parse origin/main) = $BASE; git describe --tags",
        ),
        ("push", {}, f"{COUNT} = 1; test $(git branch --show-current) = $GITHUB_REF_NAME; {SAME}"),
        ("push", {"path": "a/b"}, "test -f a/b/src/app.js -a ! -e src -a $PWD = $GITHUB_WORKSPACE"),
    ],
)
def test_the_checkout_is_the_one_that_the_action_gives(on, inputs, step):
    repo = project(workflow(a=job(LINT)))
    git(repo, "tag", "v1")
    base = {"BASE": "${{ github.event.pull_request.base.sha }}"}
    passes(f"{CHECKOUT}\nwith: {inputs}", run(step, env=base), on=on)


@pytest.mark.parametrize("kind", ["no git", "shallow", "linked"])
@pytest.mark.parametrize("depth", [0, 1])
def test_any_kind_of_clone_will_do(kind, depth):
    repository(name="repo" if kind == "no git" else "first", committed=kind != "no git")
    if kind == "shallow":
        git("first", "commit", "-q", "--allow-empty", "-m", "Second")
        git(".", "clone", "-q", "--depth", 1, Path("first").absolute().as_uri(), "repo")
    elif kind == "linked":
        git("first", "worktree", "add", "-q", "../repo")
    before = snapshot(*Path().glob("first"))
    passes(f"{CHECKOUT}\nwith: {{fetch-depth: {depth}}}", run(f"{SAME}; git log"))
    assert snapshot(*Path().glob("first")) == before


@pytest.mark.tools
def test_a_check_of_what_a_pull_request_changes_sees_the_planted_commit():
    changed = "${{ github.event.pull_request.base.sha }} ${{ github.sha }}"
    step = run(f"git diff --name-only {changed} | xargs -r -n1 bash -n", name="Lint")
    repo = project(
        workflow(a=job(f"{CHECKOUT}\nwith: {{fetch-depth: 0}}", step)), {"a.sh": "true\n"}
    )
    assert "git_shallow" in findings(audited(repo, "--accidents")["checks"][0])


def test_the_network_is_only_for_set_up_and_a_first_run_and_only_if_asked_for(monkeypatch):
    with own_index(monkeypatch) as (address, visits):
        install = run(f"{visit(address, 'set-up')}; touch ~/installed", name="Install")
        cached = (
            f"test -e ~/cache || {visit(address, 'check')}; touch ~/cache; test ! -e out; touch out"
        )
        probe = f"test -e ~/installed; {cached}; {visit(address, 'extra')} || true\n{CAREFUL}"
        repo = project(workflow(a=job(install, run(probe, name="Lint"))))
        sealed = audited(repo)
        assert (sealed["exit_code"], visits) == (2, [])
        assert "add --online" in sealed["not_audited"][0]["reason"]
        assert audited(repo, "--online")["checks"][0]["status"] == "earned"
        assert visits == [b"set-up\n", b"check\n", b"extra\n"]


def test_a_check_that_needs_the_network_in_every_run_gets_no_verdict(monkeypatch):
    with own_index(monkeypatch) as (address, visits):
        repo = project(workflow(a=job(run(f"{visit(address)}\n{CARELESS}", name="Lint"))))
        report = audited(repo, "--online")
        assert (report["exit_code"], visits) == (2, [b"hello\n"])
        assert "network" in str(report["no_answer"] + report["not_audited"] + report["checks"])


def test_what_publishes_names_a_secret_or_is_not_needed_gets_no_network(
    monkeypatch,
):
    with own_index(monkeypatch) as (address, visits):
        call = visit(address)
        jobs = {
            "a": job(
                run(call, env={"A": "${{ secrets.A }}"}),
                run(f"{call}; git push"),
                run(call, name="Deploy"),
                LINT,
                run(call),
            ),
            "b": job(run(f"{call}; pytest"), head="environment: production"),
            "c": job(run(f"{call}; mypy")),
        }
        repo = project(workflow(**jobs))
        report = audited(repo, "--online", "--only", "Lint", "--only", "b")
        assert (report["checks_audited"], report["checks_found"], visits) == (1, 2, [])


@pytest.mark.tools
def test_a_push_that_no_words_show_reaches_nothing():
    tool("make")
    makefile = "test: $(addprefix do-,it)\n\t! grep -r debugger src\n"
    makefile += "do-it:\n\tgit $(V) origin HEAD:refs/heads/new\nV = push\n"
    repo = project(workflow(a=job(run("make test"))), {"Makefile": makefile})
    git(".", "init", "-q", "--bare", "remote")
    git(repo, "remote", "add", "origin", Path("remote").absolute())
    assert audited(repo, "--online")["checks_audited"] == 1
    assert git("remote", "for-each-ref") == ""


def test_a_virtualenv_that_set_up_makes_is_watched():
    program = "printf '#!/bin/sh\\ngrep -r debugger src' >.venv/bin/seek; chmod +x .venv/bin/seek"
    making = run(f"{PYTHON} -m venv --without-pip .venv; {program}", name="Install")
    repo = project(workflow(a=job(making, run("if .venv/bin/seek; then exit 1; fi", name="Lint"))))
    assert "program_missing:seek" in findings(audited(repo, "--accidents")["checks"][0])


@pytest.mark.tools
def test_npm_workspaces():
    tool("npm")
    files = {
        "package.json": '{"workspaces": ["packages/*"], "scripts": {"test": "npm test -ws"}}',
        "packages/a/package.json": '{"name": "a", "version": "1.0.0"}',
        "packages/a/index.js": "exports.one = 1;\n",
        "packages/b/package.json": '{"name": "b", "version": "1.0.0"}',
    }
    passes(run("npm install"), run("cd packages/b; node -e 'require(\"a\")'"), files=files)


def test_a_task_that_no_workflow_runs_is_marked():
    tool("make")
    repo = repository({**APP, "Makefile": "lint:\n\t! grep -r debugger src\n"})
    (check,) = audited(repo)["checks"]
    assert (check["name"], check["notes"]) == ("make lint", ["No workflow was seen to run it."])


def test_a_live_file_holds_only_its_owners_word():
    steps = (
        run("touch ~/ran; pytest", name="Slow"),
        run(f"test ! -e ~/ran\n{CARELESS}", name="Lint"),
    )
    repo = project(workflow(a=job(*steps)))
    assert cli("init", "--live", cwd=repo).returncode == 0
    draft = (repo / "unearned.toml").read_text()
    assert audited(repo, "--only", "Slow")["live"]
    words = {
        "Slow": 'skip = "it takes an hour"',
        "Lint": 'allow_empty = true\naccept."folder_renamed:src" = "fine"\n'
        "defects = 'echo debugger >>src/app.js'",
    }
    for name, word in words.items():
        draft = draft.replace(
            f'# [[check]]\n# name = "{name}"', f'[[check]]\nname = "{name}"\n{word}'
        )
    write(repo / "unearned.toml", f"{draft}[[check]]\nname = 'own'\nstep = {json.dumps(CAREFUL)}")
    report = audited(repo, "--accidents")
    assert [(check["name"], check["status"]) for check in report["checks"]] == [
        ("own", "earned"),
        ("Lint", "accepted"),
    ]
    assert report["not_audited"][0]["reason"] == "unearned.toml skips it: it takes an hour"
    command = faults(report["checks"][1])["folder_renamed:src"]["reproduce"]
    assert subprocess.run(["bash", "-c", command], cwd=repo).returncode == 0


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("name = 'Lnit'", "no check named 'Lnit'. Choose from Lint"),
        ("name = 'Lint'\nacept = {}", "unknown key 'acept'"),
        ("name = 'Lint'\nmax_runs = 1", "max_runs must be"),
        ("name = 'Lint'\nstep = 'true'", "the workflows have a check named 'Lint'"),
    ],
)
def test_mistakes_in_a_live_file(table, words):
    repo = project(workflow(a=job(LINT)), {"unearned.toml": f"live = true\n[[check]]\n{table}"})
    assert words in refused("audit", cwd=repo)


@pytest.mark.parametrize("denial", SANDBOX_DENIALS)
def test_with_no_sandbox_nothing_runs_unless_the_user_says_so(denial):
    mark = f"touch {Path('ran').absolute()}"
    steps = (run(mark), LAX, run("uv run pytest"), run("mypy", continue_on_error=True))
    repo, machine = project(workflow(a=job(*steps))), with_no_namespaces(denial)
    done = under(machine, "audit", cwd=repo)
    words = " ".join(done.stdout.split())
    assert (done.returncode, "Audited 1 of 3 checks: 1 cannot fail" in words) == (1, True)
    assert "apparmor_restrict_unprivileged_userns=0" in words
    assert "--no-sandbox" in words
    report = json.loads(under(machine, "audit", "--no-sandbox", "--json", cwd=repo).stdout)
    assert [check["name"] for check in report["checks"]] == ["Lint", "mypy"]
    assert report["not_audited"][0]["reason"].startswith(
        "it needs the sandbox, because it installs"
    )
    assert (report["exit_code"], os.path.exists("ran")) == (1, False)


def test_a_file_that_set_up_needs_is_not_taken_away_after_it():
    """In CI the install would fail without it, so a green here would be a false finding."""
    step = run(
        f"test -s project.toml -a -s lint.toml || exit 0; cat *.toml\n{CAREFUL}", name="Lint"
    )
    files = {"project.toml": "a = 1\n", "lint.toml": "a = 1\n"}
    repo = project(workflow(a=job(run("grep a project.toml", name="Install"), step)), files)
    assert findings(audited(repo, "--accidents")["checks"][0]) == {
        "files_gone:lint.toml",
        "files_emptied:lint.toml",
    }


@pytest.mark.tools
def test_a_build_that_only_packs_its_files_is_judged_by_its_settings():
    reading = "import tomllib; tomllib.load(open('project.toml', 'rb'))"
    files = {"build.sh": f'tar cf out.tar src; {PYTHON} -c "{reading}"', "project.toml": "a = 1\n"}
    (check,) = audited(project(workflow(a=job(run("sh -e build.sh"))), files))["checks"]
    assert [each["file"] for each in check["defects"] if each["rejected"]] == ["project.toml"]


def test_a_check_that_needs_no_network_has_one_healthy_run():
    repo = project(workflow(a=job(LINT)))
    assert audited(repo, "--online")["runs"] == audited(repo)["runs"]


def test_a_red_check_is_told_what_its_job_lacked():
    steps = ("uses: actions/download-artifact@v4", run("wc coverage.xml", name="Check it"))
    lacking = job(*steps, head="services: {db: {image: postgres}}")
    (entry,) = audited(project(workflow(a=lacking)))["not_audited"]
    assert entry["reason"].split(". ") == [
        "it exited 1 (wc: coverage.xml: No such file or directory) before any defect was planted",
        "Its set-up failed at `actions/download-artifact`, which exited 1 (No job that ran here "
        "uploaded such an artifact.)",
        "Its job has services, which the sandbox does not start: db",
    ]


def in_process(repo, progress):
    return audit(work_of(str(repo), None, Options()), progress)


def test_progress_names_the_job_the_step_and_the_run():
    lines = []
    in_process(project(workflow(lint=job(INSTALL, LINT))), lines.append)
    assert "[1/1] lint: set-up: Install" in lines
    assert "[1/1] lint: the healthy run: Lint" in lines
    assert "[1/1] lint: Lint: run 2 of at most 40: a lint error in src/app.js" in lines


def test_ctrl_c_keeps_the_checks_that_finished():
    def interrupt(line):
        if "Second: run 2" in line:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        in_process(project(workflow(a=job(LINT, run(CARELESS, name="Check Second")))), interrupt)
    report = caught.value.report
    assert ([check.name for check in report.checks], report.not_run) == (["Lint"], ["Check Second"])
    assert (report.exit_code, scratch()) == (2, [])


def test_no_check_is_measured_on_a_tree_that_could_not_be_restored():
    repo = project(workflow(a=job(LINT, run(CARELESS, name="Check Second"))))

    def save(line):
        if "Lint: run 2" in line:
            write(repo / "src/app.js", "half done")

    report = in_process(repo, save)
    assert [("changed during the probe" in each.reason) for each in report.not_audited] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("check", "later"),
    [
        ('node --check src/app.js || echo BAD=1 >>"$GITHUB_ENV"', run("exit 1", if_="env.BAD")),
        ("node --check src/app.js 2>&1 | tee lint.log", run("test ! -s lint.log", name="End")),
    ],
)
@pytest.mark.tools
def test_a_check_that_leaves_its_failing_to_a_later_step_is_not_accused(check, later):
    tool("node")
    repo = project(
        workflow(a=job(run(check, name="Lint"), later), b=job(run(f"{check} # alone\n:")))
    )
    handed_on = audited(repo, "--only", "Lint")
    assert (handed_on["exit_code"], handed_on["checks"][0]["status"]) == (0, "earned")
    assert audited(repo, "--only", "b")["checks"][0]["cannot_fail"]


@pytest.mark.parametrize("guard", ["ls src >/dev/null", "chmod +x src/*.js"])
def test_an_accident_that_the_set_up_would_catch_is_no_finding(guard):
    (check,) = audited(project(workflow(a=job(run(guard), LAX))), "--accidents")["checks"]
    assert (check["status"], findings(check)) == ("earned", set())
    assert faults(check)["folder_renamed:src"]["outcome"] == "rejected"


def test_what_may_well_deploy_is_not_given_the_network(monkeypatch):
    with own_index(monkeypatch) as (address, visits):
        ship = {"ship.sh": f"#!/bin/bash\ncat src/app.js; {visit(address)}\n"}
        jobs = {"a": job(run("./ship.sh")), "deploy": job(run("./ship.sh; make"))}
        ship[".github/workflows/b.yml"] = workflow(on="release", b=job(run("./ship.sh"), LINT))
        report = audited(project(workflow(**jobs), ship), "--online")
        assert (report["checks_audited"], report["checks_found"], visits) == (1, 2, [])


def test_with_a_path_the_workspace_is_above_the_checkout():
    checkout = f"{CHECKOUT}\nwith: {{path: main}}"
    passes(checkout, run("touch made"), run("test -e ../made -a -e src", working_directory="main"))


@pytest.mark.parametrize(
    ("step", "defect"),
    [("! grep -r '^function ' bin", "unportable:shell"), ("grep -q '^#!' bin/a", "emptied:shell")],
)
def test_a_check_with_rules_of_its_own_gets_a_last_resort(step, defect):
    repo = project(workflow(a=job(run(step, name="Lint"))), {"bin/a": "#!/bin/sh\ntrue\n"})
    (check,) = audited(repo)["checks"]
    assert [each["name"] for each in check["defects"] if each["rejected"]] == [defect]


@pytest.mark.tools
def test_the_shellcheck_action_finds_scripts_by_name_and_by_their_first_line():
    tool("shellcheck")
    bad = "#!/bin/sh\ncat $1\n"
    action = "uses: ludeeus/action-shellcheck@2.0.0\nname: Lint\nwith: {ignore_paths: old}"
    repo = project(workflow(a=job(action)), {"a.sh": "#!/bin/sh\n", "old/b.sh": bad, "c.txt": bad})
    edits = {"true": 0, "cp c.txt d.sh": 123, "cp c.txt d": 123}
    for edit, code in edits.items():
        assert cli("replay", "--check", "Lint", "--edit", edit, cwd=repo).returncode == code


def test_a_reason_quotes_the_error_and_not_the_hint_after_it():
    step = run("echo 'error: no index'; echo 'hint: try again'; exit 1; pytest")
    assert (
        "(error: no index)" in audited(project(workflow(a=job(step))))["not_audited"][0]["reason"]
    )
