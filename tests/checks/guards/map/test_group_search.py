"""The search for unguarded files, against checks that are scripted."""

import random

import pytest

from unearned.checks.guards.map.search import (
    DID_NOT_RECUR,
    OTHER_REASON,
    RAN_OUT,
    TIMED_OUT,
    Answer,
    Questions,
    halves,
    sort_files,
)
from unearned.checks.guards.planting import Named
from unearned.checks.knowledge.planting import FIRST, SECOND
from unearned.checks.model.attempt import AttemptOutcome

GREEN, RED = Answer(AttemptOutcome.PASSED), Answer(AttemptOutcome.REJECTED)


def files(count, folders=5):
    return sorted(f"f{number % folders}/{number}.py" for number in range(count))


def checking(guarded, names=None):
    """It names at most so many files."""

    def answer(group, _defect):
        hits = [path for path in group if path in guarded]
        return RED._replace(named=Named(hits[:names], hits[:names])) if hits else GREEN

    return answer


def sort(paths, answer, limit=40, **changes):
    questions = Questions(answer, lambda _: True, lambda _: 0, True, True)
    return sort_files(paths, questions._replace(**changes), limit)


@pytest.mark.parametrize("count", [50, 5000])
def test_a_check_that_names_its_files_takes_four_runs(count):
    paths = files(count)
    guarded = set(paths[::3])
    assert sort(paths, checking(guarded)) == (guarded, set(paths) - guarded, {}, 4)


@pytest.mark.parametrize("names", [0, 1, 3])
def test_one_that_names_few_or_none_is_halved(names):
    paths = files(10)
    guarded = set(paths) - {paths[2], paths[7]}
    assert sort(paths, checking(guarded, names))[:3] == (guarded, {paths[2], paths[7]}, {})


@pytest.mark.parametrize("seed", range(200))
def test_no_answer_is_wrong_and_the_limit_holds(seed):
    chance = random.Random(seed)
    paths, limit, asked = files(chance.randint(1, 60)), chance.randint(0, 40), []
    share = chance.random()
    guarded = {path for path in paths if chance.random() < share}
    check = checking(guarded, chance.choice([None, 0, 1, 2, 7]))
    unread = set(chance.sample(paths, len(paths) // 2))
    result = sort(
        paths,
        lambda *question: asked.append(question) or check(*question),
        limit,
        kind_of=unread.__contains__,
        passes_a_harmless_edit=lambda group: asked.append(group) or True,
    )
    assert result.guarded <= guarded
    assert result.missed.isdisjoint(guarded)
    assert sorted([*result.guarded, *result.missed, *result.unknown]) == paths
    assert set(result.unknown.values()) <= {RAN_OUT}
    assert result.runs == len(asked) <= limit


def test_the_unread_files_are_settled_though_the_runs_run_out():
    paths = files(500)
    unread = set(paths[::7])
    result = sort(paths, checking(set(paths) - unread, 1), 10, kind_of=unread.__contains__)
    assert result.missed == unread
    assert set(result.unknown.values()) == {RAN_OUT}


def test_a_rule_that_is_off_for_one_file_is_no_miss():
    def answer(group, defect):
        return checking({"a", "b"} if defect == SECOND else {"a"})(group, defect)

    assert sort(["a", "b", "c"], answer)[:3] == ({"a", "b"}, {"c"}, {})


def test_files_that_a_red_run_names_and_that_cannot_turn_it_red_are_missed():
    """As with `lint lax || true; lint strict`."""
    paths = [f"{folder}/{number}" for folder in ("lax", "strict") for number in range(8)]

    def answer(group, _):
        is_red = any(path.startswith("strict") for path in group)
        return RED._replace(named=Named(group, group)) if is_red else GREEN

    assert sort(paths, answer)[:3] == (set(paths[8:]), set(paths[:8]), {})


def test_a_red_that_does_not_recur_leaves_its_files_unknown():
    answers = iter([RED])
    result = sort(["a", "b"], lambda *_: next(answers, GREEN))
    assert result[:3] == (set(), set(), {"a": DID_NOT_RECUR, "b": DID_NOT_RECUR})


def test_a_red_for_another_reason_guards_nothing():
    def answer(group, defect):
        mentioned = [path for path in group if path == "a" or (path, defect) == ("b", FIRST)]
        return RED._replace(named=Named((), mentioned)) if mentioned else GREEN

    result = sort(["a", "b", "c"], answer, is_the_only_duty=False)
    assert result[:3] == (set(), {"b", "c"}, {"a": OTHER_REASON})


def test_a_check_that_rejects_any_edit_guards_nothing():
    result = sort(["a", "b"], checking({"a"}, 0), passes_a_harmless_edit=lambda _: False)
    assert result[:3] == (set(), {"b"}, {"a": OTHER_REASON})


def test_two_timeouts_end_the_search():
    result = sort(files(20), lambda *_: Answer(AttemptOutcome.TIMEOUT))
    assert (set(result.unknown.values()), len(result.unknown), result.runs) == ({TIMED_OUT}, 20, 2)


@pytest.mark.parametrize(
    ("group", "first"),
    [("a b c d", 2), ("a/1 b/1 b/2 b/3", 1), ("a/x/1 a/x/2 a/x/3 a/y/1", 3), ("a", 1)],
)
def test_a_group_is_cut_between_folders(group, first):
    parts = halves(group.split())
    assert (len(parts[0]), [path for part in parts for path in part]) == (first, group.split())
