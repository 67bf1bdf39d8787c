"""`unearned compare`."""

from argparse import Namespace
from pathlib import Path

from unearned.commands import console
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, UnearnedError
from unearned.history.drift import compare, gate_of
from unearned.history.records import read_outcomes
from unearned.protocol import Outcome
from unearned.report.writers import Result
from unearned.system.config import read_json, require_schema


def _saved_outcomes(path: Path) -> list[Outcome]:
    document = read_json(path)
    if isinstance(document, dict) and "schema" in document:
        require_schema(document["schema"], path)
        for key in ("outcomes", "rows"):
            if key in document:
                return read_outcomes(document[key], path)
    raise UnearnedError(
        f"{path} holds no outcomes. Use a baseline, or the --json of a command that measures"
    )


def main(args: Namespace) -> ExitCode:
    outputs = Outputs(args, inputs=(args.old, args.new))
    old, new = _saved_outcomes(Path(args.old)), _saved_outcomes(Path(args.new))
    if not any(outcome.status == "OK" for outcome in old + new):
        raise UnearnedError("neither report measured anything, so there is nothing to compare")
    drift = compare(args.old, old, new, lambda _: True)
    gate = gate_of(drift) if args.fail_on_worse else None
    outputs.write(Result("comparison", gate, lambda _, blocks, _compact: blocks, drift))
    if gate is None:
        return ExitCode.OK
    console.tell(f"--fail-on-worse: {gate.reason}")
    return gate.code
