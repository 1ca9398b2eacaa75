"""A fitted curve in a line of text."""

import re
from collections.abc import Mapping

from ..design.curves.design import CurveDesign
from ..design.curves.spelling import signed_number
from ..design.expression import Expression, substituted
from ..estimators.estimate import Estimate
from ..wording import printable
from .equation import coefficient_texts, name_of


def curve_equation(e: Estimate, least: int = 6, times: str = "*", called: Mapping[Expression, str] = {}) -> str:
    """Return the formula with the estimates in place of the parameters."""
    assert isinstance(e.design, CurveDesign)
    curve = e.design.curve
    numbers = dict(zip(e.kept_moments.names, map(signed_number, coefficient_texts(e, least)), strict=True))
    plainer = {"+ -": "- ", "- -": "+ ", "--": "", "*": times}
    # Quoted names and levels match as a whole, and so stay as they are.
    signs = r'`[^`]*`|"(?:[^"\\]|\\.)*"|[-+] -|--|\*'
    text = re.sub(signs, lambda found: plainer.get(found[0], found[0]), str(substituted(curve.function, numbers)))
    return f"{name_of(curve.response, called)} = {printable(text)}"
