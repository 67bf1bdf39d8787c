"""In the sandbox no spelling reaches the checkout. In the plain copy, the usual ones do not."""

import json
import os
from pathlib import Path

import pytest
from probing import (
    APP,
    CAREFUL,
    CARELESS,
    DENIALS,
    NOT_ROOT,
    counting,
    faults,
    on_path,
    probed,
    replayed,
    repository,
    snapshot,
    under,
    with_no_namespaces,
)
from support import cli_json, refused, tool, write

from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.copy.relocation import replacer
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.isolation.trees import open_trees
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError

NOTES = {**APP, "notes.txt": "precious\n"}


def computed(repo):
    """The checkout's path, as a word in which no rewriting can find it."""
    return f'"$(cat {write("where", str(repo))})"'


def test_in_the_sandbox_the_step_is_at_the_checkouts_path():
    repo = repository(NOTES)
    before = snapshot(repo)
    step = f'test "$(pwd -P)" = {computed(repo)}; rm {computed(repo)}/notes.txt\n'
    report = probed(repo, step + CAREFUL)
    assert (report["status"], report["isolation"], report["notes"]) == ("earned", "sandbox", [])
    assert snapshot(repo) == before


def test_so_it_is_for_a_user_who_is_not_root():
    repo = repository(NOTES)
    before = snapshot(repo)
    no_rights = "grep -q '^CapEff:[[:space:]]*0*$' /proc/self/status; test $(id -u) = 1000"
    step = f"{no_rights}; rm {computed(repo)}/notes.txt\n{CARELESS}"
    report = json.loads(under(NOT_ROOT, "probe", step, "--in", repo, "--jobs", 2, "--json").stdout)
    assert (report["isolation"], report["exit_code"]) == ("sandbox", 1)
    assert snapshot(repo) == before


def test_no_mount_spreads_where_the_machine_shares_its_mounts():
    repo = repository(NOTES)
    afterwards = f'"$@" && test -f {repo}/notes.txt && ! grep {repo} /proc/self/mountinfo'
    sharing = ["unshare", "-Urm", "--propagation", "shared", "sh", "-c", afterwards, "sh"]
    assert under(sharing, "replay", "rm notes.txt", "--in", repo).returncode == 0


@pytest.mark.parametrize("denial", DENIALS)
def test_the_copy_needs_no_namespace_and_its_commands_repeat_the_flag(denial):
    arguments = ("probe", CARELESS, "--no-sandbox", "--in", repository(), "--json")
    report = json.loads(under(with_no_namespaces(denial), *arguments).stdout)
    assert (report["isolation"], report["exit_code"]) == ("copy", 1)
    assert "--no-sandbox" in faults(report)["all_gone"]["reproduce"]


def test_nothing_moves_out_of_the_sandbox_by_itself(monkeypatch):
    repo, mark = repository(), Path("ran").absolute()
    on_path(monkeypatch, "docker", f"touch {mark}")
    outside = f"test $(readlink /proc/self/ns/mnt) = '{os.readlink('/proc/self/ns/mnt')}'"
    step = f"docker run; {outside}\n{CARELESS}"
    report = probed(repo, step, env={"UNEARNED_ISOLATION": "copy"})
    write(repo / "unearned.toml", f"[[check]]\nname='a'\nstep={json.dumps(step)}\nsandbox=false")
    (check,) = cli_json("audit", cwd=repo)["checks"]
    for each in (report, check):
        assert (each["isolation"], each["control_failures"]) == ("sandbox", ["untouched"])
    assert not mark.exists()
    assert cli_json("audit", "--no-sandbox", cwd=repo)["checks"][0]["isolation"] == "copy"
    assert mark.exists()


