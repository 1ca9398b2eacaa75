"""A formula as a list of operations, each done once, to which those of its derivatives are added."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

Operations: TypeAlias = Mapping[str, Callable[..., Any]]
"""An arithmetic: a function for each kind of node that has operands, and under "number" one that takes a Fraction."""

_LOGARITHM_BASES = {"log10": 10, "log2": 2}


class Node(NamedTuple):
    kind: str
    """An operator or a function, or one of the leaves "number", "parameter" and "column"."""
    operands: tuple[int, ...] = ()
    """The positions of earlier nodes."""
    value: Any = None
    """A number's value, or the position of a parameter or a column."""


class Tape:
    """The kind "chain" is a product of the chain rule. Unlike "*", it is zero if one factor is, whatever the other."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.parameters: list[frozenset[int]] = []
        """For each node, the parameters that it depends on."""
        self.has_data: list[bool] = []
        self._positions: dict[Node, int] = {}
        self._schedules: dict[tuple[int, ...], list[tuple[int, list[int]]]] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def _added(self, node: Node) -> int:
        if node not in self._positions:
            self._positions[node] = len(self.nodes)
            self.nodes.append(node)
            own = frozenset([node.value] if node.kind == "parameter" else [])
            self.parameters.append(own.union(*(self.parameters[k] for k in node.operands)))
            self.has_data.append(node.kind == "column" or any(self.has_data[k] for k in node.operands))
        return self._positions[node]

    def number(self, value: Fraction | int) -> int:
        return self._added(Node("number", value=Fraction(value)))

    def leaf(self, kind: str, position: int) -> int:
        return self._added(Node(kind, value=position))

    def constant(self, position: int) -> Fraction | None:
        node = self.nodes[position]
        return node.value if node.kind == "number" else None

    def apply(self, kind: str, *operands: int) -> int:
        """Return the position of an operation on earlier nodes, or of something simpler that is equal to it."""
        first, last = operands[0], operands[-1]
        if kind in ("*", "chain") and self.zero in operands:
            return self.zero
        if kind == "/" and first == self.zero:
            return self.zero
        if kind == "^" and last == self.zero:
            return self.one
        if (kind in ("+", "-") and last == self.zero) or (kind in ("*", "chain", "/", "^") and last == self.one):
            return first
        if (kind == "+" and first == self.zero) or (kind in ("*", "chain") and first == self.one):
            return last
        if kind == "-" and first == self.zero:
            return self.apply("negative", last)
        if kind == "negative" and (value := self.constant(first)) is not None:
            return self.number(-value)
        if kind == "negative" and self.nodes[first].kind == "negative":
            return self.nodes[first].operands[0]
        return self._added(Node(kind, operands))

    def needed(self, outputs: Sequence[int]) -> list[int]:
        """Return, in order, the nodes that some outputs are computed from."""
        found = set(outputs)
        for position in range(max(outputs, default=0), -1, -1):
            if position in found:
                found.update(self.nodes[position].operands)
        return sorted(found)

    def derivative(self, output: int, parameter: int) -> int:
        slopes: dict[int, int] = {}
        for position in self.needed([output]):
            node, slope = self.nodes[position], self.zero
            if node.kind == "parameter" and node.value == parameter:
                slope = self.one
            for side, operand in enumerate(node.operands):
                if slopes[operand] != self.zero:
                    slope = self.apply("+", slope, self._through(position, side, slopes[operand]))
            slopes[position] = slope
        return slopes[output]

    def _through(self, position: int, side: int, slope: int) -> int:
        """Return how fast a node changes when one of its operands changes at some rate: the chain rule."""
        apply, (kind, operands, _) = self.apply, self.nodes[position]
        match kind, side:
            case ("+", _) | ("-", 0):
                return slope
            case ("-", 1) | ("negative", _):
                return apply("negative", slope)
            case "/", 0:
                return apply("/", slope, operands[1])
        return apply("chain", self._partial(position, side), slope)

    def _partial(self, own: int, side: int) -> int:
        """Return the derivative of a node by one of its operands."""
        apply, number, one = self.apply, self.number, self.one
        kind, operands, _ = self.nodes[own]
        u, v = operands[side], operands[side - 1]
        match kind, side:
            case "*" | "chain", _:
                return v
            case "/", 1:
                return apply("negative", apply("/", own, u))
            case "^", 0 if (exponent := self.constant(v)) is not None:
                return apply("*", v, apply("^", u, number(exponent - 1)))
            case "^", 0:
                return apply("*", v, apply("/", own, u))
            case "^", 1:
                return apply("chain", own, apply("log", v))
            case "pmax", _:
                return apply("step", apply("-", u, v))
            case "pmin", _:
                return apply("step", apply("-", v, u))
        match kind:
            case "exp":
                return own
            case "log":
                return apply("/", one, u)
            case "log10" | "log2":
                return apply("/", apply("/", one, apply("log", number(_LOGARITHM_BASES[kind]))), u)
            case "log1p":
                return apply("/", one, apply("+", one, u))
            case "sqrt":
                return apply("/", number(Fraction(1, 2)), own)
            case "sin":
                return apply("cos", u)
            case "cos":
                return apply("negative", apply("sin", u))
            case "tan":
                return apply("+", one, apply("*", own, own))
            case "atan":
                return apply("/", one, apply("+", one, apply("*", u, u)))
            case "asinh":
                return apply("/", one, apply("sqrt", apply("+", one, apply("*", u, u))))
            case "tanh":
                return apply("*", apply("-", one, own), apply("+", one, own))
            case "abs":
                return apply("-", apply("*", number(2), apply("step", u)), one)
        assert kind == "step"
        return self.zero

    def _schedule(self, outputs: tuple[int, ...]) -> list[tuple[int, list[int]]]:
        """Return the nodes to compute, each with those that are done with after it, so that few arrays are in hand."""
        if outputs not in self._schedules:
            order = self.needed(outputs)
            last_use = {operand: position for position in order for operand in self.nodes[position].operands}
            spent: dict[int, list[int]] = {position: [] for position in order}
            for operand, position in last_use.items():
                if operand not in outputs:
                    spent[position].append(operand)
            self._schedules[outputs] = list(spent.items())
        return self._schedules[outputs]

    def run(
        self, outputs: tuple[int, ...], parameters: Any, columns: Sequence[Any], operations: Operations
    ) -> list[Any]:
        values: dict[int, Any] = {}
        for position, spent in self._schedule(outputs):
            kind, operands, value = self.nodes[position]
            if operands:
                values[position] = operations[kind](*[values[operand] for operand in operands])
            elif kind == "number":
                values[position] = operations[kind](value)
            else:
                values[position] = (parameters if kind == "parameter" else columns)[value]
            for operand in spent:
                del values[operand]
        return [values[position] for position in outputs]
