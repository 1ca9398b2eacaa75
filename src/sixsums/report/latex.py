"""A document as LaTeX."""

from collections.abc import Iterator, Mapping, Sequence

from .document import Block, Equations, Figure, Heading, LinearSystem, Math, Paragraph, Table, Verbatim
from .tex import math_latex, text_latex

_MATH_WIDTH = 84
_TABLE_WIDTH = 88
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[a4paper,margin=2.2cm]{geometry}
\usepackage{amsmath,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\allowdisplaybreaks
\sloppy
"""


def _inline(part: str | Math) -> str:
    return f"${math_latex(part.text)}$" if isinstance(part, Math) else text_latex(part)


def aligned_rows(block: Equations, width: int = _MATH_WIDTH) -> str:
    """Return the body of an `align*` or `aligned` environment."""
    from .typeset import LATEX, rows_of

    rows = [row for chain in block.chains for row in rows_of(chain, LATEX, width - len(chain.tag))]
    tags = [rf" && \text{{{row.tag}}}" if row.tag.isascii() else f" && {math_latex(row.tag)}" for row in rows]
    return " \\\\\n".join(
        f"{row.left} &{row.right}{tag if row.tag else ''}" for row, tag in zip(rows, tags, strict=True)
    )


def system_latex(block: LinearSystem) -> str:
    from .typeset import LATEX

    def matrix(rows: Sequence[Sequence[object]]) -> str:
        return r"\begin{bmatrix}" + r" \\ ".join(" & ".join(map(LATEX.doprint, row)) for row in rows) + r"\end{bmatrix}"

    sign = r"\approx" if block.is_shortened else "="
    unknowns, right = (matrix([[entry] for entry in column]) for column in (block.unknowns, block.right))
    return f"{matrix(block.matrix)} {unknowns} {sign} {right}"


def _table(table: Table, may_shrink: bool) -> Iterator[str]:
    texts = [[cell.text if isinstance(cell, Math) else cell for cell in row] for row in (table.header, *table.rows)]
    is_wide = may_shrink and sum(max(map(len, column)) + 2 for column in zip(*texts, strict=True)) > _TABLE_WIDTH
    lines = [" & ".join(map(_inline, row)) + r" \\" for row in (table.header, *table.rows)]
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    yield r"\begin{center}" + r"\resizebox{\linewidth}{!}{" * is_wide + rf"\begin{{tabular}}{{{columns}}}"
    yield from (
        r"\hline",
        lines[0],
        r"\hline",
        *lines[1:-1],
        *[r"\hline"] * table.has_total,
        *lines[1:][-1:],
        r"\hline",
    )
    yield r"\end{tabular}" + "}" * is_wide + r"\end{center}"


def _lines(block: Block, figures: Mapping[str, str] | None) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield rf"\{'sub' * (level - 1)}section*{{{text_latex(text)}}}"
        case Paragraph(parts):
            yield "".join(map(_inline, parts))
        case Verbatim(text):
            yield rf"\begin{{quote}}\raggedright\ttfamily {text_latex(text)}\end{{quote}}"
        case Table():
            yield from _table(block, may_shrink=figures is not None)
        case Equations():
            yield from (r"\begin{align*}", aligned_rows(block), r"\end{align*}")
        case LinearSystem():
            yield rf"\[ {system_latex(block)} \]"
        case Figure(kind, caption) if figures and kind in figures:
            width = "" if kind in ("surface", "slices") else "0.7"
            picture = rf"\includegraphics[width={width}\linewidth]{{{figures[kind]}}}"
            centred = rf"\begin{{center}}{picture}\\*\small {text_latex(caption)}\end{{center}}"
            yield rf"\IfFileExists{{{figures[kind]}}}{{{centred}}}{{}}"


def as_latex(blocks: Sequence[Block], figures: Mapping[str, str] | None = None) -> str:
    """Write LaTeX. Without `figures` and equations it needs no package, and can be put into any document."""
    text = ""
    for block in blocks:
        # A blank line before a display would add a gap of its own.
        gap = "\n" if isinstance(block, Equations | LinearSystem) else "\n\n"
        text += (gap if text else "") + "\n".join(_lines(block, figures))
    return text


def as_document(blocks: Sequence[Block], figures: Mapping[str, str]) -> str:
    return f"{_PREAMBLE}\\begin{{document}}\n\n{as_latex(blocks, figures)}\n\n\\end{{document}}\n"
