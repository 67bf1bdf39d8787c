"""Calls a function of ours inside the sandbox, and explains a kernel that allows none."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

from unearned.checks.isolation import kernel
from unearned.checks.isolation.sandbox.entering import USUAL_SIGNALS
from unearned.errors import NoSandbox, UnearnedError
from unearned.system.progress import Progress

T = TypeVar("T")

# Each setting of the kernel, the value with which it forbids a sandbox, and one that allows it.
_SETTINGS = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "10000"),
)
_USUAL_FIX = (
    "On Ubuntu 24.04, run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Start "
    "a container with --privileged"
)


def _refusal(error: OSError) -> NoSandbox:
    fix = _USUAL_FIX
    for name, forbids, allows in _SETTINGS:
        setting = Path("/proc/sys", *name.split("."))
        if os.access(setting, os.R_OK) and setting.read_text("ascii").strip() == forbids:
            fix = f"Run `sudo sysctl -w {name}={allows}`"
    if "overlay" in str(error.filename):
        fix = "Set TMPDIR to a folder on a tmpfs or a local disk, and not in a container's image"
    refused = error.filename or "a namespace"
    return NoSandbox(f"the kernel refused {refused} ({error.strerror})", fix)


def require_linux() -> None:
    if sys.platform != "linux":
        raise NoSandbox("that needs Linux", "Run this on Linux")
    if not os.path.exists("/proc/self/mountinfo"):
        raise _refusal(FileNotFoundError(0, "it is not mounted", "/proc"))
    kernel.libc()


def _send(kind: str, value: object) -> None:
    message = memoryview(pickle.dumps((kind, value)))
    while message:
        message = message[os.write(1, message) :]


def _answer(entrance: Callable[[], None], question: Callable[[Progress], object]) -> NoReturn:
    try:
        entrance()
    except OSError as error:
        _send("refusal", error)
        os._exit(0)
    try:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the caller waits for a pipe to close
        for number in USUAL_SIGNALS:  # only the caller is to unwind on one
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        _send("answer", question(lambda text: _send("progress", text[:500])))
    except Exception as error:
        _send("error", error)
    finally:
        os._exit(0)


def answer_within(
    entrance: Callable[[], None],
    question: Callable[[Progress], T],
    progress: Progress = lambda _: None,
    is_last: bool = False,
) -> T:
    """Whatever it has started ends with it, also on Ctrl-C.

    If it `is_last` to use its layers, nobody need wait until the kernel has taken them down.
    """
    # Its program never starts: the answer is given in the new process, before that.
    process = subprocess.Popen(
        ["/bin/sh"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: _answer(entrance, question),
    )
    assert process.stdout
    with process:
        try:
            kind, value = pickle.load(process.stdout)
            while kind == "progress":
                progress(value)
                kind, value = pickle.load(process.stdout)
        except EOFError:
            raise UnearnedError("our own process in the sandbox was killed. Run again") from None
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        if is_last:
            process.kill()
    if kind != "answer":
        raise _refusal(value) if kind == "refusal" else value
    result: T = value
    return result
