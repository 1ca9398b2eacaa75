"""Whether each term of a formula with instruments has one role, and one that it can have."""

from ..errors import ModelError
from .expression import Expression
from .formula import Category, Formula, Term


def check_roles(formula: Formula) -> None:
    exogenous = formula.written[len(formula.endogenous) :]
    for term in formula.endogenous:
        if term in exogenous or term in formula.instruments:
            raise ModelError(
                f"{_spelled(term)} is instrumented, so it goes only before the second ~, as x does in y ~ w | x ~ z."
            )
    for term in formula.instruments:
        if term in exogenous:
            raise ModelError(
                f"{_spelled(term)} is a predictor, and so its own instrument already. After the second ~, name only "
                "instruments that are not in the model."
            )
    if (formula.response,) in (*formula.endogenous, *formula.instruments):
        raise ModelError(f"{formula.response} is the response, so it can be neither instrumented nor an instrument.")


def check_intercept(formula: Formula) -> None:
    """Refuse a model whose constant would be spanned by an instrumented category, and so be no instrument."""
    has_category = any(isinstance(variable, Category) for term in formula.endogenous for variable in term)
    if has_category and not formula.intercept:
        raise ModelError("A model in which a category is instrumented needs its intercept.")


def doubts_of_roles(formula: Formula) -> list[str]:
    """Warn of a predictor such as x:w or I(x^2) that is taken as exogenous, though x itself is instrumented."""
    main_effects = [term[0] for term in formula.endogenous if len(term) == 1]
    return [
        f"{_spelled(term)} is made from {own}, which is instrumented, yet is taken as exogenous. Instrument it too, "
        "as in y ~ w | x + x:w ~ z + z:w."
        for term in formula.written[len(formula.endogenous) :]
        for own in main_effects
        if own in term or any(part == own for v in term if isinstance(v, Expression) for part in v.walk())
    ]


def _spelled(term: Term) -> str:
    return ":".join(map(str, term))
