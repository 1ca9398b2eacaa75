"""A document: what is said, apart from how it is set."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias


class Math(NamedTuple):
    """A few symbols within a sentence. Only our own text is ever this; a user's text is a plain string."""

    text: str


Prose: TypeAlias = Sequence[str | Math]


def prose(template: str, **texts: str) -> Prose:
    """Build text with $symbols$ and {names}. What is put in for a name stays as it is."""
    parts = re.split(r"\$([^$]*)\$", template)
    return [Math(part.format(**texts)) if k % 2 else part.format(**texts) for k, part in enumerate(parts) if part]


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    parts: Prose


class Verbatim(NamedTuple):
    """A line to copy, such as the fitted equation."""

    text: str


class Chain(NamedTuple):
    """SymPy expressions that are equal, or nearly so where a number is shortened."""

    sides: Sequence[Any]
    tag: str = ""


class Equations(NamedTuple):
    chains: Sequence[Chain]


class LinearSystem(NamedTuple):
    """matrix · unknowns = right, of SymPy expressions."""

    matrix: Sequence[Sequence[Any]]
    unknowns: Sequence[Any]
    right: Sequence[Any]
    is_shortened: bool


class Table(NamedTuple):
    header: Sequence[str | Math]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """How many columns at the left are text; the others are numbers."""
    has_total: bool = False


class Figure(NamedTuple):
    kind: str
    caption: str


Block: TypeAlias = Heading | Paragraph | Verbatim | Equations | LinearSystem | Table | Figure


def say(template: str, **texts: str) -> Paragraph:
    return Paragraph(prose(template, **texts))
