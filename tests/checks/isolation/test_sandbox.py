"""Each promise of the sandbox, against a step that would break it by accident."""

import json
import os
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from probing import (
    APP,
    CAREFUL,
    CARELESS,
    DEFECT,
    NOT_ROOT,
    SANDBOX_DENIALS,
    findings,
    listening,
    on_path,
    probed,
    replayed,
    repository,
    scratch,
    snapshot,
    under,
    visit,
    with_no_namespaces,
)
from support import PYTHON, cli_json, write

import unearned
from unearned.checks.isolation import variables
from unearned.checks.isolation.copy import scratch as planning
from unearned.checks.isolation.sandbox import machine, user_files


@pytest.fixture(params=["as we are", "not root"])
def inside(request, sandbox):
    """Runs a step that must pass in the sandbox."""
    repo = repository()

    def run(step, *options):
        if request.param == "as we are":
            return replayed(repo, step, *options).stdout
        done = under(NOT_ROOT, "replay", step, "--in", repo, *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def fails(*lines):
    return "\n".join(f"if {line}; then exit 1; fi" for line in lines)


def test_there_is_no_network_but_a_loopback_of_its_own(inside):
    own = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    with listening() as (address, visits):
        subprocess.run(["bash", "-c", visit(address)], check=True)
        inside(f'{fails(visit(address))}\n{PYTHON} -c "import socket; {own}"')
    assert len(visits) == 1


@pytest.mark.parametrize("where", ["abstract", "in a private layer", "read-only"])
def test_no_socket_of_the_machine_answers(inside, where):
    # The last lies in a folder that has no layer, as /run/docker.sock does.
    with tempfile.TemporaryDirectory(dir="/var/lock" if where == "read-only" else "/tmp") as folder:
        path = f"\0{uuid.uuid4()}" if where == "abstract" else f"{folder}/agent"
        call = (
            f"import socket; s = socket.socket(socket.AF_UNIX); s.connect({path!a}); s.send(b'1')"
        )
        line = f"{PYTHON} {write('call.py', call + '; s.recv(9)')}"
        with listening(socket.AF_UNIX, path) as (_, visits):
            subprocess.run(line, shell=True, check=True)
            inside(fails(line))
    assert len(visits) == 1


def test_the_rest_of_the_machine_is_read_only(inside):
    with tempfile.TemporaryDirectory(dir="/var/lock") as folder:
        file = write(f"{folder}/precious", "text")
        inside(fails(f"echo >{file}", f"rm {file}", f"touch {folder}/new", f"chmod 0 {file}"))
        assert (os.listdir(folder), file.read_text()) == (["precious"], "text")


def test_it_has_no_disk_and_no_right_to_mount(inside):
    inside(f'test -z "$(find /dev -type b)"\n{fails("mount -t tmpfs none src")}')


def test_home_tools_and_temporary_folders_are_writable_in_private(inside, sandbox, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/var/lock") as tools:
        write(f"{tools}/bin/tool", "old")
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools}/bin")
        write(sandbox / ".bashrc", "old")
        new = [f"{folder}/{uuid.uuid4()}" for folder in ("/tmp", "/var/tmp", "/dev/shm", "..")]
        before = snapshot(sandbox, Path(tools), Path("repo"))
        inside(
            f"grep old ~/.bashrc; rm ~/.bashrc; mkdir ~/.cache; echo new >{tools}/bin/tool\n"
            f"touch {' '.join(new)}; rm -r {Path('repo').absolute()}/src"
        )
        assert snapshot(sandbox, Path(tools), Path("repo")) == before
    assert not [path for path in new if Path("repo", path).exists()]
    assert scratch() == []


def test_a_folder_below_one_of_another_users_gets_a_layer_of_its_own():
    folders = ["/tmp", "/tmp/mine/tools", "/tmp/theirs/home", "/tmp/theirs/home/bin", "/tmp2"]
    layered = machine.outermost(folders, is_own=lambda folder: not folder.endswith("theirs"))
    assert layered == ["/tmp", "/tmp/theirs/home", "/tmp2"]


def test_a_credential_that_cannot_be_hidden_stops_the_run(sandbox, monkeypatch):
    # The kernel will not cover a file with a folder.
    monkeypatch.setattr(user_files, "stand_ins", lambda: {os.devnull: None})
    with pytest.raises(unearned.UnearnedError, match="no sandbox can be made"):
        unearned.probe("true", folder=repository())


def test_each_run_starts_with_a_clean_layer(sandbox):
    report = probed(repository(), f"test ! -e ~/seen; touch ~/seen\n{CAREFUL}")
    assert (report["status"], report["isolation"]) == ("earned", "sandbox")


def test_credentials_are_gone_and_the_rest_is_inherited(inside, sandbox, monkeypatch):
    for name in (".ssh/id_ed25519", ".aws/credentials", ".netrc", ".pypirc", ".docker/config.json"):
        write(sandbox / name, "made-up-secret")
    write(
        sandbox / ".npmrc", "registry=http://127.0.0.1:1/\n//127.0.0.1/:_authToken=made-up-secret"
    )
    monkeypatch.setenv("NPM_TOKEN", "made-up-secret")
    monkeypatch.setenv("COLOUR", "blue")
    seen = inside(
        "env; grep -rh . ~ || true; cat /proc/*/environ || true", "--env", "DB_PASSWORD=own"
    )
    seen = "".join(seen.split()).replace("|", "")
    assert "made-up-secret" not in seen
    assert [word in seen for word in ("COLOUR=blue", "DB_PASSWORD=own", "registry=")] == [True] * 3


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [
        *(
            (name, False)
            for name in ("GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "my_apikey")
        ),
        *((name, False) for name in ("SSH_AUTH_SOCK", "GOOGLE_APPLICATION_CREDENTIALS", "GPG_KEY")),
        *((name, True) for name in ("TOKENIZERS_PARALLELISM", "GIT_AUTHOR_NAME", "PATH", "GOPATH")),
        *((name, True) for name in ("GIT_CONFIG_KEY_0", "KEYMAP", "PASSTHROUGH")),
    ],
)
def test_which_variables_are_taken_for_credentials(name, is_kept):
    assert bool(variables.without_credentials({name: "1"})) == is_kept


def test_no_process_outlives_its_run_and_none_outside_can_be_signalled(inside):
    seconds = f"600.{uuid.uuid4().int % 10**9}"
    with subprocess.Popen(["sleep", "600"]) as bystander:
        inside(f"setsid env -i sleep {seconds} & sleep 0.1\n{fails(f'kill {bystander.pid}')}")
        assert bystander.poll() is None
        bystander.kill()
    assert subprocess.run(["pgrep", "-f", f"^sleep {seconds}"]).returncode == 1


def test_a_step_that_signals_its_whole_group_goes_on_as_it_would_in_ci(inside):
    assert "went on" in inside("trap '' TERM; kill 0; sleep 0.1; echo went on")


def test_a_step_that_hangs_is_ended(sandbox):
    report = probed(repository(), "setsid sleep 600", "--timeout", 0.5)
    assert (report["cases"][0]["outcome"], scratch()) == ("timeout", [])


def test_a_probe_finds_the_same_with_and_without_it(sandbox, monkeypatch):
    on_path(monkeypatch, "lint", 'exec grep -r debugger "$@"')
    repo, step = repository(committed=True), "if lint src; then exit 1; fi"
    walled = probed(repo, step, "--jobs", 2)
    assert (
        findings(walled) == findings(probed(repo, step, "--no-sandbox")) > {"program_missing:lint"}
    )


def test_a_file_and_the_function_have_it_too(sandbox):
    repo, step = repository(), f"touch ~/left\n{CARELESS}"
    write(repo / "unearned.toml", f"[[check]]\nname = 'a'\nstep = {json.dumps(step)}")
    (check,) = cli_json("audit", cwd=repo)["checks"]
    assert (check["isolation"], check["status"]) == ("sandbox", "unearned")
    assert unearned.probe(step, folder=repo).probed.isolation == "sandbox"
    assert os.listdir(sandbox) == []


def test_a_large_ignored_folder_is_layered_and_not_copied(sandbox, monkeypatch):
    monkeypatch.setattr(planning, "MOST_FILES", 2)
    files = {f"{folder}/{n}.js": "" for folder in ("node_modules/a", "data", "src") for n in "123"}
    files["node_modules/.bin/lint"] = "#!/bin/sh\ngrep -r debugger src\n"
    files["node_modules/.cache/verdict"] = "fine"
    repo = repository({**APP, **files, ".gitignore": "node_modules\ndata\n"}, committed=True)
    assert planning.inventory_of(str(repo), False, True).shared == [
        "repo/data",
        "repo/node_modules",
    ]
    before = snapshot(repo)
    step = "test ! -e node_modules/.cache; rm data/1.js node_modules/a/1.js\n"
    step += "if node_modules/.bin/lint; then exit 1; fi"
    assert unearned.probe(step, folder=repo, defects=DEFECT).findings
    assert snapshot(repo) == before


@pytest.mark.parametrize("fault", ["--missing", "--killed"])
def test_a_program_in_a_layered_folder_can_be_made_to_fail(sandbox, fault):
    files = {f"node_modules/a/{number}": "" for number in range(planning.MOST_FILES + 1)}
    repo = repository({**files, "node_modules/.bin/lint": "#!/bin/sh\n"})
    step = "test -e node_modules/a/0\n" + fails("node_modules/.bin/lint")
    replayed(repo, step, fault, "lint")
    assert (repo / "node_modules/.bin/lint").read_text() == "#!/bin/sh\n"


def test_a_mount_within_the_home_folder_is_still_seen(sandbox):
    for folder in ("disk", "plain"):
        (sandbox / folder).mkdir()
    mounting = (
        'mount -t tmpfs none ~/disk && echo here >~/disk/file && "$@" && test ! -e ~/disk/new'
    )
    step = "grep here ~/disk/file; touch ~/plain/new"
    done = under(
        ["unshare", "-Urm", "sh", "-c", mounting, "sh"],
        "replay",
        step,
        "--in",
        repository(),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert os.listdir(sandbox / "plain") == []


@pytest.mark.parametrize("denial", SANDBOX_DENIALS)
def test_where_none_can_be_made_no_step_runs(denial):
    step = f"touch {Path('ran').absolute()}"
    done = under(with_no_namespaces(denial), "probe", step, "--in", repository())
    assert (done.returncode, Path("ran").exists()) == (2, False)
    assert "no sandbox can be made" in done.stderr
    assert "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in done.stderr
