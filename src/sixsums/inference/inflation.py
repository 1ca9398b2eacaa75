"""Variance inflation factors."""

import flint
import numpy as np

from ..estimators.estimate import Estimate
from ..exact.algebra.large import precision
from .anova import kept_by_term
from .distributions import defined


def inflation_factors(e: Estimate) -> dict[str, float | None]:
    """Return the factor of each kept column but the intercept."""
    return {e.names[e.kept[k]]: defined(e.inflation(k)) for k in range(e.centred, e.rank)}


def generalised_inflation(e: Estimate) -> dict[str, float | None]:
    """Return each term's factor after Fox and Monette: det(centred XᵀX) · det((XᵀX)⁻¹), both over its columns."""
    terms = kept_by_term(e)
    if all(len(positions) == 1 for _, positions in terms):
        return {name: defined(e.inflation(k)) for name, (k,) in terms}
    bread, bits = e.bread(128)
    factors = {}
    with precision(bits):
        for name, positions in terms:
            spread = e.kept_moments.select([*range(e.centred), *positions]).partial_out(e.centred).balls()
            product = flint.arb_mat(spread.tolist()) * flint.arb_mat(bread[np.ix_(positions, positions)].tolist())
            factors[name] = defined(float(product.det()))
    return factors
