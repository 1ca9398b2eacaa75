"""Why something is undefined, dropped or not to be trusted."""

import re
from collections.abc import Iterable, Sequence

from ..design.expression import label
from ..design.formula import Category
from ..estimators.errors_in_x import ErrorsInX
from ..estimators.estimate import Estimate
from ..estimators.instruments.two_stage import Instrumented
from ..exact.algebra.rounding import rounded
from ..read.table import loosely
from ..read.values.spelling import TIME_LIKE
from ..wording import counted, listed, quoted, short_number

NEAR_DEPENDENCE = 1000
"""The variance inflation factor from which a warning is given."""
_MOST_DEPENDENCIES = 20
_ROUNDING = 1e-14


def caveats(e: Estimate, is_sigma_known: bool) -> list[str]:
    if isinstance(e, Instrumented) and not e.stages.is_identified:
        return [e.stages.why_unidentified]
    return level_caveats(e) + _response_caveats(e, is_sigma_known) + _near_dependence(e)


def level_caveats(e: Estimate) -> list[str]:
    """Say what is amiss with the levels of the categories, and which terms were dropped."""
    found = [*(e.columns.missing_bases() if e.columns.levels else ()), *dropped_terms(e), *_idle_bases(e)]
    for category, levels in zip(e.design.categories, e.columns.levels, strict=True):
        found += look_alikes(category.column, levels)
        if category.inferred and not e.design.schema[category.column].declared:
            found += _times_as_levels(category, levels)
        if len(levels) == 1:
            found.append(f"{category.column} has only the level {quoted(levels[0])}, so no levels can be compared.")
    return found


def _idle_bases(e: Estimate) -> list[str]:
    """Warn of a base level in a term that has a column for every level, of which another was then dropped."""
    blocks = [e.design.layout.blocks[e.columns.items[column].block] for column in e.dependences if e.design.categories]
    categories = dict.fromkeys(
        e.design.categories[factor]
        for block in blocks
        for factor, has_base in zip(block.factors, block.contrasts, strict=True)
        if not has_base and (len(block.factors) > 1 or any(block.polynomial))
    )
    return [
        f"{quoted(category.base)} is not the base of {category.column} in an interaction that has every level. To "
        f"measure from it, add that interaction without {category.column} to the formula, as in {category}:x + x."
        for category in categories
        if category.base is not None
    ]


def dropped_terms(e: Estimate) -> list[str]:
    """Say why each dropped term was dropped."""
    columns = list(e.dependences)
    found = [_dropped(e, column) for column in columns[:_MOST_DEPENDENCIES]]
    if rest := [e.names[column] for column in columns[_MOST_DEPENDENCIES:]]:
        found.append(f"Also dropped, since they depend on earlier terms: {listed(rest, len(rest))}.")
    return found


def unidentified(e: Estimate) -> dict[int, str]:
    """Return a note for each kept column whose coefficient has taken in that of a dropped one."""
    taken_in: dict[int, list[str]] = {}
    for column, dependence in e.dependences.items():
        for part in e.kept if _is_past_the_rows(e, column) else dependence.parts:
            taken_in.setdefault(part, []).append(e.names[column])
    return {part: f"not identified apart from {listed(names, 2)}" for part, names in taken_in.items()}


def look_alikes(column: str, levels: Iterable[str]) -> list[str]:
    """Warn of levels such as "North" and "north.", which may be one typed twice, or like "Aa" and "aa" be two."""
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(loosely(level).rstrip(".,;"), level)
        if first != level:
            return [f"{column} has both {quoted(first)} and {quoted(level)}, which count as different levels."]
    return []


def _times_as_levels(category: Category, levels: Sequence[str]) -> list[str]:
    """Warn that a column of values such as 00:01 or 2024Q1 has a coefficient for each, and no slope."""
    return [
        f"{category.column} was taken as a category, though values such as {quoted(levels[0])} look like {kind}. "
        f"For a trend, write them like {example}. For an effect of each, write C({category})."
        for kind, (is_like, example) in TIME_LIKE.items()
        if len(levels) > 2 and all(map(is_like, levels))
    ]


