"""The process's own streams and signals."""

import errno
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from time import monotonic
from typing import TextIO

from unearned.errors import UnearnedError
from unearned.report.render import terminal
from unearned.report.render.blocks import Block, inert, visible_lines
from unearned.system.files import atomic_writer
from unearned.system.progress import Milestone, Progress

STDOUT = "-"
_PROGRESS_SECONDS = 0.1
_LOG_SECONDS = 10
_AGAIN_SECONDS = 0.2
_LEAST_WIDTH = 40
_received: list[int] = []


@contextmanager
def _writing_to(stream: TextIO | None) -> Iterator[TextIO]:
    """A reader that went away changes nothing, least of all the exit code."""
    stream = stream or StringIO()  # it is `None` if it was closed before the program started
    try:
        yield stream
        stream.flush()
    except OSError as error:
        # Python flushes once more at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and error.errno not in (errno.EPIPE, errno.EBADF):
            raise UnearnedError(f"cannot write to stdout: {error.strerror}") from None


def _write(stream: TextIO | None, text: str) -> None:
    with _writing_to(stream) as target:
        target.write(text)


def output(path: str) -> AbstractContextManager[TextIO]:
    """A report's file, or stdout."""
    return _writing_to(sys.stdout) if path == STDOUT else atomic_writer(Path(path))


def plugins_muted() -> AbstractContextManager[object]:
    """While plugins' code runs, its prints go to stderr: stdout may be carrying JSON."""
    return redirect_stdout(sys.stderr)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _width_of(stream: TextIO | None) -> int:
    """As `shutil.get_terminal_size` has it, for any stream and without that slow import."""
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() and len(columns) < 6 else 0
    if not width and stream is not None and stream.isatty():
        width = os.get_terminal_size(stream.fileno()).columns
    return max(width or terminal.USUAL_WIDTH, _LEAST_WIDTH)


def show(blocks: Sequence[Block]) -> None:
    colour = _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    unicode = "utf" in (getattr(sys.stdout, "encoding", None) or "").lower()
    style = terminal.Style(colour, unicode, _width_of(sys.stdout))
    _write(sys.stdout, terminal.render(blocks, style))


def command_the_runner(lines: str, is_stdout_free: bool) -> None:
    """It reads both streams."""
    _write(sys.stdout if is_stdout_free else sys.stderr, lines)


def tell(message: str) -> None:
    _write(sys.stderr, inert("unearned: " + "\n".join(visible_lines(message)) + "\n"))


@contextmanager
def progress(in_a_log: bool = False) -> Iterator[Progress]:
    """On stderr: each milestone, and on a terminal a line that rewrites itself in long work.

    Work with no milestones may ask for that line `in_a_log` too, where it comes now and then.
    """
    is_terminal, shown = _is_terminal(sys.stderr), False
    due = monotonic() + (3 * _PROGRESS_SECONDS if is_terminal else _LOG_SECONDS / 2)

    def update(text: str) -> None:
        nonlocal due, shown
        if isinstance(text, Milestone):
            _write(sys.stderr, "\r\x1b[K" if shown else "")
            tell(text)
        elif in_a_log and not is_terminal and monotonic() > due:
            due = monotonic() + _LOG_SECONDS
            tell(text)
        elif is_terminal and monotonic() > due:
            due, shown = monotonic() + _PROGRESS_SECONDS, True
            line = terminal.Style(unicode=False).shown(text)[: _width_of(sys.stderr) - 1]
            _write(sys.stderr, f"\r{line}\x1b[K")

    try:
        yield update
    finally:
        due = float("inf")
        if shown:
            _write(sys.stderr, "\r\x1b[K")


def catch_signals() -> None:
    """The first one unwinds as Ctrl-C does. Later ones must not cut the clean-up short."""

    def interrupt(number: int, _: object) -> None:
        _received.append(number)
        if len(_received) == 1:
            raise KeyboardInterrupt

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finalizer, or in a handler of a fork."""
        if not isinstance(dropped.exc_value, KeyboardInterrupt):
            sys.__unraisablehook__(dropped)
        elif _received:
            from threading import Timer

            again = Timer(_AGAIN_SECONDS, os.kill, (os.getpid(), _received[0]))
            again.daemon = True
            again.start()
            _received.clear()

    _received.clear()
    sys.unraisablehook = send_again
    with suppress(ValueError, AttributeError):  # not the main thread, or not POSIX
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, interrupt)
        # Left alone, these would end the program and not its children, which are in other sessions.
        for name in ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU"):
            if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), interrupt)


def interrupted_code() -> int:
    return 128 + (_received[0] if _received else signal.SIGINT)
