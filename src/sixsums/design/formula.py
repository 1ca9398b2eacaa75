"""The terms that a formula stands for, by R's rules."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate, pairwise, product
from typing import TypeAlias

from ..caching import cached_property
from ..errors import ModelError
from ..read.table import Kind, Schema
from .bases import BASES
from .bases.cuts import cut
from .bases.powers import is_raw, powers
from .bases.splines import Spline
from .expression import Basis, Call, Chain, Dot, Expression, Name, Number, Text, Unary, power, rewritten
from .limits import MOST_TERMS
from .parser import parse
from .parts import parts_of


@dataclass(frozen=True)
class Category:
    column: str
    base: str | None = None
    inferred: bool = field(default=False, compare=False)
    """Whether the variable is a category because its column is one, without C()."""
    sums_to_zero: bool = False
    """Whether each coefficient is a level's distance from the mean of the levels, and not from the base level."""
    expression: Expression | None = None
    """What gives the levels, if no column does. The `column` is then this category's own spelling."""

    def __str__(self) -> str:
        if self.expression:
            return self.column
        if self.inferred:
            return str(Name(self.column))
        if self.sums_to_zero:
            return f"C({Name(self.column)}, Sum)"
        return f"C({Name(self.column)}{'' if self.base is None else f', base={Text(self.base)}'})"


Variable: TypeAlias = Expression | Category
Term: TypeAlias = tuple[Variable, ...]


@dataclass(frozen=True)
class Formula:
    response: Expression
    written: tuple[Term, ...]
    """The terms in the order of writing, which decides the order of the variables within a term."""
    intercept: bool
    offsets: tuple[Expression, ...] = ()
    """What is added to the fit with a coefficient of 1."""
    absorbed: tuple[tuple[str, ...], ...] = ()
    """For each absorbed effect, the columns whose combined values are its levels."""
    endogenous: tuple[Term, ...] = ()
    """The first of the `written` terms, which are instrumented."""
    instruments: tuple[Term, ...] = ()
    """The excluded instruments, which are not among the `written` terms."""

    @cached_property
    def variables(self) -> list[Variable]:
        return [column for variable in self._whole_variables for column in _columns(variable)]

    @property
    def _whole_variables(self) -> list[Variable]:
        return _variables([*self.written, *self.instruments])

    @cached_property
    def whole_terms(self) -> list[Term]:
        """Return the terms with main effects first, and then interactions by their order. Instruments come last."""
        rank = {variable: position for position, variable in enumerate(self._whole_variables)}
        terms = [*sorted(self.written, key=len), *sorted(self.instruments, key=len)]
        return [tuple(sorted(term, key=rank.__getitem__)) for term in terms]

    def blocks_of(self, terms: Iterable[Term]) -> set[int]:
        """Return the blocks of the layout that some whole terms have."""
        wanted = set(map(frozenset, terms))
        found = (own for term, own in zip(self.whole_terms, self.blocks, strict=True) if frozenset(term) in wanted)
        return set().union(*found)

    @cached_property
    def terms(self) -> list[Term]:
        """Return the terms with one for each column of a basis. The first basis of an interaction varies fastest."""
        return [term[::-1] for whole in self.whole_terms for term in product(*map(_columns, whole[::-1]))]

    @cached_property
    def widths(self) -> list[int]:
        """How many of the `terms` each whole term stands for."""
        return [math.prod(len(_columns(variable)) for variable in term) for term in self.whole_terms]

    @cached_property
    def blocks(self) -> list[range]:
        """The blocks of the layout that each whole term has, where the constant is block 0."""
        return [range(start, stop) for start, stop in pairwise(accumulate(self.widths, initial=1))]

    @cached_property
    def bases(self) -> list[Basis]:
        nodes = (v.expression if isinstance(v, Category) else v for v in (self.response, *self._whole_variables))
        return list(dict.fromkeys(part for node in nodes if node for part in node.walk() if isinstance(part, Basis)))

    def having_learned(self, learned: Mapping[str, tuple[Fraction, ...]]) -> "Formula":
        """Return the formula with the constants of its bases, which are given by their spelling."""

        def taught(node: Expression) -> Expression | None:
            return replace(node, learned=learned.get(str(node), ())) if isinstance(node, Basis) else None

        def variable(old: Variable) -> Variable:
            if isinstance(old, Expression):
                return rewritten(old, taught)
            return replace(old, expression=old.expression and rewritten(old.expression, taught))

        written, endogenous, instruments = (
            tuple(tuple(map(variable, term)) for term in terms)
            for terms in (self.written, self.endogenous, self.instruments)
        )
        response = rewritten(self.response, taught)
        return replace(self, response=response, written=written, endogenous=endogenous, instruments=instruments)

    def spelled(self, explicit: bool = False) -> str:
        """Return the formula as text, with C() around every category if `explicit`."""

        def spelled(variable: Variable) -> str:
            if isinstance(variable, Category):
                return str(replace(variable, inferred=variable.inferred and not explicit))
            return f"I({variable})" if isinstance(variable, Chain | Unary | Number) else str(variable)

        def added(terms: Iterable[Term]) -> list[str]:
            return [":".join(map(spelled, term)) for term in terms]

        ranked = self.whole_terms[: len(self.written)]
        shown = ranked if _variables(ranked) == _variables(self.written) and not self.endogenous else self.written
        predictors = [] if self.intercept else ["0"]
        predictors += added(term for term in shown if not self.instruments or term not in self.endogenous)
        predictors += [f"offset({node})" for node in self.offsets]
        parts = [" + ".join(predictors) or "1"]
        if self.absorbed:
            parts.append(" + ".join(":".join(str(Name(name)) for name in effect) for effect in self.absorbed))
        if self.instruments:
            parts.append(f"{' + '.join(added(self.endogenous))} ~ {' + '.join(added(self.instruments))}")
        return f"{spelled(self.response)} ~ {' | '.join(parts)}"


