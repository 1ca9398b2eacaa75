"""SymPy expressions as terminal text or LaTeX, in the order written, and broken into rows that fit."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from .document import Chain
from .numerals import SUPERSCRIPTS, Numeral, is_shortened, product, total
from .tex import math_latex


def _terms(expression: Any) -> list[Any]:
    """Return the terms of a sum. Only a leading sum is opened; a later one keeps its brackets."""
    return [*_terms(expression.args[0]), *expression.args[1:]] if expression.is_Add else [expression]


def _signed(term: Any) -> tuple[bool, Any]:
    is_negated = term.is_Mul and term.args[0] == -1
    return (True, product(*term.args[1:])) if is_negated else (False, term)


def _is_quotient(expression: Any) -> bool:
    return bool(expression.is_Mul and expression.args[-1].is_Pow and expression.args[-1].exp == -1)


def _leaf(expression: Any) -> Any:
    """Return the symbol or number that an expression starts with."""
    body = _signed(expression)[1]
    return _leaf(body.args[0]) if body.args else body


class _AsWritten:
    """SymPy's printers sort and regroup sums and products, which a worked step must not do."""

    minus_sign: str
    times_sign: str
    _print: Any

    def bracketed(self, text: str) -> str:
        raise NotImplementedError

    def quotient(self, numerator: Any, denominator: Any) -> str:
        raise NotImplementedError

    def enclosed(self, expression: Any, is_base: bool = False) -> str:
        """Print a factor, a later term or the base of a power, in brackets if it needs them."""
        name = expression.name if expression.is_Symbol else ""
        needs = expression.is_Add or _signed(expression)[0] or name.startswith("−")
        needs = needs or (is_base and (expression.is_Mul or name.startswith("Σ") or "×" in name))
        text: str = self._print(expression)
        return self.bracketed(text) if needs else text

    def _print_Add(self, expression: Any) -> str:
        first, *rest = _terms(expression)
        return " ".join([self._print(first), *map(self.later_term, rest)])

    def later_term(self, term: Any) -> str:
        negated, body = _signed(term)
        return f"{self.minus_sign if negated else '+'} {self.enclosed(body)}"

    def _print_Mul(self, expression: Any) -> str:
        negated, body = _signed(expression)
        if negated:
            return self.minus_sign + self.enclosed(body)
        if _is_quotient(expression):
            return self.quotient(product(*expression.args[:-1]), expression.args[-1].base)
        text, factors = "", expression.args
        for position, factor in enumerate(factors):
            shown = self.factor(factor)
            is_sum = factor.is_Symbol and factor.name.startswith("Σ") and len(factor.name) > 1
            after_sum = position and factors[position - 1].is_Symbol and factors[position - 1].name.startswith("Σ")
            if is_sum and (position + 1 < len(factors) or after_sum):
                shown = self.bracketed(shown)
            starts_with_number = isinstance(_leaf(factor), Numeral) and not factor.is_Add
            text += (self.times_sign if starts_with_number else self.gap(factors[position - 1], factor)) * bool(
                position
            ) + shown
        return text

    def factor(self, expression: Any) -> str:
        return self.enclosed(expression)

    def gap(self, left: Any, right: Any) -> str:
        return " "


class _Terminal(_AsWritten, StrPrinter):  # type: ignore[misc]
    minus_sign, times_sign = "−", " × "

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def factor(self, expression: Any) -> str:
        is_fraction = _is_quotient(expression) and isinstance(_leaf(expression), Numeral)
        return self.enclosed(expression, is_base=is_fraction)

    def gap(self, left: Any, right: Any) -> str:
        return " " if left.is_Symbol and (left.name == "½" or "×" in left.name) else ""

    def quotient(self, numerator: Any, denominator: Any) -> str:
        top = (
            self.bracketed(self._print(numerator))
            if numerator.is_Add or _is_quotient(_signed(numerator)[1])
            else self._print(numerator)
        )
        is_simple = denominator.is_Symbol and "×" not in denominator.name and not denominator.name.startswith("−")
        return f"{top}/{self._print(denominator) if is_simple else self.bracketed(self._print(denominator))}"

    def _print_Symbol(self, expression: Any) -> str:
        return plain_symbols(expression.name)

    def _print_Pow(self, expression: Any, rational: bool = False) -> str:
        if expression.exp == sympy.S.Half:
            return f"√({self._print(expression.base)})"
        return self.enclosed(expression.base, is_base=True) + str(expression.exp).translate(SUPERSCRIPTS)


class _Latex(_AsWritten, LatexPrinter):  # type: ignore[misc]
    minus_sign, times_sign = "-", r" \times "

    def bracketed(self, text: str) -> str:
        return str(self._add_parens(text)) if r"\frac" in text else f"({text})"

    def quotient(self, numerator: Any, denominator: Any) -> str:
        return rf"\frac{{{self._print(numerator)}}}{{{self._print(denominator)}}}"

    def _print_Symbol(self, expression: Any, style: str = "plain") -> str:
        return r"\sum" if expression.name == "Σ" else math_latex(expression.name)

    def _print_Pow(self, expression: Any) -> str:
        if expression.exp == sympy.S.Half:
            return str(LatexPrinter._print_Pow(self, expression))
        return f"{{{self.enclosed(expression.base, is_base=True)}}}^{{{expression.exp}}}"


def plain_symbols(text: str) -> str:
    return text.replace("_", "")


TERMINAL, LATEX = _Terminal(), _Latex()


class Row(NamedTuple):
    """Aligned with the others where `right` starts."""

    left: str
    right: str
    tag: str = ""


def _pieces(expression: Any, width: int) -> Iterator[list[Any]]:
    """Split the terms of a sum into runs that fit on a row."""
    run: list[Any] = []
    for term in _terms(expression):
        if run and len(TERMINAL.doprint(total(*run, term))) > width:
            yield run
            run = []
        run.append(term)
    yield run


def rows_of(chain: Chain, printer: Any, width: int) -> list[Row]:
    """Set a chain on one row if it fits in `width` characters, and otherwise with a row for each side."""
    equal, nearly, indent = ("=", "≈", "  ") if printer is TERMINAL else ("=", r"\approx", r"\quad {}")
    signs = [nearly if is_shortened(a) or is_shortened(b) else equal for a, b in pairwise(chain.sides)]
    first, *others = chain.sides
    lengths = [len(TERMINAL.doprint(side)) + 3 for side in chain.sides]
    if sum(lengths) <= width:
        right = " ".join(f"{sign} {printer.doprint(side)}" for sign, side in zip(signs, others, strict=True))
        return [Row(printer.doprint(first), right, chain.tag)]

    def broken(side: Any, lead: str, room: int) -> list[Row]:
        head, *rest = _pieces(side, room)
        later = (Row("", indent + " ".join(map(printer.later_term, run))) for run in rest)
        return [Row("", f"{lead} {printer.doprint(total(*head))}"), *later]

    is_short = lengths[0] <= width // 3
    room = width - 6 - lengths[0] * is_short
    rows = [] if is_short else broken(first, indent[:-1] if printer is TERMINAL else indent, room)
    for position, (sign, side) in enumerate(zip(signs, others, strict=True), 1):
        # A fraction and its decimal stay together.
        if position == len(others) > 2 and lengths[-1] + lengths[-2] <= room and _is_quotient(_signed(others[-2])[1]):
            rows[-1] = Row("", f"{rows[-1].right} {sign} {printer.doprint(side)}")
        else:
            rows += broken(side, sign, room)
    rows[0] = Row(printer.doprint(first) if is_short else "", rows[0].right, chain.tag)
    return rows
