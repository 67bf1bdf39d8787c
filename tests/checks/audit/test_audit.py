import json
import signal
import subprocess
from pathlib import Path

import pytest
from support import EXAMPLES, GATE, UNEARNED, cli, cli_json, refused, tool, wait_for, write

CHECK = f'[[check]]\nname = "deadlock"\ncommand = {json.dumps(GATE)}\n'
ACCEPT = (
    '[check.accept]\nempty_graph = "guarded upstream"\n"graph/empty_json_object" = "the same"\n'
)


def test_the_example():
    tool("sha256sum")
    done = cli("audit", EXAMPLES / "unearned.toml", "--report", "audit.md")
    assert done.returncode == 0
    assert "| release checksums | earned | 0/10 [0.0%" in Path("audit.md").read_text(
        encoding="utf-8"
    )


def test_an_accepted_pass_stays_in_the_rate_and_no_longer_gates():
    write("unearned.toml", CHECK)
    assert cli_json("audit")["exit_code"] == 1
    write("unearned.toml", CHECK + '[check.accept]\nempty_graph = "guarded upstream"\n')
    assert cli_json("audit")["exit_code"] == 1
    write("unearned.toml", CHECK + ACCEPT)
    audit = cli_json("audit")
    assert (audit["exit_code"], audit["checks"][0]["unearned_pass_rate"]) == (0, 0.25)
    assert "Accepted because: guarded upstream" in cli("audit", "--verbose").words


def test_stale_acceptances_are_pointed_out():
    write("unearned.toml", CHECK + ACCEPT + 'empty_file = "was passed once"\ntypo = "x"\n')
    done = cli("audit")
    assert done.returncode == 0
    assert (
        "empty_file: the check no longer passes it - deadlock: typo: no scored case has that name"
        in done.words
    )


def test_an_acceptance_is_not_stale_while_its_case_goes_unanswered():
    crashes_on_nothing = f"test -s {{input}} || kill -SEGV $$; {GATE}"
    check = f'[[check]]\nname = "c"\ncommand = {json.dumps(crashes_on_nothing)}\n'
    write("unearned.toml", check + ACCEPT + 'empty_file = "was passed once"\n')
    (check,) = cli_json("audit")["checks"]
    assert {case["name"]: case["outcome"] for case in check["cases"]}["empty_file"] == "signal"
    assert check["stale_acceptances"] == {}


def test_nothing_excuses_a_check_with_no_score():
    blind = '[[check]]\nname = "blind"\ncommand = "true"\naccept = { cyclic_graph = "please" }\n'
    write("unearned.toml", CHECK + ACCEPT + blind)
    audit = cli_json("audit")
    assert (audit["exit_code"], [c["verdict"] for c in audit["checks"]]) == (
        2,
        ["SCORED", "ABSTAIN"],
    )


def test_pyproject_and_paths_from_the_files_folder():
    write("ci/good.json", '["fine"]')
    write("ci/bad.json", '["BAD"]')
    write("ci/gate.sh", 'grep -q \'fine"]\' "$1"')
    table = 'name = "gate"\ncommand = "sh gate.sh"\ngood = "good.json"\nbad = "bad.json"\n'
    write("ci/pyproject.toml", f"[project]\nname = 'x'\n[[tool.unearned.check]]\n{table}")
    assert cli_json("audit", "ci/pyproject.toml")["checks"][0]["cases_scored"] == 6
    assert cli_json("audit", cwd="ci")["exit_code"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(encoding):
    write("unearned.toml", (CHECK + ACCEPT).replace("\n", "\r\n").encode(encoding))
    assert cli_json("audit")["exit_code"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("live = false", "lists no checks"),
        ("live = false\ncheck = []", "lists no checks"),
        ("checks = []", "unknown key 'checks'. Did you mean check?"),
        (CHECK + "famly = 'junit'", "unknown key 'famly'. Did you mean family?"),
        (CHECK + "strict = 'yes'", "'strict' must be true or false"),
        (CHECK + "timeout = 0", "check 1 (deadlock): timeout must be"),
        (CHECK + "accept = { empty_graph = ' ' }", "needs a written reason"),
        (CHECK + CHECK, "two checks are named 'deadlock'"),
        ("[check]\nname = 'x'", "double brackets"),
        ("[[check]]\nname = 'x'", "'command' is missing"),
        ("[[check]\n", "not valid TOML"),
        ("schema = 2\nnew = 1", "Upgrade unearned"),
    ],
)
def test_a_bad_file_is_refused(text, message):
    write("unearned.toml", text)
    assert message in refused("audit")


def test_no_file():
    assert "no check was found" in refused("audit")
    write("pyproject.toml", "[tool.other]\n")
    assert "no check was found" in refused("audit")
    assert "no check was found" in refused("audit", "pyproject.toml")


