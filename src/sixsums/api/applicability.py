"""The questions that make sense only for some kinds of fit."""

from ..design.design import Design
from ..errors import ModelError


def require_exact_x(design: Design, what: str) -> None:
    if design.has_errors_in_x:
        raise ModelError(f"{what} is for fits that take x as exact, not for --deming or --sigma-x.")


def require_terms(design: Design, what: str) -> None:
    require_exact_x(design, what)
    if design.is_curve:
        raise ModelError(f"{what} is for linear models. Test a smaller curve with --against.")
