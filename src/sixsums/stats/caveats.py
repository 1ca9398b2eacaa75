"""Why something is undefined, dropped or not to be trusted."""

from collections.abc import Iterable
from fractions import Fraction

from ..exact.rounding import ratio
from ..exact.solve import Dependence
from ..model.expression import label
from ..read.table import loosely
from ..wording import counted, listed, quoted, short_number
from .estimates import Estimates

NEAR_DEPENDENCE = 1000
"""The variance inflation factor from which a warning is given."""
_MOST_DEPENDENCIES = 20


def caveats(e: Estimates) -> list[str]:
    design, dependent = e.design, list(e.solution.dependent.items())
    found = design.missing_bases() if design.levels else []
    found += [_dropped(e, column, dependence) for column, dependence in dependent[:_MOST_DEPENDENCIES]]
    if rest := [design.names[column] for column, _ in dependent[_MOST_DEPENDENCIES:]]:
        found.append(f"Also dropped, since they depend on earlier terms: {listed(rest, len(rest))}.")
    for category, levels in zip(e.model.categories, design.levels, strict=True):
        found += look_alikes(category.column, levels)
        if len(levels) == 1:
            found.append(f"{category.column} has only the level {quoted(levels[0])}, so no levels can be compared.")
    return found + _response_caveats(e) + _near_dependence(e)


def look_alikes(column: str, levels: Iterable[str]) -> list[str]:
    """ "North" and "north." may be one level typed twice, but "Aa" and "aa" are two genotypes."""
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(loosely(level).rstrip(".,;"), level)
        if first != level:
            return [f"{column} has both {quoted(first)} and {quoted(level)}, which count as different levels."]
    return []


def _dropped(e: Estimates, column: int, dependence: Dependence) -> str:
    design, name, weights = e.design, e.design.names[column], dependence.combination
    if len(weights) == 1:
        return f"{name} is zero in every row, so its coefficient is undefined."
    if e.sums.totals[()][()][0] == 1:
        return f"There is only one row, so the coefficient of {name} is undefined."
    gram, noise = design.gram, 0 if dependence.exact else e.noise.energy(weights)
    if gram[column][column] * weights[column] ** 2 <= noise:
        return f"{name} is zero up to rounding, so its coefficient is undefined."
    # In a dependence up to rounding, parts no larger than the noise, or than a millionth of the whole, are left out.
    centre = Fraction(e.centred, gram[0][0] or 1)
    sizes = {i: weight**2 * (gram[i][i] - centre * gram[0][i] ** 2 * bool(i)) for i, weight in weights.items()}
    floor = 0 if dependence.exact else max(sizes[column] / 10**12, 4 * noise)
    parts = {
        i: Fraction(-weight * design.divisors[i], weights[column] * design.divisors[column])
        for i, weight in weights.items()
        if i != column and sizes[i] >= floor
    }
    how = "" if dependence.exact else " up to rounding"
    if e.centred and list(parts) == [0]:
        return f"{name} is constant{how} (always {short_number(parts[0])}), so its coefficient is undefined."
    terms = []
    for i, value in list(parts.items())[:8]:
        size = short_number(abs(value))
        term = size if e.centred and not i else design.names[i] if size == "1" else f"{size}*{design.names[i]}"
        terms.append(f"{'-' if value < 0 else '+'} {term}")
    equation = " ".join(terms).removeprefix("+ ") + " + ..." * (len(parts) > 8)
    return f"{name} was dropped, since it depends on earlier terms: {name} = {equation or 0}{how}."


def _response_caveats(e: Estimates) -> list[str]:
    response, found = e.model.formula.response, []
    if not e.df_resid:
        undefined = "sigma and F are" if e.absolute_sigma else "the standard errors, sigma and F are"
        found.append(
            f"With {counted(e.n, 'row')} for {counted(e.rank, 'coefficient')}, the fit is exact and {undefined} "
            "undefined."
        )
    if not e.tss[0]:
        state = "constant" if e.centred else "zero in every row"
        found.append(f"{label(response)} is {state}, so R² and F are undefined.")
    elif e.df_resid and not e.values.rss:
        found.append(
            "The fit is perfect: every residual is zero, so t, F and the likelihood are infinite or undefined."
        )
    if e.df_resid and not e.df_model and e.tss[0] and not e.solution.dependent:
        found.append("The model has no predictor, so F is undefined.")
    gram = e.design.gram
    if e.centred and e.tss[0] and e.noise.shares[-1]:
        spread = gram[0][0] * gram[-1][-1] - gram[0][-1] ** 2
        if ratio(spread, gram[0][0] * gram[-1][-1]) <= e.noise.shares[-1] and spread <= gram[0][0] * e.noise.energy(
            {len(gram) - 1: 1}
        ):
            found.append(f"{label(response)} is constant up to rounding, so the fit describes only rounding errors.")
    return found


def _near_dependence(e: Estimates) -> list[str]:
    inflated = e.inflated_columns(NEAR_DEPENDENCE)
    if not inflated:
        return []
    return [
        f"{listed([e.design.names[column] for column in inflated])} are nearly dependent (variance inflation up to "
        f"{max(inflated.values()):.3g}), so small changes in the data can change their coefficients greatly."
    ]
