"""The evidence that a step cannot fail must recur."""

import pytest
from supposing import GREEN, RED, REWROTE, TIMEOUT, calling, defect, having_read, scripted_runs

from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.evidence import EvidenceSearch

LINT_FAILS = calling(GREEN, lint=1)
SWALLOWED = Trial(defect("a"), LINT_FAILS, ("lint",))
REWRITTEN = Trial(defect("a"), REWROTE, ())
USERS = Trial(defect("a", is_users=True), GREEN, ())


@pytest.mark.parametrize(
    ("trial", "answers", "meaning"),
    [
        (Trial(defect("a"), GREEN, ()), [], "none"),
        (SWALLOWED, [LINT_FAILS, GREEN], "evidence"),
        (SWALLOWED, [GREEN], "none"),
        (SWALLOWED, [calling(GREEN, other=1)], "none"),
        (SWALLOWED, [LINT_FAILS, LINT_FAILS], "none"),  # it now fails with no defect too
        (SWALLOWED, [LINT_FAILS, RED], "none"),
        (SWALLOWED, [calling(RED, lint=1)], "open"),
        (REWRITTEN, [REWROTE], "evidence"),
        (REWRITTEN, [GREEN], "none"),
        (USERS, [GREEN], "evidence"),
        (USERS, [RED], "open"),
        (USERS, [TIMEOUT], "open"),
    ],
)
def test_what_a_repeat_shows(trial, answers, meaning):
    search = EvidenceSearch(scripted_runs(answers), having_read({}), spare=0)
    found = list(search.found_in([trial]))
    assert (len(found), len(search.unsettled)) == (meaning == "evidence", meaning == "open")
    assert answers == []


def test_with_no_run_left_it_stays_open():
    search = EvidenceSearch(scripted_runs([], max_runs=2), having_read({}), spare=0)
    assert (list(search.found_in([USERS])), search.unsettled) == ([], [USERS.defect])
