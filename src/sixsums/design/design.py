"""A design: what the user asked for, resolved against the columns of a table into terms and their roles."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ..caching import cached_property
from ..errors import DataError, ModelError, UsageError
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..read.table import DAY, Kind, Request, Schema
from ..wording import quoted
from .bases.cuts import Cut
from .bases.polynomials import Orthogonal
from .expression import Call, Chain, Expression, Name, Number, Text, label, substituted
from .formula import Category, Formula, Term, Variable, formula_of_columns, read_formula, with_degree
from .implied import implied_formula
from .layout import Block, Layout
from .limits import HIGHEST_DEGREE, MOST_PRODUCTS, MOST_TERMS
from .parser import parse
from .polynomial import ONE, Atoms, Polynomial, product_of, times, too_many_products
from .units import Unit
from .uses import needed_names, uses

if TYPE_CHECKING:
    from .rows import Rows

WEIGHTINGS = ("weights", "sigma", "counts")


class Spec(NamedTuple):
    """All that decides which sums are taken and how they are solved."""

    formula: str | None = None
    x: tuple[str, ...] = ()
    y: str | None = None
    degree: int = 1
    intercept: bool = True
    weighting: tuple[str, str] | None = None
    """The kind of weighting, which is one of WEIGHTINGS, and its expression."""
    where: str | None = None
    units: tuple[Unit, ...] = ()
    by: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()
    """For each way of clustering, a column or several joined by colons."""
    floats: str | None = None
    keep_all: bool = False
    required: tuple[str, ...] = ()
    """Further columns that a row must have, so that models to be compared use the same rows."""
    parameters: tuple[str, ...] = ()
    """The names in the formula that are a curve's parameters; none in a linear model."""
    shape: str | None = None
    bounds: tuple[str, ...] = ()
    """Inequalities between the parameters and numbers."""
    deming: float | None = None
    """The variance of the errors in y over that of the errors in x."""
    sigma_x: str | None = None
    learned: tuple[tuple[str, tuple[Fraction, ...]], ...] = ()
    """The constants of each basis, by its spelling."""
    folds: int | str | None = None
    """Into how many folds the rows are dealt, or the column that names each row's fold."""
    penalty: float | None = None
    """The share of the penalty that is the lasso's: 1 for the lasso, and 0 for ridge."""
    strength: float | None = None
    """None if the folds are to choose it."""


def column_or_expression(text: str, schema: Schema) -> Expression:
    return Name(text) if schema.matches(text) else parse(text, schema.matches)


