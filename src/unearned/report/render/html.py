"""Blocks as one page of HTML. It has no script, and loads nothing."""

import html
from collections.abc import Iterable, Sequence

from unearned.report.render.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Paragraph,
    Table,
    inert,
    visible,
    visible_lines,
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_SHOWN_OF_EACH_END = 170
_STYLE = """\
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1b1b; background: #fff;
  max-width: 75em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.25em; margin-top: 1.5em } h3 { font-size: 1.05em }
p, ul { margin: .3em 0 } summary { cursor: pointer }
pre { background: #f3f3f3; padding: .6em; white-space: pre-wrap; font-size: .85em }
table { border-collapse: collapse } th, td { text-align: left; padding: .15em 1.2em .15em 0 }
.bad { color: #a4120b } .good { color: #17612b }
"""


def escape(text: str) -> str:
    return html.escape(visible(text))


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _item(text: str) -> str:
    """A long one, such as a list of files, opens on a click."""
    if len(text) <= 3 * _SHOWN_OF_EACH_END:
        return _each("li", [text])
    text = visible(text)  # a secret that is cut would not be known for one
    ends = f"{text[:_SHOWN_OF_EACH_END]} [...] {text[-_SHOWN_OF_EACH_END:]}"
    return f"<li><details>{_each('summary', [ends])}{escape(text)}</details></li>"


def _render(block: Block) -> str:
    match block:
        case Heading(level, text):
            return _each(f"h{level}", [text])
        case Paragraph(text, lead, tone, link):
            stressed = f'<strong class="{tone}">{escape(lead)}</strong> ' if lead else ""
            return f"<p>{stressed}{escape(f'{text} {link}'.strip())}</p>"
        case Bullets(items):
            return f"<ul>{''.join(map(_item, items))}</ul>"
        case Table(header, rows):
            cells = [_each("th", header), *(_each("td", row) for row in rows)]
            return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        case Code(text):
            return "<pre>" + "\n".join(map(html.escape, visible_lines(text))) + "</pre>"
    raise ValueError(f"a page cannot hold a {type(block).__name__}")


def page(blocks: Sequence[Block], figure: str, figure_style: str) -> str:
    """The figure is HTML. It follows the first section, which sums up the rest."""
    parts = list(map(_render, blocks))
    headings = [(at, each) for at, each in enumerate(blocks) if isinstance(each, Heading)]
    parts.insert(next((at for at, each in headings if each.level == 2), len(parts)), figure)
    head = (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"{_each('title', [headings[0][1].text])}\n<style>\n{_STYLE}{figure_style}</style>"
    )
    text = "\n".join([head, *parts, "</html>\n"])
    return inert(text.encode("ascii", "xmlcharrefreplace").decode())
