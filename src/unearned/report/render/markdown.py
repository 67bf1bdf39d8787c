"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Sequence

from unearned.report.render.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Matrix,
    Paragraph,
    Table,
    inert,
    visible,
    visible_lines,
)

_MARKUP = re.compile(
    r"[\\`*|~$]"
    r"|\[(?!\d[\d.]*%, )|\](?=[(\[:])"  # brackets, but for those of an interval
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is only an underscore
    r"|:(?=//|[\w+-]+:)|(?<=www)\.|@"  # automatic links, and emoji codes
    r"|^[#+=-]|(?<= )#(?=#*$)"
    r"|^:(?=:)"  # a command to a CI runner, should the report go to the log
)
_CUT_NOTE = (
    "**The report is cut here,** since a job's summary holds only 1 MiB. For all of it, give "
    "`--report` a file.\n"
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    marked = _MARKUP.sub(r"\\\g<0>", visible(text).strip())
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", marked).translate(_ENTITIES)


def _with_code(text: str) -> str:
    return re.sub(r"\\`([\w ./{}-]+)\\`", r"`\1`", escape(text))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _matrix(matrix: Matrix) -> str:
    titles = (f"{c.group}: {c.title}" if c.group else c.title for c in matrix.columns)
    count = len(matrix.columns)
    lines = [_row(["Subject", *map(escape, titles)]), _row(["---", *["---:"] * count])]
    facts = {
        "better is": [c.better for c in matrix.columns],
        "out of": [c.of for c in matrix.columns],
    }
    for label, values in facts.items():
        if any(values):
            lines.append(_row(fact and f"*{escape(fact)}*" for fact in (label, *values)))
    for label, *cells in matrix.rows:
        section = [f"**{escape(label)}**", *[""] * count]
        # A browser must not break a line inside an interval.
        figures = (escape(cell).replace("%, ", "%,&nbsp;") for cell in cells)
        lines.append(_row([escape(label), *figures] if cells else section))
    return "\n".join(lines)


def _render(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text, lead, _, link, own_words):
            linked = re.fullmatch(r"https?://[\w./%+#?=&:-]+", link, re.ASCII)
            parts = (
                lead and f"**{escape(lead)}**",
                _with_code(text) if own_words else escape(text),
                f"<{link}>" if linked else escape(link),
            )
            return " ".join(filter(None, parts))
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Table(header, rows, numeric):
            rule = ["---:" if column in numeric else "---" for column in range(len(header))]
            head, *body = (_row(map(escape, row)) for row in (header, *rows))
            return "\n".join([head, _row(rule), *body])
        case Matrix():
            return _matrix(block)
        case Code(text, shell):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            lines = map(inert, visible_lines(text))
            return "\n".join([fence + ("sh" if shell else "text"), *lines, fence])


def _cut(blocks: Sequence[Block], room: int) -> str:
    """The first blocks, and then the first lines of one more, unless it is code."""
    kept = []
    room -= len(_CUT_NOTE)
    for block in blocks:
        text = _render(block).encode() + b"\n\n"
        if len(text) > room:
            lines = (
                b"" if isinstance(block, Code) else text[: max(room - 2, 0)].rpartition(b"\n")[0]
            )
            kept.append(lines + b"\n\n" if lines else b"")
            break
        kept.append(text)
        room -= len(text)
    return b"".join(kept).decode() + _CUT_NOTE if room >= 0 else ""


def render(blocks: Sequence[Block], room: int | None = None) -> str:
    """`room` is how many bytes a job's summary can still take."""
    whole = "\n\n".join(filter(None, map(_render, blocks))) + "\n"
    return whole if room is None or len(whole.encode()) <= room else _cut(blocks, room)
