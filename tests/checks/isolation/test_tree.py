"""The copy is faithful, each run starts from it afresh, and the checkout never changes."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from probing import (
    APP,
    CAREFUL,
    CARELESS,
    DEFECT,
    NOT_ROOT,
    findings,
    git,
    probed,
    replayed,
    repository,
    scratch,
    snapshot,
    under,
)
from support import UNEARNED, alive, need, peak_megabytes, refused, tool, wait_for, write

from unearned.checks.accidents import prober
from unearned.checks.isolation import tree
from unearned.checks.isolation.scenario import EditFailed, Scenario
from unearned.checks.isolation.trees import open_trees
from unearned.checks.model.edits import Insert, Remove, Shell
from unearned.checks.model.settings import StepSettings
from unearned.system import paths

VANDAL = (
    "echo >> notes.txt; rm -f old.txt; mkdir -p out/a; chmod 0 out/a; git tag -f seen; git gc -q"
)


def busy_repository():
    repo = repository({**APP, "notes.txt": "a\n", "old.txt": "b\n"}, committed=True)
    write(repo / "notes.txt", "not committed\n")
    return repo


def test_the_checkout_is_unchanged_after_a_probe(way):
    repo = busy_repository()
    before = snapshot(repo)
    assert "git_absent" in findings(probed(repo, f"({VANDAL}) || exit 0\n{CARELESS}"))
    assert snapshot(repo) == before
    assert scratch() == []


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_checkout_is_unchanged_after_a_signal(number, jobs):
    repo, pid_file = busy_repository(), Path("pid").absolute()
    before = snapshot(repo)
    step = f"{VANDAL}\n[ -d src ] || {{ echo $$ > {pid_file}; exec sleep 60; }}\n{CARELESS}"
    argv = [*UNEARNED, "probe", step, "--in", repo, "--jobs", jobs, "--no-sandbox"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        process.send_signal(number)
        said = process.communicate()[1]
    step_pid = int(pid_file.read_text())
    if number == signal.SIGKILL:
        os.kill(step_pid, signal.SIGKILL)
    else:
        assert (process.returncode, said) == (128 + number, "unearned: interrupted\n")
        assert not alive(step_pid)
        assert scratch() == []
    assert snapshot(repo) == before


def test_ctrl_c_in_the_middle_of_the_copy_leaves_nothing():
    repo = repository({f"node_modules/{n // 100}/{n}.js": "" for n in range(10_000)})
    started = Path("started").absolute()
    argv = [*UNEARNED, "probe", f"touch {started}", "--in", repo, "--no-sandbox"]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any(Path(os.environ["TMPDIR"]).glob("*/*/work/repo/node_modules/0")))
        process.send_signal(signal.SIGINT)
    assert (process.returncode, scratch(), started.exists()) == (130, [], False)


def test_a_tree_too_large_for_the_disk_is_refused_before_it_is_copied():
    with open(repository() / "huge", "wb") as stream:
        stream.truncate(shutil.disk_usage(os.environ["TMPDIR"]).free + (1 << 30))
    assert "Set TMPDIR to a larger disk" in refused("probe", "true", "--in", "repo")
    assert scratch() == []


def test_a_server_that_the_step_leaves_is_ended_after_each_run(no_sandbox):
    tool("setsid")
    pids = Path("pids").absolute()
    no_earlier_one = f"for p in $(cat {pids}); do ! grep -qs sleep /proc/$p/cmdline || exit 9; done"
    step = (
        f"{no_earlier_one}\nsetsid sh -c 'echo $$ >> {pids}; exec sleep 60' &\nsleep 0.1\n{CAREFUL}"
    )
    report = probed(repository(), step)
    assert report["status"] == "earned"
    assert "leaves a process running" in report["notes"][0]
    assert not any(map(alive, pids.read_text().split()))


LISTING = "find . -printf '%p %y %m %T@ %l\\n' -type f -exec cksum {} ';' | sort"


def test_each_run_starts_from_the_checkouts_modes_times_links_and_contents(way):
    repo = repository(
        {**APP, "run.sh": "#!/bin/sh\n", "a/b/c": "c", "d/e": "e", "f": "f", "g": "g"}
    )
    (repo / "link").symlink_to("a/b")
    (repo / "empty").mkdir()
    (repo / "d").chmod(0o555)
    outside = repository({"e": "mine"}, name="outside")
    write("expected", subprocess.check_output(LISTING, shell=True, cwd=repo))
    untouched = snapshot(outside)
    damage = (
        f"rm -r a link; echo > a; chmod +w d; rm -r d; ln -s {outside} d; rm f; mkdir -p f/f; "
        "chmod -x run.sh; touch -r g run.sh; printf G > g; touch -r run.sh g; touch empty/new"
    )
    as_new = f"test ! -e $TMPDIR/old; diff {Path('expected').absolute()} <({LISTING})"
    step = f"{as_new}\ntouch $TMPDIR/old; {damage}\n{CAREFUL}"
    report = probed(repo, step, "--defect", DEFECT)
    assert (report["verdict"], report["notes"]) == ("SCORED", [])
    assert snapshot(outside) == untouched


@pytest.mark.parametrize("target", ["../outside", "{outside}", "{repo}/src", "../repo/src"])
def test_a_link_that_leads_out_of_the_copy_is_never_written_through(target, way):
    repo, outside = repository(), repository({"app.js": "let a = 1;\n"}, name="outside")
    (repo / "link").symlink_to(target.format(repo=repo, outside=outside))
    (repo / "dangling").symlink_to(outside / "new")
    (repo / "up").symlink_to("..")
    before = snapshot(repo, outside)
    step = "grep -q 'let a' link/app.js; echo >> link/app.js; echo > dangling; touch up/x || true"
    replayed(repo, step, "--edit", "touch link/more.js")
    assert snapshot(repo, outside) == before
    assert not Path("x").exists()


@pytest.mark.parametrize("kind", ["worktree", "submodule", "superproject", "hook"])
def test_git_works_in_the_copy_and_the_real_one_is_never_written(kind, way):
    main, env = repository(committed=True), {}
    folder = main
    if kind == "worktree":
        git(main, "worktree", "add", "-q", "../linked")
        folder = Path("linked").absolute()
    elif kind == "hook":
        env = {"GIT_DIR": main / ".git", "GIT_INDEX_FILE": main / ".git/index"}
    else:
        outer = repository(name="outer", committed=True)
        git(outer, "submodule", "add", "-q", main, "inner")
        git(outer, "commit", "-q", "-m", "Add")
        folder = outer / "inner" if kind == "submodule" else outer
    before = snapshot(Path.cwd())
    step = (
        'test "$(git rev-parse --show-toplevel)" = "$PWD"; test -z "$(git status --porcelain)"\n'
        "git show HEAD:src/app.js | grep debugger; git tag new; git worktree repair; git gc -q\n"
        "git submodule foreach 'git tag new; git rm -q src/app.js'"
    )
    replayed(folder, step, "--edit", DEFECT, "--commit", env=env)
    assert snapshot(Path.cwd()) == before


def test_the_checkouts_own_path_leads_to_the_copy(way):
    repo = repository()
    before = snapshot(repo)
    step = f'cd {repo}; touch new "$PLACE/other"\n{CAREFUL}'
    assert probed(repo, step, env={"PLACE": repo})["status"] == "earned"
    assert snapshot(repo) == before


@pytest.mark.parametrize("temporary", [".hidden", "build", "repo/tmp"])
def test_the_copys_path_has_no_part_that_a_tool_would_skip(temporary):
    repo = repository()
    Path(temporary).mkdir()
    before = snapshot(repo)
    step = "! grep -E '/\\.|/build/|/repo/tmp/' <<<\"$PWD\""
    replayed(repo, step, "--no-sandbox", env={"TMPDIR": Path(temporary).absolute()})
    assert snapshot(repo) == before


def test_no_bytecode_carries_a_verdict(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    repo = repository({"calc.py": "RIGHT = 1\n"})
    step = "python3 -c 'import calc; assert calc.RIGHT'"
    subprocess.run(step, shell=True, cwd=repo, check=True)
    assert (repo / "__pycache__").is_dir()
    same_size_and_time = (
        "cp -p calc.py old; echo 'RIGHT = 0' > calc.py; touch -r old calc.py; rm old"
    )
    assert probed(repo, step, "--defect", same_size_and_time)["defects"][0]["rejected"]


def test_where_reads_are_not_recorded_the_tracked_files_are_used(monkeypatch):
    repo = repository({**APP, "notes.txt": "", ".gitignore": "log\n", "log": ""}, committed=True)
    with suppress(OSError):
        subprocess.run(["chattr", "+A", os.environ["TMPDIR"]], capture_output=True)
    if tree.records_reads(os.environ["TMPDIR"]):  # this file system has no such attribute
        monkeypatch.setattr(tree, "records_reads", lambda _: False)
    report = prober.probe(CARELESS, folder=repo)
    assert report.probed.files_read == (".gitignore", "notes.txt", "src/app.js")
    assert "noatime" in report.notes[0]
    assert "folder_renamed:src" in {each.case.name for each in report.findings}


def test_a_tree_with_many_dependencies_is_probed_in_little_memory():
    repo = repository({**APP, **{f"node_modules/{n // 20}/{n}.js": "" for n in range(10_000)}})
    code, megabytes = peak_megabytes("probe", CARELESS, "--in", repo)
    assert code == 1
    assert megabytes < 100


def opened(repo, step, way="sandbox"):
    return open_trees(StepSettings(step, step, str(repo), sandbox=way == "sandbox"), lambda _: None)


def test_each_run_says_what_it_read_and_wrote_and_nothing_of_an_earlier_one(way):
    repo = repository({"which": "a\n", "a": "", "b": "", "c": "c"})
    with opened(repo, 'cat "$(cat which)" >out', way) as trees:
        (one,) = trees.each
        first = one.run(Scenario(), 60)
        assert one.read("c") == b"c"
        second = one.run(Scenario((Shell("echo b >which"),)), 60)
    assert (first.read, first.written) == (["a", "which"], ["out"])
    assert (second.read, second.written) == (["b", "which"], ["which", "out"])


@pytest.mark.parametrize("failing", [Shell("false"), Insert("absent", ("a",))])
def test_the_tree_is_restored_after_an_edit_that_fails(failing):
    with opened(repository(), "test -f src/app.js") as trees:
        with pytest.raises(EditFailed):
            trees.each[0].run(Scenario((Remove(("src/app.js",)), failing)), 60)
        assert trees.each[0].run(Scenario(), 60).passed


@pytest.mark.parametrize("path", ["src", "src/app.js"])
def test_no_edit_follows_a_link_that_an_earlier_one_made(path, way):
    repo, outside = repository(), repository(name="outside")
    linking = Shell(f"rm -r {path}; ln -s {outside}/{path} {path}")
    with opened(repo, "true", way) as trees, pytest.raises(EditFailed, match="a link"):
        trees.each[0].run(Scenario((linking, Insert("src/app.js", ("a",)))), 60)
    assert (outside / "src/app.js").read_text() == APP["src/app.js"]


def test_a_link_into_shared_memory_is_no_device(way):
    repo = repository()
    with tempfile.TemporaryDirectory(
        dir=need(os.path.isdir("/dev/shm") and "/dev/shm", "/dev/shm")
    ) as memory:
        (repo / "file").symlink_to(write(f"{memory}/a", "mine"))
        (repo / "folder").symlink_to(memory)
        (repo / "null").symlink_to("/dev/null")
        (repo / "out").symlink_to("/dev/stdout")
        step = "grep -q mine file; echo >>file; touch folder/b; test -c null; echo shown >out"
        assert "| shown" in replayed(repo, step).stdout
        assert [path.read_text() for path in Path(memory).iterdir()] == ["mine"]


def test_the_checkouts_hooks_never_run(way):
    hook = '#!/bin/sh\ntouch "$(dirname "$0")/ran"\n'
    names = ("pre-commit", "post-checkout", "reference-transaction", "post-index-change")
    repo = repository({**APP, **{f"hooks/{name}": hook for name in names}}, committed=True)
    git(repo, "config", "core.hooksPath", repo / "hooks")
    before = snapshot(repo)
    replayed(repo, "git hook run pre-commit; test -f hooks/ran")
    replayed(repo, "test ! -f hooks/ran", "--edit", "git checkout -q --detach", "--commit")
    assert snapshot(repo) == before


def test_a_file_that_may_not_be_read_stops_nothing():
    repo = repository({**APP, ".env": "secret", "volume/data": ""})
    (repo / ".env").chmod(0), (repo / "volume").chmod(0)
    step = f"! cat .env || exit 1; ! ls volume || exit 1\n{CAREFUL}"
    report = json.loads(under(NOT_ROOT, "probe", step, "--in", repo, "--json").stdout)
    assert report["status"] == "earned"
    assert report["notes"][0] == "You may not read .env and 1 more, and nor could the step."
    assert scratch() == []


def test_folders_of_any_depth_are_removed():
    repo = repository()
    subprocess.run(["mkdir", "-p", "d/" * 1200], cwd=repo, check=True)
    replayed(repo, "test -d d/d")
    too_deep = "mkdir -p $(printf 'e/%.0s' {1..2100})"
    assert "File name too long" in refused("replay", too_deep, "--in", repo)
    assert scratch() == []
    paths.remove_tree(repo)
    assert not repo.exists()


def test_ctrl_c_during_the_clean_up_leaves_nothing(monkeypatch):
    remove, interrupts = paths.remove_tree, [KeyboardInterrupt]

    def interrupted(folder):
        if interrupts:
            raise interrupts.pop()
        remove(folder)

    monkeypatch.setattr(paths, "remove_tree", interrupted)
    with pytest.raises(KeyboardInterrupt):
        prober.probe(CARELESS, folder=repository())
    assert scratch() == []
