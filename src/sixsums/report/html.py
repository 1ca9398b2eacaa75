"""A document as HTML."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from ..wording import printable
from .document import (
    Block,
    Equations,
    Figure,
    Heading,
    Inline,
    Math,
    Matrices,
    Numeral,
    Paragraph,
    Prose,
    Statement,
    Table,
    Tag,
    Verbatim,
)
from .mathml import alone, chain_mathml, inline_mathml


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _inline(part: Inline) -> str:
    match part:
        case Math():
            return inline_mathml([part])
        case Statement(atoms):
            return inline_mathml(atoms)
        case Numeral(text) | Tag(text):
            return text
        case _:
            # A notebook would take text between two dollar signs for maths.
            return escape(printable(part)).replace("$", "<span>$</span>")


def prose_html(parts: Prose) -> str:
    return "".join(map(_inline, parts))


def _table(table: Table) -> str:
    def row(cells: Sequence[Inline] | Tag, tag: str) -> str:
        if isinstance(cells, Tag):
            return cells.text
        sides = ("left" if k < table.text_columns else "right" for k in range(len(cells)))
        aligned = (f'<{tag} style="text-align: {side}">' for side in sides)
        return (
            f"<tr>{''.join(f'{start}{_inline(cell)}</{tag}>' for start, cell in zip(aligned, cells, strict=True))}</tr>"
        )

    body = [row(cells, "td") for cells in table.rows]
    foot = f"<tfoot>{body.pop()}</tfoot>" if table.has_total else ""
    content = f"<thead>{row(table.header, 'th')}</thead><tbody>{''.join(body)}</tbody>{foot}"
    return f'<div class="numbers" data-together="{table.together}"><table>{content}</table></div>'


def _elements(blocks: Sequence[Block], figures: Mapping[str, str], depth: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(_, level):
                yield f"<h{level + depth}>{prose_html(block.parts)}</h{level + depth}>\n"
            case Paragraph(parts):
                yield f"<p>{prose_html(parts)}</p>\n"
            case Verbatim(text):
                yield f"<p><code>{_inline(text)}</code></p>\n"
            case Table():
                yield f"{_table(block)}\n"
            case Equations(chains):
                lines = (chain.text if isinstance(chain, Tag) else chain_mathml(chain) for chain in chains)
                yield f'<div class="equations">{"".join(lines)}</div>\n'
            case Matrices(items):
                yield f'<div class="matrices">{"".join(map(alone, items))}</div>\n'
            case Figure(kind, caption) if kind in figures:
                size = "max-width: 100%; max-height: 26rem"
                yield f'<figure><img src="{figures[kind]}" alt="{escape(caption)}" style="{size}"></figure>\n'
            case Tag(text):
                yield text


def as_html(blocks: Sequence[Block], figures: Mapping[str, str] | None = None, depth: int = 2) -> str:
    """Write a document as HTML, with `depth` added to the level of each heading."""
    return "".join(_elements(blocks, figures or {}, depth))
