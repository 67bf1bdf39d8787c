"""From the runs under a fault to what they mean."""

import pytest
from supposing import GREEN, RED, REWROTE, TIMEOUT, calling, defect, scripted_runs

from unearned.checks.accidents.fault import Fault, Rule
from unearned.checks.accidents.judge import Flaky, Judge
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.isolation.scenario import Call, EditFailed, Scenario
from unearned.checks.model.causes import NOTHING_SELECTED
from unearned.checks.model.edits import Shell

A, B = defect("a"), defect("b")
FAULT = Fault("fault", "", "empty", "it happens", NOTHING_SELECTED, (A,), edits=(Shell("f"),))
BOTH = FAULT._replace(defects=(A, B))
ALL_OF_BOTH = BOTH._replace(rule=Rule.ALL_MISSED)
NOTHING_LEFT = FAULT._replace(defects=(), rule=Rule.ALWAYS)
WITH_MORE = NOTHING_LEFT._replace(further=Shell("more"))
MISSING = FAULT._replace(edits=(), machine=Scenario(missing="lint"))
KILLED = FAULT._replace(edits=(), machine=Scenario(killed="lint"))
CONFIRMED = [RED, GREEN]  # the defect alone, and the fault again


def judged(fault, answers, trials=None, max_runs=40):
    """Every answer must be asked for."""
    answers = list(answers)
    judge = Judge(scripted_runs(answers, max_runs), trials or [Trial(d, RED, ()) for d in (A, B)])
    judge.try_one(fault)
    assert answers == []
    if not judge.results:
        return "left out" if judge.left_out == [fault.name] else "not counted"
    (result,) = judge.results
    if result.doubt:
        return "unstable" if result.unstable else "advisory"
    return result.run.attempt.outcome


@pytest.mark.parametrize(
    ("fault", "answers", "meaning"),
    [
        (FAULT, [RED], "rejected"),
        (FAULT, [TIMEOUT], "timeout"),
        (FAULT, [GREEN, *CONFIRMED], "passed"),
        (FAULT, [GREEN, RED, RED], "unstable"),
        (FAULT, [GREEN, RED, TIMEOUT], "timeout"),
        (FAULT, [GREEN, TIMEOUT], "timeout"),
        (FAULT, [REWROTE], "advisory"),
        (FAULT._replace(rule=Rule.NEVER), [GREEN], "advisory"),
        (FAULT._replace(may_use_install=True), [GREEN], "left out"),
        (FAULT._replace(may_use_install=True), [RED], "rejected"),
        (BOTH, [RED, RED], "rejected"),
        (BOTH, [RED, GREEN, *CONFIRMED], "passed"),
        (BOTH, [TIMEOUT, GREEN, *CONFIRMED], "passed"),
        (BOTH, [RED, TIMEOUT], "timeout"),
        (BOTH, [TIMEOUT, RED], "timeout"),
        (BOTH, [RED, REWROTE], "advisory"),
        (BOTH, [REWROTE, TIMEOUT], "timeout"),
        (ALL_OF_BOTH, [RED], "rejected"),
        (ALL_OF_BOTH, [GREEN, RED], "advisory"),
        (ALL_OF_BOTH, [GREEN, TIMEOUT], "timeout"),
        (ALL_OF_BOTH, [GREEN, GREEN, *CONFIRMED], "passed"),
        (NOTHING_LEFT, [RED], "rejected"),
        (NOTHING_LEFT, [GREEN, *CONFIRMED], "passed"),
        (NOTHING_LEFT, [GREEN, RED, RED], "unstable"),
        (WITH_MORE, [GREEN, RED], "advisory"),
        (WITH_MORE, [GREEN, GREEN, *CONFIRMED], "passed"),
        (MISSING, [GREEN, RED, RED], "advisory"),  # it obeys the tool, and checks on without it
        (MISSING, [GREEN, RED, GREEN, *CONFIRMED], "passed"),
        (MISSING, [GREEN, GREEN, *CONFIRMED], "passed"),
    ],
)
def test_what_the_runs_mean(fault, answers, meaning):
    assert judged(fault, answers) == meaning


def test_a_defect_that_is_rewritten_even_when_it_is_rejected_can_still_be_missed():
    trials = [Trial(A, RED._replace(rewritten=["a"]), ())]
    assert judged(FAULT, [REWROTE, *CONFIRMED], trials) == "passed"


def test_a_green_that_there_is_no_run_left_to_repeat_is_no_finding():
    assert judged(FAULT, [GREEN, RED], max_runs=3) == "left out"


@pytest.mark.parametrize("fault", [FAULT, NOTHING_LEFT])
def test_a_step_that_passes_the_defect_by_itself_is_flaky(fault):
    with pytest.raises(Flaky):
        judged(fault, [GREEN, GREEN])


def test_a_fault_that_cannot_be_brought_on_is_left_out_with_the_reason():
    def refusing(_):
        raise EditFailed("no room\nmore")

    judge = Judge(scripted_runs(refusing), [Trial(A, RED, ())])
    judge.try_one(FAULT)
    assert judge.left_out == ["fault"]
    assert judge.notes == ["The fault fault could not be brought on: no room."]


UNDER_MAKE = Trial(A, calling(RED, Call("lint", 1, 1, "/", ()), make=2), ("lint", "make"))
WITH_FALLBACK = Trial(A, calling(RED, lint=1, other=1), ("lint", "other"))
BYSTANDER = Trial(A, calling(RED, lint=0, other=1), ("other",))
NOT_REACHED = Trial(A, calling(RED, other=1), ("other",))
NOT_FOUND = RED._replace(attempt=RED.attempt._replace(exit_code=127))


@pytest.mark.parametrize(
    ("fault", "trial", "answers", "meaning"),
    [
        (MISSING, UNDER_MAKE, [calling(NOT_FOUND, make=2)], "rejected"),
        (MISSING, UNDER_MAKE, [calling(RED, make=2, other=1)], "rejected"),
        (MISSING, UNDER_MAKE, [calling(RED, make=2), RED], "rejected"),  # red with no defect too
        (MISSING, UNDER_MAKE, [calling(RED, make=2), GREEN], "left out"),
        (MISSING, WITH_FALLBACK, [calling(RED, other=1)], "rejected"),
        (MISSING, BYSTANDER, [calling(RED, other=1), GREEN], "not counted"),
        (MISSING, NOT_REACHED, [calling(RED, other=1)], "not counted"),
        (KILLED, UNDER_MAKE, [calling(RED, lint=None, make=2)], "rejected"),
        (KILLED, UNDER_MAKE, [calling(RED, make=2)], "left out"),
    ],
)
def test_a_red_counts_only_if_the_fault_took_effect(fault, trial, answers, meaning):
    assert judged(fault, answers, [trial]) == meaning


def test_an_optional_fault_that_was_tried_and_showed_nothing_is_left_open():
    judge = Judge(scripted_runs([GREEN]), [])
    judge.try_one(FAULT._replace(rule=Rule.ALWAYS, is_optional=True, may_use_install=True))
    assert (judge.results, judge.left_out) == ([], [FAULT.name])


def test_a_timeout_in_the_files_that_are_left_is_no_rejection():
    judge = Judge(scripted_runs([GREEN, TIMEOUT]), [])
    judge.try_one(FAULT._replace(rule=Rule.ALWAYS, witnesses=(Shell("echo >> Makefile"),)))
    (result,) = judge.results
    assert (result.run.attempt.answered, result.doubt) == (False, "")
