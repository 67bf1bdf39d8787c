"""Serves a filter, any program from stdin to stdout, over the JSON-lines protocol.

A text's answer is what the filter prints when it gets that text and a line break, less one final
line break. To start it for each text would take hours, so texts go in together between numbered
marker lines, and an answer from there counts only where nothing shows that the company mattered.

It is launched by path, with one argument: JSON of the filter's `words`, and whether it may `batch`.
"""

import json
import subprocess
import sys
from math import ceil
from tempfile import TemporaryFile
from time import perf_counter
from typing import Any

PROTOCOL = 1
_OUTPUT_BYTES = 1 << 20  # and twenty times the input: NFKC can grow a text eighteenfold
_FEW = 32  # so many texts are run one by one
_SPOT_CHECKS = 6  # of a batch's changed texts, and as many of the others
# The last two tell a filter that treats the start or the end of its input specially.
_SAMPLES = (b"hello", b"two\nlines", b"", b"hello", "\ufeffmark".encode(), b" \tpadded\t ")

Answer = bytes | dict[str, str]


class FilterFailed(Exception):
    """A program's own words come after the first colon, where the harness can redact them."""


class _MayHaveDropped(FilterFailed):
    """It exited with 1 and said nothing, as grep does when it is left with no line at all."""


def _without_final_break(output: bytes) -> bytes:
    return output.removesuffix(b"\n")


def _markers(texts: list[bytes]) -> list[bytes]:
    """Lines that no text holds. Cleaners leave digits alone, but some read 0 and 1 as letters."""
    start, joined = b"7394826", b"\n".join(texts)
    while start in joined:
        start += b"%d" % (2 + len(start) % 7) + start
    digits = bytes.maketrans(b"01", b"89")
    return [start + (b"%o" % number).translate(digits) for number in range(len(texts) + 1)]


def _between(output: bytes, markers: list[bytes]) -> list[bytes] | None:
    """What lies between each marker line and the next, if all are there, once each and in order."""
    answers: list[list[bytes]] = []
    known = set(markers)
    for line in _without_final_break(output).split(b"\n"):
        if line in known:
            if len(answers) == len(markers) or line != markers[len(answers)]:
                return None
            answers.append([])
        elif not answers:
            return None
        else:
            answers[-1].append(line)
    if len(answers) != len(markers) or answers.pop():
        return None
    return [b"\n".join(lines) for lines in answers]


def _spot_checks(answers: dict[bytes, bytes]) -> list[bytes]:
    """Evenly spaced texts, of those that were changed and of those that were not."""
    chosen = []
    for changed in (True, False):
        texts = [text for text, answer in answers.items() if (answer != text) == changed]
        step = max(1, ceil(len(texts) / _SPOT_CHECKS))
        chosen += texts[step // 2 :: step]
    return chosen


class Filter:
    def __init__(self, argv: list[bytes], may_batch: bool) -> None:
        self.seconds = 0.0
        self._argv = argv
        self._may_batch = may_batch
        self._takes_batches = False

    def _run(self, content: bytes) -> bytes:
        """Its input is a file, so a filter that buffers, or stops reading, blocks nothing."""
        limit = _OUTPUT_BYTES + 20 * len(content)
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(content)
            stdin.seek(0)
            started = perf_counter()
            with subprocess.Popen(
                self._argv, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
            ) as process:
                output = process.stdout.read(limit + 1) if process.stdout else b""
                if len(output) > limit:
                    process.kill()
                    raise FilterFailed(f"printed more than {limit:,} bytes")
            self.seconds += perf_counter() - started
            if code := process.returncode:
                stderr.seek(0)
                said = " ".join(stderr.read(300).decode(errors="replace").split())
                how = f"died of signal {-code}" if code < 0 else f"exited with {code}"
                if said:
                    raise FilterFailed(f"{how}: {said}")
                raise _MayHaveDropped(how) if code == 1 else FilterFailed(how)
            return output

    def _alone(self, text: bytes) -> Answer:
        try:
            return _without_final_break(self._run(text + b"\n"))
        except FilterFailed as failure:
            # Between markers it has lines to print, and so shows whether it drops this one.
            if isinstance(failure, _MayHaveDropped) and self._in_one_run([text]) == [b""]:
                return b""
            return {"error": f"the filter {failure}"}

    def _in_one_run(self, texts: list[bytes]) -> list[bytes] | None:
        markers = _markers(texts)
        lines = (line for pair in zip(markers, texts, strict=False) for line in pair)
        try:
            return _between(self._run(b"\n".join([*lines, markers[-1], b""])), markers)
        except FilterFailed:
            return None

    def answers(self, texts: list[bytes]) -> list[Answer]:
        if not self._takes_batches or len(texts) <= _FEW:
            return list(map(self._alone, texts))
        forwards = self._in_one_run(texts)
        # In the other order each text has other neighbours, and another line number.
        backwards = forwards and self._in_one_run(texts[::-1])
        if not forwards or not backwards:
            half = len(texts) // 2
            return self.answers(texts[:half]) + self.answers(texts[half:])
        pairs = zip(texts, forwards, reversed(backwards), strict=True)
        agreed = {text: one for text, one, other in pairs if one == other}
        agreed.pop(texts[len(texts) // 2], None)  # it may have had the same place both times
        # One text can also switch how a whole run is treated, in either order.
        if any(self._alone(text) != agreed[text] for text in _spot_checks(agreed)):
            agreed = {}
        return [agreed[text] if text in agreed else self._alone(text) for text in texts]

    def try_out(self) -> None:
        """Raises if the filter cannot run. It gets batches only if it passes a small one."""
        self._run(_SAMPLES[0] + b"\n")
        if self._may_batch:
            # To fail on a sample, as iconv does on one that it cannot convert, rules nothing out.
            alone = [(text, self._alone(text)) for text in _SAMPLES]
            answered = [(text, answer) for text, answer in alone if isinstance(answer, bytes)]
            together = self._in_one_run([text for text, _ in answered])
            self._takes_batches = together == [answer for _, answer in answered]


def _encoded(text: Any) -> bytes | None:
    """`None` for a text with a lone surrogate, which may have come in parts."""
    try:
        return text.encode() if isinstance(text, str) else None
    except UnicodeEncodeError:
        return None


def _decoded(answer: Answer) -> str | dict[str, str]:
    try:
        return answer.decode() if isinstance(answer, bytes) else answer
    except UnicodeDecodeError:
        return {"error": "the filter printed bytes that are not UTF-8"}


def _reply(program: Filter, request: dict[str, Any]) -> dict[str, Any]:
    if "functions" in request:
        try:
            program.try_out()
        except FilterFailed as failure:
            return {"error": f"the filter {failure}"}
        except (OSError, ValueError) as error:
            return {"error": f"the filter cannot be run: {error}"}
        return {"protocol": PROTOCOL}
    program.seconds = 0.0
    texts = list(map(_encoded, request["texts"]))
    answers = map(_decoded, program.answers([text for text in texts if text is not None]))
    unsendable = {"error": "a lone surrogate cannot be sent to a filter"}
    results = [unsendable if text is None else next(answers) for text in texts]
    return {"id": request["id"], "results": results, "seconds": program.seconds}


def main() -> None:
    settings = json.loads(sys.argv[1])
    # In UTF-8 whatever the locale, as the texts are.
    program = Filter([word.encode() for word in settings["words"]], settings["batch"])
    for line in sys.stdin.buffer:
        print(json.dumps(_reply(program, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
