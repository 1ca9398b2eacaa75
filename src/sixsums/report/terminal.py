"""A document as plain text."""

import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from ..wording import printable
from .document import Block, Equations, Figure, Heading, LinearSystem, Math, Paragraph, Table, Verbatim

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


def _plain(part: str | Math) -> str:
    # No-break spaces keep a formula on one line while a paragraph is wrapped.
    return part.text.replace("_", "").replace(" ", "\xa0") if isinstance(part, Math) else printable(part)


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
        case Heading(text, level):
            lines = _wrapped(_spelled(printable(text), encoding), width)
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
        case LinearSystem():
            yield from _system(block, encoding)
        case Figure(kind):
            yield from sketch(kind) if sketch else ()


def _table(table: Table, width: int, encoding: str) -> Iterator[str]:
    """Lay out a table. One that is too wide goes on in further panels, each with the first column again."""
    rows = [[_spelled(_plain(cell), encoding) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    panels = [[0]]
    for column in range(1, len(widths)):
        if len(panels[-1]) > 1 and sum(widths[k] + 2 for k in panels[-1]) + widths[column] > width:
            panels.append([0])
        panels[-1].append(column)
    for panel in panels:
        lines = ["  ".join(_padded(row[k], widths[k], k < table.text_columns) for k in panel) for row in rows]
        rule = "  ".join("-" * widths[k] for k in panel)
        body = [*lines[1:-1], rule, lines[-1]] if table.has_total else lines[1:]
        yield from [""] * (panel is not panels[0]) + [lines[0], rule, *body]


def _equations(block: Equations, width: int, encoding: str) -> Iterator[str]:
    from .typeset import TERMINAL, rows_of

    tags = max(len(chain.tag) + 2 if chain.tag else 0 for chain in block.chains)
    room = width - len(_INDENT) - tags
    chains = [
        [row._replace(left=_spelled(row.left, encoding)) for row in rows_of(chain, TERMINAL, room)]
        for chain in block.chains
    ]
    shared = max(_width(rows[0].left) for rows in chains)
    is_aligned = all(shared + 1 + _width(row.right) <= room for rows in chains for row in rows)
    for rows in chains:
        left = shared if is_aligned else _width(rows[0].left)
        for row in rows:
            start = f"{_INDENT}{row.tag:<{tags}}{_padded(row.left, left, False)} "
            yield from _wrapped(row.right, width, start, " " * (_width(start) + 4))


def _system(block: LinearSystem, encoding: str) -> Iterator[str]:
    from .typeset import TERMINAL

    def boxed(rows: Sequence[Sequence[object]]) -> list[str]:
        texts = [[_spelled(TERMINAL.doprint(entry), encoding) for entry in row] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
        return [
            "│ " + "  ".join(_padded(text, w, False) for text, w in zip(row, widths, strict=True)) + " │"
            for row in texts
        ]

    sign = _spelled("≈", encoding) if block.is_shortened else "="
    boxes = boxed(block.matrix), boxed([[entry] for entry in block.unknowns]), boxed([[entry] for entry in block.right])
    for position, (matrix, unknown, right) in enumerate(zip(*boxes, strict=True)):
        yield f"{matrix} {unknown} {sign if position == (len(block.right) - 1) // 2 else ' ' * len(sign)} {right}"
