import pytest

from unearned.checks.ci.github.expressions.values import Partial, Unknown
from unearned.checks.ci.github.matrix import MatrixError, rows_of
from unearned.system.ci import pairs_in

AXES = {"os": ["a", "b"], "v": [1.0, 2.0]}


def shown(matrix):
    return [" ".join(f"{key}={value}" for key, value in row.items()) for row in rows_of(matrix)]


@pytest.mark.parametrize(
    ("matrix", "rows"),
    [
        (None, [""]),
        (AXES, ["os=a v=1.0", "os=a v=2.0", "os=b v=1.0", "os=b v=2.0"]),
        # An entry matches as `==` does: without case, and a text as its number.
        ({**AXES, "exclude": [{"os": "A"}, {"v": "2"}]}, ["os=b v=1.0"]),
        ({"c": [{"x": 1, "y": 2}, {"x": 2}], "exclude": [{"c": {"x": 1}}]}, ["c={'x': 2}"]),
        ({"os": ["a", "b"], "include": [{"k": 1}, {"os": "b", "k": 2}]}, ["os=a k=1", "os=b k=2"]),
        # No entry adds to a row that another entry made.
        (
            {"os": ["a"], "include": [{"os": "c"}, {"os": "c", "k": 1}]},
            ["os=a", "os=c", "os=c k=1"],
        ),
        ({"include": [{"a": 1}, {"b": 2}]}, ["a=1", "b=2"]),
        ({"os": ["a"], "exclude": [{"os": "a"}], "include": [{"os": "a", "k": 1}]}, ["os=a k=1"]),
    ],
)
def test_rows(matrix, rows):
    assert shown(matrix) == rows


def test_what_only_github_knows_stays_unknown():
    unknown = Unknown("needs.a.outputs.list")
    assert [type(row) for row in rows_of(unknown) + rows_of({"include": unknown})] == [Partial] * 2
    assert rows_of({"os": ["a"], "v": unknown}) == [{"os": "a", "v": unknown}]


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ({"a": list(range(257))}, "over 256 rows"),
        ({key: list(range(100)) for key in "abcdefghij"}, "over 256 rows"),
        ({"include": [{"a": number} for number in range(257)]}, "over 256 rows"),
        ({**AXES, "exclude": [{"system": "a"}]}, "excludes by `system`"),
        ({**AXES, "exclude": [{}]}, "no row left"),
        ({"os": "a"}, "a list with some values under `os`"),
        ({"include": ["a"]}, "a list of tables"),
        ("text", "must be a table"),
    ],
)
def test_refusals(matrix, words):
    with pytest.raises(MatrixError, match=words):
        rows_of(matrix)


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("A=1\nB=x=y\nA=2\n", {"A": "2", "B": "x=y"}),
        ("A<<END\n1\nB=2\nEND\nC=3", {"A": "1\nB=2", "C": "3"}),
        ("A=1<<2\n\nnoise\n=4", {"A": "1<<2"}),
    ],
)
def test_job_files(text, pairs):
    assert pairs_in(text) == pairs
