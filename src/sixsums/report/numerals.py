"""Numbers and symbols as they stand in a derivation, where a shortened number is never called equal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from .. import wording
from ..exact.algebra.rounding import fraction_text
from ..wording import to_decimal
from .document import Chain

SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
RESULT_DIGITS = 15
_LONGEST_FRACTION, _LONGEST_OPERAND = 24, 17


class Numeral(sympy.Symbol):  # type: ignore[misc]
    """A number, kept as a symbol so that SymPy leaves it as written."""


class Shortened(Numeral):
    pass


def symbol(name: str) -> Any:
    return sympy.Symbol(name)


def total(*terms: Any) -> Any:
    return sympy.Add(*terms, evaluate=False)


def product(*factors: Any) -> Any:
    return sympy.Mul(*factors, evaluate=False)


def minus(term: Any) -> Any:
    return product(-1, term)


def over(numerator: Any, denominator: Any) -> Any:
    return product(numerator, sympy.Pow(denominator, -1, evaluate=False))


def square(base: Any) -> Any:
    return sympy.Pow(base, 2, evaluate=False)


def square_root(base: Any) -> Any:
    return sympy.Pow(base, sympy.S.Half, evaluate=False)


def decimal(value: Fraction, digits: int, exact_digits: int = 0) -> Any:
    """Write a number in full if that takes at most `exact_digits` significant digits, and otherwise to `digits`."""
    rounded = to_decimal(value, max(digits, exact_digits))
    is_exact = Fraction(rounded) == value
    if not is_exact:
        rounded = to_decimal(value, digits)
    mantissa, power = f"{rounded.copy_abs():f}", ""
    if rounded and not -6 <= rounded.adjusted() < (max(digits, exact_digits, 9) if is_exact else digits):
        mantissa, _, exponent = f"{rounded.copy_abs():e}".partition("e")
        power = "×10" + str(int(exponent)).translate(SUPERSCRIPTS)
    if "." in mantissa and is_exact:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return (Numeral if is_exact else Shortened)("−" * (value < 0) + mantissa + power)


def cell(numeral: Any) -> str:
    return "≈" * isinstance(numeral, Shortened) + str(numeral.name)


def _fraction(value: Fraction, longest: int = _LONGEST_FRACTION) -> Any:
    """Write a fraction, or return None if it is too long to read or is only a long decimal in disguise."""
    is_decimal = pow(10, 4 * longest, value.denominator) == 0
    if is_decimal or value.numerator.bit_length() + value.denominator.bit_length() > 4 * longest:
        return None
    numerator, _, denominator = fraction_text(abs(value.numerator), value.denominator).partition("/")
    if len(numerator + denominator) > longest:
        return None
    fraction = over(Numeral(numerator), Numeral(denominator))
    return minus(fraction) if value < 0 else fraction


@dataclass(frozen=True)
class Numerals:
    digits: int = 7
    """For a shortened number that is calculated with further. More are needed where a subtraction cancels."""

    @classmethod
    def for_differences(cls, pairs: Iterable[tuple[Fraction, Fraction]]) -> "Numerals":
        """Choose digits enough for some subtractions, each given as a number and what is left of it."""
        lost = max((to_decimal(whole / left, 2).adjusted() for whole, left in pairs if whole and left), default=0)
        return cls(cls.digits + min(max(lost, 0), 24))

    def __call__(self, value: Fraction) -> Any:
        return decimal(value, self.digits, exact_digits=max(18, self.digits + 6))

    def operand(self, value: Fraction) -> Any:
        """Write a number as a short fraction if that keeps a step exact, and otherwise as a decimal."""
        numeral = self(value)
        fraction = _fraction(value, _LONGEST_OPERAND) if isinstance(numeral, Shortened) else None
        return numeral if fraction is None else fraction

    def marked(self, value: Fraction) -> Any:
        """Write a number, marked as having been rounded from another."""
        return Shortened(self(value).name)

    def forms(self, value: Fraction, digits: int = 7) -> list[Any]:
        """Return a number's decimal, after its fraction if the decimal does not end and the fraction is short."""
        numeral = decimal(value, digits, exact_digits=max(18, self.digits + 6))
        fraction = _fraction(value) if isinstance(numeral, Shortened) else None
        return [numeral] if fraction is None else [fraction, numeral]

    def put_in(self, formula: Any, values: Mapping[Any, Fraction]) -> Any:
        with sympy.evaluate(False):
            return formula.xreplace({name: self.operand(values[name]) for name in formula.free_symbols & values.keys()})

    def worked(self, name: Any, formula: Any, values: dict[Any, Fraction], digits: int = 7) -> Chain:
        """Return a formula, its substitution and its result, which is entered in `values` under its name."""
        is_root = formula.is_Pow and formula.exp == sympy.S.Half
        value = evaluated(formula.base if is_root else formula, values)
        substituted = self.put_in(formula, values)
        results = [self.root(value, digits)] if is_root else self.forms(value, digits)
        if is_shortened(substituted):
            results = results[-1:]
        if not is_root:
            values[name] = value
        return Chain([name, formula, *dict.fromkeys([substituted, *results])])

    @staticmethod
    def root(value: Fraction, digits: int = 7) -> Any:
        near = wording.square_root(value)
        if near**2 == value:
            return decimal(near, digits, exact_digits=16)
        return Shortened(decimal(near, digits).name)

    def combination(self, terms: Iterable[tuple[Fraction, Sequence[Any]]]) -> Any:
        """Write Σ number · factors, with each sign written as an operator."""
        shown = []
        for value, factors in terms:
            term = product(*([] if abs(value) == 1 and factors else [self(abs(value))]), *factors)
            shown.append(minus(term) if value < 0 else term)
        return total(*shown)


def evaluated(formula: Any, values: Mapping[Any, Fraction]) -> Fraction:
    numbers = {name: sympy.Rational(values[name].numerator, values[name].denominator) for name in formula.free_symbols}
    result = formula.xreplace(numbers).doit()
    return Fraction(int(result.p), int(result.q))


def is_shortened(expression: Any) -> bool:
    return any(isinstance(leaf, Shortened) for leaf in expression.free_symbols)
