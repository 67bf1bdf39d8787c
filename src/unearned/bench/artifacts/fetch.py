"""Verified downloads of the pinned files, from the first URL that has each.

This is the only module that touches the network.
"""

import os
import threading
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from math import ceil
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import mkdtemp
from time import monotonic, sleep, time
from typing import Literal, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit
from urllib.request import Request, build_opener

from unearned.bench.artifacts.editions import pin_digest
from unearned.bench.artifacts.locate import data_folder, find, pins_for, place
from unearned.bench.artifacts.pins import Pin
from unearned.bench.declarations import Need
from unearned.errors import UnearnedError
from unearned.system import git
from unearned.system.files import scratch_beside
from unearned.system.paths import removed_afterwards
from unearned.system.progress import Progress
from unearned.system.threads import map_in_threads
from unearned.version import VERSION

TIMEOUT = 10.0
MAX_UNSIZED_BYTES = 256 << 20
_DOWNLOADS_AT_ONCE = 6
_PAUSES = (0.25, 0.5, 1.0)  # before each further try, unless the server says how long
_LONGEST_WAIT = 60
_SLOWEST_BYTES_A_SECOND = 10_000
_BUSY = (429, 503)


class Fetched(NamedTuple):
    path: str
    state: Literal["fetched", "present", "differs", "failed", "unreachable"]
    detail: str = ""


class TransientError(UnearnedError):
    """A failure that another try may get past. `seconds` is the wait that the server asked for."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Unreachable(TransientError):
    """No connection could be made, which says more about the network than about the file."""


def retry_after(header: str, now: float) -> float | None:
    """The wait in a `Retry-After` header, which holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        date = parsedate_tz(header)
        return max(0, mktime_tz(date) - now) if date else None
    except (OverflowError, ValueError):
        return None


def _failure(error: Exception) -> Exception:
    if isinstance(error, HTTPError):
        error.close()
        if error.code in _BUSY:
            wait = retry_after(error.headers.get("Retry-After", ""), time())
            return TransientError(f"HTTP {error.code}", wait)
        return UnearnedError(f"HTTP {error.code}")
    if isinstance(error, URLError):
        return Unreachable(str(error.reason))
    if isinstance(error, ConnectionError):
        return TransientError(str(error))
    if isinstance(error, OSError | HTTPException | ValueError):
        return UnearnedError(str(error) or type(error).__name__)
    return error


def _receive(
    url: str, timeout: float, queue: SimpleQueue[bytes | Exception], abandoned: threading.Event
) -> None:
    try:
        request = Request(url, headers={"User-Agent": f"unearned/{VERSION}"})
        with build_opener().open(request, timeout=timeout) as response:
            while not abandoned.is_set() and (chunk := response.read1(1 << 16)):
                queue.put(chunk)
        queue.put(b"")
    except Exception as error:
        queue.put(_failure(error))


def _chunks(url: str, timeout: float) -> Generator[bytes, None, None]:
    """The body, as it arrives.

    A socket's timeout starts again with each byte, so a server that drips its headers could hold it
    for ever. The reading is therefore left to a thread that can be abandoned.
    """
    queue: SimpleQueue[bytes | Exception] = SimpleQueue()
    abandoned = threading.Event()
    threading.Thread(target=_receive, args=(url, timeout, queue, abandoned), daemon=True).start()
    # A little later than the socket's own timeout, whose error says whether it ever connected.
    deadline = monotonic() + timeout + 0.5
    try:
        while chunk := queue.get(timeout=max(0, deadline - monotonic())):
            if isinstance(chunk, Exception):
                raise chunk
            deadline += len(chunk) / _SLOWEST_BYTES_A_SECOND
            yield chunk
    except Empty:
        raise UnearnedError("timed out") from None
    finally:
        abandoned.set()


def wanted_pins(needs: Iterable[Need]) -> list[Pin]:
    """The pins behind these needs, less those for which the user has supplied something else."""
    pins: list[Pin] = []
    for need in dict.fromkeys(needs):
        if (own := pins_for(need)) and not place(need.artifact).overridden:
            paths = {data_folder() / pin.path for pin in own}
            if place(need.artifact).is_the_systems or paths.issuperset(find(need).values()):
                pins += own
    return list(dict.fromkeys(pins))


def _urls(pin: Pin) -> tuple[str, ...]:
    mirror = os.environ.get("UNEARNED_MIRROR")
    if not mirror:
        return pin.urls
    bases = mirror.split()
    if not bases or not all(base.startswith(("http://", "https://")) for base in bases):
        raise UnearnedError(f"UNEARNED_MIRROR must hold http:// or https:// URLs, not {mirror!r}")
    path = f"{pin.path}.git" if pin.is_commit else pin.path
    return tuple(f"{base.rstrip('/')}/{quote(path)}" for base in bases)


