"""The questions that make sense only for some kinds of fit."""

from ..design.checks import require_no_effects
from ..design.design import Design
from ..errors import ModelError


def require_exact_x(design: Design, what: str) -> None:
    if design.has_errors_in_x:
        raise ModelError(f"{what} is for fits that take x as exact, not for --deming or --sigma-x.")


def require_no_instruments(design: Design, what: str) -> None:
    if design.formula.instruments:
        raise ModelError(f"{what} is not for fits with instruments. To test their coefficients, use --test.")


def require_no_penalty(design: Design, what: str) -> None:
    if design.spec.penalty is not None:
        raise ModelError(f"{what} is not for penalised fits, which have no standard errors. Leave out --penalty.")


def require_no_bar(design: Design, what: str) -> None:
    """Refuse what has a bar in its formula, and what has a penalty."""
    require_no_penalty(design, what)
    require_no_instruments(design, what)
    require_no_effects(design, what)


def require_terms(design: Design, what: str) -> None:
    require_no_penalty(design, what)
    require_exact_x(design, what)
    require_no_instruments(design, what)
    if design.is_curve:
        raise ModelError(f"{what} is for linear models. Test a smaller curve with --against.")
