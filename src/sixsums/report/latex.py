"""A document as LaTeX."""

from collections.abc import Iterator, Mapping, Sequence

from .document import (
    Atom,
    Block,
    Chain,
    Equations,
    Figure,
    Heading,
    Inline,
    Math,
    Matrices,
    Matrix,
    Numeral,
    Operator,
    Paragraph,
    Statement,
    Table,
    Tag,
    Verbatim,
)
from .tex import math_latex, text_latex
from .typeset import atom_latex, run_latex

# TeX breaks the equations itself, since only it knows how wide the numbers are.
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[a4paper,margin=2.2cm]{geometry}
\usepackage{amsmath,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\sloppy
\raggedbottom
\renewcommand{\arraystretch}{1.25}
\newsavebox{\measured}
\newlength{\lead}
\setlength{\lead}{5em}
% \step{left side}{the other sides}{label} is an equation that may break at \side or, failing that, at \term.
\newcommand{\side}{\penalty0 }
\newcommand{\term}{\penalty200 }
\newcommand{\step}[3]{{\raggedright\lineskiplimit=4pt\lineskip=6pt\relpenalty=10000\binoppenalty=10000
  \hangindent=\dimexpr\lead+0.28em\relax\noindent\sbox{\measured}{$\displaystyle#1$}%
  \ifdim\wd\measured<\lead\hspace*{\dimexpr\lead-\wd\measured\relax}\else\hspace*{2em}\fi
  $\displaystyle#1#2$\nobreak\qquad\mbox{\small#3}\par}}
% \fitted{content} shrinks what would be wider than the page.
\newcommand{\fitted}[1]{\sbox{\measured}{#1}%
  \ifdim\wd\measured>\linewidth\resizebox{\linewidth}{!}{\usebox{\measured}}\else\usebox{\measured}\fi}
"""


def _inline(part: Inline) -> str:
    match part:
        case Math(text):
            return f"${math_latex(text)}$"
        case Numeral():
            return f"${{{atom_latex(part)}}}$"
        case Statement(atoms):
            return f"${run_latex(atoms)}$"
        case Tag(text):
            return text
        case _:
            return text_latex(part)


def _breakable(atom: Atom) -> str:
    if isinstance(atom, Operator) and atom.sign != "×":
        return (r"\side" if atom.is_relation else r"\term") + atom_latex(atom)
    return atom_latex(atom)


def _step(chain: Chain | Tag) -> str:
    if isinstance(chain, Tag):
        return chain.text
    left, rest = ("".join(map(_breakable, run)) for run in (chain.left, chain.rest))
    return f"\\step{{{left}}}{{{rest}}}{{{text_latex(chain.label)}}}\n"


def matrices_latex(block: Matrices) -> str:
    def matrix(part: Matrix) -> str:
        rows = (" & ".join(map(atom_latex, row)) for row in part.rows)
        return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"

    return "".join(matrix(part) if isinstance(part, Matrix) else atom_latex(part) for part in block.parts)


def _table(table: Table, may_shrink: bool) -> str:
    def line(row: Sequence[Inline] | Tag) -> str:
        return row.text if isinstance(row, Tag) else " & ".join(map(_inline, row)) + " \\\\\n"

    body, rule = list(map(line, table.rows)), "\\hline\n"
    if table.has_total:
        body.insert(-1, rule)
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    tabular = f"\\begin{{tabular}}{{{columns}}}\n{rule}{line(table.header)}{rule}{''.join(body)}{rule}\\end{{tabular}}"
    return r"\begin{center}" + (rf"\fitted{{{tabular}}}" if may_shrink else tabular) + r"\end{center}"


def _paragraphs(blocks: Sequence[Block], figures: Mapping[str, str] | None) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(_, level):
                yield f"\\{'sub' * (level - 1)}section*{{{''.join(map(_inline, block.parts))}}}\n\n"
            case Paragraph(parts):
                yield f"{''.join(map(_inline, parts))}\n\n"
            case Verbatim(text):
                yield f"\\begin{{quote}}\\raggedright\\ttfamily {text_latex(text)}\\end{{quote}}\n\n"
            case Table():
                yield f"{_table(block, may_shrink=figures is not None)}\n\n"
            case Equations(chains):
                yield f"\\nopagebreak\n{''.join(map(_step, chains))}\n"
            case Matrices():
                yield f"\\begin{{center}}\\fitted{{${matrices_latex(block)}$}}\\end{{center}}\n\n"
            case Figure(kind, caption) if figures and kind in figures:
                width = "" if kind in ("surface", "slices") else "0.62"
                picture = rf"\includegraphics[width={width}\linewidth]{{{figures[kind]}}}"
                centred = rf"\begin{{center}}{picture}\\*\small {text_latex(caption)}\end{{center}}"
                yield f"\\IfFileExists{{{figures[kind]}}}{{{centred}}}{{}}\n\n"
            case Tag(text):
                yield text


def as_latex(blocks: Sequence[Block]) -> str:
    """Write LaTeX that can be put into any document. Without equations it needs no package."""
    return "".join(_paragraphs(blocks, None)).rstrip()


def as_document(blocks: Sequence[Block], figures: Mapping[str, str]) -> str:
    return f"{_PREAMBLE}\\begin{{document}}\n\n{''.join(_paragraphs(blocks, figures))}\\end{{document}}\n"
