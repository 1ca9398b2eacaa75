"""The syntax tree of formulas and expressions, and its one canonical spelling."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Self

from ..errors import ModelError
from ..wording import printable

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
PRECEDENCE = {"~": 1, "or": 2, "and": 3, "not": 4, **dict.fromkeys(COMPARISONS, 5)}
PRECEDENCE |= {"+": 6, "-": 6, "*": 7, "/": 7, "%%": 8, ":": 9, "sign": 10, "^": 11}
KEYWORDS = ("and", "or", "not", "in", "TRUE", "FALSE", "True", "False")
PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
LAGGED_NAME = rf"lag\(({PLAIN_NAME}|`[^`]*`)(?:, (\d{{1,9}}))?(?:, by=({PLAIN_NAME}|`[^`]*`))?\)"


@dataclass(frozen=True)
class Expression:
    span: tuple[str, int, int] = field(default=("", 0, 0), compare=False, repr=False, kw_only=True)
    """The text that the expression was parsed from, and its start and end in that text."""

    def children(self) -> tuple["Expression", ...]:
        return ()

    def walk(self) -> Iterator["Expression"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def names(self) -> list[str]:
        return list(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Name)))

    def error(self, message: str) -> ModelError:
        return marked_error(message, *self.span)


def marked_error(message: str, text: str, start: int, stop: int) -> ModelError:
    if not text:
        return ModelError(message)
    first = max(0, start - 50)
    shown = printable(text[first : first + 76])
    return ModelError(
        f"{message}\n\n    {shown}\n    {' ' * (start - first)}{'^' * max(1, min(stop, first + 76) - start)}"
    )


@dataclass(frozen=True)
class Number(Expression):
    value: Fraction
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Text(Expression):
    value: str

    def __str__(self) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", self.value) + '"'


@dataclass(frozen=True)
class Name(Expression):
    name: str

    def __str__(self) -> str:
        if re.fullmatch(PLAIN_NAME, self.name) and self.name not in (*KEYWORDS, "."):
            return self.name
        if re.fullmatch(LAGGED_NAME, self.name):
            return self.name
        return f"Q({Text(self.name)})" if "`" in self.name else f"`{self.name}`"


@dataclass(frozen=True)
class Dot(Expression):
    """The "." of a formula, which stands for every other column."""

    def __str__(self) -> str:
        return "."


@dataclass(frozen=True)
class Call(Expression):
    function: str
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[str, Expression], ...] = ()

    def children(self) -> tuple[Expression, ...]:
        return self.arguments

    def __str__(self) -> str:
        parts = [*map(str, self.arguments), *(f"{key}={value}" for key, value in self.keywords)]
        return f"{self.function}({', '.join(parts)})"


@dataclass(frozen=True)
class Basis(Call):
    """A function of one expression that learns constants from the data: all its `width` columns, or one of them."""

    width: int = 1
    column: int | None = None
    learned: tuple[Fraction, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, call: Call, **settings: Any) -> Self:
        return cls(call.function, call.arguments, call.keywords, span=call.span, **settings)

    def children(self) -> tuple[Expression, ...]:
        return self.arguments[:1]

    @property
    def whole(self) -> Self:
        return replace(self, column=None)

    @property
    def position(self) -> int:
        return self.column or 0

    @property
    def columns(self) -> list[Self]:
        return [self] if self.width == 1 else [replace(self, column=k) for k in range(self.width)]

    def values(self, x: Any, memo: dict[Any, Any]) -> Any:
        """Return the column, given the values of the argument. `memo` keeps what the columns of a batch share."""
        raise NotImplementedError

    def __str__(self) -> str:
        return super().__str__() + ("" if self.column is None else f"[{self.column + 1}]")


@dataclass(frozen=True)
class Unary(Expression):
    operator: str
    operand: Expression

    def children(self) -> tuple[Expression, ...]:
        return (self.operand,)

    def __str__(self) -> str:
        return f"{self.operator}{' ' * (self.operator == 'not')}{_enclosed(self.operand, _binding(self))}"


@dataclass(frozen=True)
class Chain(Expression):
    """Operands with operators of one precedence between them, to be taken from the left."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]
    marks: tuple[Expression, ...] = field(default=(), compare=False, repr=False)
    """Where the operators stand."""

    def children(self) -> tuple[Expression, ...]:
        return self.operands

    def __str__(self) -> str:
        binding = _binding(self)
        space = " " * (binding < PRECEDENCE["*"])
        text = _enclosed(self.operands[0], binding + (self.operators[0] == "^"))
        for operator, operand in zip(self.operators, self.operands[1:], strict=True):
            text += f"{space}{operator}{space}{_enclosed(operand, binding + 1)}"
        return text


@dataclass(frozen=True)
class AtEstimate(Expression):
    """A column that depends on the estimates as well as on the data, such as a curve's residual."""

    role: str
    position: int
    """Its place among the columns of that role, which are computed together."""
    name: str
    inputs: tuple[Expression, ...] = field(compare=False)
    is_one: bool = False
    """Whether it is 1 in every row, as the slope by a constant term is, so that it need not be summed."""

    def children(self) -> tuple[Expression, ...]:
        return self.inputs

    def __str__(self) -> str:
        return f"the {self.role} {self.name}".strip()


def _binding(node: Expression) -> int:
    if isinstance(node, Unary):
        return PRECEDENCE["not" if node.operator == "not" else "sign"]
    return PRECEDENCE[node.operators[0]] if isinstance(node, Chain) else max(PRECEDENCE.values()) + 1


def _enclosed(node: Expression, least: int) -> str:
    return str(node) if _binding(node) >= least else f"({node})"


def power(base: Expression, exponent: int) -> Expression:
    return base if exponent == 1 else Chain((base, Number(Fraction(exponent), str(exponent))), ("^",))


def rewritten(node: Expression, rewrite: Callable[[Expression], Expression | None]) -> Expression:
    """Return an expression with others in place of some of its parts. `rewrite` gives None to look within a part."""
    if (new := rewrite(node)) is not None:
        return new
    match node:
        case Call(_, arguments):
            return replace(node, arguments=tuple(rewritten(argument, rewrite) for argument in arguments))
        case Unary(_, operand):
            return replace(node, operand=rewritten(operand, rewrite))
        case Chain(operands):
            return replace(node, operands=tuple(rewritten(operand, rewrite) for operand in operands))
    return node


def substituted(node: Expression, values: Mapping[str, Expression]) -> Expression:
    """Return an expression with others in place of some of its names."""
    return rewritten(node, lambda part: values.get(part.name) if isinstance(part, Name) else None)


def label(node: Expression) -> str:
    """Return the name of an expression as a term or an axis shows it."""
    return node.name if isinstance(node, Name | AtEstimate) else str(node)
