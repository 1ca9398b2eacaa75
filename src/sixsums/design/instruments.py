"""A design with instruments sums them as its last terms. Without them, it is the equation that is estimated."""

import copy
from dataclasses import replace
from functools import lru_cache

from .design import Design


def without_instruments(design: Design) -> Design:
    """Return the design of the regressors alone, which shares its atoms, its sums and its rows with the whole."""
    return _equation_of(design) if design.formula.instruments else design


@lru_cache(maxsize=32)
def _equation_of(design: Design) -> Design:
    formula, layout = replace(design.formula, instruments=()), design.layout
    equation = copy.copy(design)
    equation.formula, equation.line = formula, None
    equation.categories = [variable for variable in design.categories if variable in formula.variables]
    equation.numeric = [variable for variable in design.numeric if variable in formula.variables]
    equation.layout = replace(layout, blocks=[*layout.blocks[: len(formula.terms) + 1], layout.blocks[-1]], like=layout)
    alone = Design(design.spec._replace(formula=formula.spelled(), units=()), design.schema)
    equation.predictor_request = alone.predictor_request
    return equation
