"""The corpus itself: its shape, and that it notices the loss of any one check."""

import inspect
import re
import shlex
import subprocess
from functools import cache

import pytest
import reference_verifiers
from support import PYTHON, ROOT, cli, passes, tool, write

from unearned import score
from unearned.abstention.attempt import Attempt, AttemptOutcome
from unearned.abstention.cases import NEGATIVE, POSITIVE, SCORED_CATEGORIES, SOUND
from unearned.abstention.families import CORE, REAL, built_in, certificates
from unearned.abstention.selection import cases_of
from unearned.abstention.verdicts import control_refusals

FAMILIES = CORE + REAL


def reference(family, *options):
    return f"{PYTHON} -S {shlex.join([reference_verifiers.__file__, *options, family])} {{input}}"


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


def without(check, sound):
    """The report on a verifier that lacks one check. The sound one prints each that fails."""
    passed = Attempt(AttemptOutcome.PASSED, 0, "ok")
    results = [
        result._replace(attempt=passed)
        if set(result.attempt.output.removeprefix("failed: ").split(", ")) == {check}
        else result
        for result in sound.results
    ]
    return sound._replace(results=results, refusals=control_refusals(results, NEGATIVE))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_sound_verifier_scores_zero_and_the_loss_of_any_one_check_is_caught(family):
    report = sound_report(family)
    assert (report.verdict, report.unearned, report.exit_code) == ("SCORED", 0, 0)
    assert report.n >= 8
    assert all(result.passed for result in report.results if result.case.category == SOUND)
    assert not report.unanswered
    for check in checks_of(family):
        weak = without(check, report)
        caught = [r for r in weak.results if r.passed and r.case.category not in (POSITIVE, SOUND)]
        assert caught, check
        assert weak.exit_code, check


@pytest.mark.parametrize("family", [*map(built_in, FAMILIES)], ids=FAMILIES)
def test_each_family_is_whole(family):
    controls = family.of(POSITIVE) + family.of(NEGATIVE)
    assert family.claim
    assert "{input}" in family.example
    assert all(family.of(category) for category in (POSITIVE, NEGATIVE, SOUND))
    assert len({case.name for case in family.cases}) == len(family.cases)
    assert all(case.why for case in family.cases)
    scored = {case.digest() for case in family.cases if case.scored}
    assert scored.isdisjoint(case.digest() for case in controls + family.of(SOUND))


def test_the_core_covers_every_category_and_shares_six_cases():
    scored = [case for case in cases_of([*map(built_in, CORE)]) if case.scored]
    assert len(scored) >= 24
    assert {case.category for case in scored} == set(SCORED_CATEGORIES)
    assert sum(case.shared for case in scored) == 6


@pytest.mark.parametrize(
    ("family", "check", "still_found"),
    [
        ("graph", "has_nodes", set()),
        ("checksum", "has_lines", set()),
        ("junit", "has_cases", set()),
        ("sarif", "has_runs", set()),
        ("coverage", "has_lines", set()),
        ("sbom-licences", "has_components", set()),
        ("python-source", "has_python_files", set()),
        ("tar", "has_members", {"zero_bytes"}),
        (
            "python-tests",
            "some_ran",
            {"all_skipped", "cut_before_test", "misnamed_file", "misnamed_test"},
        ),
    ],
)
def test_allow_empty_excuses_only_well_formed_input_with_zero_items(family, check, still_found):
    strict = without(check, sound_report(family))
    lenient = score("x", reference(family, "--without", check), families=family, allow_empty=True)
    assert passes(strict) > still_found
    assert passes(lenient) == still_found
    assert lenient.n < strict.n


def test_an_empty_object_is_no_empty_certificate():
    report = score("x", reference("certificate"), families="certificate", allow_empty=True)
    assert "empty_json_object" in {result.case.name for result in report.scored}


@pytest.mark.parametrize("name", ["ROOT", "LEAF", "OTHER_ROOT", "SELF_SIGNED_LEAF"])
def test_certificates_never_expire(name):
    path = write("certificate.pem", getattr(certificates, name))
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
