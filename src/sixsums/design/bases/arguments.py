"""The arguments of a call in a formula, by name."""

from collections.abc import Sequence

from ...wording import listed
from ..evaluate import constant
from ..expression import Call, Expression, Name, Unary
from ..uses import listed_items


class Arguments:
    def __init__(self, call: Call, names: Sequence[str]) -> None:
        """`names` are those that may follow the first argument, in their order."""
        self._call, self._given = call, dict(zip(names, call.arguments[1:], strict=False))
        is_sound = 0 < len(call.arguments) <= len(names) + 1 and bool(call.arguments[0].names())
        for name, value in call.keywords:
            is_sound = is_sound and name in names and name not in self._given
            self._given[name] = value
        if not is_sound:
            others = f", and perhaps {listed([f'{name}=' for name in names])}" if names else ""
            raise call.error(f"{call.function}() takes a column or an expression in columns{others}.")

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def whole(self, name: str, default: int, least: int, most: int) -> int:
        value = constant(self._given[name]) if name in self else default
        if value != int(value) or not least <= value <= most:
            raise self._call.error(f"In {self._call.function}(), {name} must be a whole number from {least} to {most}.")
        return int(value)

    def flag(self, name: str, default: bool) -> bool:
        node = self._given.get(name)
        if node is not None and str(node) not in ("TRUE", "FALSE"):
            raise node.error(f"In {self._call.function}(), {name} must be TRUE or FALSE.")
        return default if node is None else str(node) == "TRUE"

    def numbers(self, name: str) -> list[float]:
        """Return a number or a list of them, in rising order; none if it is not given."""
        return sorted(map(_number, listed_items(self._given[name]))) if name in self else []


def _number(node: Expression) -> float:
    match node:
        case Name("Inf" | "np.inf"):
            return float("inf")
        case Unary("-", operand):
            return -_number(operand)
    return constant(node)
