"""Terms as polynomials, which is what keeps sums, products, powers and unit conversions exact."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias, TypeVar

from ..errors import ModelError
from ..exact.sums.plan import Monomial
from .bases.polynomials import Orthogonal
from .evaluate import constant_value
from .expression import AtEstimate, Call, Chain, Expression, Name, Number, Unary
from .limits import HIGHEST_DEGREE, MOST_PRODUCTS
from .units import Unit

Polynomial: TypeAlias = dict[Monomial, Fraction]
Coefficient = TypeVar("Coefficient", int, Fraction)

ONE: Polynomial = {(): Fraction(1)}
_LONGEST_CONSTANT_BITS = 50_000


def times(left: Mapping[Monomial, Coefficient], right: Mapping[Monomial, Coefficient]) -> dict[Monomial, Coefficient]:
    product: dict[Monomial, Coefficient] = {}
    for a, p in left.items():
        for b, q in right.items():
            monomial = tuple(sorted(a + b))
            product[monomial] = product[monomial] + p * q if monomial in product else p * q
    return product


def plus(left: Polynomial, right: Polynomial, factor: Fraction = Fraction(1)) -> Polynomial:
    total = {monomial: left.get(monomial, 0) + factor * right.get(monomial, 0) for monomial in {**left, **right}}
    return {monomial: value for monomial, value in total.items() if value}


def _constant(polynomial: Polynomial) -> Fraction | None:
    return None if any(polynomial) else polynomial.get((), Fraction(0))


class Atoms:
    """The variables of the polynomials: columns, and whatever has to be computed in float64."""

    def __init__(self, units: Mapping[str, Unit]) -> None:
        self._units = units
        self.positions: dict[Expression, int] = {}

    def variable(self, node: Expression) -> Polynomial:
        if not node.names():
            return {(): constant_value(node)}
        return {(self.positions.setdefault(node, len(self.positions)),): Fraction(1)}

    def polynomial(self, node: Expression) -> Polynomial:
        match node:
            case Number(value):
                return {(): value}
            case AtEstimate(is_one=True):
                return ONE
            case Orthogonal(_, (argument, *_)):
                return self._composed(node.coefficients(), self.polynomial(argument), node)
            case Name(name) if name in self._units:
                return plus({(): self._units[name].offset}, self.variable(node), self._units[name].scale)
            case Call("I" | "as.numeric", (inner,)) | Unary("+", inner):
                return self.polynomial(inner)
            case Unary("-", inner):
                return plus({}, self.polynomial(inner), Fraction(-1))
            case Chain((base, exponent), ("^",)) if not exponent.names():
                return self._power(node, base, _constant(self.polynomial(exponent)) or Fraction(0))
            case Chain(operands, operators) if operators[0] in ("+", "-"):
                total = self.polynomial(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    total = plus(total, self.polynomial(operand), Fraction(f"{operator}1"))
                return _checked(total, node)
            case Chain(operands, operators) if operators[0] in ("*", "/"):
                return self._product(node, operands, operators)
        return self.variable(node)

    def _composed(self, coefficients: list[Fraction], inner: Polynomial, node: Expression) -> Polynomial:
        result: Polynomial = {}
        for coefficient in reversed(coefficients):
            result = _checked(plus(times(result, inner), {(): coefficient}), node)
        return result

    def _power(self, node: Expression, base: Expression, exponent: Fraction) -> Polynomial:
        if exponent.denominator != 1 or (exponent < 0 and base.names()):
            return self.variable(node)
        factor = self.polynomial(base)
        if (constant := _constant(factor)) is not None:
            if (
                abs(exponent) * max(constant.numerator.bit_length(), constant.denominator.bit_length())
                > _LONGEST_CONSTANT_BITS
            ):
                raise node.error("This power is too large.")
            if not constant and exponent < 0:
                raise node.error("This divides by zero.")
            return {(): constant ** int(exponent)}
        result = ONE
        for _ in range(int(exponent)):
            result = _checked(times(result, factor), node)
        return result

    def _product(self, node: Expression, operands: tuple[Expression, ...], operators: tuple[str, ...]) -> Polynomial:
        # Everything up to the last division by a column is computed in float64.
        done = max(
            (k + 1 for k, operator in enumerate(operators) if operator == "/" and operands[k + 1].names()), default=0
        )
        result = self.variable(Chain(operands[: done + 1], operators[:done])) if done else self.polynomial(operands[0])
        for operator, operand in zip(operators[done:], operands[done + 1 :], strict=True):
            factor = self.polynomial(operand)
            if operator == "/":
                if not (divisor := _constant(factor)):
                    raise operand.error("This divides by zero.")
                factor = {(): 1 / divisor}
            result = _checked(times(result, factor), node)
        return result


def _checked(polynomial: Polynomial, node: Expression) -> Polynomial:
    if max(map(len, polynomial), default=0) > HIGHEST_DEGREE:
        raise node.error(f"The degree of {node} is above the limit of {HIGHEST_DEGREE}.")
    if len(polynomial) > MOST_PRODUCTS:
        raise too_many_products()
    return polynomial


def product_of(factors: list[Polynomial]) -> Polynomial:
    result = ONE
    for factor in factors:
        result = times(result, factor)
        if len(result) > MOST_PRODUCTS:
            raise too_many_products()
    return result


def too_many_products() -> ModelError:
    return ModelError(
        f"Multiplied out, the model has more than {MOST_PRODUCTS:,} products of columns, which is the limit."
    )
