"""The parts of a formula in fixest's spelling: response ~ predictors | absorbed effects | endogenous ~ instruments."""

from collections.abc import Callable
from typing import NamedTuple

from .expression import Call, Chain, Expression, Name
from .parser import parse

_SHAPE = 'A formula is the response, one ~, and the predictors, as in "dist ~ speed".'
_BARS = (
    "Absorbed effects follow a bar, and instruments come last, as in y ~ w | firm | x ~ z. "
    "With no other predictor, write y ~ 1 | x ~ z."
)


class Parts(NamedTuple):
    response: Expression
    predictors: Expression
    absorbed: tuple[tuple[str, ...], ...] = ()
    endogenous: Expression | None = None
    instruments: Expression | None = None


def parts_of(text: str, is_name: Callable[[str], object] = lambda _: True) -> Parts:
    tree = parse(text, is_name)
    if not isinstance(tree, Chain) or tree.operators[0] != "~":
        raise tree.error(_SHAPE)
    response, middle, *last = tree.operands
    predictors, *others = _between_bars(middle)
    if last and not others:
        raise tree.marks[1].error(f"{_SHAPE} For instruments, write y ~ w | x ~ z, or y ~ 1 | x ~ z.")
    if len(last) > 1 or len(others) > 1 + len(last) or (last and len(_between_bars(last[0])) > 1):
        raise tree.error(_BARS)
    endogenous, instruments = (others.pop(), last[0]) if last else (None, None)
    return Parts(response, predictors, _effects(others[0]) if others else (), endogenous, instruments)


def _between_bars(node: Expression) -> tuple[Expression, ...]:
    """Split at each bar, which the parser has read as "or". One within brackets, as in (1 | g), is left."""
    if not isinstance(node, Chain) or node.operators[0] != "or":
        return (node,)
    text, start, _ = node.span
    are_bars = all(text[slice(*mark.span[1:])] == "|" for mark in node.marks)
    return node.operands if are_bars and text[:start].rstrip().endswith("~") else (node,)


def _effects(node: Expression) -> tuple[tuple[str, ...], ...]:
    is_sum = isinstance(node, Chain) and set(node.operators) == {"+"}
    effects: dict[frozenset[str], tuple[str, ...]] = {}
    for effect in node.children() if is_sum else [node]:
        columns = tuple(dict.fromkeys(_combined_columns(effect)))
        effects.setdefault(frozenset(columns), columns)
    return tuple(effects.values())


def _combined_columns(node: Expression) -> list[str]:
    match node:
        case Name(name) | Call("C", (Name(name),), ()):
            return [name]
        case Chain(operands, operators) if operators[0] in (":", "^"):
            return [name for operand in operands for name in _combined_columns(operand)]
    raise node.error("An absorbed effect is a column, or columns joined by colons, as in y ~ x | firm + state:year.")