def _variables(terms: Iterable[Term]) -> list[Variable]:
    return list(dict.fromkeys(variable for term in terms for variable in term))


def _columns(variable: Variable) -> Sequence[Variable]:
    return variable.columns if isinstance(variable, Basis) else [variable]


def sides_of(text: str, is_name: Callable[[str], object]) -> tuple[Expression, Expression]:
    """Return the response and the right side of a curve's formula."""
    parts = parts_of(text, is_name)
    if parts.absorbed or parts.instruments:
        raise ModelError("Absorbed effects and instruments, which follow a bar, are for linear models, not for curves.")
    return _response(parts.response), parts.predictors


def _response(node: Expression) -> Expression:
    response = _unwrapped(node)
    if not response.names():
        raise response.error("The response must use a column.")
    return response


def read_formula(text: str, schema: Schema, reserved: Iterable[str]) -> Formula:
    """Return the formula that a text spells, where "." leaves out the `reserved` columns, such as the weights."""
    parts = parts_of(text, schema.matches)
    response = _response(parts.response)
    elsewhere = [name for node in (response, parts.endogenous, parts.instruments) if node for name in node.names()]
    elsewhere += [name for effect in parts.absorbed for name in effect]
    taken = {position for name in (*elsewhere, *reserved) for position in schema.matches(name)}
    others = [
        column.name for k, column in enumerate(schema.columns) if column.name and not column.is_index and k not in taken
    ]
    expansion = _Expansion(schema, others)
    endogenous = _plain_terms(parts.endogenous, expansion)
    ordered = expansion.ordered(parts.predictors)
    instruments = _plain_terms(parts.instruments, expansion)
    offsets = {term: node for term in ordered if (node := _offset_in(term))}
    written = (*endogenous, *(term for term in ordered if term not in offsets))
    formula = Formula(_with_scalings(response), written, expansion.intercept, tuple(offsets.values()))
    formula = replace(formula, absorbed=parts.absorbed, endogenous=endogenous, instruments=instruments)
    if instruments:
        from .roles import check_roles

        check_roles(formula)
    return formula


