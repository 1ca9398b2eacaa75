"""Formulas as working: in symbols, in numbers, and as a result. A shortened number is never called equal."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from ...report.document import Brackets, Chain, Math, Numeral, Operator, Over, Raised, Root, Statement
from ...report.numerals import number_text
from .formula import (
    FALSE,
    TRUE,
    Formula,
    Operand,
    call,
    choose,
    every,
    first_defined,
    larger,
    lifted,
    magnitude,
    smaller,
)
from .slots import Number, Template, when

Place: TypeAlias = Literal["first", "later", "base"]
_BRIEF_FRACTION = 10**8
"""A fraction is calculated with while its numerator times its denominator is less than this."""


class Precision(NamedTuple):
    """Significant digits: the most of a number that is printed whole, and those of each kind once it is shortened."""

    full: int = 10
    sums: int = 10
    results: int = 6
    columns: int = 7
    chances: int = 3

    @classmethod
    def of(cls, digits: int | None) -> "Precision":
        return cls() if digits is None else cls(digits, digits, digits, digits, min(digits, 3))

    def to_tell_apart(self, value: Formula, distance: Formula, spare: int = 0) -> Formula:
        """Return the digits of a result, with one more for each that it shares with others at some distance."""
        shared = first_defined(magnitude(value / distance) - spare, 0)
        return smaller(self.results + larger(shared, 0), self.full)


class Side(NamedTuple):
    """One side of an equation."""

    atoms: Template
    is_exact: Formula = TRUE
    is_shown: Formula = TRUE


def relation(is_exact: Formula) -> Template:
    return when(is_exact, [Operator("=")], [Operator("≈")])


def chain(left: Side, *sides: Side, label: str = "") -> Chain:
    rest: Template = []
    was_exact = left.is_exact
    for side in sides:
        rest += when(side.is_shown, [*relation(was_exact & side.is_exact), *side.atoms])
        was_exact = choose(side.is_shown, side.is_exact, was_exact)
    return Chain(left.atoms, rest, label)


def symbols(formula: Operand) -> Side:
    return Side(_Writer(None).atoms(lifted(formula), "first"))


class _Writer:
    """Writes a formula's atoms, with brackets only where they are needed."""

    def __init__(self, number_of: Callable[[Formula, Place], Template] | None) -> None:
        self._number_of = number_of

    def atoms(self, formula: Formula, place: Place) -> Template:
        first, last = (formula.parts or [formula])[0], (formula.parts or [formula])[-1]
        match formula.operation:
            case "constant":
                return _constant(formula.constant or Fraction(0), place)
            case "named" if self._number_of:
                return self._number_of(formula, place)
            case "named" | "letter":
                return [Math(formula.name)]
            case "+" | "−" | "±":
                return [*self.atoms(first, place), Operator(formula.operation), *self._enclosed(last, "later")]
            case "negative":
                return [Math("−"), *self._enclosed(first, "later")]
            case "/":
                return [Over(self.atoms(first, "first"), self.atoms(last, "first"))]
            case "square":
                return [Raised(self._enclosed(first, "base"), [Numeral("2")])]
            case "root":
                return [Root(self.atoms(first, "first"))]
            case "×":
                return [*self._enclosed(first, place), Operator("×"), *self._enclosed(last, "later")]
            case "product":
                return self._product(_factors(formula), place)
        raise AssertionError(f"{formula.operation} cannot be written")

    def _is_a_sum(self, formula: Formula) -> bool:
        """Return whether it is written as a symbol such as Σx, which would seem to take in what follows it."""
        return not self._number_of and formula.name.startswith("Σ") and len(formula.name) > 1

    def _enclosed(self, formula: Formula, place: Place) -> Template:
        is_compound = formula.operation in ("+", "−", "negative")
        if place == "base":
            is_compound = is_compound or formula.operation in ("product", "×", "/") or self._is_a_sum(formula)
        return [Brackets(self.atoms(formula, "first"))] if is_compound else self.atoms(formula, place)

    def _starts_with_a_number(self, formula: Formula) -> bool:
        if formula.operation in ("square", "/", "product"):
            return self._starts_with_a_number(formula.parts[0])
        return formula.operation == "constant" or (formula.operation == "named" and self._number_of is not None)

    def _product(self, factors: list[Formula], place: Place) -> Template:
        atoms: Template = []
        for k, factor in enumerate(factors):
            if k and self._starts_with_a_number(factor):
                atoms.append(Operator("×"))
            if self._is_a_sum(factor) and (k + 1 < len(factors) or self._is_a_sum(factors[k - 1])):
                atoms.append(Brackets([Math(factor.name)]))
            else:
                atoms += self._enclosed(factor, "later" if k else place)
        return atoms


def _factors(formula: Formula) -> list[Formula]:
    return (
        [factor for part in formula.parts for factor in _factors(part)] if formula.operation == "product" else [formula]
    )


def _constant(value: Fraction, place: Place) -> Template:
    atoms: Template = [Numeral(number_text(value, 30, 30))]
    if 10**30 % value.denominator:
        fraction = Over([Numeral(str(abs(value.numerator)))], [Numeral(str(value.denominator))])
        atoms = [Math("−"), fraction] if value < 0 else [fraction]
    return [Brackets(atoms)] if value < 0 and place != "first" else atoms


