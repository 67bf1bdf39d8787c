"""Exit codes, the error that users see, and the argument checks that raise it."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from os import PathLike
from typing import Any

PLUGIN_PREFIX = "unearned_plugin_"  # of the module names that plugins are given


class ExitCode(IntEnum):
    """From best to worst."""

    OK = 0
    FAILED = 1  # an unearned pass, or a suite, a download or a self-test that failed
    NO_RESULT = 2  # nothing was measured, or the input was bad


class UnearnedError(ValueError):
    """Bad input. The message names the cause and the fix."""


class NoSandbox(UnearnedError):
    """This machine allows none."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(
            f"no sandbox can be made: {cause}. {fix}. Or add --no-sandbox, if the steps are safe "
            "to run with your network and your rights"
        )
        self.cause, self.fix = cause, fix


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, carrying the report of the work that had finished."""

    def __init__(self, report: Any) -> None:
        super().__init__()
        self.report = report


def explain(error: BaseException) -> str:
    """One line for a report: our own errors are already worded for users."""
    if isinstance(error, UnearnedError):
        return str(error)
    where, trace = "", error.__traceback__
    while trace:
        if trace.tb_frame.f_globals.get("__name__", "").startswith(PLUGIN_PREFIX):
            where = f"{trace.tb_frame.f_code.co_filename}, line {trace.tb_lineno}: "
        trace = trace.tb_next
    return f"{where}{type(error).__name__}: {error}"


def redacted(message: str, text: str) -> str:
    """A failure, cut to its kind if it quotes the text, which may be an attack.

    A subject's own words must come after the first `: `.
    """
    kind, _, detail = message.partition(": ")
    detail = detail.casefold()
    forms = [form.casefold() for form in (text, ascii(text)[1:-1])] if len(text) > 1 else []
    snippets = [detail[at : at + 6] for at in range(len(detail) - 5)]
    quotes = any(form in detail or any(part in form for part in snippets) for form in forms)
    return kind if quotes else message


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the names nearest to a mistyped one."""
    from difflib import get_close_matches

    names = list(known)
    part = name.strip("*?").lower()
    near = get_close_matches(part, names) + [other for other in names if part and part in other]
    if near:
        return f"Did you mean {', '.join(list(dict.fromkeys(near))[:4])}?"
    return f"Choose from {', '.join(names)}."


def require_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise UnearnedError(f"{name} must be a whole number, {least} or more, not {value!r}")


def require_timeout(value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e308:
        raise UnearnedError(f"timeout must be a positive, finite number of seconds, not {value!r}")


def as_names(value: str | Iterable[str]) -> tuple[str, ...]:
    """Accept one name where several may be given, instead of iterating over its letters."""
    single = isinstance(value, str | PathLike) or not isinstance(value, Iterable)
    names = (value,) if single else tuple(value)
    if not all(isinstance(name, str | PathLike) for name in names):
        raise UnearnedError(f"expected a name or a list of names, not {value!r}")
    return tuple(map(str, names))


def few_of(names: Sequence[str], most: int) -> str:
    """For a sentence, as in "a, b and 3 more"."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
