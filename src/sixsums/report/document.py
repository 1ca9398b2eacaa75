"""A document: what is said, apart from how it is set."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Math(NamedTuple):
    """A few symbols within a sentence. Only our own text is ever this; a user's text is a plain string."""

    text: str


class Numeral(NamedTuple):
    """A number as it is printed, such as −1.5×10⁻⁷."""

    text: str


class Tag(NamedTuple):
    """A mark that LaTeX and HTML pass on as it is, for the page to fill in."""

    text: str


class Operator(NamedTuple):
    sign: str

    @property
    def is_relation(self) -> bool:
        return self.sign not in "+−±×"


class Over(NamedTuple):
    top: "Run"
    bottom: "Run"


class Raised(NamedTuple):
    base: "Run"
    exponent: "Run"


class Root(NamedTuple):
    inside: "Run"


class Brackets(NamedTuple):
    inside: "Run"


Atom: TypeAlias = Math | Numeral | Operator | Over | Raised | Root | Brackets | Tag
Run: TypeAlias = Sequence[Atom]
"""Mathematics, in the order in which it is read."""


class Statement(NamedTuple):
    """An equation within a sentence."""

    atoms: Run


Inline: TypeAlias = str | Math | Numeral | Statement | Tag
Prose: TypeAlias = Sequence[Inline]


def prose(template: str, **texts: str) -> Prose:
    """Build text with $symbols$ and {names}. What is put in for a name stays as it is."""
    parts = re.split(r"\$([^$]*)\$", template)
    return [Math(part.format(**texts)) if k % 2 else part.format(**texts) for k, part in enumerate(parts) if part]


class Heading(NamedTuple):
    text: str | Prose
    level: int = 2

    @property
    def parts(self) -> Prose:
        return [self.text] if isinstance(self.text, str) else self.text


class Paragraph(NamedTuple):
    parts: Prose


class Verbatim(NamedTuple):
    """A line to copy, such as the fitted equation."""

    text: str


class Chain(NamedTuple):
    """An equation with any number of sides."""

    left: Run
    rest: Run
    """The other sides, each after its relation."""
    label: str = ""


class Equations(NamedTuple):
    chains: Sequence[Chain | Tag]


class Matrix(NamedTuple):
    rows: Sequence[Sequence[Atom]]


class Matrices(NamedTuple):
    """An equation between matrices."""

    parts: Sequence[Matrix | Atom]


class Table(NamedTuple):
    header: Sequence[Inline]
    rows: Sequence[Sequence[Inline] | Tag]
    text_columns: int = 1
    """How many columns at the left are text; the others are numbers."""
    has_total: bool = False
    together: int = 1
    """How many columns at the right stay side by side, as the ends of an interval must, if the table is broken."""


class Figure(NamedTuple):
    kind: str
    caption: str


Block: TypeAlias = Heading | Paragraph | Verbatim | Equations | Matrices | Table | Figure | Tag


def say(template: str, **texts: str) -> Paragraph:
    return Paragraph(prose(template, **texts))