class Design:
    is_curve = has_errors_in_x = False
    failures: Mapping[Cell, str] = {}
    """The groups for which an iteration found no estimate, each with the reason. Their rows are left out."""

    def __init__(self, spec: Spec, schema: Schema) -> None:
        self.notes: list[str] = []
        self.where = None if spec.where is None else column_or_expression(spec.where, schema)
        if isinstance(self.where, Name) and schema[self.where.name].kind is Kind.TEXT:
            self.where = Chain((self.where, Number(Fraction(1), "TRUE")), ("==",))
        self.weighting = spec.weighting and spec.weighting[0]
        self.given_weight = None if spec.weighting is None else column_or_expression(spec.weighting[1], schema)
        self.clusterings = [
            [way] if schema.matches(way) else [*map(str.strip, re.split("[:^]", way))] for way in spec.cluster
        ]
        self.groupings = (*spec.by, *(name for way in self.clusterings for name in way))
        self.groupings += (spec.folds,) if isinstance(spec.folds, str) else ()
        self.sigma_x = None if spec.sigma_x is None else column_or_expression(spec.sigma_x, schema)
        weighed_by = [
            name for name in _names([self.given_weight, self.sigma_x]) if schema.matches(name) or name not in ("x", "y")
        ]
        self.formula = self._formula(spec, schema, [*self.groupings, *weighed_by])
        if spec.learned:
            self.formula = self.formula.having_learned(dict(spec.learned))
        self.effects = self.formula.absorbed
        self.has_intercept = self.formula.intercept and not self.effects
        variables = self._variables()
        self.categories = [variable for variable in variables if isinstance(variable, Category)]
        self.numeric = [variable for variable in variables if isinstance(variable, Expression)]

        self.has_computed_levels = any(category.expression for category in self.categories)
        # All that a prediction takes from a row: expressions, and the columns that are categories as they stand.
        self._inputs = [*self.numeric, *self.formula.offsets, *filter(None, (c.expression for c in self.categories))]
        labelled = [category.column for category in self.categories if not category.expression]
        labelled += [name for effect in self.effects for name in effect]

        self.predictor_request = _request(self._inputs, labelled, schema)
        self.given_weight = self.given_weight and self._with_axes_named(self.given_weight, schema)
        self.sigma_x = self.sigma_x and self._with_axes_named(self.sigma_x, schema)
        text = [name for name in spec.required if schema[name].kind is Kind.TEXT]
        self.request = _request(
            [
                *self._inputs,
                self.formula.response,
                self.given_weight,
                self.sigma_x,
                self.where,
                *(Name(name) for name in spec.required if name not in text),
            ],
            [*labelled, *self.groupings, *text],
            schema,
        )
        known_levels = (node.value for node in (self.where.walk() if self.where else ()) if isinstance(node, Text))
        self.request = self.request._replace(known_levels=tuple(known_levels))
        if self.effects:
            # Each batch has its levels looked up, so long ones save work.
            self.request = self.request._replace(batch_rows=1 << 20)
        computed = filter(None, [*self._inputs, self.formula.response, self.given_weight, self.sigma_x])
        needed = [*(name for node in computed for name in needed_names(node)), *labelled]
        self.needed = tuple(dict.fromkeys([*needed, *self.groupings, *spec.required]))
        """The columns in which a row must have a value in order to be fitted."""
        used = dict.fromkeys(self.request.numbers + self.request.labels)
        self.schema = Schema(schema.source, tuple(schema[name]._replace(name=name) for name in used))
        self.units = self._units(spec.units)
        self.conversions = {name: unit for name, unit in self.units.items() if unit.scale != 1 or unit.offset}
        self.spec = spec._replace(
            formula=self.spelled(),
            x=(),
            y=None,
            degree=1,
            intercept=True,
            weighting=spec.weighting and (spec.weighting[0], str(self.given_weight)),
            where=None if self.where is None else str(self.where),
            sigma_x=None if self.sigma_x is None else str(self.sigma_x),
            units=tuple(sorted(self.units.values())),
        )
        self._lay_out()

    def _formula(self, spec: Spec, schema: Schema, reserved: list[str]) -> Formula:
        if not 1 <= spec.degree <= HIGHEST_DEGREE:
            raise (UsageError if spec.degree < 1 else ModelError)(
                f"The degree must be from 1 to the limit of {HIGHEST_DEGREE}, not {spec.degree}."
            )
        if spec.formula is not None:
            if spec.x or spec.y is not None:
                raise UsageError("Give the model as a formula or with -x and -y, not both.")
            formula = read_formula(spec.formula, schema, reserved)
        elif spec.x and spec.y is not None:
            formula = formula_of_columns(spec.y, spec.x, schema)
        else:
            formula = implied_formula(spec, schema, reserved, self.notes)
        formula = replace(with_degree(formula, spec.degree), intercept=formula.intercept and spec.intercept)
        if formula.absorbed:
            _check_effects(formula, spec, schema)
            # The effects span the constant, so a category loses its base level as it does beside an intercept.
            formula = replace(formula, intercept=True)
        if not formula.written and not formula.intercept:
            raise ModelError("The model has no terms and no intercept, so there is nothing to fit.")
        if sum(formula.widths) > MOST_TERMS:
            raise ModelError(f"The model has {sum(formula.widths):,} terms; the limit is {MOST_TERMS:,}.")
        return formula

    def spelled(self) -> str:
        return self.formula.spelled()

    def _variables(self) -> Sequence[Variable]:
        """Return what the model takes from a row in order to predict."""
        return self.formula.variables

    def _with_axes_named(self, node: Expression, schema: Schema) -> Expression:
        """Return an expression with x and y, where no column is called so, as the one predictor and the response."""
        axes = {"x": list(self.predictor_request.numbers), "y": self.formula.response.names()}
        named = {}
        for axis in (name for name in node.names() if name in axes and not schema.matches(name)):
            if len(axes[axis]) != 1:
                role = "predictor that holds numbers" if axis == "x" else "column in its response"
                raise node.error(
                    f"There is no column {quoted(axis)}, and the model has not just one {role}. Name the column."
                )
            named[axis] = Name(axes[axis][0])
        return substituted(node, named)

    def _units(self, units: tuple[Unit, ...]) -> dict[str, Unit]:
        found: dict[str, Unit] = {}
        for unit in units:
            names = [self.schema.columns[k].name for k in self.schema.matches(unit.column)]
            if not set(names) & set(self.request.numbers):
                raise ModelError(f"--unit names {quoted(unit.column)}, which the model does not use as a number.")
            if names[0] in found:
                raise UsageError(f"--unit names {quoted(unit.column)} twice.")
            found[names[0]] = unit._replace(column=names[0])
        return found

    def _weight(self) -> Expression | None:
        if self.given_weight is None or self.weighting != "sigma":
            return self.given_weight
        return Chain((Number(Fraction(1), "1"), Chain((self.given_weight, self.given_weight), ("*",))), ("/",))

    def _lay_out(self) -> None:
        atoms, weight, extra = Atoms(self.conversions), ONE, {}
        self.weight = self._weight()
        if self.weight is not None:
            if not self.weight.names():
                raise self.weight.error(f"--{self.weighting} must use a column.")
            weight = atoms.polynomial(self.weight)
        blocks = [Block(ONE)]
        for term, contrasts in zip(self.formula.terms, _contrasts(self.formula), strict=True):
            factors = sorted((self.categories.index(v), contrasts[v]) for v in term if isinstance(v, Category))
            polynomial = product_of([atoms.polynomial(v) for v in term if isinstance(v, Expression)])
            blocks.append(Block(polynomial, tuple(k for k, _ in factors), tuple(flag for _, flag in factors)))
        regressed, watched = self._last_columns(atoms)
        blocks.append(Block(regressed))
        if sum(len(block.polynomial) for block in blocks) * len(weight) > MOST_PRODUCTS:
            raise too_many_products()
        if self.weight is not None and self.weighting != "counts":
            # The likelihood needs Σ log w.
            extra = atoms.variable(Call("log", (self.weight,)))
        # Every column is an atom, even if only its range is wanted.
        for name in _request([*self._inputs, self.formula.response], [], self.schema).numbers:
            if name in self.needed:
                atoms.variable(Name(name))
        self.atoms, self.atom_position = list(atoms.positions), atoms.positions
        self.layout = Layout(blocks, weight, tuple(extra), watched=watched)
        self.censuses = self._censuses(atoms, weight if self.weighting == "counts" else ONE)
        """For each orthogonal basis, the powers of its argument whose sums it learns from."""
        if self.censuses:
            census = tuple(monomial for powers in self.censuses.values() for power in powers for monomial in power)
            naive = self.having_learned(dict.fromkeys(self.censuses, ()))
            self.layout = replace(self.layout, census=census, like=None if naive is self else naive.layout)
        are_columns = all(isinstance(atom, Name) for atom in self.atoms)
        self.has_plain_terms = are_columns and all(len(b.polynomial) == 1 and not b.factors for b in blocks)
        self.noise_shares: dict[tuple[float, ...], list[float]] = {}

    def _censuses(self, atoms: Atoms, repeats: Polynomial) -> dict[Orthogonal, list[Polynomial]]:
        for part in (part for atom in self.atoms for part in atom.walk() if isinstance(part, Orthogonal)):
            raise part.error(
                f"{part} is known only from the sums, so it can be added, multiplied and raised to a whole power, but "
                "no more. Here, centre and scale with numbers, as in (x - 10)/2."
            )
        return {
            basis: list(accumulate([atoms.polynomial(basis.arguments[0])] * 2 * basis.width, times, initial=repeats))
            for basis in self.formula.bases
            if isinstance(basis, Orthogonal)
        }

    def having_learned(self, learned: Mapping[Any, tuple[Fraction, ...]]) -> Self:
        """Return the design in which some bases have other constants, or none."""
        known = dict(self.spec.learned) | {str(basis): constants for basis, constants in learned.items()}
        spec = self.spec._replace(learned=tuple(sorted(item for item in known.items() if item[1])))
        if spec == self.spec:
            return self
        design = type(self)(spec, self.schema)
        design.notes = self.notes
        return design

    def levels_of(self, category: Category) -> Sequence[str]:
        """Return the order of a category's levels, if it has one of its own."""
        if isinstance(category.expression, Cut):
            return category.expression.levels
        return () if category.expression else self.schema[category.column].levels

    def _last_columns(self, atoms: Atoms) -> tuple[Polynomial, Polynomial | None]:
        """Return the column that is regressed on the terms, and the response if that is another."""
        return atoms.polynomial(self.regressed), None

    @property
    def regressed(self) -> Expression:
        """The response, less any offsets."""
        response, offsets = self.formula.response, self.formula.offsets
        return Chain((response, *offsets), ("-",) * len(offsets)) if offsets else response

    def at_estimates(self, rows: "Rows", role: str) -> Sequence[Array]:
        """Return the columns of one role, among those that depend on the estimates. A linear model has none."""
        return ()

    def offset(self, rows: "Rows") -> Array | float:
        """Return the part of each row's fitted value that is no multiple of a term."""
        return sum(map(rows.evaluate, self.formula.offsets), 0.0)

    @property
    def derived(self) -> list[str]:
        """The functions of the coefficients that are always reported, as --derive takes them."""
        return []

    def within(self, group: Cell) -> "Design":
        """Return the design that one group's estimate has."""
        return self

    def stacked(self, groups: Sequence[Cell]) -> "Design":
        """Return the design that the estimate of a batch of groups has."""
        return self

    @cached_property
    def line(self) -> Expression | None:
        """Return the predictor if there is just one and it is numeric, and otherwise None."""
        is_line = len(self.formula.terms) == 1 == len(self.numeric) and not (self.categories or self.formula.offsets)
        return self.numeric[0] if is_line and not self.effects else None

    @cached_property
    def is_direct(self) -> bool:
        """Return whether all the columns of numbers go to the kernel as they are."""
        is_plain = not (self.weight or self.where or self.has_computed_levels)
        return is_plain and set(self.atoms) == set(map(Name, self.request.numbers))

    @cached_property
    def plain_columns(self) -> list[tuple[str, int]]:
        """Return the columns of numbers, other than dates and durations, with their positions among the atoms."""
        columns = ((atom.name, k) for k, atom in enumerate(self.atoms) if isinstance(atom, Name))
        return [(name, k) for name, k in columns if not self.is_date(Name(name)) and self.schema[name].sign != ":"]

    @property
    def ungrouped(self) -> "Design":
        return self._without_groups if self.spec.by else self

    @cached_property
    def _without_groups(self) -> "Design":
        return type(self)(self.spec._replace(by=()), self.schema)

    def unit(self, node: Expression) -> str:
        """Return the unit of a bare column, or "" for any other expression."""
        if not isinstance(node, Name):
            return ""
        if node.name in self.units:
            return self.units[node.name].target
        return DAY if self.is_date(node) else self.schema[node.name].unit

    def is_date(self, node: Expression) -> bool:
        return isinstance(node, Name) and self.schema[node.name].kind is Kind.DATE

    def check_columns(self, schema: Schema, request: Request) -> None:
        """Raise DataError unless another table has this design's units, and has dates in just the same columns."""
        for name in request.numbers:
            fitted, given = self.units[name].source if name in self.units else self.schema[name].unit, schema[name].unit
            if given and fitted and given not in (fitted, self.schema[name].unit):
                raise DataError(
                    f"Column {quoted(name)} is in {quoted(given)} in {schema.source}, but the model takes "
                    f"{quoted(fitted)}."
                )
            kinds = {self.schema[name].kind, schema[name].kind}
            if kinds == {Kind.DATE, Kind.NUMBER}:
                raise DataError(
                    f"Column {quoted(name)} holds {schema[name].kind}s in {schema.source}, "
                    f"but the model was fitted on {self.schema[name].kind}s."
                )


