"""Templates as JSON, for the page's filling.js: finished markup, with instructions where the data come in."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from ...report.document import Numeral, Tag
from ..template.formula import Formula
from ..template.slots import Choice, Listing, Number, Slot, Template, Text, with_slots_replaced

_MARK = "\0"
"""No user's text can hold this, since each is made printable."""
_INNER_PARTS = {"if": 2, "rows": 1}


def exact_text(value: Fraction | int) -> str:
    """Write a fraction in hexadecimal, which has no limit on its length."""
    value = Fraction(value)
    return f"{value.numerator:x}" if value.denominator == 1 else f"{value.numerator:x}/{value.denominator:x}"


class Compiler:
    def __init__(self) -> None:
        self._positions: dict[Formula, int] = {}
        self._formulas: dict[tuple[Any, ...], int] = {}
        self._pieces: dict[str, int] = {}

    @property
    def formulas(self) -> list[tuple[Any, ...]]:
        """Each distinct formula once: its operation, then its constant, its key or the positions of its parts."""
        return list(self._formulas)

    @property
    def pieces(self) -> list[Any]:
        """Each distinct text or instruction of the markup once. Markup is a list of positions among these."""
        return list(map(json.loads, self._pieces))

    def position(self, formula: Formula) -> int:
        if formula.operation == "named":
            return self.position(formula.parts[0])
        if formula not in self._positions:
            if formula.operation == "constant":
                rest: Iterable[Any] = [None if formula.constant is None else exact_text(formula.constant)]
            else:
                rest = [formula.name] if formula.operation == "input" else map(self.position, formula.parts)
            self._positions[formula] = self._formulas.setdefault((formula.operation, *rest), len(self._formulas))
        return self._positions[formula]

    def positions(self, value: Any) -> Any:
        """Return nested lists and dicts with each formula as {"formula": its position}."""
        if isinstance(value, Formula):
            return {"formula": self.position(value)}
        if isinstance(value, Mapping):
            return {key: self.positions(part) for key, part in value.items()}
        return [self.positions(part) for part in value] if isinstance(value, list | tuple) else value

    def markup(self, template: Template, render: Callable[[Any], str]) -> list[int]:
        """Render a template with a mark for each slot, and return the texts and instructions that result."""
        instructions: list[list[Any]] = []

        def mark(*instruction: Any) -> str:
            instructions.append(list(instruction))
            return f"{_MARK}{len(instructions) - 1}{_MARK}"

        def marked(slot: Slot) -> Iterator[Any]:
            match slot:
                case Choice(condition, then, otherwise):
                    yield Tag(mark("if", self.position(condition)))
                    yield from with_slots_replaced(then, marked)
                    yield Tag(mark("else"))
                    yield from with_slots_replaced(otherwise, marked)
                    yield Tag(mark("end"))
                case Number(value, digits, full, place):
                    yield Numeral(mark("number", self.position(value), self.position(digits), full, place))
                case Text(key):
                    yield Tag(mark("text", key))
                case Listing(source, labels, columns, digits, full, totals):
                    yield Tag(mark("rows", source, self.positions(columns), self.positions(totals), digits, full))
                    cells = [Numeral(mark("cell", k)) for k in range(len(columns))]
                    yield [*(Tag(mark("label", k)) for k in range(labels)), *cells]
                    yield Tag(mark("end"))
                    if totals:
                        yield slot.last_row(cells)

        def pieces() -> Iterator[Any]:
            for k, text in enumerate(render(list(with_slots_replaced(template, marked))).split(_MARK)):
                yield instructions[int(text)] if k % 2 else text

        return self._until_the_end(filter(None, pieces()))

    def _until_the_end(self, pieces: Iterator[Any]) -> list[int]:
        """Take pieces up to an "else" or "end". Those of a branch or a row go inside their instruction."""
        found = []
        for piece in pieces:
            if piece in (["else"], ["end"]):
                break
            if isinstance(piece, list):
                piece += [self._until_the_end(pieces) for _ in range(_INNER_PARTS.get(piece[0], 0))]
            found.append(self._pieces.setdefault(json.dumps(piece), len(self._pieces)))
        return found