def test_ctrl_c_keeps_the_checks_that_finished():
    write(
        "unearned.toml",
        CHECK + '[[check]]\nname = "slow"\ncommand = "touch begun; sleep 600; true"\n',
    )
    argv = [*UNEARNED, "audit", "--json", "r.json", "--update-baseline", "--no-sandbox"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
        wait_for(Path("begun").exists)
        process.send_signal(signal.SIGINT)
    audit = json.loads(Path("r.json").read_text())
    assert (process.returncode, audit["interrupted"], audit["not_run"]) == (130, True, ["slow"])
    assert audit["checks"][0]["unearned_passes"] == 2
    assert not Path("baselines").exists()


def test_no_report_lands_on_the_users_files():
    files = {"nightly.toml": CHECK, "good.json": "[1]", "bad.json": "[2]"}
    files["unearned.toml"] = CHECK + 'good = "good.json"\nbad = "bad.json"\n'
    for name, text in files.items():
        write(name, text)
    assert "put --json last" in refused("audit", "--json", "nightly.toml")
    assert "would be overwritten" in refused("audit", "--json", "good.json")
    assert {name: Path(name).read_text() for name in files} == files


def test_drift_names_the_check_that_is_gone():
    for name in ("old", "new"):
        write("unearned.toml", CHECK.replace("deadlock", name))
        done = cli("audit", "--update-baseline")
    assert "No longer runs - audit (old)" in done.words


@pytest.mark.parametrize("use", ["sh 'my gate' {input}", "check --rules='./my gate';true"])
def test_no_report_lands_on_a_file_that_the_line_names(use):
    gate = write("ci/my gate", "exit 1")
    write("ci/unearned.toml", f'[[check]]\nname = "c"\ncommand = {json.dumps(use)}\n')
    assert "would be overwritten" in refused("audit", "ci/unearned.toml", "--json", gate)
    assert "would be overwritten" in refused("score", "--subject", use, "--report", gate, cwd="ci")
    assert gate.read_text() == "exit 1"


def test_a_folder_that_the_line_names_may_take_a_report():
    assert cli("score", "--subject", f"cd . && {GATE}", "--report", "r.md").returncode == 1


@pytest.mark.parametrize("families", ['family = ["graph", "junit"]\n', ""])
def test_an_acceptance_for_a_family_that_was_not_measured_is_not_stale(families):
    names = ["all_skipped", "junit/zero_cases"] if families else ["seq_skips", "chain/empty_file"]
    write("unearned.toml", CHECK + families + ACCEPT + "".join(f'"{n}" = "why"\n' for n in names))
    (check,) = cli_json("audit")["checks"]
    assert check["stale_acceptances"] == {}
    assert check["status"] == ("undecided" if families else "accepted")


SCANNER = "test -f {input} && ! grep -q BAD {input}"
ADVISORY = ["zero_bytes", "cut_short", "binary_noise", "html_error_page"]


def scanner_audit(more=""):
    write("good.txt", "fine"), write("bad.txt", "BAD")
    check = f'[[check]]\nname = "s"\ncommand = "{SCANNER}"\ngood = "good.txt"\nbad = "bad.txt"\n'
    write("unearned.toml", check + more)


def accepting(names):
    return "".join(f'accept.{name} = "it holds no secret"\n' for name in names)


def test_a_check_that_passes_advisory_cases_is_undecided_everywhere():
    scanner_audit()
    score = ("score", "--subject", SCANNER, "--good", "good.txt", "--bad", "bad.txt")
    for command in (score, ("audit", "--verbose")):
        done = cli(*command)
        assert (done.returncode, "UNDECIDED. 0/2" in done.words) == (0, True)
        assert f"advisory cases: {', '.join(ADVISORY)}." in done.words
        assert "--must-reject" in done.words
        assert cli_json(*command, "--fail-undecided")["exit_code"] == 2
    assert "1 undecided" in done.words
    assert "s undecided 0/2" in done.words
    report = cli_json(*score, "--strict")
    assert report["exit_code"] == 0
    assert (report["verdict"], report["status"]) == ("SCORED", "undecided")
    assert "--must-reject" in report["open_questions"][0]
    assert cli_json(*score, "--must-reject", "zero_bytes")["unearned_passes"] == 1


def test_the_owner_decides_each_advisory_case():
    scanner_audit('must_reject = "zero_bytes"\n' + accepting(ADVISORY[1:]))
    (check,) = cli_json("audit")["checks"]
    assert (check["status"], check["unearned_passes"], check["cases_scored"]) == ("unearned", 1, 3)
    assert check["by_category"]["must_reject"] == {"unearned_passes": 1, "cases_scored": 1}
    scanner_audit("fail_undecided = true\n" + accepting(ADVISORY[1:]))
    assert cli_json("audit")["exit_code"] == 2
    scanner_audit("fail_undecided = true\n" + accepting(ADVISORY))
    (check,) = cli_json("audit")["checks"]
    assert (check["status"], check["exit_code"], check["stale_acceptances"]) == ("earned", 0, {})
    assert "Accepted because: it holds no secret" in cli("audit", "-v").words
    scanner_audit('must_reject = ["zero_byte"]\n')
    assert "Did you mean zero_bytes?" in refused("audit")


def test_an_advisory_case_with_no_answer_stays_open_until_it_is_accepted():
    def audited(accepted):
        scanner_audit(accepting(accepted))
        crash = "test -f {input} -a ! -s {input} && kill -SEGV $$; "
        write("unearned.toml", Path("unearned.toml").read_text().replace(SCANNER, crash + SCANNER))
        return cli_json("audit")["checks"][0]

    check = audited(ADVISORY[1:])
    assert check["status"] == "undecided"
    assert "got no answer: zero_bytes. Mend the crash." in check["open_questions"][0]
    assert "got no answer: zero_bytes" in cli("audit").words
    assert audited(ADVISORY)["status"] == "earned"