def _plain_terms(node: Expression | None, expansion: "_Expansion") -> tuple[Term, ...]:
    """Return the endogenous terms or the instruments, which have no say in the intercept or the offsets."""
    if node is None:
        return ()
    intercept, terms = expansion.intercept, expansion.ordered(node)
    has_dot = any(isinstance(part, Dot) for part in node.walk())
    if not terms or has_dot or expansion.intercept != intercept or any(map(_offset_in, terms)):
        raise node.error('Name the terms here. A dot, an offset or a 0 goes before the bar, as in "y ~ 0 + w | x ~ z".')
    return terms


def _offset_in(term: Term) -> Expression | None:
    for variable in term:
        if isinstance(variable, Call) and variable.function == "offset":
            if len(term) > 1 or len(variable.arguments) != 1 or variable.keywords or not variable.names():
                raise variable.error("An offset uses a column, and is added by itself, as in y ~ x + offset(2*z).")
            return _unwrapped(variable.arguments[0])
    return None


def _with_scalings(node: Expression) -> Expression:
    """Return an expression with scale() and center() as bases, which they may be within arithmetic too."""

    def basis(part: Expression) -> Expression | None:
        if isinstance(part, Call) and part.function in ("scale", "center"):
            return BASES[part.function](part)
        return part if isinstance(part, Call) and part.function == "offset" else None

    return rewritten(node, basis)


def updated(text: str, formula: Formula) -> str:
    """Return a formula that leans on another: "~ a" has its response, and in ". ~ . - a" the dots are its sides."""
    response, tilde, predictors = text.strip().partition("~")
    if not tilde or not response:
        return f"I({formula.response}) ~ {predictors or response}"
    if response.strip() != ".":
        return text
    own = parse(formula.spelled()).children()[1]
    return (
        f"I({formula.response}) ~ {rewritten(parse(predictors), lambda part: own if isinstance(part, Dot) else None)}"
    )


def formula_of_columns(y: str, xs: Sequence[str], schema: Schema) -> Formula:
    return Formula(Name(y), tuple((variable_of(Name(x), schema),) for x in dict.fromkeys(xs)), True)


def with_degree(formula: Formula, degree: int) -> Formula:
    """Return the formula with each numeric main effect followed by its powers up to `degree`."""
    if formula.instruments and degree > 1:
        raise ModelError("With instruments, write each power in its part of the formula, and leave out --degree.")
    terms: list[Term] = []
    for term in formula.written:
        match term:
            case (Expression() as variable,) if not isinstance(variable, Spline) and len(_columns(variable)) == 1:
                terms += [(power(variable, exponent),) for exponent in range(1, degree + 1)]
            case _:
                terms.append(term)
    if degree > 1 and len(terms) == len(formula.written):
        raise ModelError("--degree needs a predictor that holds numbers.")
    return replace(formula, written=tuple(dict.fromkeys(terms)))


def _unwrapped(node: Expression) -> Expression:
    while isinstance(node, Call) and node.function == "I" and len(node.arguments) == 1:
        node = node.arguments[0]
    return node


def variable_of(node: Expression, schema: Schema) -> Variable:
    node = _unwrapped(node)
    if isinstance(node, Name) and schema[node.name].kind is Kind.TEXT:
        return Category(node.name, inferred=True)
    if isinstance(node, Call) and node.function == "cut":
        return Category(str(node), expression=cut(node))
    if isinstance(node, Call) and node.function in BASES:
        return BASES[node.function](node)
    if not (isinstance(node, Call) and node.function in ("C", "relevel")):
        return _with_scalings(node)
    inner = variable_of(node.arguments[0], schema) if node.arguments and node.arguments[0].names() else None
    if isinstance(inner, Name):
        category = Category(inner.name)
    elif isinstance(inner, Category):
        category = Category(str(node) if inner.expression else inner.column, expression=inner.expression)
    elif inner is not None:
        category = Category(str(node), expression=_unwrapped(node.arguments[0]))
    else:
        raise node.error(f"{node.function}() takes a column, or an expression in columns.")
    match node.arguments[1:], node.keywords:
        case [Name("Sum" | "sum" | "contr.sum") | Call("Sum", (), ())], ():
            return replace(category, sums_to_zero=True)
    return replace(category, base=_base_level(node, node.arguments[1:]))


