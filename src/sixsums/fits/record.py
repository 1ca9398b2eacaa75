"""What a fit holds, grouped or not: a model, its sums, and how they came about. Never the rows."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..caching import cached_property
from ..errors import ModelError
from ..exact.by_cell import Cell
from ..exact.sums import Sums
from ..model.codes import Spreads, added, code_warnings
from ..model.levels import sort_levels
from ..model.model import Model
from ..model.tally import check_size
from ..read.table import Kind
from ..stats.estimates import Estimates
from ..stats.report import Inference, Report
from ..wording import quoted

if TYPE_CHECKING:
    from ..stats.robust import Meat

_PRIME = 2**127 - 1
_NEEDS_ROWS = (
    "Robust errors need the residuals of every row, which a merge does not have. Fit all the rows together for them."
)


@dataclass(eq=False)
class Record:
    model: Model
    sums: Sums
    inference: Inference
    readings: frozenset[str] = frozenset()
    reading_warnings: tuple[str, ...] = ()
    meats: Mapping[Cell, "Meat | str"] = field(default_factory=dict)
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
    def _reports(self) -> dict[Cell, Report]:
        return {}

    def report(self, group: Cell = ()) -> Report:
        if group not in self._reports:
            estimates = Estimates(
                self.model, self.sums.of_group(group) if group else self.sums, self.inference.absolute_sigma
            )
            meat = self.meats.get(group, _NEEDS_ROWS) if self.inference.se else None
            self._reports[group] = Report(estimates, self.inference, meat, self.floats, () if group else self.warnings)
        return self._reports[group]

    @property
    def floats(self) -> str:
        return "mixed" if len(self.readings) > 1 else next(iter(self.readings), self.model.spec.floats or "decimal")

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return self.merged or (fingerprint(self.sums),)

    def __add__(self, other: "Record") -> "Record":
        _check_alike(self, other)
        sums = self.sums + other.sums
        model = _with_levels_of_both(self.model, other.model)
        check_size(model, sums)
        spreads = added(self.spreads, other.spreads) if self.spreads and other.spreads else {}
        warnings = self.reading_warnings + other.reading_warnings if spreads else self.warnings + other.warnings
        readings, parts = self.readings | other.readings, self.parts + other.parts
        return Record(model, sums, self.inference, readings, tuple(dict.fromkeys(warnings)), {}, parts, spreads=spreads)


def fingerprint(sums: Sums) -> str:
    """Of the values of the sums, whatever units they are counted in."""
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
    for column in left.model.schema.columns:
        other = right.model.schema[column.name]
        if column.name in left.model.request.numbers and (column.kind is Kind.DATE) != (other.kind is Kind.DATE):
            raise ModelError(f"These fits cannot be merged: {quoted(column.name)} holds dates in only one of them.")
        if column.unit and other.unit and column.unit != other.unit:
            raise ModelError(
                f"These fits cannot be merged, since they differ in the units of {quoted(column.name)}: "
                f"{quoted(column.unit)} and {quoted(other.unit)}."
            )


def _defining(record: Record) -> dict[str, str]:
    spec, inference = record.model.spec, record.inference
    return {
        "their formula": record.model.formula.spelled(explicit=True),
        "their weights": " ".join(spec.weighting or ("none",)),
        "--where": spec.where or "none",
        "their units": ", ".join(f"{u.column}: {u.source} -> {u.target}" for u in spec.units) or "none",
        "--by": ", ".join(spec.by) or "none",
        "--keep-all": str(spec.keep_all),
        "their errors": inference.se or ("absolute" if inference.absolute_sigma else "classical"),
        "--cluster": spec.cluster or "none",
        "what they sum": ", ".join(map(str, record.model.atoms)),
    }


def _with_levels_of_both(left: Model, right: Model) -> Model:
    """A declared order of levels stands, so the two must agree on the levels that they share."""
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
    return left if schema == left.schema else Model(left.spec, schema)
