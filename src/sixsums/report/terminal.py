"""A document as plain text."""

import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from ..wording import printable
from .document import (
    Block,
    Chain,
    Equations,
    Figure,
    Heading,
    Inline,
    Matrices,
    Matrix,
    Paragraph,
    Statement,
    Table,
    Verbatim,
)
from .typeset import Row, rows_of, run_text

_INDENT = "    "
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵉᵏ", "₀₁₂₃₄₅₆₇₈₉ᵢ"
# An exponent or an index is spelled as a whole, and any other sign by itself.
_SIGN = re.compile(f"[{_RAISED}]+|[{_LOWERED}]+|[^\\x00-\\x7f]")
_IN_ASCII = {
    **dict.fromkeys("−–—─", "-"),
    **dict.fromkeys("…⋯⋱", "..."),
    **dict.fromkeys("‘’ᵀ", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("·×", "*"),
    "\xa0": " ",
    "│": "|",
    "└": "+",
    "⋮": ":",
    "‖": "||",
    "±": "+/-",
    "≈": "~=",
    "≤": "<=",
    "≥": ">=",
    "→": "->",
    "√": "sqrt",
    "∞": "inf",
    "Σ": "sum",
    "∂": "d",
    "½": "1/2",
    "°": "deg",
    "µ": "u",
    "λ": "lambda",
    "ȳ": "ybar",
    "ŷ": "yhat",
    "←": "<-",
    "≠": "!=",
    "\N{COMBINING MACRON}": "bar",
}


def _in_ascii(sign: str) -> str:
    if sign in _IN_ASCII:
        return _IN_ASCII[sign]
    if sign[0] in _RAISED + _LOWERED:
        return ("^" if sign[0] in _RAISED else "_") + unicodedata.normalize("NFKC", sign).replace("−", "-")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(sign, "")):
        return greek[2].lower() if sign.islower() else greek[2].title()
    # Dropping an accent could make two names look alike.
    return sign.encode("ascii", "backslashreplace").decode()