def _download(url: str, pin: Pin, scratch: Path, timeout: float) -> None:
    limit = pin.size or MAX_UNSIZED_BYTES
    received = 0
    with scratch.open("r+b") as sink, closing(_chunks(url, timeout)) as body:
        sink.truncate()
        for chunk in body:
            received += sink.write(chunk)
            if received > limit:
                raise UnearnedError(f"larger than the limit of {limit:,} bytes")
    if received < (pin.size or 0):
        raise UnearnedError(f"cut short at {received:,} of {pin.size:,} bytes")
    if pin_digest(scratch, pin) != pin.digest:
        raise UnearnedError("its hash is not the pinned one")


def _download_patiently(url: str, pin: Pin, scratch: Path, timeout: float) -> None:
    for pause in _PAUSES:
        try:
            return _download(url, pin, scratch, timeout)
        except TransientError as failure:
            wait = pause if failure.seconds is None else failure.seconds
            if wait > _LONGEST_WAIT:
                raise UnearnedError(f"{failure}; it asks to try again in {wait:,.0f} s") from None
            sleep(wait)
    _download(url, pin, scratch, timeout)


def _check_out(url: str, pin: Pin, target: Path, timeout: float) -> None:
    """git verifies what it receives against the commit's id."""
    settings = {
        "core.autocrlf": "false",
        "core.hooksPath": os.devnull,
        "core.askPass": "true",  # a repository that is gone would otherwise ask for a password
        "credential.helper": "",
        "http.lowSpeedLimit": _SLOWEST_BYTES_A_SECOND,
        "http.lowSpeedTime": ceil(timeout),
    }
    options = [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
    with removed_afterwards(Path(mkdtemp(".part", ".", target.parent))) as scratch:
        git.answer(str(scratch), "init", "-q", "--template=", "--object-format=sha1", "checkout")
        checkout = scratch / "checkout"
        try:
            git.answer(str(checkout), *options, "fetch", "-q", url, pin.digest)
        except UnearnedError as error:
            said = str(error).partition(f"{checkout}: ")[2]
            raise (Unreachable if "unable to access" in said else UnearnedError)(said) from None
        git.answer(str(checkout), *options, "checkout", "-q", "-b", "pinned", pin.digest)
        git.answer(str(checkout), "update-server-info")  # so that a copy can serve as a mirror
        git.answer(str(checkout), "config", "core.autocrlf", "false")
        with suppress(OSError):  # another fetch or the user got there first
            checkout.rename(target)


def _place(scratch: Path, target: Path) -> None:
    """Move into place, unless another fetch or the user got there first."""
    try:
        os.link(scratch, target)
    except OSError:  # it exists, or this file system has no hard links
        if not os.path.lexists(target):
            scratch.replace(target)


class _Fetcher:
    def __init__(self, timeout: float) -> None:
        self._timeout = min(timeout, 1e6)
        self._unreachable: dict[str, str] = {}
        self._scratches: list[Path] = []
        self._lock = threading.Lock()
        self._over = False

    def _try_urls(self, pin: Pin, urls: tuple[str, ...], scratch: Path, target: Path) -> Fetched:
        faults, reached = [], False
        for url in urls:
            host = urlsplit(url).netloc.rpartition("@")[2]
            try:
                if host in self._unreachable:
                    raise Unreachable(self._unreachable[host])
                if pin.is_commit:
                    _check_out(url, pin, target, self._timeout)
                else:
                    _download_patiently(url, pin, scratch, self._timeout)
                    _place(scratch, target)
            except UnearnedError as error:
                faults.append(f"{host}: {error}")
                if isinstance(error, Unreachable):
                    self._unreachable[host] = str(error)
                else:
                    reached = True
            else:
                return Fetched(pin.path, "fetched")
        return Fetched(pin.path, "failed" if reached else "unreachable", "; ".join(faults))

    def fetch(self, pin: Pin) -> Fetched:
        target, urls = data_folder() / pin.path, _urls(pin)
        try:
            if os.path.lexists(target):
                same = (pin.is_commit or target.is_file()) and pin_digest(target, pin) == pin.digest
                return Fetched(pin.path, "present" if same else "differs")
            target.parent.mkdir(parents=True, exist_ok=True)
            with scratch_beside(target) as scratch:
                with self._lock:
                    if not self._over:
                        scratch.touch()
                        self._scratches.append(scratch)
                return self._try_urls(pin, urls, scratch, target)
        except OSError as error:
            fix = "Set UNEARNED_DATA to a folder that you can write to"
            return Fetched(pin.path, "failed", f"{error.strerror}. {fix}")

    def clear(self) -> None:
        """After Ctrl-C the threads never get to remove their own partial files."""
        with self._lock:
            self._over = True
            for scratch in self._scratches:
                scratch.unlink(missing_ok=True)


def fetch(pins: list[Pin], timeout: float, progress: Progress) -> list[Fetched]:
    fetcher = _Fetcher(timeout)

    def fetch_one(index: int) -> Fetched:
        progress(f"fetching {index + 1}/{len(pins)} {pins[index].path}")
        return fetcher.fetch(pins[index])

    try:
        return map_in_threads(fetch_one, range(len(pins)), _DOWNLOADS_AT_ONCE)
    finally:
        fetcher.clear()
