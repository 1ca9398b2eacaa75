"""The steps that every lesson ends with: R², and the variance behind the standard errors."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ..report.document import Block, Chain, Equations, Heading, Paragraph, say
from ..report.numerals import Numeral, Numerals, minus, over, symbol, total
from ..wording import counted
from .equation import slope_sentence
from .scene import Scene

LEAST, TOTAL, VARIANCE, COUNT = map(symbol, ("S_min", "S_total", "s²", "n"))


def meaning(scene: Scene) -> Iterator[Block]:
    if scene.covariance and (sentence := slope_sentence(scene.covariance.estimate)):
        yield Paragraph([sentence])


def r_squared_step(
    number: int, numerals: Numerals, spread: Any, values: dict[Any, Fraction], centred: bool
) -> Iterator[Block]:
    yield Heading(f"{number}. How much the fit explains: R²")
    baseline = "its mean" if centred else "zero, since the model has no intercept"
    yield say(
        f"Without a predictor, the best guess for $y$ is {baseline}, and the loss is $S_total$. "
        f"{'' if centred else 'The uncentred '}$R²$ is the share of that loss which the fit removes."
    )
    chains = [numerals.worked(TOTAL, spread, values)]
    if values[TOTAL]:
        chains.append(numerals.worked(symbol("R²"), total(1, minus(over(LEAST, TOTAL))), values))
    yield Equations(chains)
    if not values[TOTAL]:
        yield say("There is no loss to remove, so $R²$ is undefined.")


def error_step(
    number: int, scene: Scene, numerals: Numerals, values: dict[Any, Fraction], count: int, rank: int
) -> Iterator[Block]:
    """Yield the step on standard errors, and enter the variance in `values` if there is one."""
    yield Heading(f"{number}. How sure the fit is: standard errors")
    covariance = scene.covariance
    if covariance and covariance.inference.absolute_sigma:
        values[VARIANCE] = Fraction(1)
        yield say("The errors of the rows are taken as given, so their variance at weight 1 is known.")
        yield Equations([Chain([VARIANCE, Numeral("1")])])
        return
    if count <= rank:
        yield say(
            "With as many unknowns as rows, nothing is left from which to estimate the scatter, so the standard "
            "errors are undefined."
        )
        return
    yield say(
        "Other data would give other coefficients. How far off depends on the variance of the errors. Fitting "
        "{unknowns} makes the residuals a little too small, so divide $S_min$ by $n − {rank}$, where $n$ counts the "
        "observations.",
        unknowns=counted(rank, "unknown"),
        rank=str(rank),
    )
    with_count = {**values, COUNT: Fraction(count)}
    yield Equations([numerals.worked(VARIANCE, over(LEAST, total(COUNT, minus(rank))), with_count)])
    values[VARIANCE] = with_count[VARIANCE]
    if covariance and covariance.inference.se:
        yield say(
            "What follows are the classical errors. The summary of this fit gives robust ones, which do not assume "
            "one variance."
        )
