"""The design of a new fit, checked for what would run but not do what was meant."""

from dataclasses import replace
from functools import lru_cache

from ..errors import ModelError
from ..read.table import Schema
from .checks import check_dates, check_penalty_and_folds, check_sigma
from .design import Design, Spec
from .expression import Name, label
from .formula import Category, Term
from .lags import lag_named


@lru_cache(maxsize=32)
def build_design(spec: Spec, schema: Schema) -> Design:
    """Return the design of a new fit. Raises ModelError if it would not do what was meant."""
    design = Design(spec, schema)
    response = design.formula.response

    def is_response(term: Term) -> bool:
        if len(term) > 1:
            return False
        own = (term[0].expression or Name(term[0].column)) if isinstance(term[0], Category) else term[0]
        if isinstance(own, Name) and isinstance(response, Name):
            return schema.position(own.name) == schema.position(response.name)
        return own == response

    if any(map(is_response, design.formula.terms)):
        terms = tuple(term for term in design.formula.written if not is_response(term))
        design = Design(design.spec._replace(formula=replace(design.formula, written=terms).spelled()), schema)
        design.notes.append(f"{label(response)} is the response, so it was left out of the predictors.")
    check_meaning(design)
    return design


def check_meaning(design: Design) -> None:
    """Refuse a design that would run, but not do what was meant."""
    response = design.formula.response
    check_dates([*design.numeric, response, *filter(None, [design.where, design.given_weight])], design.schema)
    if design.spec.folds is not None or design.spec.penalty is not None:
        check_penalty_and_folds(design)
    if design.effects and not design.spec.by:
        _check_lags(design)
    if design.weighting == "sigma" and design.given_weight:
        products = design.layout.blocks[-1].polynomial
        is_linear = all(
            len(product) < 2 and all(isinstance(design.atoms[k], Name) for k in product) for product in products
        )
        check_sigma(response, design.given_weight, is_linear)


def _check_lags(design: Design) -> None:
    for name in design.schema.names:
        if (lag := lag_named(name)) and lag.by is None:
            unit = Name(design.effects[0][0])
            raise ModelError(
                f"{name} would reach from one level of {unit} into the next. Say whose rows follow each other, as in "
                f"lag({Name(lag.column)}, by={unit}). For a single series, make the lagged column before the fit."
            )