def _is_past_the_rows(e: Estimate, column: int) -> bool:
    """Return whether the columns before this one have used up the rows. An empty cell of a category tells more."""
    return e.rank == e.sums.rows and column > e.kept[-1] and (e.rank == 1 or not e.design.categories)


def _dropped(e: Estimate, column: int) -> str:
    name, dependence = e.names[column], e.dependences[column]
    if isinstance(e, ErrorsInX) and e.is_vertical:
        return f"The best line is vertical, since {name} and the response are uncorrelated, so its slope is undefined."
    if e.design.formula.absorbed and not dependence.parts:
        # R's ivreg names the predictors again after the bar.
        hint = " For instruments, write y ~ w | x ~ z." if (name,) in e.design.formula.absorbed else ""
        return f"{name} was dropped, since the absorbed effects explain it.{hint}"
    if _is_past_the_rows(e, column):
        rows = "is only one row" if e.rank == 1 else f"are only {e.rank} rows"
        return f"There {rows}, so the coefficient of {name} is undefined."
    if dependence.is_zero and dependence.is_exact:
        return f"{name} is zero in every row, so its coefficient is undefined."
    if dependence.is_zero:
        return f"{name} is zero up to rounding, so its coefficient is undefined."
    parts, how = dependence.weights, "" if dependence.is_exact else " up to rounding"
    if e.centred and list(parts) == [0]:
        return f"{name} is constant{how} (always {short_number(parts[0])}), so its coefficient is undefined."
    terms = []
    for i, value in list(parts.items())[:8]:
        size = short_number(abs(value))
        term = size if e.centred and not i else e.names[i] if size == "1" else f"{size}*{e.names[i]}"
        terms.append(f"{'-' if value < 0 else '+'} {term}")
    equation = re.sub(r"^(?:\+|(-)) ", r"\1", " ".join(terms))
    if len(parts) > 8:
        equation += " + ..."
    if e.design.formula.absorbed:
        equation += " + effects"
    return f"{name} was dropped, since it depends on earlier terms: {name} = {equation or 0}{how}."


def _response_caveats(e: Estimate, is_sigma_known: bool) -> list[str]:
    response, found = e.design.regressed, []
    if not e.df_resid:
        undefined = "sigma is" if is_sigma_known else "the standard errors, sigma and F are"
        found.append(
            f"With {counted(e.n, 'row')} for {counted(e.n - e.df_resid, 'coefficient')}, the fit is exact and "
            f"{undefined} undefined."
        )
    if not e.tss[0]:
        state, share = "constant" if e.centred else "zero in every row", "R²"
        if e.design.formula.absorbed:
            state, share = "explained by the effects alone", "the within R²"
        found.append(f"{label(response)} is {state}, so {share} and F are undefined.")
    elif e.df_resid and not e.is_exact and 0 < rounded(e.unexplained) < _ROUNDING**2:
        found.append("The fit is perfect up to rounding, so its errors and tests describe only rounding errors.")
    elif e.df_resid and not e.rss[0]:
        found.append(
            "The fit is perfect: every residual is zero, so t, F and the likelihood are infinite or undefined."
        )
    if e.df_resid and not e.df_model and e.tss[0] and not e.dependences:
        found.append("The model has no predictor, so F is undefined.")
    if e.is_response_lost_in_noise:
        found.append(f"{label(response)} is constant up to rounding, so the fit describes only rounding errors.")
    return found


def _near_dependence(e: Estimate) -> list[str]:
    inflated = e.inflated_columns(NEAR_DEPENDENCE)
    if not inflated:
        return []
    return [
        f"{listed([e.names[column] for column in inflated])} are nearly dependent (variance inflation up to "
        f"{max(inflated.values()):.3g}), so small changes in the data can change their coefficients greatly."
    ]
