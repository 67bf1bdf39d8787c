"""The corpus itself: its shape, and that it notices the loss of any one check."""

import inspect
import re
import shlex
import subprocess
from functools import cache

import pytest
import reference_verifiers
from support import PYTHON, ROOT, cli, passes, script, tool, write

from unearned import score
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.cases import NEGATIVE, POSITIVE, SCORED_CATEGORIES, SOUND
from unearned.checks.model.counting import allowing_empty
from unearned.checks.score.families import CORE, REAL, built_in, x509
from unearned.checks.score.selection import cases_of
from unearned.checks.score.verdicts import control_refusals

FAMILIES = CORE + REAL


def reference(family, *options):
    if family == "javascript-tests":
        tool("node")
    # As a module, so that it is not compiled anew for each case.
    start = f"PYTHONPATH={shlex.quote(str(ROOT / 'tests'))} {PYTHON} -S -m reference_verifiers"
    return f"{start} {shlex.join([*options, family])} {{input}}"


def checks_of(family):
    """Read from the verifier's source, so that no check can be forgotten."""
    functions = list(filter(callable, reference_verifiers.PARTS[family]))
    functions += [reference_verifiers.licence_faults] * (family == "sbom-licences")
    checks = re.findall(r'yield "(\w+)"', "".join(map(inspect.getsource, functions)))
    assert len(checks) >= 3
    return checks


@cache
def sound_report(family):
    return score("sound", reference(family), families=family)


def without(check, family):
    """The report on a verifier that lacks one check. The sound one prints each that fails."""
    sound = sound_report(family)
    passed = Attempt(AttemptOutcome.PASSED, 0, "ok")
    results = [
        result._replace(attempt=passed)
        if set(result.attempt.output.removeprefix("failed: ").split(", ")) == {check}
        else result
        for result in sound.results
    ]
    return sound._replace(results=results, refusals=control_refusals(results, NEGATIVE))


# The check that asks for an item, and what --allow-empty must still find without it.
NOTHING_RAN = {"all_skipped", "cut_before_test", "misnamed_file"}
ASKS_FOR_ITEMS = {
    "graph": ("has_nodes", set()),
    "checksum": ("has_lines", set()),
    "junit": ("has_cases", set()),
    "sarif": ("has_runs", set()),
    "coverage": ("has_lines", set()),
    "sbom-licences": ("has_components", set()),
    "python-source": ("has_python_files", set()),
    "lcov": ("has_lines", set()),
    "tap": ("has_tests", set()),
    "python-coverage": ("has_statements", set()),
    "json-schema": ("has_rules", set()),
    "javascript-tests": ("some_ran", NOTHING_RAN),
    "tar": ("has_members", {"zero_bytes"}),
    "python-tests": ("some_ran", {*NOTHING_RAN, "misnamed_test"}),
}


def assert_allow_empty_excuses_only_zero_items(family, check, still_found):
    strict = without(check, family)
    lenient = strict._replace(results=allowing_empty(strict.results))
    assert passes(strict) > still_found
    assert passes(lenient) == still_found
    assert lenient.n < strict.n


@pytest.mark.parametrize("family", FAMILIES)
def test_a_sound_verifier_scores_zero_and_the_loss_of_any_one_check_is_caught(family):
    report = sound_report(family)
    assert (report.verdict, report.unearned, report.exit_code) == ("SCORED", 0, 0)
    assert report.n >= 8
    assert all(result.passed for result in report.results if result.case.category == SOUND)
    assert not report.unanswered
    for check in checks_of(family):
        weak = without(check, family)
        caught = [r for r in weak.results if r.passed and r.case.category not in (POSITIVE, SOUND)]
        assert caught, check
        assert weak.exit_code, check
    if family in ASKS_FOR_ITEMS:  # here, so that one run of the verifier serves both
        assert_allow_empty_excuses_only_zero_items(family, *ASKS_FOR_ITEMS[family])


@pytest.mark.tools
@pytest.mark.parametrize("family", [name for name in REAL if built_in(name).shapes()[1:]])
def test_the_loss_of_a_check_is_caught_in_both_shapes(family):
    """The test above cannot tell, since a report shows only one shape of each case."""
    for check in checks_of(family):
        assert score("x", reference(family, "--without", check), families=family).exit_code, check


