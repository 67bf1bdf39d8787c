"""Where a result goes: the terminal, the report files and the baseline."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from unearned.commands import console
from unearned.errors import UnearnedError
from unearned.protocol import Outcome
from unearned.report.writers import WRITERS, Result, View
from unearned.system.files import is_stream, require_writable

if TYPE_CHECKING:
    from unearned.checks.model.result import ScoreReport
    from unearned.history.drift import Drift

DEFAULT_BASELINE = Path("baselines/default.json")


class Outputs:
    """Made before the work starts, so that a bad path or baseline costs no time."""

    def __init__(self, args: Namespace, inputs: Iterable[str | Path] = ()) -> None:
        options = vars(args)
        self._targets = {name: options[name] for name in WRITERS if options.get(name) is not None}
        self.updates: bool = options.get("update_baseline", False)
        named = options.get("baseline")
        self._baseline = DEFAULT_BASELINE if named is None else Path(named)
        self._stored: list[Outcome] | None = None

        paths = list(self._targets.values())
        if paths.count(console.STDOUT) > 1:
            raise UnearnedError("only one report can go to stdout. Name a file for the others")
        if "" in (*paths, named):
            raise UnearnedError("a path is empty, as from a variable that is not set. Name a file")
        outputs = [Path(path) for path in paths if path != console.STDOUT]
        for path in outputs:
            _require_report_path(path)
        if self.updates:
            require_unused([self._baseline, *outputs], inputs)
        elif outputs:
            require_unused(outputs, [self._baseline, *inputs])
        if "baseline" in options:
            self._open_baseline(named=named is not None)

    def _open_baseline(self, named: bool) -> None:
        if self._baseline.exists():
            from unearned.history.baseline import is_ours, read_baseline

            try:
                self._stored = read_baseline(self._baseline)
            except UnearnedError:
                if named or self.updates or is_ours(self._baseline):
                    raise
                console.tell(f"{self._baseline} is no baseline of ours, so no drift is shown")
        elif named and not self.updates:
            raise UnearnedError(
                f"there is no baseline at {self._baseline}. Add --update-baseline to start one"
            )
        if self.updates:  # its folders are made later, so try the first one that is missing
            chain = [self._baseline, *self._baseline.parents]
            require_writable(next(path for path in chain if path.parent.exists()))

    def require_a_baseline(self, option: str) -> None:
        if self._stored is None and not self.updates:
            raise UnearnedError(
                f"{option} needs a baseline, and there is none at {self._baseline}. Name one with "
                "--baseline, or start one with --update-baseline"
            )

    @property
    def shows_the_report(self) -> bool:
        return console.STDOUT not in self._targets.values()

    def write(self, result: Result) -> None:
        for name, path in self._targets.items():
            with console.output(path) as stream:
                WRITERS[name](result, stream)
        if self.shows_the_report:
            console.show(result.blocks(compact=True))

    def write_check(self, kind: str, report: "ScoreReport", view: View) -> None:
        """With its drift, and to the baseline. One check expects none of the other rows there."""
        if "sarif" in self._targets and report.location is None:
            console.tell(
                "it is not known where this check is written, and GitHub takes no SARIF result "
                "without a file. Add --source FILE:LINE"
            )
        outcomes = [report.outcome()]
        self.write(Result(kind, report, view, self.drift(outcomes, lambda _: False)))
        self.remember(outcomes)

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

            if rows := update_baseline(self._baseline, outcomes):
                console.tell(f"rows written to {self._baseline}: {rows}")
            else:
                console.tell(f"nothing was measured, so {self._baseline} was left alone")


def require_no_result_files(args: Namespace) -> None:
    for option in ("update_baseline", "sarif", "junit", "html"):
        if getattr(args, option, None):
            raise UnearnedError(
                f"--plan measures nothing, so --{option.replace('_', '-')} has no result to "
                "write. Drop one"
            )


def _require_report_path(path: Path) -> None:
    require_writable(path)
    if path.suffix in (".toml", ".py"):  # as in `audit --json nightly.toml`
        raise UnearnedError(
            f"{path} is no name for a report. End it in .md, .json, .sarif, .xml, .html or "
            ".patch. For JSON on stdout, put --json last"
        )


def require_unused(outputs: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    """The one guard of every writer: nothing lands on a file, or in a folder, that is read."""
    taken = list(map(os.path.realpath, inputs))
    for path in outputs:
        target = Path(os.path.realpath(path))
        if not is_stream(path) and any(map(target.is_relative_to, taken)):
            raise UnearnedError(
                f"{path} would be overwritten, or later read, since this command has another use "
                "for it. Choose another path"
            )
        taken.append(str(target))
