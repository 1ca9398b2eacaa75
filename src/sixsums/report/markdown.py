"""A document as Markdown, with maths between dollar signs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..wording import printable
from .document import Block, Equations, Figure, Heading, LinearSystem, Math, Paragraph, Table, Verbatim
from .latex import aligned_rows, system_latex
from .tex import math_latex

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def _inline(part: str | Math) -> str:
    if isinstance(part, Math):
        return f"${math_latex(part.text)}$"
    return re.sub(r"[<>&\\`*_\[\]|$~#]|:(?=//)", lambda sign: _ENTITIES.get(sign[0], f"\\{sign[0]}"), printable(part))


def _lines(block: Block, figures: Mapping[str, str]) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"{'#' * level} {_inline(text)}"
        case Paragraph(parts):
            yield "".join(map(_inline, parts))
        case Verbatim(text):
            yield f"**{_inline(text.strip())}**"
        case Table(header, rows, text_columns):
            rules = ["---" if k < text_columns else "---:" for k in range(len(header))]
            yield from (
                f"| {' | '.join(row)} |" for row in (map(_inline, header), rules, *(map(_inline, row) for row in rows))
            )
        case Equations():
            yield from ("$$", r"\begin{aligned}", aligned_rows(block), r"\end{aligned}", "$$")
        case LinearSystem():
            yield from ("$$", system_latex(block), "$$")
        case Figure(kind, caption) if kind in figures:
            yield f"![{_inline(caption)}]({figures[kind]})"


def as_markdown(blocks: Sequence[Block], figures: Mapping[str, str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(_lines(block, figures)) for block in blocks))) + "\n"