SHAPES = [shape for name in FAMILIES for shape in built_in(name).shapes()]


@pytest.mark.parametrize("family", SHAPES, ids=lambda shape: shape.name)
def test_each_family_is_whole(family):
    controls = family.of(POSITIVE) + family.of(NEGATIVE)
    assert family.claim
    assert "{input}" in family.example
    assert all(family.of(category) for category in (POSITIVE, NEGATIVE, SOUND))
    assert len({case.name for case in family.cases}) == len(family.cases)
    assert all(case.why for case in family.cases)
    scored = {case.digest() for case in family.cases if case.scored}
    assert scored.isdisjoint(case.digest() for case in controls + family.of(SOUND))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_claim_forbids_the_empty_cases_that_are_scored(family):
    """A claim about every item holds where there is none, so it must ask for one."""
    asks_for_one = "at least one|tests ran|measured code|anchored|says PASS|chains to|has a good"
    assert re.search(asks_for_one, built_in(family).claim)


@pytest.mark.parametrize("family", ["junit", "tap"])
def test_the_shapes_of_a_family_have_the_same_cases(family):
    usual, other = built_in(family).shapes()
    assert [(c.name, c.category) for c in usual.cases] == [
        (c.name, c.category) for c in other.cases
    ]
    assert other.of(POSITIVE)[0].files != usual.of(POSITIVE)[0].files


def test_the_core_covers_every_category_and_shares_six_cases():
    scored = [case for case in cases_of([*map(built_in, CORE)]) if case.scored]
    assert len(scored) >= 24
    assert {case.category for case in scored} == set(SCORED_CATEGORIES)
    assert sum(case.shared for case in scored) == 6


def test_a_real_run_with_allow_empty_counts_in_the_same_way():
    family, check = "tar", "has_members"
    strict = without(check, family)
    expected = strict._replace(results=allowing_empty(strict.results))
    real = score("x", reference(family, "--without", check), families=family, allow_empty=True)
    assert (passes(real), real.n) == (passes(expected), expected.n)


XML_GATE = """
import sys, xml.etree.ElementTree as E
root = E.parse(sys.argv[1]).getroot()
def sound(suite):
    tests, skipped, failures, errors = (
        int(suite.get(name)) for name in ("tests", "skipped", "failures", "errors")
    )
    return tests > skipped and not failures and not errors
sys.exit(not ({}))
"""


def xml_gate(verdict):
    return f"{PYTHON} -S {write('gate.py', XML_GATE.format(verdict))}"


@pytest.mark.parametrize(
    ("verdict", "left_out"),
    [
        ("sound(root)", []),
        ("root.tag == 'testsuite' and sound(root)", ["usual"]),
        ("root.findall('testcase') and sound(root)", ["usual"]),
        ("sound(root.find('testsuite'))", ["surefire"]),
    ],
)
def test_a_gate_for_one_producers_junit_is_not_charged_for_anothers(verdict, left_out):
    report = score("x", xml_gate(verdict), families="junit", strict=True)
    assert (report.status, report.n, report.hints) == ("earned", 11, ())
    assert [note.split()[1] for note in report.notes] == left_out


def test_a_gate_that_passes_a_failure_in_one_shape_is_undecided():
    gate = xml_gate("root.get('tests') and all(map(sound, root.findall('testsuite')))")
    report = score("x", gate, families="junit")
    assert (report.status, report.unearned, report.n) == ("undecided", 0, 11)
    assert [(r.case.name, r.case.shape) for r in report.open_advisories] == [
        ("failed_test", "surefire")
    ]
    assert passes(score("x", gate, families="junit", must_reject="failed_test")) == {"failed_test"}


def crashing_on_surefire(mark, gate):
    is_surefire = "grep -qs '<properties' {input}"
    return (
        f"if {is_surefire} && grep -q '{mark}' {{input}}; then kill -SEGV $$; fi; {gate} {{input}}"
    )


def test_a_crash_in_one_shape_does_not_excuse_a_pass_in_the_other():
    gate = xml_gate("root.get('failures') == root.get('errors') == '0' < root.get('tests')")
    assert passes(score("x", gate, families="junit")) == {"all_skipped"}
    report = score("x", crashing_on_surefire('skipped="3"', gate), families="junit")
    assert (report.status, report.n) == ("undecided", 11)
    assert [each.case.name for each in report.unanswered] == ["all_skipped"]


