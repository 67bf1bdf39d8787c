"""The harness's end of the JSON-lines protocol, for one worker process."""

import json
import re
import sys
from itertools import chain
from typing import Any, NamedTuple

from unearned.bench.declarations import REFUSED, SURFACES, Subject
from unearned.bench.subjects import worker
from unearned.errors import UnearnedError
from unearned.system.processes import Supervisor, signal_name

# A reply may take this much, plus twenty times its request: NFKC can grow a text eighteenfold.
_REPLY_BYTES = 32 << 20
_EXCEPTION = re.compile(r"[A-Za-z]*(Error|Exception|Exit|Interrupt)(: |\Z)")
_KIND_NAMES = {str: "text", bool: "true, false or a list of findings", list: "a list of texts"}


class WorkerLost(Exception):
    """The process died or hung. Unlike a breach of the protocol, that may be one item's doing."""

    def __init__(self, reason: str, hung: bool) -> None:
        super().__init__(reason)
        self.hung = hung


class Greeting(NamedTuple):
    version: str
    paths: tuple[str, ...]


class Answers(NamedTuple):
    """A value for each text. Where the subject failed or refused it is empty."""

    values: list[Any]
    failures: dict[str, str]  # why, by text
    refusals: dict[str, str]


def _protocol_error(what: str) -> UnearnedError:
    return UnearnedError(
        f"the subject broke the JSON-lines protocol: {what}. It must answer each request with one "
        "line on stdout, and send anything else to stderr"
    )


def _start_fix(subject: Subject, error: str, hung: bool) -> str:
    if subject.is_filter:
        return "It must read stdin to its end, write text on stdout and exit 0"
    if hung:
        return "It must flush stdout after each line" if subject.command else "Raise --timeout"
    if "ModuleNotFoundError" in error and ".py:" in error:
        return "Name the module without .py"
    if "ModuleNotFoundError" in error and "not a package" not in error:
        return "Install it for this Python, or add @VENV to name a virtualenv that has it"
    names = "functions and refusals" if subject.refusals else "functions"
    return f"Check the subject, and the names of its {names}"


def _checked(result: Any, kind: type) -> Any:
    """The result if it is of the surface's kind. Otherwise a `TypeError` that says why not."""
    if type(result) is dict and "error" in result:
        said = str(result["error"])[:300]
        # Only what follows a colon can be redacted.
        raise TypeError(said if _EXCEPTION.match(said) else f"an error: {said}")
    result = worker.unpack(result)
    # A list of findings flags the text unless it is empty. A verdict is no finding.
    if kind is bool and type(result) is list and bool not in map(type, result):
        return bool(result)
    if type(result) is not kind:
        raise TypeError(f"returned {type(result).__name__}, not {_KIND_NAMES[kind]}")
    return [_checked(part, str) for part in result] if isinstance(result, list) else result


def _is_refusal(result: Any) -> bool:
    if type(result) is not dict or "error" in result:
        return False
    return result.get("refused") is True or isinstance(result.get("refused"), str)


def _all_plain(results: list[Any], kind: type) -> bool:
    if set(map(type, results)) != {kind}:
        return False
    return kind is not list or set(map(type, chain.from_iterable(results))) <= {str}


def _answers(results: list[Any], texts: list[str], kind: type) -> Answers:
    answers = Answers(results, {}, {})
    if _all_plain(results, kind):
        return answers
    for index, result in enumerate(results):
        if _is_refusal(result):
            # To refuse a text is to flag it, so a surface that flags needs no other record.
            results[index] = {bool: True, str: REFUSED, list: []}[kind]
            if kind is not bool:
                why = result["refused"]
                answers.refusals[texts[index]] = why[:300] if isinstance(why, str) else ""
            continue
        try:
            results[index] = _checked(result, kind)
        except TypeError as error:
            results[index] = kind()
            answers.failures[texts[index]] = str(error)
    return answers


