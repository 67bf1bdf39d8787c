"""From the runs of a score to its figures, its fingerprint and its exit code."""

from itertools import permutations

import pytest

from unearned import clopper_pearson
from unearned.checks.audit.result import AuditReport
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.cases import Case
from unearned.checks.model.questions import open_questions
from unearned.checks.model.result import CaseResult, Refusal, ScoreReport
from unearned.protocol import OutcomeKind
from unearned.report.documents import document


def result(name, category, outcome, content=b""):
    case = Case(name, category, "why", {"in": content}, input="in", family="f")
    return CaseResult(case, Attempt(AttemptOutcome(outcome), None, ""), reproduce="")


def report(*results):
    return ScoreReport("name", "command", "score:f", {"f": "claim"}, results)


def lettered(category, outcomes):
    """Cases named a, b, c and so on."""
    return [result(chr(97 + at), category, word) for at, word in enumerate(outcomes.split())]


def names(ids):
    return "".join(item.removeprefix("f/") for item in ids)


@pytest.mark.parametrize(
    ("outcomes", "count", "items", "unanswered", "exit_code"),
    [
        ("rejected rejected", 0, "", "", 0),
        ("passed rejected passed", 2, "ac", "", 1),
        ("timeout rejected", 0, "a", "a", 0),
        ("rejected signal passed not_found", 1, "bcd", "bd", 1),
    ],
)
def test_unearned_passes(outcomes, count, items, unanswered, exit_code):
    others = ("positive_control", "negative_control", "sound_pass", "advisory")
    scored = report(*lettered("empty", outcomes), *(result(c, c, "passed") for c in others))
    figure, of = scored.outcome().measurements[0], len(outcomes.split())
    assert (figure.key, figure.count, figure.of) == ("unearned_passes", count, of)
    assert (names(figure.items), names(figure.unanswered_items)) == (items, unanswered)
    assert figure.unanswered == len(unanswered)
    assert (scored.unearned, scored.n, scored.rate) == (count, of, count / of)
    widened = (clopper_pearson(count, of)[0], clopper_pearson(count + len(unanswered), of)[1])
    assert scored.interval == figure.interval == widened
    assert (scored.exit_code, scored.outcome().kind) == (exit_code, OutcomeKind.SCORE)


@pytest.mark.parametrize(
    ("outcomes", "count", "of", "items"),
    [
        ("", 0, 0, ""),
        ("passed passed", 0, 2, ""),
        ("passed rejected rejected", 2, 3, "bc"),
        ("timeout passed", 0, 2, "a"),
    ],
)
def test_over_refusals(outcomes, count, of, items):
    scored = report(result("z", "empty", "rejected"), *lettered("sound_pass", outcomes))
    figure = scored.outcome().measurements[1]
    assert (figure.key, figure.count, figure.of) == ("over_refusals", count, of)
    assert names(figure.items) == items
    assert len(document("score", scored, None)["over_refusals"]) == count
    assert figure.unanswered == outcomes.count("timeout")


@pytest.mark.parametrize(
    ("scored", "advisory", "accepted", "status", "exit_codes"),
    [
        ("rejected", "", "", "earned", (0, 0)),
        ("rejected", "rejected", "", "earned", (0, 0)),
        ("rejected", "rejected timeout", "", "undecided", (0, 2)),
        ("rejected", "passed", "", "undecided", (0, 2)),
        ("rejected", "passed", "advisory", "earned", (0, 0)),
        ("rejected timeout", "", "", "undecided", (0, 2)),
        ("rejected not_found", "passed", "advisory", "undecided", (0, 2)),
        ("passed timeout", "passed", "", "unearned", (1, 1)),
        ("passed", "", "empty", "accepted", (0, 0)),
        ("passed", "passed", "empty", "undecided", (0, 2)),
        ("passed signal", "", "empty", "undecided", (0, 2)),
    ],
)
def test_what_is_known_of_a_check(scored, advisory, accepted, status, exit_codes):
    results = [
        each._replace(accepted="a reason")
        if each.passed and each.case.category == accepted
        else each
        for each in lettered("empty", scored) + lettered("advisory", advisory)
    ]
    check = report(*results)
    assert check.status == status
    assert (check.exit_code, check._replace(fail_undecided=True).exit_code) == exit_codes
    if status != "unearned":
        assert bool(list(open_questions(check))) == (status == "undecided")


def test_a_family_that_was_asked_for_and_not_measured_leaves_a_check_undecided():
    assert (
        report(result("a", "empty", "rejected"))._replace(not_earned=("g",)).status == "undecided"
    )


SCORED, SOUND = result("a", "empty", "rejected", b"1"), result("b", "sound_pass", "passed", b"2")


@pytest.mark.parametrize(
    ("results", "comparable"),
    [
        ([SOUND, SCORED], True),
        ([result("a", "empty", "passed", b"1"), SOUND], True),
        ([SCORED, SOUND, result("c", "advisory", "passed")], True),
        ([result("a", "empty", "rejected", b"other bytes"), SOUND], False),
        ([SCORED, result("b", "sound_pass", "passed", b"other bytes")], False),
        ([result("renamed", "empty", "rejected", b"1"), SOUND], False),
        ([result("a", "malformed", "rejected", b"1"), SOUND], False),
        ([SCORED], False),
    ],
)
def test_the_fingerprint_covers_the_cases_and_not_the_answers(results, comparable):
    fingerprints = {report(*each).outcome().fingerprint for each in (results, [SCORED, SOUND])}
    assert len(fingerprints) == (1 if comparable else 2)


CHECKS = {
    "clean": report(SCORED),
    "accepted": report(result("a", "empty", "passed")._replace(accepted="a reason")),
    "finding": report(result("a", "empty", "passed")),
    "no_score": report()._replace(refusals=(Refusal("a reason"),)),
}


@pytest.mark.parametrize(
    ("checks", "exit_code"),
    [
        ("clean accepted", 0),
        ("clean finding accepted", 1),
        ("clean no_score", 2),
        ("clean finding no_score", 1),
    ],
)
def test_an_audit_exits_as_its_worst_check_does(checks, exit_code):
    orders = permutations(CHECKS[name] for name in checks.split())
    assert {AuditReport("path", order).exit_code for order in orders} == {exit_code}


def test_an_audit_that_was_cut_short_is_no_pass():
    assert AuditReport("path", [CHECKS["clean"]], not_run=["other"]).exit_code == 2
