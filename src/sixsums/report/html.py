"""A document as HTML, with native MathML."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape

from ..wording import printable
from .document import Block, Equations, Figure, Heading, LinearSystem, Math, Paragraph, Table, Verbatim
from .latex import system_latex
from .tex import math_latex

_MATH_WIDTH = 64


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@lru_cache(maxsize=4096)
def _mathml(latex: str, is_display: bool = False) -> str:
    from latex2mathml.converter import convert

    style = ' displaystyle="true"' * is_display
    markup = re.sub(r"&#x(\w+);", lambda entity: escape(chr(int(entity[1], 16))), convert(latex))
    # A minus after a bracket or a relation is a sign, and takes no space around it.
    markup = re.sub(r"([(=≈]</mo>)<mo>−", r'\1<mo form="prefix">−', markup)
    return re.sub(r"^<math[^>]*>", f"<math{style}>", markup.replace("<mi>Σ", '<mi mathvariant="normal">Σ'))


def _inline(part: str | Math) -> str:
    # A notebook would take text between two dollar signs for maths.
    return (
        _mathml(math_latex(part.text))
        if isinstance(part, Math)
        else escape(printable(part)).replace("$", "<span>$</span>")
    )


def _scrolling(content: str, kind: str) -> str:
    return f'<div class="{kind}" tabindex="0" style="overflow-x: auto">{content}</div>'


def _equations(block: Equations) -> str:
    from .typeset import LATEX, rows_of

    lines = []
    for left, right, tag in (row for chain in block.chains for row in rows_of(chain, LATEX, _MATH_WIDTH)):
        cells = (("left", escape(tag)), ("right", left and _mathml(left, True)), ("left", _mathml("{}" + right, True)))
        lines.append("<tr>" + "".join(f'<td style="text-align: {side}">{cell}</td>' for side, cell in cells) + "</tr>")
    return _scrolling(f'<table role="presentation">{"".join(lines)}</table>', "equations")


def _table(table: Table) -> str:
    def row(cells: Sequence[str | Math], tag: str) -> str:
        sides = ("left" if k < table.text_columns else "right" for k in range(len(cells)))
        return (
            "<tr>"
            + "".join(
                f'<{tag} style="text-align: {side}">{_inline(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            + "</tr>"
        )

    body = [row(cells, "td") for cells in table.rows]
    foot = f"<tfoot>{body.pop()}</tfoot>" if table.has_total else ""
    return _scrolling(
        f"<table><thead>{row(table.header, 'th')}</thead><tbody>{''.join(body)}</tbody>{foot}</table>", "numbers"
    )


def _elements(blocks: Sequence[Block], figures: Mapping[str, str], depth: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(text, level):
                yield f"<h{level + depth}>{_inline(text)}</h{level + depth}>"
            case Paragraph(parts):
                yield f"<p>{''.join(map(_inline, parts))}</p>"
            case Verbatim(text):
                yield f"<p><code>{_inline(text)}</code></p>"
            case Table():
                yield _table(block)
            case Equations():
                yield _equations(block)
            case LinearSystem():
                yield _scrolling(_mathml(system_latex(block), True), "equations")
            case Figure(kind, caption) if kind in figures:
                picture = (
                    f'<img src="{figures[kind]}" alt="{escape(caption)}" style="max-width: 100%; max-height: 26rem">'
                )
                yield f"<figure>{picture}</figure>"


def as_html(blocks: Sequence[Block], figures: Mapping[str, str] | None = None, depth: int = 2) -> str:
    """Write a document as HTML, with `depth` added to the level of each heading."""
    return "\n".join(_elements(blocks, figures or {}, depth))
