"""A document as Markdown, with maths between dollar signs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..wording import printable
from .document import (
    Block,
    Chain,
    Equations,
    Figure,
    Heading,
    Inline,
    Math,
    Matrices,
    Paragraph,
    Statement,
    Table,
    Verbatim,
)
from .latex import matrices_latex
from .tex import math_latex, text_latex
from .typeset import rows_of, run_latex

_MATH_WIDTH = 84
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def _inline(part: Inline) -> str:
    if isinstance(part, Statement):
        return f"${run_latex(part.atoms).strip()}$"
    if not isinstance(part, str):
        return f"${math_latex(part.text)}$" if isinstance(part, Math) else part.text
    return re.sub(r"[<>&\\`*_\[\]|$~#]|:(?=//)", lambda sign: _ENTITIES.get(sign[0], f"\\{sign[0]}"), printable(part))


def _aligned(block: Equations) -> str:
    lines = []
    for row in (row for chain in block.chains if isinstance(chain, Chain) for row in rows_of(chain, _MATH_WIDTH)):
        indent = r"\quad {}" if row.continues_a_side else ""
        label = f" && {_label(row.label)}" if row.label else ""
        lines.append(f"{run_latex(row.left)} &{indent}{run_latex(row.rest)}{label}")
    # Stacked fractions would touch at the usual distance.
    return (" \\\\[0.6em]\n" if any(r"\frac" in line for line in lines) else " \\\\\n").join(lines)


def _label(text: str) -> str:
    return rf"\text{{{text_latex(text)}}}" if text.isascii() else math_latex(text)


def _lines(block: Block, figures: Mapping[str, str]) -> Iterator[str]:
    match block:
        case Heading(_, level):
            yield f"{'#' * level} {''.join(map(_inline, block.parts))}"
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
            yield from ("$$", r"\begin{aligned}", _aligned(block), r"\end{aligned}", "$$")
        case Matrices():
            yield from ("$$", matrices_latex(block), "$$")
        case Figure(kind, caption) if kind in figures:
            yield f"![{_inline(caption)}]({figures[kind]})"


def as_markdown(blocks: Sequence[Block], figures: Mapping[str, str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(_lines(block, figures)) for block in blocks))) + "\n"
