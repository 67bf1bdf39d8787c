"""Matches the columns that a suite wants to the ones that a file has."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from unearned.errors import UnearnedError, suggest

Note = Callable[[str], None]
# A line number, and a value for each wanted column: `None` where the file has none.
Records = Iterator[tuple[int, list[Any]]]


class Column(NamedTuple):
    """A wanted column, under any one of its names."""

    names: tuple[str, ...]
    required: bool = False
    option: str = ""  # what `--column` knows it by
    is_renamed: bool = False  # `--column` gave it its name


class NoSuchColumn(UnearnedError):
    """`--column` names one that the suite does not read, or that the file lacks."""


def plain(name: str) -> str:
    return "_".join(name.replace("-", " ").strip(" \t\"'\ufeff").casefold().split())


def parse_renamings(options: Iterable[str], corpora: Collection[str]) -> dict[str, dict[str, str]]:
    """Each option is `ARTIFACT:WANTED=NAME`."""
    renamings: dict[str, dict[str, str]] = {}
    for option in options:
        artifact, _, pair = (part.strip() for part in option.partition(":"))
        wanted, _, name = map(plain, pair.partition("="))
        if not (artifact and wanted and name):
            raise UnearnedError(
                f"--column takes ARTIFACT:WANTED=NAME, such as trec-2007:message=body, not "
                f"{option!r}"
            )
        if artifact not in corpora:
            others = suggest(artifact, corpora) if corpora else "Select one that does"
            raise UnearnedError(
                f"--column: no selected suite reads a corpus {artifact!r}. {others}"
            )
        if renamings.setdefault(artifact, {}).setdefault(wanted, name) != name:
            raise UnearnedError(f"--column names two columns for {artifact}:{wanted}. Keep one")
    return renamings


def renamed(columns: Sequence[Column], names: Mapping[str, str], artifact: str) -> list[Column]:
    """A column that the user has named must be there, even if the suite can do without it."""
    known = {plain(name): at for at, column in enumerate(columns) for name in column.names}
    result = list(columns)
    for wanted, name in names.items():
        if wanted not in known:
            raise NoSuchColumn(
                f"--column: no column {wanted!r} is read from {artifact}. {suggest(wanted, known)}"
            )
        result[known[wanted]] = Column((name,), True, f"{artifact}:{wanted}", is_renamed=True)
    return result


def likeness(header: Sequence[str], columns: Sequence[Column]) -> int:
    """How many wanted columns a row names. Nothing, unless one of them is required."""
    names = set(map(plain, header))
    named = [column for column in columns if not names.isdisjoint(map(plain, column.names))]
    return len(named) if any(column.required for column in named) else 0


def positions(header: Sequence[str], columns: Sequence[Column], where: str) -> list[int | None]:
    found: list[int | None] = []
    for column in columns:
        wanted = set(map(plain, column.names))
        matches = [index for index, name in enumerate(header) if plain(name) in wanted]
        if len(matches) > 1:
            rivals = " and ".join(repr(header[index]) for index in matches)
            raise UnearnedError(
                f"{where}: the column {column.names[0]!r} is ambiguous, since {rivals} both fit. "
                "Rename or remove all but one"
            )
        if not matches and column.required:
            # With no header these are cells of the corpus, which reports never print.
            shown = [name for name in header[:12] if name.strip().isidentifier()]
            raise (NoSuchColumn if column.is_renamed else UnearnedError)(
                f"{where}: no column is named {' or '.join(map(repr, column.names))} "
                f"(found {', '.join(shown)[:200] or 'no names'}). Give that name to the right one, "
                f"or add --column {column.option}=NAME"
            )
        found.append(matches[0] if matches else None)
    return found