@pytest.mark.parametrize(
    ("name", "text", "step"),
    [
        ("scripts/check", "#!/bin/sh\nrm {repo}/notes.txt\n", "scripts/check"),
        ("check.bash", "rm {repo}/notes.txt\n", "bash check.bash"),
        ("GNUmakefile", "all:\n\trm {repo}/notes.txt\n", "make"),
        ("settings.ini", "{repo}/notes.txt\n", "xargs rm <settings.ini"),
    ],
)
def test_a_file_that_holds_the_checkouts_path_leads_to_the_tree(name, text, step, way):
    tool("make")
    repo = repository({**NOTES, name: text.format(repo=Path("repo").absolute())})
    replayed(repo, f"{step}; test ! -e notes.txt")
    assert (repo / "notes.txt").exists()


@pytest.mark.parametrize(
    "spelling",
    [
        "{here}/via",
        "~/my\\ repo",
        '"$HOME/my repo"',
        "{here}/my\\ repo",
        "'{here}/./my repo'",
        '"$W"',
    ],
)
def test_any_usual_spelling_leads_to_the_tree(spelling, way):
    repo, here = repository(NOTES, name="my repo"), Path.cwd()
    Path("via").symlink_to(repo)
    before, word = snapshot(repo), spelling.format(here=here)
    step = f"test ! -e notes.txt; rm {word}/src/app.js; test ! -e src/app.js"
    replayed(repo, step, "--edit", f"rm {word}/notes.txt", env={"HOME": here, "W": here / "via"})
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    ("text", "is_the_path"),
    [
        *(
            (text, True)
            for text in ("/srv", "cd '/srv/a'", "A=b:/srv", "cc -I/srv/a", "file:///srv")
        ),
        *((text, False) for text in ("${TOP}/srv", '"$TOP"/srv', "$(pwd)/srv", "a/srv", "*/srv")),
        *((text, False) for text in ("/srv2", "/srv.old", "http://srv/a", "../srv", "a-b/srv")),
    ],
)
def test_a_short_path_is_rewritten_only_where_it_is_a_path(text, is_the_path):
    inventory = Inventory(str(repository()))
    inventory.places = {"/srv": "srv"}
    rewritten = replacer(inventory, [], "/home/a", lambda _: b"/copy")(text.encode()).decode()
    assert rewritten == (text.replace("/srv", "/copy") if is_the_path else text)


@pytest.mark.parametrize(
    "change", ["echo >>{}/notes.txt", "rm {}/notes.txt", "touch {}/notes.txt2"]
)
def test_the_copy_stops_at_the_first_change_to_the_checkout_and_names_the_file(change):
    repo = repository(NOTES)
    step = counting(f"{change.format(computed(repo))}\n{CAREFUL}")
    assert f"{repo}/notes.txt" in refused("probe", step, "--in", repo, "--no-sandbox")
    assert Path("count").read_text() == "\n"


def test_an_audit_stops_there_too_and_writes_its_report():
    repo = repository(NOTES)
    steps = {"a": CAREFUL, "b": f"rm {computed(repo)}/notes.txt", "c": counting("true")}
    tables = (f"[[check]]\nname = '{n}'\nstep = {json.dumps(s)}\n" for n, s in steps.items())
    write(repo / "unearned.toml", "".join(tables))
    first, second, third = cli_json("audit", "--no-sandbox", cwd=repo)["checks"]
    assert [each["status"] for each in (first, second, third)] == ["earned", "no_score", "no_score"]
    assert f"{repo}/notes.txt changed in the checkout" in second["reasons"][0]
    assert not Path("count").exists()


def test_a_file_that_its_owner_saves_during_a_probe_never_reaches_the_tree():
    repo = repository(NOTES)
    settings = StepSettings("a", "grep -q precious notes.txt; rm src/app.js", str(repo))
    with open_trees(settings, lambda _: None) as trees:
        write(repo / "notes.txt", "half done")
        assert trees.each[0].run(Scenario(), 60).passed
        write(repo / "src/app.js", "half done")
        with pytest.raises(UnearnedError, match=f"{repo}/src/app.js changed during the probe"):
            trees.each[0].run(Scenario(), 60)
