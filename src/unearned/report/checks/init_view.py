"""What `init` says of the file that it wrote."""

import shlex
from pathlib import Path

from unearned.checks.audit.audit_file import DEFAULT_FILE
from unearned.checks.pipelines.purpose import looks_like_a_check
from unearned.checks.pipelines.repository import Discovery
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.render.figures import plural

_MOST_LISTED = 12  # of the steps that are off. The file has them all


def _command(path: Path) -> str:
    is_default = path == Path(DEFAULT_FILE)
    return "unearned audit" if is_default else f"unearned audit {shlex.quote(str(path))}"


def live_init_blocks(count: int, path: Path) -> list[Block]:
    text = (
        f"Nothing was run. It names {plural(count, 'check')}, for you to add your word to. "
        f"`{_command(path)} --plan` shows what an audit would run."
    )
    return [Paragraph(text, f"Wrote {path}.")]


def init_blocks(found: Discovery, path: Path) -> list[Block]:
    on = [each for each in found.candidates if not each.why_off]
    off = [each for each in found.candidates if each.why_off and each.step]
    actions = len(found.candidates) - len(on) - len(off)
    blocks: list[Block] = [
        Paragraph(
            f"Nothing was run. It has {plural(len(on), 'check')} switched on.", f"Wrote {path}."
        )
    ]
    if on:
        blocks.append(Table((), [(each.name, str(each.location)) for each in on], one_line=True))
    for each in found.candidates:
        if each.continue_on_error and looks_like_a_check(each.name, each.step):
            text = f"{each.name} ({each.location}) has `continue-on-error: true`."
            blocks.append(Paragraph(text, "Cannot fail:", "bad"))
    if off:
        lines = [f"{each.name}: {each.why_off}" for each in off[:_MOST_LISTED]]
        if rest := len(off) - len(lines):
            lines.append(f"{rest} more, each with its reason in the file")
        blocks += [Heading(3, "Switched off"), Bullets(lines)]
    if actions:
        text = f"{plural(actions, 'step')} with `uses:` and no `run:`, which only GitHub can run"
        blocks += [Heading(3, "Not probed"), Bullets([text])]
    if found.unread:
        blocks += [Heading(3, "Not read, so their steps are missing"), Bullets(found.unread)]
    first = "Read the file" if on else "Switch on the steps that are safe to repeat"
    advice = (
        f"{first}, then run `{_command(path)}`. That runs each check many times in a copy of the "
        "repository, and is no sandbox: a step that deploys would deploy."
    )
    return [*blocks, Heading(3, "Next"), Paragraph(advice)]
