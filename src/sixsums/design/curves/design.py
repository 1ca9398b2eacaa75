"""A curve as the linear model of its last step: its residual, regressed on its slopes by the parameters."""

from collections.abc import Sequence

import numpy as np

from ...caching import cached_property
from ...errors import ModelError
from ...exact.sums.plan import Array
from ...read.table import Schema
from ..design import Design, Spec
from ..expression import AtEstimate, Call, Chain, Expression
from ..formula import Formula, Variable, sides_of
from ..iterated import IteratedDesign
from ..limits import MOST_OPERATIONS
from ..polynomial import Atoms, Polynomial
from ..rows import Rows
from .curve import Curve
from .operations import AT_LIMITS, QUICK
from .ranges import Bounds, bounds_of
from .shapes import derived_of

_TANGENT, _RESIDUAL = "curve's slope by", "residual"


class CurveDesign(IteratedDesign):
    is_curve = True
    line = None

    def _formula(self, spec: Spec, schema: Schema, reserved: list[str]) -> Formula:
        response, function = sides_of(spec.formula or "", lambda name: name in spec.parameters or schema.matches(name))
        self.curve = curve = Curve(response, function, spec.parameters)
        if len(curve.tape.needed([curve.value])) > MOST_OPERATIONS:
            raise ModelError(f"The curve has more than {MOST_OPERATIONS} operations, which is the limit.")
        named = enumerate(zip(spec.parameters, curve.gradient, strict=True))
        slopes = (
            AtEstimate(_TANGENT, k, name, curve.predictors, slope == curve.tape.one) for k, (name, slope) in named
        )
        return Formula(response, tuple((slope,) for slope in slopes), intercept=False)

    def spelled(self) -> str:
        return str(Chain((self.curve.response, self.curve.function), ("~",)))

    def _variables(self) -> Sequence[Variable]:
        return self.curve.predictors

    def _last_columns(self, atoms: Atoms) -> tuple[Polynomial, Polynomial | None]:
        residual = AtEstimate(_RESIDUAL, 0, "", tuple(self.curve.inputs))
        return atoms.variable(residual), atoms.polynomial(self.formula.response)

    @cached_property
    def survey(self) -> Design:
        """The linear model of the same columns, whose pass counts the rows and checks them."""
        terms = tuple((Call("as.numeric", (node,)),) for node in self.curve.predictors)
        formula = Formula(self.formula.response, terms, intercept=True).spelled()
        return Design(self.spec._replace(formula=formula, parameters=()), self.schema)

    @cached_property
    def bounds(self) -> Bounds:
        return bounds_of(self.spec.bounds, self.spec.parameters)

    def offset(self, rows: Rows) -> Array:
        return rows.at_estimates(_TANGENT)[-1]

    @property
    def derived(self) -> list[str]:
        return derived_of(self.spec.shape, self.spec.parameters) if self.spec.shape else []

    def at_estimates(self, rows: Rows, role: str) -> Sequence[Array]:
        """Return the residual; or the slopes and then the value."""
        curve = self.curve
        if not len(rows):
            return [np.zeros(0)] * (len(curve.parameters) + 1)
        values = self.solved(rows, "values")
        if role == _RESIDUAL:
            residual = rows.evaluate(curve.response) - self.offset(rows)
            return self._with_digits([residual], (curve.residual,), curve.inputs, values, rows)
        outputs = (*curve.gradient, curve.value)
        columns = [rows.evaluate(node) for node in curve.predictors]
        with np.errstate(all="ignore"):
            found = curve.tape.run(outputs, values, columns, QUICK)
            if not all(np.isfinite(np.sum(column)) for column in found):
                found = curve.tape.run(outputs, values, columns, AT_LIMITS)
                # Where the curve has no value, it has no slopes.
                found = [np.where(np.isfinite(found[-1]), column, np.nan) for column in found]
        whole = [column if np.ndim(column) else np.full(len(rows), column) for column in found]
        return self._with_digits(whole, outputs, curve.predictors, values, rows)

    def _with_digits(
        self, columns: list[Array], outputs: tuple[int, ...], inputs: Sequence[Expression], values: Array, rows: Rows
    ) -> list[Array]:
        """Work some columns out again in many digits, in the rows whose solution needs that."""
        needy = self.solved(rows, "needs_digits")
        if not needy.any():
            return columns
        from .balls import run_in_balls

        chosen = np.flatnonzero(np.broadcast_to(needy, len(rows)))
        parameters = np.broadcast_to(values.reshape(len(values), -1), (len(values), len(rows)))[:, chosen]
        precise = run_in_balls(self.curve.tape, outputs, parameters, inputs, rows.take(chosen))
        mended = np.array(columns)
        mended[:, chosen] = np.where(np.isfinite(precise), precise, mended[:, chosen])
        return list(mended)
