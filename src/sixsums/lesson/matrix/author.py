"""What every step of the lesson for several terms is written with."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ...covariance.base import Covariance
from ...report.document import (
    Heading,
    Math,
    Matrix,
    Table,
)
from ...report.numerals import SUBSCRIPTS
from ...wording import printable
from ..sample import MatrixRow
from ..scene import Scene
from ..template.formula import Formula, every, letter, lifted, named
from ..template.slots import Template, tell
from ..template.working import Working, relation, symbols
from ..testing import Testing

Item = TypeVar("Item")

WIDEST_MATRIX, _TALLEST_MATRIX = 4, 20
_MOST_LISTED = 12


def abridged(items: Sequence[Item], most: int) -> list[Item | None]:
    """Return at most `most` items, with one None in place of those left out."""
    return list(items) if len(items) <= most else [*items[: most - 2], None, items[-1]]


class Author:
    def __init__(self, scene: Scene, covariance: Covariance) -> None:
        self.scene, self.covariance, self.e = scene, covariance, (e := covariance.estimate)
        self.working, self.is_short = Working(scene.precision), bool(scene.options.get("short"))
        df = lifted(-1 if math.isinf(covariance.df) else int(covariance.df))
        self.testing = Testing(self.working, scene.level, df)
        self.indices = [str(k + (not e.centred)).translate(SUBSCRIPTS) for k in range(e.rank)]
        self.unknowns = [letter(f"b{index}") for index in self.indices]
        self.w = "w" if scene.is_weighted else ""
        self.gram, self.cross, self.yy = (f"{a}ᵀ{self.w.upper()}{b}" for a, b in ("XX", "Xy", "yy"))
        self.listed = abridged(range(e.rank), _MOST_LISTED)
        self.is_small = e.rank <= WIDEST_MATRIX
        has_few_rows = e.sums.rows <= _TALLEST_MATRIX and not self.is_short
        self.rows: list[MatrixRow] = scene.take_matrix() if scene.take_matrix and has_few_rows else []
        self._steps = 0

    def step(self, title: str) -> Heading:
        self._steps += 1
        return Heading(title, 3) if self.is_short else Heading(f"{self._steps}. {title}")

    def teach(self, template: str, **parts: Any) -> Template:
        return [] if self.is_short else [tell(template, gram=self.gram, cross=self.cross, **parts)]

    def name(self, k: int) -> str:
        return printable(self.e.names[self.e.kept[k]])

    def coefficient(self, k: int) -> Formula:
        return named(self.unknowns[k].name, Fraction(*self.e.coefficient(k)))

    def table(self, header: Template, row: Any, text_columns: int, together: int = 1) -> Table:
        rows = [["⋮"] * len(header) if k is None else row(k) for k in self.listed]
        return Table(header, rows, text_columns, together=together)

    def matrix(self, entries: Sequence[Sequence[Formula | Fraction | str]]) -> tuple[Matrix, Formula]:
        """Return a matrix of numbers and dots, and whether all its numbers are printed whole."""
        sides = [
            [symbols(letter(entry)) if isinstance(entry, str) else self.working.decimal(lifted(entry)) for entry in row]
            for row in entries
        ]
        is_exact = every(*(side.is_exact for row in sides for side in row))
        return Matrix([[side.atoms[0] for side in row] for row in sides]), is_exact

    def defined_as(self, symbol: str, entries: Sequence[Sequence[Fraction]]) -> Template:
        matrix, is_exact = self.matrix(entries)
        return [Math(symbol), *relation(is_exact), matrix]
