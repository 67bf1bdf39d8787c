"""What we and our subjects may do to a CI job's files and log, and to the user's files."""

import json
import re
from pathlib import Path

import pytest
from support import GATE, cli, refused, words_plugin, write

JOB_FILES = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
JOB_FILES += ("GITHUB_ARTIFACTS",)


@pytest.fixture
def job(tmp_path):
    (tmp_path / "temporary").mkdir()
    files = {name: write(f"job/{name}", "before") for name in JOB_FILES}
    return {**files, "TMPDIR": tmp_path / "temporary"}


def test_a_report_is_added_to_the_jobs_summary(job):
    summary = job["GITHUB_STEP_SUMMARY"]
    for path in (summary, "job/GITHUB_STEP_SUMMARY", job["GITHUB_ENV"]):
        cli("score", "--subject", GATE, "--report", path, env=job)
    assert summary.read_text().startswith("before\n\n# unearned score")
    assert summary.read_text().count("# unearned score") == 2
    assert job["GITHUB_ENV"].read_text().startswith("# unearned score")


@pytest.mark.parametrize("room", [200, 700, 1500])
def test_a_report_is_cut_to_what_the_jobs_summary_can_take(job, room):
    summary = write("job/GITHUB_STEP_SUMMARY", "x" * ((1 << 20) - room))
    cli("score", "--subject", f"echo caf\u00e9; {GATE}", "--report", summary, env=job)
    added = summary.read_text(encoding="utf-8").lstrip("x")
    assert summary.stat().st_size <= 1 << 20
    assert added.endswith("For all of it, give `--report` a file.\n")
    assert (added.count("```") % 2, "2/8" in added) == (0, room > 200)


@pytest.mark.parametrize(
    ("step", "defect"),
    [("grep ok r.xml", "rm a"), ("cat a", "cp r.xml a"), ("cat ./r.xml", "rm a")],
)
def test_no_report_lands_on_a_file_that_a_step_names(step, defect):
    write("r.xml", "ok"), write("a", "")
    write("unearned.toml", f'[[check]]\nname = "a"\nstep = "{step}"\ndefects = "{defect}"')
    assert "would be overwritten" in refused("audit", "--junit", "r.xml")
    assert "would be overwritten" in refused("probe", step, "--defect", defect, "--json", "r.xml")
    assert Path("r.xml").read_text() == "ok"


def test_a_scored_command_gets_empty_files_in_place_of_the_jobs(job):
    writes = "".join(
        f'test ! -s "${n}" && echo x >> "${n}" && test -s "${n}" && ' for n in JOB_FILES
    )
    assert "2/8" in cli("score", "--subject", writes + GATE, env=job).stdout
    assert {job[name].read_text() for name in JOB_FILES} == {"before"}
    assert not list(job["TMPDIR"].iterdir())


def test_a_worker_cannot_write_to_the_jobs_files(job):
    write("tool.py", "import os\nopen(os.environ['GITHUB_ENV'], 'a').write('x')\nclean = str\n")
    done = cli("--run", "--subject", "tool:clean", "--select", "uax29-word-*", env=job)
    assert (done.returncode, job["GITHUB_ENV"].read_text()) == (0, "before")
    assert not list(job["TMPDIR"].iterdir())


def commands_in(log):
    """As GitHub's runner finds them, and those with a word such as `vso` before the bracket."""
    lines = log.splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or re.search(r"##\w*\[", line)]


@pytest.mark.parametrize("output", [[], ["--report", "-"], ["--json"]])
def test_nobodys_text_reaches_the_log_as_a_command(output):
    text = f"::error::a\n ::stop-commands::b ###[error]c ##vso[task.complete]\n{'d' * 80}::error::e"
    line = f"cat <<'END'\n{text}\nEND\n{GATE}"
    names = ["::stop-commands::x", f"{'y' * 79} ::error::z ##[group]"]
    checks = (f"[[check]]\nname = '{name}'\ncommand = {json.dumps(line)}\n" for name in names)
    write("unearned.toml", "".join(checks))
    done = cli("audit", *output)
    assert (done.returncode, "stop-commands" in done.stdout) == (1, True)
    assert commands_in(done.stdout + done.stderr) == []
    if output == ["--json"]:
        assert [(c["name"], c["command"]) for c in json.loads(done.stdout)["checks"]] == [
            (name, line) for name in names
        ]


def test_nor_does_it_in_an_error():
    assert commands_in(refused("audit", "a\n::error::b ##[error]c")) == []
    assert commands_in(refused("audit", "a.toml", "a\n::error::b ##[error]c")) == []


@pytest.mark.parametrize("mode", ["--list", "--run"])
@pytest.mark.parametrize("target", ["words.py", "to_plugin", "to_subject", "data/meajor/a.json"])
def test_no_report_lands_on_a_plugin_a_subject_or_data(mode, target):
    Path("to_plugin").symlink_to(words_plugin())
    Path("to_subject").symlink_to(
        write("s.toml", 'name = "s"\nsurfaces.transform = "builtins:str"')
    )
    write("data/meajor/a.json", '[{"body": "a"}]')
    before = Path(target).read_bytes()
    message = refused(mode, "--plugin", "words.py", "--subject", "s.toml", "--json", target)
    assert ("no name for a report" if target == "words.py" else "would be overwritten") in message
    assert Path(target).read_bytes() == before


def test_no_baseline_or_export_lands_in_an_example():
    write("good/a.json", "[1]"), write("bad/a.json", "[2]")
    examples = ("--good", "good", "--bad", "bad")
    update = ("--subject", "true", "--update-baseline", "--baseline", "good/b.json")
    assert "another use" in refused("score", *examples, *update)
    assert "another use" in refused("export", "bad/cases", *examples)
    assert [path.name for path in Path().glob("*/*")] == ["a.json"] * 2
