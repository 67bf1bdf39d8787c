"""Process control for both kinds of subject: start, feed, drain, and leave nothing behind."""

import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import IO, Literal, Self

from unearned.errors import UnearnedError
from unearned.system import ci

TAIL_BYTES = 4096
_PIPE_BYTES = 1 << 20
_POLL_SECONDS = 0.02

Reader = Callable[[bytes], bool | None]
Ending = Literal["answered", "exited", "timeout"]


class Stopped(BaseException):
    """Unwinds a thread whose run is over. No handler of a suite's errors should catch it."""


def signal_name(code: int) -> str | None:
    """The signal behind an exit code, as Python (-11) or a shell (139) reports it."""
    number = -code if code < 0 else code - 128
    if code < 0 or 0 < number < 32:
        with suppress(ValueError):
            return signal.Signals(number).name
        return f"signal {number}"
    return None


def process_ids() -> set[int]:
    """It needs `/proc`. Elsewhere, only a run's process group is ended."""
    with suppress(OSError):
        return set(map(int, filter(str.isdigit, os.listdir("/proc"))))
    return set()


def kill_all(processes: Iterable[int]) -> None:
    for process in processes:
        with suppress(OSError):
            os.kill(process, signal.SIGKILL)


class Child:
    """A process in a session of its own, whose last output is kept in `tail`."""

    def __init__(self, process: subprocess.Popen[bytes], job_files: ExitStack) -> None:
        self._process, self._job_files, self.tail = process, job_files, b""
        self._log = process.stderr or process.stdout
        self.streams = list(filter(None, (process.stdin, process.stdout, process.stderr)))
        for stream in self.streams:
            os.set_blocking(stream.fileno(), False)
            if process.stdin:
                _widen(stream)

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def communicate(self, reader: Reader, timeout: float, request: bytes = b"") -> Ending:
        """Send `request`, and hand stdout to `reader` until that returns true or the child ends."""
        deadline = monotonic() + timeout
        unsent = memoryview(request)
        with selectors.PollSelector() as selector:
            for stream in self.streams:
                writes = stream is self._process.stdin
                selector.register(stream, selectors.EVENT_WRITE if writes else selectors.EVENT_READ)
            while True:
                # Asked before the pipes are read, so that a child's last words are never missed.
                # Their closing is not awaited: a grandchild may hold them for ever.
                exited = self.exit_code is not None
                if not selector.get_map() and not exited:
                    self._wait_a_little()
                wait = _POLL_SECONDS if selector.get_map() and not exited else 0
                for key, _ in selector.select(wait):
                    if key.fileobj is self._process.stdin:
                        unsent = _send(key.fd, unsent)
                        if not unsent:
                            selector.unregister(key.fileobj)
                    elif not (chunk := os.read(key.fd, _PIPE_BYTES)):
                        selector.unregister(key.fileobj)
                    else:
                        if key.fileobj is self._log:
                            self.tail = (self.tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
                        if key.fileobj is self._process.stdout and reader(chunk):
                            return "answered"
                if exited:
                    return "exited"
                if monotonic() > deadline:
                    return "timeout"

    def _wait_a_little(self) -> None:
        """Python's own wait sleeps in steps, which a quick command would pay for in every run."""
        try:
            ending = os.pidfd_open(self._process.pid)
        except (AttributeError, OSError):  # only Linux has it
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL_SECONDS)
            return
        with open(ending, "rb", buffering=0) as stream, selectors.PollSelector() as selector:
            selector.register(stream, selectors.EVENT_READ)
            selector.select(_POLL_SECONDS)

    def kill(self) -> None:
        leader = self._process.pid
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
        # `timeout` and job-control shells leave the group but stay in the session.
        for pid in process_ids():
            with suppress(OSError):
                if os.getsid(pid) == leader:
                    os.kill(pid, signal.SIGKILL)
        self._process.wait()
        self._job_files.close()


def _widen(pipe: IO[bytes]) -> None:
    """Let a whole batch fit in the pipe, so that a worker never waits for a busy harness."""
    import fcntl

    with suppress(OSError, AttributeError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _send(fd: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(fd, unsent) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]


class Supervisor:
    """Owns the children of one run. Leaving it ends them all, and lets no new one start."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise UnearnedError("running subjects needs a POSIX system. On Windows, use WSL")
        self._children: set[Child] = set()
        self._lock = threading.RLock()
        self._over = False

    @contextmanager
    def while_running(self) -> Iterator[None]:
        """So that nothing is started or written once the clean-up has begun."""
        with self._lock:
            if self._over:
                raise Stopped
            yield

    def start(
        self,
        argv: Sequence[str],
        cwd: str | None = None,
        *,
        interactive: bool = False,
        environment: Mapping[str, str] | None = None,
        prepare: Callable[[], None] | None = None,
    ) -> Child:
        """`prepare` runs in the new process before its program. It must take no lock.

        An `interactive` child has a stdin and a separate stdout. Any other reads the null device,
        and its two output streams are one.
        """
        with self.while_running():
            job_files = ExitStack()
            if environment is None and (names := list(filter(os.environ.get, ci.JOB_FILES))):
                from tempfile import TemporaryDirectory

                folder = job_files.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
                environment = os.environ | ci.stand_ins(folder, names)
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment,
                bufsize=0,
                stdin=subprocess.PIPE if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if interactive else subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=prepare,
            )
            child = Child(process, job_files)
            self._children.add(child)
            return child

    def end(self, child: Child) -> None:
        child.kill()
        for stream in child.streams:
            stream.close()
        with self._lock:
            self._children.discard(child)
            # A child that the supervisor killed must not be taken for one that crashed.
            if self._over:
                raise Stopped

    def __enter__(self) -> Self:
        # While SIGCHLD is ignored, as a parent may leave it, every child seems to exit 0.
        self._ignored_sigchld = signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN
        if self._ignored_sigchld:
            try:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            except ValueError:
                raise UnearnedError(
                    "SIGCHLD is ignored, so exit codes cannot be read. Restore its default, or "
                    "call from the main thread"
                ) from None
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._over = True
            for child in self._children:
                child.kill()
        if self._ignored_sigchld:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
