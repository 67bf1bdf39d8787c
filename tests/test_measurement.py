"""The rule on unanswered items: in one figure, in a suite's tally, and in drift."""

import pytest

from unearned import Check, Item, UnearnedError, clopper_pearson, merges, preserves
from unearned.bench.checks import judged, rewrites
from unearned.bench.declarations import Part
from unearned.bench.measure import judge_batch
from unearned.bench.subjects.client import Answers
from unearned.bench.tally import MAX_GROUPS, Tally
from unearned.history.drift import changes
from unearned.ids import Ids
from unearned.measurement import Measurement
from unearned.protocol import Outcome


@pytest.mark.parametrize(
    ("better", "count", "unanswered", "share", "shown", "shortfall", "at_most"),
    [
        ("higher", 2, 0, 0.2, 0.2, 0.8, 2),
        ("higher", 2, 5, 0.2, 0.2, 0.8, 2),
        ("higher", 0, 10, None, None, 1, None),
        ("lower", 2, 0, 0.2, 0.2, 0.2, 2),
        ("lower", 2, 5, 0.2, 0.7, 0.7, 7),
        ("lower", 0, 10, None, 1, 1, None),
        ("lower", 8, 5, 0.8, 1, 1, 10),  # an item of several words may have none in `of`
        (None, 2, 5, 0.2, 0.2, None, 7),
    ],
)
def test_a_figure_out_of_ten(better, count, unanswered, share, shown, shortfall, at_most):
    figure = Measurement("key", count, 10, better=better, unanswered=unanswered).with_interval()
    assert (figure.share, figure.cautious_share, figure.shortfall) == (share, shown, shortfall)
    interval = at_most and (clopper_pearson(count, 10)[0], clopper_pearson(at_most, 10)[1])
    assert figure.interval == interval


def test_nothing_of_nothing_has_no_share():
    figure = Measurement("key", 0, 0, better="lower").with_interval()
    assert (figure.share, figure.cautious_share, figure.shortfall, figure.interval) == (None,) * 4


def lower_case(surface, texts):
    """A subject that fails on a text with `!` in it."""
    failures = {text: "ValueError" for text in texts if "!" in text}
    return Answers(["" if text in failures else text.lower() for text in texts], failures, {})


def tallied(check, *batches):
    """Each word is an item, named by itself and grouped by its first letter."""
    tally = Tally(check)
    for words in batches:
        items = [Item(word, word, group=word[0].lower()) for word in words.split()]
        tally.add(*judge_batch([check], items, lower_case))
    return tally.measurements(census=False)


def letters_lost(item, output):
    lost = [letter for letter in item.text if letter not in output]
    return Part(len(lost), len(item.text), lost)


# The empty answer that stands in for a failure looks rewritten, and has lost all of its letters.
@pytest.mark.parametrize(
    ("check", "count", "of", "items"),
    [
        (rewrites("key", "", better="lower"), 1, 3, ["Bb", "c!"]),
        (rewrites("key", "", better="higher"), 1, 3, ["aa", "c!"]),
        (rewrites("key", ""), 1, 3, ["Bb"]),
        (preserves("key", "", better="higher"), 1, 3, ["Bb", "c!"]),
        (judged("key", "", letters_lost, better="lower"), 1, 6, ["Bb", "c!"]),
        (judged("key", "", letters_lost, better="higher"), 1, 6, ["aa", "Bb", "c!"]),
    ],
)
def test_an_unanswered_item_is_in_the_denominator_and_never_counted(check, count, of, items):
    (total,) = tallied(check, "aa Bb c!")
    assert (total.count, total.of, list(total.items)) == (count, of, items)
    assert (total.unanswered, list(total.unanswered_items)) == (1, ["c!"])
    assert total.commonest == ((("B", 1),) if of == 6 else ())


def test_all_the_parts_of_an_unanswered_item_might_have_counted():
    (total,) = tallied(judged("key", "", letters_lost, better="lower", unit="letters"), "aa Bb c!")
    assert (total.count, total.at_risk, total.shortfall) == (1, 1, 3 / 6)


@pytest.mark.parametrize(
    ("words", "count", "at_risk", "shortfall"),
    [("aa Aa b c", 2, 0, 2 / 4), ("aa A! b c", 0, 1, 2 / 4), ("a! A! b c", 0, 2, 1)],
)
def test_a_missing_answer_might_have_merged_with_another(words, count, at_risk, shortfall):
    (total,) = tallied(merges("key", "", better="lower"), words)
    assert (total.count, total.at_risk, total.shortfall) == (count, at_risk, shortfall)


@pytest.mark.parametrize("batches", [["A1 a2 a! B! b! C1"], ["A1 B!", "a2 b! C1", "a!"]])
def test_groups_count_their_own_unanswered_items(batches):
    figures = tallied(rewrites("key", "", better="lower", by_group=True), *batches)
    assert [(each.key, each.count, each.of, each.unanswered) for each in figures] == [
        ("key", 2, 6, 3),
        ("key/a", 1, 3, 1),
        ("key/b", 0, 2, 2),
        ("key/c", 1, 1, 0),
    ]


def test_the_limit_on_groups():
    check = Check("key", "", ("transform",), lambda _, items: [True] * len(items), by_group=True)
    words = [chr(0x4E00 + number) for number in range(MAX_GROUPS + 1)]
    assert len(tallied(check, " ".join(words[1:]))) == 1 + MAX_GROUPS
    with pytest.raises(UnearnedError, match="more than 500 groups"):
        tallied(check, " ".join(words))


def outcome(better, count, unanswered, items):
    figure = Measurement("key", count, 10, better=better, unanswered=unanswered, items=Ids(items))
    return Outcome("suite", "dataset", True, "subject", measurements=(figure,))


# Each side is the count, the unanswered, and the items with a letter each.
@pytest.mark.parametrize(
    ("better", "old", "new", "directions"),
    [
        ("lower", (1, 1, "ab"), (1, 1, "ab"), []),
        ("lower", (1, 0, "a"), (0, 0, ""), ["better"]),
        ("lower", (1, 0, "a"), (0, 1, "a"), ["neither"]),
        ("lower", (1, 0, "a"), (1, 1, "ab"), ["worse"]),
        ("lower", (1, 0, "a"), (1, 0, "b"), ["neither"]),
        ("higher", (9, 0, "a"), (10, 0, ""), ["better"]),
        ("higher", (9, 0, "a"), (8, 1, "ab"), ["worse"]),
        # Only `unanswered` differs: a miss that became a crash, a group, a descriptive figure.
        ("higher", (9, 0, "a"), (9, 1, "a"), ["neither"]),
        ("lower", (1, 0, ""), (1, 2, ""), ["worse"]),
        ("lower", (1, 2, ""), (1, 0, ""), ["better"]),
        (None, (1, 0, "a"), (1, 3, "a"), ["neither"]),
    ],
)
def test_drift(better, old, new, directions):
    moved = changes(outcome(better, *old), outcome(better, *new))
    assert [change.direction for change in moved] == directions


def test_a_judge_may_give_verdicts_for_only_some_items():
    def capitals_with_b(ask, items):
        outputs = ask("transform", [item.text for item in items])
        changed = [at for at, item in enumerate(items) if outputs[at] and outputs[at] != item.text]
        return {at: "b" in outputs[at] for at in changed}

    check = Check("key", "", ("transform",), capitals_with_b, better="higher")
    (total,) = tallied(check, "aa Bb c! Dd", "ee")
    assert (total.count, total.of, total.unanswered, list(total.items)) == (1, 3, 1, ["c!", "Dd"])
