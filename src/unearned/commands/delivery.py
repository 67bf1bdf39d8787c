"""Where a result goes: the terminal, the report files and the baseline."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unearned.commands import console
from unearned.errors import UnearnedError
from unearned.protocol import Outcome
from unearned.report.blocks import Block
from unearned.system.files import is_stream, require_writable, write_atomically

if TYPE_CHECKING:
    from unearned.history.drift import Drift

STDOUT = "-"
DEFAULT_BASELINE = Path("baselines/default.json")

# Takes a report, the blocks of the drift section, and whether the view is the compact one.
View = Callable[[Any, Sequence[Block], bool], Sequence[Block]]


class Delivery:
    """Made before the work starts, so that a bad path or baseline costs no time.

    Writers are imported only when they are asked for, since `score` is timed in milliseconds.
    """

    def __init__(self, args: Namespace, inputs: Iterable[str | Path] = ()) -> None:
        self._markdown: str | None = args.report
        self._json: str | None = args.json
        self.updates: bool = getattr(args, "update_baseline", False)
        named = getattr(args, "baseline", None)
        self._baseline = DEFAULT_BASELINE if named is None else Path(named)
        self._stored: list[Outcome] | None = None

        if self._markdown == self._json == STDOUT:
            raise UnearnedError("only one of --report and --json can go to stdout. Name a file")
        if "" in (self._markdown, self._json, named):
            raise UnearnedError("a path is empty, as from a variable that is not set. Name a file")
        outputs = [
            Path(path) for path in (self._markdown, self._json) if path not in (None, STDOUT)
        ]
        if outputs:
            _require_spare(outputs, [self._baseline, *inputs])
        if "baseline" in args:
            self._open_baseline(required=named is not None)

    def _open_baseline(self, required: bool) -> None:
        if self._baseline.exists():
            from unearned.history.baseline import read_baseline

            self._stored = read_baseline(self._baseline)
        elif required and not self.updates:
            raise UnearnedError(
                f"there is no baseline at {self._baseline}. Add --update-baseline to start one"
            )
        if self.updates:  # its folders are made later, so try the first one that is missing
            chain = [self._baseline, *self._baseline.parents]
            require_writable(next(path for path in chain if path.parent.exists()))

    def write(self, kind: str, report: object, view: View, drift: "Drift | None") -> None:
        def blocks(compact: bool) -> Sequence[Block]:
            if drift is None:
                return view(report, (), compact)
            from unearned.report.drift_view import drift_blocks

            return view(report, drift_blocks(drift, compact), compact)

        if self._markdown is not None:
            from unearned.report.markdown import render

            _send(self._markdown, [render(blocks(compact=False))])
        if self._json is not None:
            from unearned.report import documents

            send_json(self._json, kind, documents.KEYS[kind](report) | documents.drift_keys(drift))
        if STDOUT not in (self._markdown, self._json):
            console.show(blocks(compact=True))

    def drift(
        self, outcomes: Sequence[Outcome], expected: Callable[[Outcome], bool]
    ) -> "Drift | None":
        if self._stored is None:
            return None
        from unearned.history.drift import compare

        return compare(str(self._baseline), self._stored, outcomes, expected)

    def remember(self, outcomes: Sequence[Outcome]) -> None:
        if self.updates:
            from unearned.history.baseline import update_baseline

            rows = update_baseline(self._baseline, outcomes)
            console.tell(
                f"rows written to {self._baseline}: {rows}"
                if rows
                else f"nothing was measured, so {self._baseline} was left alone"
            )


def _require_spare(outputs: Sequence[Path], inputs: Sequence[str | Path]) -> None:
    """No report may land on a file, or in a folder, that the command reads."""
    taken = list(map(os.path.realpath, inputs))
    for path in outputs:
        require_writable(path)
        if path.suffix in (".toml", ".py"):  # as in `audit --json nightly.toml`
            raise UnearnedError(
                f"{path} is no name for a report. End it in .md or .json, or for JSON on stdout, "
                "put --json last"
            )
        target = Path(os.path.realpath(path))
        if not is_stream(path) and any(map(target.is_relative_to, taken)):
            raise UnearnedError(
                f"{path} would be overwritten, or later read, since this command has another use "
                "for it. Choose another path"
            )
        taken.append(str(target))


def _send(path: str, pieces: Iterable[str]) -> None:
    if path == STDOUT:
        console.emit(pieces)
    else:
        write_atomically(Path(path), pieces)


def send_json(path: str, kind: str, keys: dict[str, Any]) -> None:
    from unearned.report.documents import document
    from unearned.system.json_text import json_text

    _send(path, json_text(document(kind, keys)))