class _Forms(NamedTuple):
    """How a quantity can be printed."""

    number: Number
    is_whole: Formula
    is_brief_fraction: Formula
    as_printed: Formula
    top: Formula
    bottom: Formula


class Working:
    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self._forms = cache(self._forms_of)
        self._with_numbers = _Writer(self._operand)

    def _forms_of(self, value: Formula) -> _Forms:
        digits = lifted(self.precision.results) if value.digits is None else value.digits
        top, bottom = call("numerator", value), call("denominator", value)
        if value.is_approximate:
            return _Forms(Number(value, digits, 0), FALSE, FALSE, call("significant", value, digits), top, bottom)
        is_whole = call("significant", value, self.precision.full).equals(value)
        is_brief = ~is_whole & (abs(top) * bottom < min(_BRIEF_FRACTION, 10**self.precision.full))
        as_printed = choose(is_whole | is_brief, value, call("significant", value, digits))
        return _Forms(Number(value, digits, self.precision.full), is_whole, is_brief, as_printed, top, bottom)

    def number(self, value: Formula, place: Place | Literal["cell"] = "first") -> Number:
        number = self._forms(value).number
        return Number(value, number.digits, number.full, place)

    def _whole(self, value: Formula) -> Template:
        return [Number(value, lifted(self.precision.full), self.precision.full)]

    def _operand(self, quantity: Formula, place: Place) -> Template:
        forms = self._forms(quantity)
        fraction: Template = [Over(self._whole(forms.top), self._whole(forms.bottom))]
        return when(
            forms.is_brief_fraction,
            [Brackets(fraction)] if place == "base" else fraction,
            [self.number(quantity, place)],
        )

    def decimal(self, value: Formula) -> Side:
        return Side([self.number(value)], self._forms(value).is_whole)

    def fraction(self, value: Formula, longest: bool = False) -> Side:
        """Return a side that is shown only if the decimal does not end and the fraction is brief, or still readable."""
        forms, limit = self._forms(value), 10**self.precision.full
        is_readable = ~forms.is_whole & (abs(forms.top) < limit) & (forms.bottom < limit)
        atoms = [*when(value < 0, [Math("−")]), Over(self._whole(abs(forms.top)), self._whole(forms.bottom))]
        return Side(atoms, TRUE, is_readable if longest else forms.is_brief_fraction)

    def numbers(self, formula: Formula) -> Side:
        """Return a formula with its numbers put in. It is left out if they are too short to give its value."""
        leaves = list(formula.leaves())
        forms = {leaf: self._forms(leaf) for leaf in leaves if leaf.operation == "named"}
        is_exact = every(*(form.is_whole | form.is_brief_fraction for form in forms.values()))
        atoms = self._with_numbers.atoms(formula, "first")
        if formula.operation == "±" or any(leaf.operation == "letter" for leaf in leaves):
            return Side(atoms, is_exact)
        from_printed = formula.replacing({leaf: form.as_printed for leaf, form in forms.items()})
        tolerance = Fraction(100, 10 ** min(self.precision.results, 6))
        return Side(atoms, is_exact, is_exact | (abs(from_printed - formula) < abs(formula) * tolerance))

    def worked(self, quantity: Formula, *between: Formula) -> Chain:
        """Return a named quantity's symbol, its definition, that in numbers, any further formulas so, and its value."""
        definition = quantity.parts[0]
        steps = [self.numbers(formula) for formula in between or [definition]]
        fraction, last = self.fraction(quantity), (between or [definition])[-1]
        if last.operation == "named":
            steps = [step._replace(is_shown=FALSE) for step in steps]
        is_shown = fraction.is_shown & (steps[-1].is_exact | ~steps[-1].is_shown)
        if last.operation == "/" and all(part.operation == "named" for part in last.parts):
            is_shown = is_shown & ~last.parts[1].equals(self._forms(quantity).bottom)
        sides = symbols(definition), *steps, fraction._replace(is_shown=is_shown), self.decimal(quantity)
        return chain(symbols(quantity), *sides)

    def result(self, quantity: Formula, longest: bool = False) -> Chain:
        return chain(symbols(quantity), self.fraction(quantity, longest), self.decimal(quantity))

    def stated(self, quantity: Formula) -> Statement:
        """Return "symbol = number" for a sentence."""
        value = self.decimal(quantity)
        return Statement([Math(quantity.name), *relation(value.is_exact), *value.atoms])

    def all_stated(self, quantities: Iterable[Formula]) -> Template:
        return [part for quantity in quantities for part in (", ", self.stated(quantity))][1:]

    def combination(self, terms: Sequence[tuple[Formula, Formula | None]], digits: int | None = None) -> Side:
        """Return Σ number · letters, with each number's sign written as the operator before it."""
        atoms: Template = []
        sizes = []
        for k, (value, letters) in enumerate(terms):
            own = value.digits if digits is None else lifted(digits)
            sizes.append(size := Formula("named", (abs(value),), digits=own))
            atoms += when(value < 0, [Operator("−")], [Operator("+")]) if k else when(value < 0, [Math("−")])
            if letters is None:
                atoms.append(self.number(size))
            else:
                atoms += [*when(~size.equals(1), [self.number(size)]), *symbols(letters).atoms]
        return Side(atoms, every(*(self._forms(size).is_whole for size in sizes)))
