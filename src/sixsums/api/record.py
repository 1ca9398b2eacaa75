"""What a fit holds, grouped or not: a model, its sums, and how they came about. Never the rows."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from ..caching import cached_property
from ..covariance import covariance_for
from ..covariance.base import Covariance, Inference, Meat
from ..design.bases.cuts import Cut
from ..design.bases.splines import Spline
from ..design.design import Design
from ..design.lags import has_lags
from ..design.levels import sort_levels
from ..design.rows import Rows
from ..errors import DataError, ModelError
from ..estimators import estimator_for
from ..estimators.estimate import Estimate
from ..exact.sums.by_cell import Cell
from ..exact.sums.sums import Sums
from ..inference.summary import Summary, summarise
from ..passes.codes import Spreads, added, code_warnings
from ..passes.learning import with_polynomials
from ..passes.tally import check_size
from ..read.table import Kind
from ..wording import listed, printable, quoted

if TYPE_CHECKING:
    from ..inference.prediction import Predictor

_PRIME = 2**127 - 1
Value = TypeVar("Value")
_NO_MEAT = Meat()
_MERGED = Meat(
    remark="Robust errors need every residual, which a merge does not have. Fit all the rows together for them."
)


@dataclass(eq=False)
class Record:
    design: Design
    sums: Sums
    inference: Inference
    readings: frozenset[str] = frozenset()
    reading_warnings: tuple[str, ...] = ()
    meats: Mapping[Cell, Meat] = field(default_factory=dict)
    merged: tuple[str, ...] = ()
    """The fingerprints of its parts; none if it is not a merge."""
    notes: tuple[str, ...] = ()
    """What was chosen or skipped in reading the rows. A saved model does not keep these."""
    spreads: Spreads = field(default_factory=dict)
    """Empty in a loaded model, which has their warnings among its own."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.reading_warnings, *code_warnings(self.spreads))

    @cached_property
    def _known(self) -> dict[tuple[str, Cell], Any]:
        return {}

    def _once(self, what: str, group: Cell, make: Callable[[], Value]) -> Value:
        if (what, group) not in self._known:
            self._known[what, group] = make()
        found: Value = self._known[what, group]
        return found

    def estimate(self, group: Cell = ()) -> Estimate:
        """Return the estimate of one group. An ungrouped fit has the one group ()."""
        estimator = estimator_for(self.design)
        if not group:
            return self._once("estimate", group, lambda: estimator(self.design, self.sums))
        return self._once("estimate", group, lambda: estimator(self.design.within(group), self.sums.of_group(group)))

    def of_group(self, group: Cell) -> "Record":
        """Return the record of one group, as if its rows had been fitted alone."""
        meats: dict[Cell, Meat] = {(): self.meats[group]} if group in self.meats else {}
        design = self.design.within(group).ungrouped
        return Record(design, self.sums.of_group(group), self.inference, self.readings, (), meats)

    def covariance(self, group: Cell = ()) -> Covariance:
        kind = covariance_for(self.design, self.inference.se)
        meat = self.meats.get(group, _MERGED if kind.gatherer else _NO_MEAT)
        return self._once("covariance", group, lambda: kind(self.estimate(group), self.inference, meat))

    def summary(self, group: Cell = ()) -> Summary:
        return self._once("summary", group, lambda: summarise(self.covariance(group)))

    def predictor(self, group: Cell = (), rows: Rows | None = None) -> "Predictor":
        from ..inference.prediction import Predictor

        self.check_group(group, rows)
        kind = Predictor
        if self.design.effects:
            from ..inference.effects import EffectsPredictor

            kind = EffectsPredictor
        elif self.design.spec.penalty is not None:
            from ..inference.penalised import PenalisedPredictor

            kind = PenalisedPredictor
        return self._once("predictor", group, lambda: kind(self.covariance(group)))

    def check_group(self, group: Cell, rows: Rows | None) -> None:
        """Raise DataError if some new rows are of a group that has no fit."""
        if rows and group not in self.sums.extents:
            levels = zip(self.design.spec.by, group, strict=True)
            named = listed([f"{quoted(column)} = {quoted(level)}" for column, level in levels])
            raise DataError(f"{rows.place(0)}: the model has no fit for the group with {named}. Leave its rows out.")

    def with_meats(self, meats: Mapping[Cell, Meat]) -> "Record":
        record = replace(self, meats=meats)
        record._known.update((key, value) for key, value in self._known.items() if key[0] == "estimate")
        return record

    @property
    def floats(self) -> str:
        return "mixed" if len(self.readings) > 1 else next(iter(self.readings), self.design.spec.floats or "decimal")

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return self.merged or (fingerprint(self.sums),)

    def __add__(self, other: "Record") -> "Record":
        for design in (self.design, other.design):
            if not estimator_for(design).merges:
                raise ModelError(
                    f"Fits of {design.spec.formula} cannot be merged, since each one's sums hold only at its own "
                    "estimates. Fit all the rows together."
                )
        if has_lags(self.design.schema.names):
            raise ModelError(
                "Fits with lags cannot be merged, since a lag reaches from one part into the next. Fit them as one."
            )
        _check_alike(self, other)
        sums = self.sums + other.sums
        design = with_polynomials(_with_levels_of_both(self.design, other.design), sums)
        check_size(design, sums)
        spreads = added(self.spreads, other.spreads) if self.spreads and other.spreads else {}
        warnings = self.reading_warnings + other.reading_warnings if spreads else self.warnings + other.warnings
        readings, parts = self.readings | other.readings, self.parts + other.parts
        return Record(
            design, sums, self.inference, readings, tuple(dict.fromkeys(warnings)), {}, parts, spreads=spreads
        )


