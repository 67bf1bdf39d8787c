"""Expands a job's matrix into its rows, as GitHub does."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import cast

from unearned.checks.ci.github.expressions.values import Partial, Unknown, Value, are_equal

MAX_ROWS = 256  # GitHub's own limit
_MOST_COMPARISONS = 200_000  # of a row with an `exclude` entry

Row = dict[str, Value]


class MatrixError(Exception):
    """Completes "the matrix". Whoever knows its file and line adds them."""


def _too_large() -> MatrixError:
    return MatrixError(f"has over {MAX_ROWS} rows, which is GitHub's limit. Make it smaller")


def _matches(wanted: Value, value: Value) -> bool:
    """An entry need not name every key of an object."""
    if isinstance(wanted, dict):
        inner = value if isinstance(value, dict) else {}
        return all(_matches(part, inner.get(key)) for key, part in wanted.items())
    if isinstance(wanted, list):
        items = value if isinstance(value, list) else []
        return len(wanted) <= len(items) and all(map(_matches, wanted, items))
    return are_equal(wanted, value)


def _entries(matrix: Mapping[str, Value], key: str) -> list[Row]:
    listed = matrix.get(key)
    if listed is None or isinstance(listed, Unknown):
        return []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise MatrixError(f"needs a list of tables under `{key}`, each such as `- os: linux`")
    return cast(list[Row], listed)


def _axes(matrix: Mapping[str, Value]) -> dict[str, list[Value]]:
    axes: dict[str, list[Value]] = {}
    for key, values in matrix.items():
        if key in ("include", "exclude"):
            continue
        if isinstance(values, Unknown):
            axes[key] = [values]
        elif isinstance(values, list) and values:
            axes[key] = values
        else:
            raise MatrixError(f"needs a list with some values under `{key}`, as in `[a, b]`")
    return axes


def _product(axes: Mapping[str, list[Value]], excluded: Sequence[Row]) -> list[Row]:
    for key in (key for entry in excluded for key in entry if key not in axes):
        raise MatrixError(f"excludes by `{key}`, which is none of its keys. Check the spelling")
    if math.prod(map(len, axes.values())) * (len(excluded) + 1) > _MOST_COMPARISONS:
        raise _too_large()
    rows = []
    for values in product(*axes.values()) if axes else ():
        row = dict(zip(axes, values, strict=True))
        if not any(_matches(entry, row) for entry in excluded):
            rows.append(row)
        if len(rows) > MAX_ROWS:
            raise _too_large()
    return rows


def rows_of(matrix: Value) -> list[Row]:
    """A job with no matrix has one empty row. What only GitHub knows is unknown in each row."""
    if isinstance(matrix, Unknown):
        return [Partial(matrix, {})]
    if not matrix:
        return [{}]
    if not isinstance(matrix, dict):
        raise MatrixError("must be a table, as in `os: [linux, macos]`")
    axes = _axes(matrix)
    rows = _product(axes, _entries(matrix, "exclude"))
    added: list[Row] = []
    for entry in _entries(matrix, "include"):
        wanted = {key: value for key, value in entry.items() if key in axes}
        matching = [row for row in rows if _matches(wanted, row)]
        for row in matching:
            row.update({key: value for key, value in entry.items() if key not in axes})
        if not matching:
            added.append(entry)
        if len(rows) + len(added) > MAX_ROWS:
            raise _too_large()
    if isinstance(more := matrix.get("include"), Unknown):
        return [Partial(more, row) for row in rows or [{}]]
    if not rows and not added:
        raise MatrixError("has no row left. Remove an entry from `exclude`")
    return [*rows, *added]