def _base_level(call: Call, positional: Sequence[Expression]) -> str | None:
    """Return the base level that a category's call names, or None if it names none.

    The spellings are C(g, "b"), C(g, base="b"), C(g, Treatment(reference="b")) and relevel(g, ref="b").
    """
    named = [value for key, value in call.keywords if key in ("base", "ref", "reference")]
    match [*positional, *named], len(call.keywords) - len(named):
        case ([], 0) | ([Name("Treatment" | "contr.treatment")], 0):
            return None
        case [Call("Treatment") as inner], 0:
            return _base_level(inner, inner.arguments)
        case [Text(level)], 0:
            return level
        case [Number() | Unary() as number], 0:
            return str(number)
    raise call.error('A category takes only a base level, as in C(site, base="north"), or Sum, as in C(site, Sum).')


class _Expansion:
    """The expansion of a formula into terms, each a set of variables numbered by their first appearance."""

    def __init__(self, schema: Schema, others: list[str]) -> None:
        self._schema, self._others = schema, others
        self.variables: dict[Variable, int] = {}
        self.intercept = True

    def _main_effects(self, nodes: Iterable[Expression]) -> list[frozenset[int]]:
        variables = (variable_of(node, self._schema) for node in nodes)
        return [frozenset([self.variables.setdefault(variable, len(self.variables))]) for variable in variables]

    def ordered(self, node: Expression) -> tuple[Term, ...]:
        """Return the terms of a part of a formula, each with its variables in the order of their first appearance."""
        terms = self.terms(node)
        order = list(self.variables)
        return tuple(tuple(order[k] for k in sorted(term)) for term in terms)

    def terms(self, node: Expression, adding: bool = True) -> list[frozenset[int]]:
        match node:
            case Number(value) if value in (0, 1):
                self.intercept = (value == 1) == adding
                return []
            case Dot():
                return self._main_effects(map(Name, self._others))
            case Unary("+" | "-" as sign, operand):
                terms = self.terms(operand, adding == (sign == "+"))
                return terms if sign == "+" else []
            case Call() if is_raw(node):
                return self._main_effects(powers(node))
            case Name() | Call():
                return self._main_effects([node])
            case Chain(operands, ("^",)):
                return self._crossed(node, operands[0], operands[1])
            case Chain(operands, operators) if operators[0] in ("+", "-", "*", "/", ":"):
                if operators[0] not in "+-" and any(isinstance(operand, Number) for operand in operands):
                    raise node.error(f"Arithmetic in a formula goes inside I(): write I({node}).")
                terms = self.terms(operands[0], adding)
                for operator, operand in zip(operators, operands[1:], strict=True):
                    terms = _combined(terms, operator, self.terms(operand, adding == (operator != "-")))
                return terms
            case Chain((Number(), _), ("or",)):
                raise node.error("Random effects are not fitted. For an effect of each level, write y ~ x | group.")
        raise node.error(f"This is not a term. If it is arithmetic, write I({node}).")

    def _crossed(self, node: Expression, base: Expression, exponent: Expression) -> list[frozenset[int]]:
        terms = singles = self.terms(base)
        if len(singles) < 2 or not isinstance(exponent, Number) or exponent.value.denominator != 1:
            text, start, stop = node.span
            raise node.error(
                f"Outside I(), a power crosses terms and would leave {base} as it is. Write I({text[start:stop]})."
            )
        if not exponent.value:
            raise node.error("A power crosses terms up to that order, so it must be at least 1.")
        for _ in range(min(int(exponent.value), len(singles)) - 1):
            terms = _combined(singles, ":", terms)
        return terms


def _combined(left: list[frozenset[int]], operator: str, right: list[frozenset[int]]) -> list[frozenset[int]]:
    if operator == "-":
        return [term for term in left if term not in right]
    if operator == "/":
        terms = [*left, *(term.union(*left) for term in right)]
    else:
        crossed = () if operator == "+" else (a | b for a in left for b in right)
        terms = [] if operator == ":" else [*left, *right]
        terms += crossed
    terms = list(dict.fromkeys(terms))
    if len(terms) > MOST_TERMS:
        raise ModelError(f"The formula expands to more than {MOST_TERMS:,} terms, which is the limit.")
    return terms