def _spelled(text: str, encoding: str) -> str:
    """Return the text with ASCII in place of each sign that the encoding lacks."""

    def spell(sign: re.Match[str]) -> str:
        try:
            sign[0].encode(encoding)
        except UnicodeEncodeError:
            spelling = _in_ascii(sign[0])
        else:
            return sign[0]
        if len(spelling) < 2 or not spelling.isalpha() or unicodedata.combining(sign[0]):
            return spelling
        # A word needs gaps that a letter did not: 2αx is "2 alpha x".
        before, after = text[sign.start() - 1 : sign.start()], text[sign.end() : sign.end() + 1]
        return (" " if before.isalnum() else "") + spelling + (" " if after.isascii() and after.isalnum() else "")

    return _SIGN.sub(spell, text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _padded(text: str, width: int, left: bool) -> str:
    gap = " " * (width - _width(text))
    return text + gap if left else gap + text


def _plain(part: Inline) -> str:
    if isinstance(part, str):
        return printable(part)
    # No-break spaces keep a formula on one line while a paragraph is wrapped.
    return run_text(part.atoms if isinstance(part, Statement) else [part]).replace(" ", "\xa0")


def _wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    lines = textwrap.wrap(text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)
    return [line.replace("\xa0", " ") for line in lines]


def as_text(
    blocks: Sequence[Block],
    width: int = 80,
    sketch: Callable[[str], list[str]] | None = None,
    encoding: str | None = None,
) -> str:
    """Lay a document out in the signs that an encoding has: by default that of standard output, so that it prints."""
    encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
    paragraphs = ("\n".join(line.rstrip() for line in _lines(block, width, sketch, encoding)) for block in blocks)
    return _spelled("\n\n".join(filter(None, paragraphs)), encoding)


def _lines(block: Block, width: int, sketch: Callable[[str], list[str]] | None, encoding: str) -> Iterator[str]:
    """Yield a block's lines. What stands in columns is spelled before it is measured."""
    match block:
        case Heading(_, level):
            lines = _wrapped(_spelled("".join(map(_plain, block.parts)), encoding), width)
            yield from lines
            if level < 3:
                yield "=-"[level - 1] * max(map(_width, lines), default=0)
        case Paragraph(parts):
            yield from _wrapped("".join(map(_plain, parts)), width)
        case Verbatim(text):
            yield from _wrapped(
                printable(text).replace(" * ", "\xa0*\xa0").replace(" + ", " +\xa0").replace(" - ", " -\xa0"),
                width,
                _INDENT,
                2 * _INDENT,
            )
        case Table():
            yield from _table(block, width, encoding)
        case Equations():
            yield from _equations(block, width, encoding)
        case Matrices():
            yield from _matrices(block, width, encoding)
        case Figure(kind):
            yield from sketch(kind) if sketch else ()


def _table(table: Table, width: int, encoding: str) -> Iterator[str]:
    """Lay out a table. One that is too wide goes on in further panels, each with the first column again."""
    rows = [[_spelled(_plain(cell), encoding) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    joined = max(len(widths) - table.together, 1)
    panels = [[0]]
    for group in filter(None, (*([column] for column in range(1, joined)), list(range(joined, len(widths))))):
        if len(panels[-1]) > 1 and sum(widths[k] + 2 for k in panels[-1] + group) - 2 > width:
            panels.append([0])
        panels[-1] += group
    for panel in panels:
        lines = ["  ".join(_padded(row[k], widths[k], k < table.text_columns) for k in panel) for row in rows]
        rule = "  ".join("-" * widths[k] for k in panel)
        body = [*lines[1:-1], rule, lines[-1]] if table.has_total else lines[1:]
        if panel is not panels[0]:
            yield ""
        yield from (lines[0], rule, *body)


def _equations(block: Equations, width: int, encoding: str) -> Iterator[str]:
    def texts(row: Row) -> tuple[str, str, str]:
        rest = ("  " if row.continues_a_side else "") + run_text(row.rest).lstrip()
        return row.label, _spelled(run_text(row.left), encoding), rest

    chains = [chain for chain in block.chains if isinstance(chain, Chain)]
    labels = max(len(chain.label) + 2 if chain.label else 0 for chain in chains)
    room = width - len(_INDENT) - labels
    # Chains share a column for their first relation, unless one has a long left side and another would then break.
    shared = max(_width(run_text(chain.left)) for chain in chains)
    is_aligned = shared <= 6 or all(shared + len(run_text(chain.rest)) <= room for chain in chains)
    for chain in chains:
        lead = shared - _width(run_text(chain.left)) if is_aligned else 0
        rows = list(map(texts, rows_of(chain, room - lead)))
        for label, left, rest in rows:
            start = f"{_INDENT}{label:<{labels}}{_padded(left, lead + _width(rows[0][1]), False)} "
            yield from _wrapped(rest, width, start, " " * (_width(start) + 4))


def _boxed(matrix: Matrix, encoding: str) -> list[str]:
    texts = [[_spelled(run_text([entry]), encoding) for entry in row] for row in matrix.rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    return [f"│ {'  '.join(_padded(text, w, False) for text, w in zip(row, widths, strict=True))} │" for row in texts]


def _matrices(block: Matrices, width: int, encoding: str) -> Iterator[str]:
    """Lay boxes side by side, centred on each other. Those that do not fit go on below."""
    bands: list[list[list[str]]] = [[]]
    for part in block.parts:
        box = _boxed(part, encoding) if isinstance(part, Matrix) else [_spelled(run_text([part]).strip(), encoding)]
        if bands[-1] and sum(_width(each[0]) + 1 for each in (*bands[-1], box)) - 1 > width:
            bands.append([])
        bands[-1].append(box)
    for band in bands:
        height = max(map(len, band))
        yield from [""] if band is not bands[0] else []
        for line in range(height):
            places = ((box, line - (height - len(box)) // 2) for box in band)
            yield " ".join(box[k] if 0 <= k < len(box) else " " * _width(box[0]) for box, k in places)