def fingerprint(sums: Sums) -> str:
    """Return a fingerprint of the values of the sums, whatever units they are counted in."""
    digest = hashlib.sha256()
    for factors, monomials in sorted(sums.monomials.items()):
        scales = [pow(sums.denominator(monomial), -1, _PRIME) for monomial in monomials]
        for cell, totals in sorted(sums.totals[factors].items()):
            residues = [total * scale % _PRIME for total, scale in zip(totals, scales, strict=True)]
            digest.update(ascii((factors, cell, residues)).encode())
    return digest.hexdigest()[:32]


def _check_alike(left: Record, right: Record) -> None:
    a, b = (_defining(record) for record in (left, right))
    for what in a:
        if a[what] != b[what]:
            raise ModelError(
                f"These fits cannot be merged, since they differ in {what}: {quoted(a[what])} and {quoted(b[what])}."
            )
    for own, others in zip(left.design.formula.bases, right.design.formula.bases, strict=True):
        if isinstance(own, Spline | Cut) and own.learned != others.learned:
            raise ModelError(
                f"These fits cannot be merged, since each placed the knots of {own} by its own rows. Fit every part "
                f"with the same ones, such as those of the first:\n\n    {printable(own.with_fixed_knots())}"
            )
    for column in left.design.schema.columns:
        other = right.design.schema[column.name]
        if column.name in left.design.request.numbers and (column.kind is Kind.DATE) != (other.kind is Kind.DATE):
            raise ModelError(f"These fits cannot be merged: {quoted(column.name)} holds dates in only one of them.")
        if column.unit and other.unit and column.unit != other.unit:
            raise ModelError(
                f"These fits cannot be merged, since they differ in the units of {quoted(column.name)}: "
                f"{quoted(column.unit)} and {quoted(other.unit)}."
            )


def _defining(record: Record) -> dict[str, str]:
    spec, inference = record.design.spec, record.inference
    return {
        "their formula": record.design.formula.spelled(explicit=True),
        "their weights": " ".join(spec.weighting or ("none",)),
        "their conditions": spec.where or "none",
        "their units": ", ".join(f"{u.column}: {u.source} -> {u.target}" for u in spec.units) or "none",
        "their groups": ", ".join(spec.by) or "none",
        "which terms they keep": "all" if spec.keep_all else "the usual",
        "their ratio for Deming's line": str(spec.deming or "none"),
        "their penalty": "none" if spec.penalty is None else f"{spec.penalty!r} lasso",
        "their penalty's strength": str(spec.strength or "none given"),
        "their folds": str(spec.folds or "none"),
        "their errors": inference.se or ("absolute" if inference.absolute_sigma else "classical"),
        "their clusters": ", ".join(spec.cluster) or "none",
        "what they sum": ", ".join(map(str, record.design.atoms)),
    }


def _with_levels_of_both(left: Design, right: Design) -> Design:
    """Return a design with the declared levels of both. Raises ModelError if they order those that they share apart."""
    columns = []
    for column in left.schema.columns:
        others = right.schema[column.name].levels
        shared = set(column.levels) & set(others)
        if [level for level in column.levels if level in shared] != [level for level in others if level in shared]:
            raise ModelError(
                f"These fits cannot be merged: they order the levels of {quoted(column.name)} differently."
            )
        levels = tuple(dict.fromkeys(column.levels + others))
        if all(list(part) == sort_levels(part) for part in (column.levels, others)):
            # pandas declares the sorted order of whichever levels a part happens to have.
            levels = tuple(sort_levels(levels))
        columns.append(column._replace(levels=levels, unit=column.unit or right.schema[column.name].unit))
    schema = replace(left.schema, columns=tuple(columns))
    return left if schema == left.schema else type(left)(left.spec, schema)