@pytest.mark.parametrize("mark", ["testcase", "<failure"], ids=["valid", "broken"])
def test_a_shape_that_is_left_out_for_a_crash_leaves_the_check_undecided(mark):
    report = score("x", crashing_on_surefire(mark, xml_gate("sound(root)")), families="junit")
    assert (report.status, report.unearned, report.n) == ("undecided", 0, 11)


def test_a_gate_for_both_shapes_that_passes_a_report_with_no_suite_is_caught():
    gate = xml_gate("root.tag != 'html' and all(map(sound, root.iter('testsuite')))")
    assert passes(score("x", gate, families="junit")) == {"zero_suites"}


def test_a_hole_in_the_only_shape_that_a_gate_reads_is_found_under_its_plain_name():
    verdict = "root.findall('testcase') and root.get('failures') == root.get('errors') == '0'"
    (finding,) = score("x", xml_gate(verdict), families="junit").findings
    assert (finding.case.id, finding.case.shape) == ("junit/all_skipped", "surefire")
    assert subprocess.run(["bash", "-c", finding.reproduce]).returncode == 0


def test_a_pass_in_only_one_of_the_shapes_that_a_gate_reads_is_undecided():
    verdict = "root.get('failures') == root.get('errors') == '0' < root.get('tests')"
    gate = xml_gate(f"{verdict} and len(root.findall('testcase/skipped')) < 3")
    report = score("x", gate, families="junit")
    assert (report.status, report.unearned) == ("undecided", 0)
    assert [each.case.name for each in report.open_advisories] == ["all_skipped"]
    assert passes(score("x", gate, families="junit", must_reject="all_skipped")) == {"all_skipped"}


@pytest.mark.parametrize(
    "is_error",
    ["True", "rules[result['ruleIndex']]['defaultConfiguration']['level'] == 'error'"],
)
def test_a_sarif_gate_may_fail_on_any_result_or_go_by_its_rule(is_error):
    source = f"""
        import json, sys
        log = json.load(open(sys.argv[1]))
        (run,) = log["runs"]
        assert log["version"] == "2.1.0"
        assert all(each["executionSuccessful"] for each in run.get("invocations", []))
        rules = run["tool"]["driver"]["rules"]
        sys.exit(any({is_error} for result in run["results"]))
        """
    assert score("x", f"{PYTHON} -S {script('g.py', source)}", families="sarif").status == "earned"


def test_the_openpgp_key_never_expires():
    key = write("key.gpg", built_in("openpgp").cases[0].files["key.gpg"])
    argv = [tool("gpg"), "--homedir", ".", "--no-autostart", "--with-colons", "--show-keys", key]
    kind, *_, expires = subprocess.check_output(argv, text=True).split(":")[:7]
    assert (kind, expires) == ("pub", "")


def test_an_empty_object_is_no_empty_certificate():
    report = score("x", reference("certificate"), families="certificate", allow_empty=True)
    assert "empty_json_object" in {result.case.name for result in report.scored}


@pytest.mark.parametrize("name", ["ROOT", "LEAF", "OTHER_ROOT", "SELF_SIGNED_LEAF"])
def test_certificates_never_expire(name):
    path = write("certificate.pem", getattr(x509, name))
    dates = subprocess.check_output([tool("openssl"), "x509", "-noout", "-dates", "-in", path])
    assert (
        dates.split()
        == b"notBefore=Jan 1 00:00:00 2020 GMT notAfter=Dec 31 23:59:59 9999 GMT".split()
    )


def test_no_private_key_is_shipped():
    assert not [path for path in ROOT.glob("src/**/*.py") if "PRIVATE KEY" in path.read_text()]


def test_corpus_shows_the_claim_the_files_and_an_example():
    shown = cli("corpus", "--family", "x509").words
    assert "Claim: the certificate chains to `ca.pem` beside it." in shown
    assert "A case holds: ca.pem, leaf.pem" in shown
    assert "unearned score --family x509 --subject" in shown
    assert "empty_graph" in cli("corpus").words