def term_label(term: Term) -> str:
    return ":".join(v.column if isinstance(v, Category) else label(v) for v in term)


def _check_effects(formula: Formula, spec: Spec, schema: Schema) -> None:
    if spec.deming is not None or spec.sigma_x is not None:
        raise ModelError("A line with errors in x cannot absorb effects.")
    response = {schema.position(name) for name in formula.response.names()}
    for effect in formula.absorbed:
        if response == {schema.position(name) for name in effect}:
            raise ModelError(f"{':'.join(effect)} gives the response, so it cannot be an absorbed effect too.")


def _names(nodes: Iterable[Expression | None]) -> list[str]:
    return [name for node in nodes if node for name in node.names()]


def _request(nodes: Iterable[Expression | None], labels: list[str], schema: Schema) -> Request:
    found = [use for node in nodes if node for use in uses(node, schema)]
    numbers = dict.fromkeys(name for name, as_labels in found if not as_labels)
    return Request(tuple(numbers), tuple(dict.fromkeys([*labels, *(name for name, as_labels in found if as_labels)])))


def _contrasts(formula: Formula) -> list[dict[Category, bool]]:
    """Return, for each term, which of its factors lose their base level.

    By R's rule, a factor loses it if the term without that factor lies within an earlier term.
    """
    coding, spans_constant = [], formula.intercept
    for position, term in enumerate(formula.terms):
        flags = {}
        for variable in term:
            if isinstance(variable, Category):
                rest = set(term) - {variable}
                flags[variable] = not rest or any(rest <= set(earlier) for earlier in formula.terms[:position])
                if flags[variable] and not spans_constant:
                    flags[variable], spans_constant = False, True
        coding.append(flags)
    return coding
