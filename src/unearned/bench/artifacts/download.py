"""One URL's bytes, within limits. This is the only module that touches the network."""

import threading
from collections.abc import Generator
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from queue import Empty, SimpleQueue
from time import monotonic, time
from urllib.error import HTTPError, URLError
from urllib.request import Request, build_opener

from unearned.errors import UnearnedError
from unearned.version import VERSION

_SLOWEST_BYTES_A_SECOND = 10_000
_BUSY = (429, 503)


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


def chunks(url: str, timeout: float) -> Generator[bytes, None, None]:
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
