"""A curve on a tape: its value, its residual, and their derivatives by the parameters."""

from collections.abc import Collection, Sequence
from fractions import Fraction

from ...caching import cached_property
from ..expression import Call, Chain, Expression, Name, Number, Unary
from ..uses import check_call
from .tape import Tape

CORNERS = ("pmax", "pmin", "abs")
WAVES = ("sin", "cos", "tan")


class Curve:
    """The function f in response = f(columns, parameters) + residual.

    Values of the parameters come in the order of `parameters`, followed in a rounded curve by its corners' radii.
    """

    def __init__(
        self,
        response: Expression,
        function: Expression,
        parameters: Sequence[str],
        held: Collection[int] = (),
        bounded: Collection[int] = (),
        rounded: bool = False,
    ) -> None:
        """`held` parameters are not fitted, and `bounded` ones are never taken as linear."""
        self.response, self.function, self.parameters = response, function, tuple(parameters)
        self.tape, self.inputs = Tape(), list[Expression]()
        """The inputs are what is taken from the rows: columns, and conditions on them."""
        self.corners: list[int] = []
        """For each corner that moves with a parameter, the node that is zero at it."""
        self.is_rounded = rounded
        self.value = self._compiled(function, parameters)
        self.predictors = tuple(self.inputs)
        self.measured = self._compiled(response, [])
        self.residual = self.tape.apply("-", self.measured, self.value)

        self.gradient = tuple(self.tape.derivative(self.value, k) for k in range(len(parameters)))
        slopes = {k: slope for k, slope in enumerate(self.gradient) if k not in held}
        linear: list[int] = []
        for k, slope in slopes.items():
            if k not in bounded and self.tape.parameters[slope].isdisjoint([*linear, k]):
                linear.append(k)
        self.free = [*linear, *(k for k in slopes if k not in linear)]
        """The positions of the parameters that are fitted, with the linear ones first."""
        self.linear = len(linear)
        """How many parameters are linear: given the others, a linear fit finds them."""
        self.slopes = tuple(slopes[k] for k in self.free)

    def but(self, held: Collection[int] = (), bounded: Collection[int] = (), rounded: bool = False) -> "Curve":
        return Curve(self.response, self.function, self.parameters, held, bounded, rounded)

    @cached_property
    def bends(self) -> dict[tuple[int, int], int]:
        """The second derivatives that are not zero, by their places among the free parameters, in one triangle."""
        pairs = ((i, j) for i in range(len(self.free)) for j in range(i, len(self.free)))
        found = {(i, j): self.tape.derivative(self.slopes[i], self.free[j]) for i, j in pairs}
        return {pair: node for pair, node in found.items() if node != self.tape.zero}

    @cached_property
    def amplitudes(self) -> list[int]:
        """The linear parameters that the slopes by the others depend on."""
        used = frozenset[int]().union(*(self.tape.parameters[slope] for slope in self.slopes))
        return [k for k in self.free[: self.linear] if k in used]

    @cached_property
    def terms(self) -> list[list[int]]:
        """For each distinct term that a linear parameter scales, the parameters that shape it."""
        shapes = dict.fromkeys(self.tape.parameters[slope] for slope in self.slopes[: self.linear])
        return [sorted(shape) for shape in shapes if shape]

    @cached_property
    def angles(self) -> list[int]:
        """The parameters that stand within a sine or its like."""
        waves = (k for k in self.tape.needed([self.value]) if self.tape.nodes[k].kind in WAVES)
        return sorted(frozenset[int]().union(*(self.tape.parameters[k] for k in waves)))

    def _compiled(self, node: Expression, parameters: Sequence[str]) -> int:
        tape = self.tape
        match node:
            case Number(value):
                return tape.number(value)
            case Name(name) if name in parameters:
                return tape.leaf("parameter", parameters.index(name))
            case Unary("+", operand) | Call("I" | "as.numeric", (operand,), ()):
                return self._compiled(operand, parameters)
            case Unary("-", operand):
                return tape.apply("negative", self._compiled(operand, parameters))
            case Chain(operands, operators) if operators[0] in ("+", "-", "*", "/", "^"):
                result = self._compiled(operands[0], parameters)
                for operator, operand in zip(operators, operands[1:], strict=True):
                    result = tape.apply(operator, result, self._compiled(operand, parameters))
                return result
            case Call(function, arguments) if function not in ("is.na", "ifelse"):
                check_call(node)
                return self._call(function, [self._compiled(argument, parameters) for argument in arguments])
        if moving := [name for name in node.names() if name in parameters]:
            raise node.error(
                f"{moving[0]} is not a column, and a parameter cannot stand in a condition, ifelse() or %%, which "
                "make a curve jump. For a bend, write pmax(x - knot, 0); put a level in quotes."
            )
        if node not in self.inputs:
            self.inputs.append(node)
        return tape.leaf("column", self.inputs.index(node))

    def _call(self, function: str, operands: list[int]) -> int:
        apply, sharp = self.tape.apply, self.tape.apply(function, *operands)
        if function not in CORNERS or not self.tape.parameters[sharp]:
            return sharp
        gap = operands[0] if function == "abs" else apply("-", *operands)
        if gap not in self.corners:
            self.corners.append(gap)
        if not self.is_rounded:
            return sharp
        radius = self.tape.leaf("parameter", len(self.parameters) + self.corners.index(gap))
        size = apply("sqrt", apply("+", apply("*", gap, gap), apply("*", radius, radius)))
        if function == "abs":
            return size
        total = apply("+" if function == "pmax" else "-", apply("+", *operands), size)
        return apply("*", self.tape.number(Fraction(1, 2)), total)
