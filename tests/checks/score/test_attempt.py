"""What an exit code means, and which of several runs decides."""

from itertools import permutations

import pytest

from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.score.launcher import deciding_attempt, outcome_of


@pytest.mark.parametrize(
    ("exit_codes", "outcome"),
    [
        ([0], "passed"),
        ([*range(1, 126), 128], "rejected"),
        ([126], "not_executable"),
        ([127], "not_found"),
        (range(129, 160), "signal"),  # as a shell reports signals 1 to 31
        (range(160, 256), "rejected"),  # such as `exit(-1)`, or a count of errors
        (range(-64, 0), "signal"),  # as Python reports any signal
        ([None], "timeout"),
    ],
)
def test_what_each_exit_code_means(exit_codes, outcome):
    assert {outcome_of(code, patterns_allow_pass=True) for code in exit_codes} == {outcome}


@pytest.mark.parametrize(("code", "outcome"), [(0, "rejected"), (1, "rejected"), (139, "signal")])
def test_a_pattern_can_overrule_only_a_pass(code, outcome):
    assert outcome_of(code, patterns_allow_pass=False) == outcome


@pytest.mark.parametrize(
    ("repeats", "deciding"),
    [
        ("rejected rejected", "rejected"),
        ("rejected passed", "passed"),
        ("rejected timeout", "timeout"),
        ("rejected rejected signal", "signal"),
        ("rejected not_found", "not_found"),
        ("rejected timeout passed", "passed"),
    ],
)
def test_under_repeat_any_pass_counts_and_a_rejection_only_if_it_always_came(repeats, deciding):
    attempts = [Attempt(AttemptOutcome(word), None, "") for word in repeats.split()]
    assert {deciding_attempt(order).outcome for order in permutations(attempts)} == {deciding}
