"""`unearned replay`."""

from argparse import Namespace

from unearned.checks.isolation.scenario import Scenario
from unearned.checks.model.edits import COMMIT, Shell
from unearned.checks.model.settings import checked
from unearned.checks.probe.replay import replay
from unearned.commands import console
from unearned.commands.probe import step_of
from unearned.errors import UnearnedError
from unearned.report.render.blocks import Block, Code, Paragraph

_SHOWN_BYTES = 1 << 20


def main(args: Namespace) -> int:
    settings = checked(step_of(args))
    for program in (args.missing, args.killed):
        if "/" in program:
            raise UnearnedError(f"{program} is a path. Name the program as PATH finds it")
    if "" in (args.edit or ()):
        raise UnearnedError("an --edit is empty. Give it a shell line")
    edits = tuple(COMMIT if line is None else Shell(line) for line in args.edit or ())
    scenario = Scenario(edits, args.missing, args.killed, args.unset)
    output = bytearray()

    def keep(chunk: bytes) -> None:
        output.extend(chunk)
        del output[:-_SHOWN_BYTES]

    with console.progress() as progress:
        run, notes = replay(settings, scenario, keep, progress)
    code = run.attempt.exit_code
    text = output.decode(errors="backslashreplace").rstrip()
    blocks: list[Block] = [Code(text)] if text else []
    ending = "timed out" if code is None else f"exited {code}"
    blocks += (Paragraph(note, "Note:") for note in notes)
    console.show([*blocks, Paragraph(f"The step {ending}.")])
    if code is None:
        raise UnearnedError("the step gave no answer. Raise --timeout")
    return code if code >= 0 else 128 - code