class Worker:
    def __init__(self, subject: Subject, supervisor: Supervisor) -> None:
        self.seconds = 0.0
        self._subject = subject
        self._supervisor = supervisor
        self._requests = 0
        python = [subject.python or sys.executable, worker.__file__]
        argv = subject.command or [*python, *filter(None, [subject.folder])]
        folder = subject.folder if subject.command else None
        try:
            self._child = supervisor.start(argv, folder, interactive=True)
        except (OSError, ValueError) as error:
            raise UnearnedError(
                f"cannot start {argv[0]} for the subject {subject.spec} ({error}). Install it, or "
                "correct the subject"
            ) from None

    def end(self) -> None:
        self._supervisor.end(self._child)

    def _exchange(self, message: dict[str, Any], timeout: float) -> dict[str, Any]:
        request = worker.as_line(message, "texts")
        limit = _REPLY_BYTES + 20 * len(request)
        line = bytearray()

        def collect(chunk: bytes) -> bool:
            line.extend(chunk)
            if len(line) > limit:
                raise _protocol_error(f"a line ran on for more than {_REPLY_BYTES >> 20} MiB")
            return b"\n" in chunk

        self._child.tail = b""
        ending = self._child.communicate(collect, timeout, request)
        if ending == "timeout":
            raise WorkerLost(f"gave no answer in {timeout:g} s", hung=True)
        if ending == "exited":
            code = self._child.exit_code or 0
            how = f"died of {signal_name(code)}" if code < 0 else f"exited with {code}"
            said = self._child.tail.decode(errors="replace").strip().rpartition("\n")[2]
            raise WorkerLost(f"{how}: {said[-300:]}" if said and code > 0 else how, hung=False)
        try:
            reply = json.loads(line) if self._subject.command else worker.from_line(line, "results")
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            # Only a greeting is sure not to quote a corpus.
            shown = "" if self._requests else f" ({line[:80].decode(errors='replace').strip()!r})"
            raise _protocol_error(f"a line was not one JSON object{shown}")
        return reply

    def greet(self, timeout: float) -> Greeting:
        subject = self._subject
        tables = [subject.surfaces, *subject.overrides.values()]
        functions = list(dict.fromkeys(function for table in tables for function in table.values()))
        greeting: dict[str, Any] = {"protocol": worker.PROTOCOL, "functions": functions}
        if subject.refusals:
            greeting["refusals"] = subject.refusals
        hung = False
        try:
            reply = self._exchange(greeting, timeout)
        except WorkerLost as lost:
            reply, hung = {"error": f"it {lost}"}, lost.hung
        if error := reply.get("error"):
            fix = _start_fix(subject, str(error), hung)
            raise UnearnedError(f"the subject {subject.spec} did not start: {error!s:.800}. {fix}")
        paths = reply.get("paths", [])
        if reply.get("protocol") != worker.PROTOCOL or not isinstance(paths, list):
            raise _protocol_error(f'its first line was not {{"protocol": {worker.PROTOCOL}, ...}}')
        version = subject.version or str(reply.get("version") or "")[:100]
        return Greeting(version, tuple(map(str, paths)))

    def call(self, surface: str, function: str, texts: list[str], timeout: float) -> Answers:
        self._requests += 1
        request = {"id": self._requests, "surface": surface, "function": function}
        is_ours = not self._subject.command
        packed = worker.joined(texts) if is_ours else worker.pack(texts)
        reply = self._exchange({**request, "texts": packed}, timeout)
        results: Any = reply.get("results")
        is_all_text = is_ours and isinstance(results, str)
        if is_all_text:
            results = results.split(worker.SEPARATOR)
        if reply.get("id") != self._requests or not isinstance(results, list):
            raise _protocol_error("a reply lacked its request's id, or its results")
        if len(results) != len(texts):
            raise _protocol_error(f"it gave {len(results):,} results for {len(texts):,} texts")
        if isinstance(seconds := reply.get("seconds"), float):
            self.seconds += seconds
        if is_all_text and SURFACES[surface] is str:
            return Answers(results, {}, {})
        return _answers(results, texts, SURFACES[surface])
